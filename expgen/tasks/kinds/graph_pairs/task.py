"""The task of telling apart two plain graphs that one test separates and weaker tests do not."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from expgen.engine.run import SearchRunner
from expgen.engine.schedule import Schedule
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import Division
from expgen.sat.solver import is_satisfiable, second_opinion
from expgen.store.manifest import About, Json
from expgen.support.arrays import Array
from expgen.support.imports import igraph
from expgen.support.options import listed
from expgen.support.randomness import Stream
from expgen.target import Claims, Target
from expgen.tasks.kinds.graph_pairs.families import PAIR_FAMILIES, PairFamily
from expgen.tasks.kinds.graph_pairs.request import PairRequest, pair_request
from expgen.tasks.labels.base import ArrayLabel
from expgen.tasks.mechanism import profiles
from expgen.tasks.mechanism.claims import Solver, choice_clauses, colour_edges
from expgen.tasks.mechanism.kind import TaskKind, pair_totals
from expgen.tasks.mechanism.profiles import LADDER_CREDIT, profile_counts, profile_text, rounds_range
from expgen.tasks.mechanism.sizes import Sizes
from expgen.tasks.mechanism.summary import pair_summary
from expgen.tasks.mechanism.task import Proposer, Task
from expgen.tasks.mechanism.verifier import Faults
from expgen.wl.separation import Separation


def graph_pair_task(options: Json) -> Task:
    request = pair_request(options)
    options = request.options
    target = _target({"options": options})
    arrays = {"node": ["base_vertex"] if target.arrays else [], "graph": [*target.arrays, *profiles.STORED]}
    return Task(
        name=f"expgen-{request.recipe}-{options['pairs']}-s{options['seed']}",
        proposers=[_proposer(split, one, request.sizes, options["pairs"]) for split, one in request.families.items()],
        label=_CFI_LABEL if target.arrays else None,
        target=target,
        seed=options["seed"],
        prepared=partial(_prepared, request),
        has_user_proposer=False,
        folder=f"data/{request.recipe.upper()}",
        header={
            "format_version": 2,
            "kind": "graph-pairs",
            "recipe": {"name": request.recipe, "version": profiles.RECIPE_VERSION},
            "options": options,
            "command": request.command,
            "arrays": arrays,
        },
    )


def _target(manifest: Json) -> Target:
    options = manifest["options"]
    return Target(
        ("y",) if PAIR_FAMILIES[options.get("family", "cfi")].labelled else (),
        meaning="the plain or the twisted CFI graph",
        paired=True,
        claims=Claims(tuple(listed(options.get("equivalent_under"))), options.get("separated_by")),
        division=Division(2, period=2 * options["pairs"] if "step" in options else None),
        annotations=("level", "rounds"),
    )


def _proposer(split: str, family: PairFamily, sizes: Sizes, pairs: int) -> Proposer:
    memory = family.separation.separated_by.bytes_needed(sizes.most)
    is_slow = family.separation.highest_level > 3
    return Proposer(
        partial(_drawn, family, sizes),
        (split,),
        pairs,
        checks=[partial(_shape_faults, family, sizes)],
        separation=family.separation,
        schedule=Schedule(3 if is_slow else 0.1, 1, shard=4 if is_slow else 128, patience=200, memory=memory),
        advice="widen --min-nodes to --max-nodes, or lower --pairs",
    )


def _prepared(request: PairRequest, task: Task, runner: SearchRunner) -> Task:
    for family in request.families.values():
        family.require_possible(request.sizes)
        family.separation.separated_by.require_memory(request.sizes.most, "lower --max-nodes")
    igraph()  # slow, so it is done once, before each split's workers are forked
    return task


def _drawn(family: PairFamily, sizes: Sizes, rng: Stream, index: int) -> GraphSet | None:
    return family.propose(rng, sizes)


def _shape_faults(family: PairFamily, sizes: Sizes, pair: GraphSet) -> Faults:
    if not sizes.least <= pair.num_nodes.min() <= pair.num_nodes.max() <= sizes.most:
        yield "size", "outside the size range"
    if pair.colours.any() or not all(map(family.has_shape, pair)):
        yield "shape", f"not plain {family.name} graphs"
    if (pair.component_counts() != 1).any():
        yield "connected", "not connected"
    if family.labelled:
        base, other_base = (colour_edges(pair[side], _base_vertices(pair, side)) for side in (0, 1))
        if base != other_base or any(x == y for x, y in base):
            yield "label", "not built on one base"


def _base_vertices(graphs: GraphSet, row: int) -> Array:
    return graphs.node_data["base_vertex"][graphs.nodes_of(row)]


def _solved(solve: Solver, graphs: GraphSet) -> GraphSet:
    """Label each graph by whether it has a node over each vertex of its base, with all the edges of the base."""
    labels = []
    for row, graph in enumerate(graphs):
        vertices = _base_vertices(graphs, row)
        labels.append(solve(choice_clauses(graph, vertices, colour_edges(graph, vertices))))
    return graphs.with_data(graphs={"y": np.array(labels, np.int64)})


_CFI_LABEL = ArrayLabel(partial(_solved, is_satisfiable), partial(_solved, second_opinion))


def _counts(shards: Iterable[GraphSet], target: Target) -> Json:
    counts, columns = pair_summary(shards, target)
    return counts | profile_counts(columns)


def _describe(manifest: Json) -> Iterator[str]:
    options, pairs = manifest["options"], manifest["summary"]["pairs"]
    family = PAIR_FAMILIES[options.get("family", "cfi")]
    separation = "separated by their split's test, and otherwise only by tests that refine it"
    if "step" not in options:
        separation = str(Separation.between(options["equivalent_under"], options["separated_by"]))
    yield "Certified:"
    yield from (
        f"    {pairs:,}/{pairs:,} {claim}"
        for claim in (f"pairs {separation}", "connected, with no graph repeated", family.claim)
    )
    if "step" not in options:
        yield f"Weakest tests that separate the pairs: {profile_text(manifest['splits'][0]['summary'])}."
    if not family.labelled:
        yield "The pairs have no labels: they are for telling apart, with expgen.pyg.probe, and not for training."
    yield "A model that imitates a test needs a layer for each round."


def _about(manifest: Json) -> About:
    return About(
        "Tell apart the two graphs of each pair, which a weak test cannot. Where there are labels, y = 1 is the plain "
        "CFI graph and y = 0 the twisted one, and the metric is accuracy.",
        [PAIR_FAMILIES[manifest["options"].get("family", "cfi")].credit, LADDER_CREDIT],
        profiles.COLUMNS | {"base_vertex": "Each node's vertex in the base graph of the CFI construction."},
    )


GRAPH_PAIRS = TaskKind(
    name="graph-pairs",
    task=graph_pair_task,
    target=_target,
    about=_about,
    claims=(
        "any labels (second solver)",
        "separation, profiles and rounds",
        "shape and connectedness",
        "no isomorphic repeats",
    ),
    describe=_describe,
    column=("rounds", rounds_range),
    counts=_counts,
    totals=pair_totals,
)

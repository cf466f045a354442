"""Pairs that a search for counterexamples found, as a task."""

from collections.abc import Iterator, Sequence
from functools import partial

from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet, extended_schema
from expgen.graphs.isomorphism import isomorphic
from expgen.graphs.legend import PLAIN, Legend
from expgen.graphs.splits import MAIN, Division
from expgen.store.manifest import About, Json, stored_legend
from expgen.store.shard import content_digest
from expgen.support.randomness import Stream
from expgen.target import Claims, Target
from expgen.tasks.mechanism.kind import TaskKind, pair_totals
from expgen.tasks.mechanism.task import Proposer, Task
from expgen.tasks.mechanism.verifier import Faults
from expgen.wl.base import WLTest
from expgen.wl.invariant import Invariant

Pair = tuple[Graph, Graph]


def found_task(given: Json) -> Task:
    """Declare the pairs that were found. The options hold their digest, so only these very pairs are up to date."""
    found: list[Pair] = given["found"]
    tests: list[WLTest] = given["equivalent_under"]
    above: WLTest | None = given["separated_by"]
    legend: Legend = given["legend"].with_storable_names()
    graphs = GraphSet.of([graph for pair in found for graph in pair])
    functions: list[Json] = [dict(test.record) for test in tests if isinstance(test, Invariant)]
    if isinstance(above, Invariant):
        functions.append({**above.record, "separates": True})
    options = {
        "pairs": len(found),
        "equivalent_under": [test.name for test in tests if not isinstance(test, Invariant)],
        "separated_by": None if above is None or isinstance(above, Invariant) else above.name,
        "invariants": functions,
        "node_types": sorted(set(graphs.colours.tolist())),
        "files": content_digest("graphs", [(MAIN, [graphs])], legend),
    }
    return _task(options, legend, found)


def _task(options: Json, legend: Legend, found: Sequence[Pair]) -> Task:
    header = {} if legend != PLAIN else {"format_version": 2}
    return Task(
        name=f"expgen-counterexamples-{options['pairs']}",
        proposers=[Proposer(partial(_listed, found), (MAIN,), options["pairs"], checks=[_pair_faults])],
        target=_declared_target(options, legend),
        shuffles=False,
        has_user_proposer=False,
        header=header
        | {
            "kind": "counterexamples",
            "recipe": {"name": "counterexample", "version": 1},
            "options": options,
            "arrays": extended_schema({"node": [], "graph": []}, (), legend.has_arcs, False),
        },
    )


def _target(manifest: Json) -> Target:
    return _declared_target(manifest["options"], stored_legend(manifest))


def _declared_target(options: Json, legend: Legend) -> Target:
    return Target(
        legend=legend,
        paired=True,
        claims=Claims(tuple(options["equivalent_under"]), options["separated_by"]),
        division=Division(2),
        node_types=tuple(options["node_types"]),
    )


def _listed(found: Sequence[Pair], rng: Stream, index: int) -> Pair | None:
    return found[index] if index < len(found) else None


def _pair_faults(pair: GraphSet) -> Faults:
    one, other = pair
    if one.num_nodes != other.num_nodes or isomorphic(one, other):
        yield "pair", "the graphs differ in size, or are isomorphic"


def _describe(manifest: Json) -> Iterator[str]:
    options = manifest["options"]
    claims = ["pairs of graphs of one size that are not isomorphic, with no graph repeated"]
    claims += [f"equivalent under {name}" for name in options["equivalent_under"]]
    claims += [f"separated by {name}" for name in filter(None, [options["separated_by"]])]
    yield from ("Certified:", *(f"    {options['pairs']:,}/{options['pairs']:,} {claim}" for claim in claims))
    yield "The pairs have no labels: they are for telling apart, with expgen.pyg.probe, and not for training."


_ABOUT = About(
    "Tell apart the two graphs of each pair, which the named tests cannot.",
    ["McKay and Piperno, for nauty, which listed the small graphs"],
)

COUNTEREXAMPLES = TaskKind(
    name="counterexamples",
    task=found_task,
    stored_task=lambda manifest: _task(manifest["options"], stored_legend(manifest), []),
    target=_target,
    about=lambda manifest: _ABOUT,
    claims=("the built-in tests that are named", "no isomorphic repeats"),
    describe=_describe,
    totals=pair_totals,
)

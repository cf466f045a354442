"""The task of finding a colourful copy of a pattern."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from expgen.engine.run import SearchRunner
from expgen.engine.schedule import Schedule
from expgen.graphs.colourful import in_copies
from expgen.graphs.cores import ComponentClasses
from expgen.graphs.graph import subgraph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import Division
from expgen.sat.solver import possibly_true
from expgen.store.manifest import About, Json
from expgen.store.summary import split_summary
from expgen.support.arrays import Array, owners, segment_sums
from expgen.support.errors import OptionError
from expgen.support.options import command_line
from expgen.target import Claims, Target
from expgen.tasks.kinds.motifs.drawing import NAMES, MotifSplit
from expgen.tasks.kinds.motifs.patterns import MOTIF_PATTERNS, Motif, motif_of, parsed_edges
from expgen.tasks.kinds.motifs.request import chosen_motif, chosen_splits
from expgen.tasks.labels.base import ArrayLabel
from expgen.tasks.mechanism import profiles
from expgen.tasks.mechanism.claims import choice_clauses
from expgen.tasks.mechanism.invariants import lowest_step, name_and_function
from expgen.tasks.mechanism.kind import TaskKind, pair_totals
from expgen.tasks.mechanism.loop import candidates
from expgen.tasks.mechanism.profiles import LADDER_CREDIT, profile_counts, profile_text, rounds_range
from expgen.tasks.mechanism.repeats import EQUIVALENT
from expgen.tasks.mechanism.summary import graph_arrays
from expgen.tasks.mechanism.task import Proposer, Task
from expgen.wl.invariant import Invariant
from expgen.wl.refinement import class_hashes, class_keys


def motif_task(options: Json) -> Task:
    name, invariant = name_and_function(options.get("equivalent_under"))
    if name:
        raise OptionError("--equivalent-under takes FILE.py:FUNCTION here: for a built-in test, give a --step above it")
    if invariant and options["step"] is None and options["pattern"] is None:
        options = options | {"step": _lowest_step(invariant, options)}
    return _task(options, invariant)


def _lowest_step(invariant: Invariant, options: Json) -> str:
    tasks = ((step, _task(options | {"step": step, "extrapolate": []}, None)) for step in MOTIF_PATTERNS)
    pilots = ((step, partial(candidates, task, _test_proposer(task))) for step, task in tasks)
    return lowest_step(invariant, pilots)


def _test_proposer(task: Task) -> Proposer:
    return next(proposer for proposer in task.proposers if proposer.stream == "test")


def _task(options: Json, invariant: Invariant | None) -> Task:
    motif = chosen_motif(options["step"], options["pattern"])
    pairs = options["pairs"]
    seed = options["seed"]
    splits = chosen_splits(motif, pairs, options["extrapolate"])
    largest = motif.cfi_nodes * max(split.factor or motif.factor for split in splits)
    advice = f"choose a step that {invariant.name} does not separate" if invariant else "lower --pairs"
    unique_cores = options.get("unique_cores", False)
    header = _header(motif, splits, seed, unique_cores, invariant)
    return Task(
        name=f"expgen-motif-{motif.step.name}{'-unique' if unique_cores else ''}-{pairs}-s{seed}",
        proposers=[_proposer(split, count, largest, advice) for split, count in splits.items()],
        label=ArrayLabel(partial(_marked, motif), partial(_marked_by_solver, motif)),
        target=_target(header),
        seed=seed,
        repeats=replace(EQUIVALENT, keys=_with_cores) if unique_cores else EQUIVALENT,
        invariant=invariant,
        prepared=partial(_prepared, motif, largest),
        has_user_proposer=False,
        folder=f"data/MOTIF-{motif.step.name.upper() if str(motif) in MOTIF_PATTERNS.values() else 'OWN'}",
        header=header,
    )


def _header(motif: Motif, splits: dict[MotifSplit, int], seed: int, unique_cores: bool, own: Invariant | None) -> Json:
    larger = [f"{split.factor}x{count}" for split, count in splits.items() if split.factor]
    options = {"step": motif.step.name, "pattern": str(motif), "pairs": next(iter(splits.values())), "seed": seed}
    if unique_cores:
        options["unique_cores"] = True
    implied = "pattern" if MOTIF_PATTERNS.get(motif.step.name) == str(motif) else "step"
    printed = options | {"extrapolate": larger or "none", "equivalent_under": own and own.name}
    return {
        "format_version": 2,
        "kind": "motif",
        "recipe": {"name": "motif", "version": profiles.RECIPE_VERSION},
        "options": options | {"extrapolate": larger} | ({"invariants": [own.record]} if own else {}),
        "command": command_line("make-motif", printed, {implied: options[implied]}),
        "arrays": {"node": ["node_y"], "graph": ["y", "construction", *profiles.STORED]},
    }


def _target(manifest: Json) -> Target:
    pattern = manifest["options"]["pattern"]
    edges = parsed_edges(pattern)
    return Target(
        ("y",),
        meaning=f"the pattern {pattern}",
        paired=True,
        claims=Claims(separated_by=manifest["options"]["step"]),
        division=Division(2, pooled="never"),  # most training pairs are easier than the certified test pairs
        node_types=tuple(range(max(map(max, edges)) + 1)),
        annotations=("construction",),
        easier="construction",
        node_labels="node_y",
        motif=edges,
    )


def _proposer(split: MotifSplit, pairs: int, largest: int, advice: str) -> Proposer:
    # A certified pair costs most, since its whole profile is stored, and few draws fall to a held-out split.
    seconds, chunk = (0.002, 64) if split.name == "train" else (0.02, 8)
    return Proposer(
        split.propose,
        (split.name,),
        pairs,
        checks=[split.faults],
        separation=split.motif.separation,
        schedule=Schedule(seconds, min(pairs, chunk), 600, 500, split.motif.step.bytes_needed(largest)),
        advice=advice,
    )


def _prepared(motif: Motif, largest: int, task: Task, runner: SearchRunner) -> Task:
    motif.step.require_memory(largest, "lower --extrapolate")
    return task


def _marked(motif: Motif, graphs: GraphSet) -> GraphSet:
    return _with_marks(graphs, in_copies(graphs, [motif.edges])[:, 0] > 0)


def _marked_by_solver(motif: Motif, graphs: GraphSet) -> GraphSet:
    marks = [possibly_true(choice_clauses(graph, graph.colours, motif.edges), graph.num_nodes) for graph in graphs]
    return _with_marks(graphs, np.concatenate(marks))


def _with_marks(graphs: GraphSet, in_a_copy: Array) -> GraphSet:
    has_copy = segment_sums(in_a_copy.astype(np.int64), graphs.node_bounds) > 0
    return graphs.with_data(nodes={"node_y": in_a_copy}, graphs={"y": has_copy.astype(np.int64)})


def _with_cores(graphs: GraphSet) -> Array:
    """Return the 1-WL class of each graph, and that of its core, which is the components that its partner lacks."""
    mask = ComponentClasses(graphs).core_mask()
    sizes = np.bincount(owners(graphs.num_nodes)[mask], minlength=len(graphs))
    return np.column_stack([class_keys(graphs), class_hashes(GraphSet.cut(subgraph(graphs.union(), mask), sizes))])


def _counts(shards: Iterable[GraphSet], target: Target) -> Json:
    whole = graph_arrays(shards)
    numbers = whole.graph_data["construction"][::2]
    by_name = {name: int(count) for name, count in zip(NAMES, np.bincount(numbers), strict=False) if count}
    certified = {name: values[::2][numbers == NAMES.index("certified")] for name, values in whole.graph_data.items()}
    counts = split_summary([whole], target) | {"pairs": len(numbers), "pairs_by_construction": by_name}
    return counts | (profile_counts(certified) if "certified" in by_name else {})


def _describe(manifest: Json) -> Iterator[str]:
    motif = motif_of(manifest["options"]["pattern"])
    pairs = manifest["summary"]["pairs"]
    splits = {split["name"]: split["summary"] for split in manifest["splits"]}
    certified = sum(summary["pairs_by_construction"].get("certified", 0) for summary in splits.values())
    yield f"Pattern: {motif}, which is on the step {motif.step.name}."
    yield "Labels: y is 1 if the graph has a colourful copy of the pattern, and node_y is 1 for each node of a copy."
    yield "Certified:"
    yield f"    {pairs:,}/{pairs:,} pairs of opposite labels, with no graph 1-WL-equivalent to one of another pair"
    if manifest["options"].get("unique_cores"):
        yield f"    {pairs:,}/{pairs:,} with a core that no other pair has"
    yield f"    {certified:,}/{pairs:,} {motif.separation}, among them all of valid, test and the larger pairs"
    yield f"Weakest tests that separate the test pairs: {profile_text(splits['test'])}."
    yield f"Rounds that {motif.step.name} needs on them: {rounds_range(splits['test'])}."
    yield "test-random is not certified: a weak model can score well on it."


_ABOUT = About(
    "Decide whether a graph with coloured nodes has a colourful copy of a fixed pattern (y = 1): one node of each "
    "colour, with every edge of the pattern present. The metric is accuracy.",
    ["Cai, Fürer and Immerman, for the construction of the certified pairs", LADDER_CREDIT],
    {
        "node_y": "1 for each node that lies in a colourful copy. It is a label to learn from, and no input.",
        "construction": f"How the pair was made, counted from 0: {', '.join(NAMES)}. Only the first has a profile.",
        **profiles.COLUMNS,
    },
)

MOTIFS = TaskKind(
    name="motif",
    task=motif_task,
    stored_task=lambda manifest: _task(manifest["options"], Invariant.recorded(manifest["options"])),
    target=_target,
    about=lambda manifest: _ABOUT,
    describe=_describe,
    claims=("graph and node labels (SAT solver)", "separation and profiles", "no 1-WL class repeated"),
    loader='load({path}, split="train")',
    column=("of which", lambda found: ", ".join(f"{n:,} {name}" for name, n in found["pairs_by_construction"].items())),
    counts=_counts,
    totals=pair_totals,
)

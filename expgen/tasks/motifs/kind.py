"""The motif task as a kind of dataset."""

from collections.abc import Iterable, Iterator

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import Division
from expgen.sat.solver import possibly_true
from expgen.store.manifest import Json
from expgen.target import Target
from expgen.tasks.base import Kind, pair_totals
from expgen.tasks.claims import choice_clauses, colour_edges
from expgen.tasks.motifs.certify import GRAPH_ARRAYS, NAMES, core_classes
from expgen.tasks.motifs.patterns import motif_of, parsed_edges
from expgen.tasks.motifs.plan import MotifPlan, plan_motif
from expgen.tasks.profiles import LADDER_CREDIT, profile_counts, profile_text, rounds_range
from expgen.tasks.summary import graph_arrays, split_summary
from expgen.tasks.verifier import Faults, Item, Verifier, stored_value_faults
from expgen.wl.refinement import class_keys


def _target(manifest: Json) -> Target:
    pattern = manifest["options"]["pattern"]
    edges = parsed_edges(pattern)
    return Target(
        ("y",),
        meaning=f"the pattern {pattern}",
        paired=True,
        division=Division(2, pooled="never"),  # most training pairs are easier than the certified test pairs
        node_types=tuple(range(max(map(max, edges)) + 1)),
        annotations={"node_y": int, "construction": int},
        node_labels="node_y",
        motif=edges,
    )


class MotifVerifier(Verifier[MotifPlan]):
    planned = staticmethod(lambda options: plan_motif(options | {"equivalent_under": None}))  # never a dataset's code

    def begin_shard(self, split: str, shard: GraphSet, first: int) -> None:
        super().begin_shard(split, shard, first)
        self._classes = dict(enumerate(class_keys(shard).reshape(-1, 2).tolist(), first))
        if self.plan.splits[0][0].unique_cores:
            for position, cores in enumerate(core_classes(shard).reshape(-1, 2).tolist(), first):
                self._classes[position] += cores

    def item_faults(self, item: Item) -> Faults:
        source = next(source for source, _ in self.plan.splits if source.split == item.split)
        motif, stored, (one, other) = source.motif, item.stored, item.graphs
        if stored.graph_data["y"].tolist() != [1, 0]:
            yield "label", f"the labels are {stored.graph_data['y'].tolist()}, not [1, 0]"
        for side, graph in enumerate(item.graphs):
            allowed = colour_edges(graph, graph.colours) <= set(motif.edges)
            if not allowed or set(graph.colours.tolist()) != set(range(motif.colours)) or not source.has_size(graph):
                yield "shape", "its size, colours or edges are not what the options call for"
                return
            marks = np.array(possibly_true(choice_clauses(graph, graph.colours, motif.edges), graph.num_nodes))
            if marks.any() != (side == 0):
                yield "label", f"its {('first graph has no', 'second graph has a')[side]} copy"
            for node in np.flatnonzero(marks != stored.node_data["node_y"][stored.nodes_of(side)])[:1]:
                yield "node_y", f"node {node} of its {('first', 'second')[side]} graph should have {int(marks[node])}"
        classes, number = self._classes[item.position], int(stored.graph_data["construction"][0])
        yield from self.repeats(item, classes, "1-WL-equivalent")
        if number not in map(NAMES.index, source.constructions):
            yield "construction", f"{item.split} holds only {' and '.join(dict.fromkeys(source.constructions))} pairs"
            return
        yield from source.step_faults(NAMES[number], one, other, classes[0] == classes[1])
        yield from stored_value_faults(stored, source.stored_values(NAMES[number], one, other))


def _counts(shards: Iterable[GraphSet], target: Target) -> Json:
    whole = graph_arrays(shards)
    numbers = whole.graph_data["construction"][::2]
    by_name = {name: int(count) for name, count in zip(NAMES, np.bincount(numbers), strict=False) if count}
    certified = {name: values[::2][numbers == NAMES.index("certified")] for name, values in whole.graph_data.items()}
    counts = split_summary([whole], target) | {"pairs": len(numbers), "pairs_by_construction": by_name}
    return counts | (profile_counts(certified) if "certified" in by_name else {})


def _describe(manifest: Json) -> Iterator[str]:
    motif, pairs = motif_of(manifest["options"]["pattern"]), manifest["summary"]["pairs"]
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


MOTIFS = Kind(
    name="motif",
    plan=plan_motif,
    target=_target,
    verifier=MotifVerifier,
    describe=_describe,
    credit=lambda manifest: ["Cai, Fürer and Immerman, for the construction of the certified pairs", LADDER_CREDIT],
    claims=("graph and node labels (SAT solver)", "separation and profiles", "no 1-WL class repeated"),
    task="Decide whether a graph with coloured nodes has a colourful copy of a fixed pattern (y = 1): one node of each "
    "colour, with every edge of the pattern present. The metric is accuracy.",
    arrays=frozenset({"node_y", *GRAPH_ARRAYS}),
    loader='load({path}, split="train")',
    column=("of which", lambda found: ", ".join(f"{n:,} {name}" for name, n in found["pairs_by_construction"].items())),
    counts=_counts,
    totals=pair_totals,
)

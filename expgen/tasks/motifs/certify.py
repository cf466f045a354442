"""Drawing, labelling and certifying the pairs of one split."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import takewhile

import numpy as np

from expgen.engine.search import Candidates
from expgen.graphs.colourful import in_copies
from expgen.graphs.cores import ComponentClasses
from expgen.graphs.graph import Graph, degrees, subgraph
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array, owners, segment_sums
from expgen.support.randomness import Stream
from expgen.tasks import profiles
from expgen.tasks.motifs import pairs
from expgen.tasks.motifs.patterns import Motif
from expgen.tasks.verifier import Faults
from expgen.wl.checker import first_round
from expgen.wl.invariant import Invariant
from expgen.wl.refinement import class_hashes, class_keys
from expgen.wl.separation import NOT_COMPUTED

GRAPH_ARRAYS = ("y", "construction", "level", *profiles.ARRAYS)
NAMES = list(pairs.CONSTRUCTIONS)

# Certified pairs alone give no gradient, since an untrained network's outputs on a pair are nearly equal.
_MIXTURE = ("threshold", "sub-pattern", "certified", "threshold", "sub-pattern", "saturated")
# A graph's degrees decide which split it may join, so a longer run takes no graph from another split.
_OWNERS = {True: ("train", "train", "valid", "test"), False: ("train", "train", "train", "test-random")}
_TRIES = 100


@dataclass(frozen=True)
class MotifSource:
    seed: int
    split: str
    motif: Motif
    unique_cores: bool
    invariant: Invariant | None = None  # which must give equal values on every certified pair
    factor: int | None = None  # of an extrapolation split

    @cached_property
    def constructions(self) -> tuple[str, ...]:
        """The constructions that candidates take in turn.

        A cycle has no sub-pattern, so it gets threshold pairs instead.
        """
        if self.split != "train":
            return ("threshold" if self.split == "test-random" else "certified",)
        one_cycle = len(self.motif.edges) == self.motif.colours
        return tuple("threshold" if name == "sub-pattern" and one_cycle else name for name in _MIXTURE)

    def has_size(self, graph: Graph) -> bool:
        return self.factor is None or self.factor - 1 < graph.num_nodes / self.motif.cfi_nodes <= self.factor

    def step_faults(self, construction: str, one: Graph, other: Graph, equivalent: bool) -> Faults:
        """Check that the step's test separates the pair, and that no weaker test separates a certified pair."""
        if construction == "certified":
            if fault := self.motif.separation.fault(one, other, equivalent):
                yield "step", fault
        elif equivalent and first_round(self.motif.step, one, other) is None:
            yield "step", f"not separated by {self.motif.step.name}"

    def stored_values(self, construction: str, one: Graph, other: Graph) -> dict[str, int]:
        profile = dict.fromkeys(GRAPH_ARRAYS[2:], NOT_COMPUTED)
        if construction == "certified":
            profile = self.motif.separation.profile(one, other)
        return {"construction": NAMES.index(construction)} | profile

    def _may_hold(self, construction: str, graph: Graph) -> bool:
        if self.factor is not None:
            return self.has_size(graph)
        histogram = sorted(Counter(zip(graph.colours.tolist(), degrees(graph).tolist(), strict=True)).items())
        return Stream.at("split", histogram).pick(_OWNERS[construction == "certified"]) == self.split

    def _drawn(self, index: int) -> tuple[str, list[Graph], list[int]] | None:
        """The candidate's construction, its graphs, and the words that shuffle their nodes."""
        rng, construction = Stream.at(self.seed, self.split, index), self.constructions[index % len(self.constructions)]
        # A network's time goes with the square of the size, and many colours give variety enough.
        small = self.split == "train" and self.motif.colours > 5
        for _ in range(_TRIES):
            if self.factor is None:
                pair = pairs.CONSTRUCTIONS[construction](rng, self.motif, small)
            else:
                pair = pairs.larger(self.factor, rng, self.motif)
            if len(graphs := list(takewhile(partial(self._may_hold, construction), pair or ()))) == 2:
                return construction, graphs, [rng.word(), rng.word()]
        return None

    def __call__(self, start: int, stop: int) -> Candidates:
        outcomes: list[list[int] | str] = ["nothing proposed"] * (stop - start)
        drawn = {place: found for place in range(stop - start) if (found := self._drawn(start + place))}
        if not drawn:
            return Candidates(GraphSet.of([]), {"forms": np.zeros((0, 2), np.uint64)}, outcomes)
        graphs = GraphSet.of([graph for _, pair, _ in drawn.values() for graph in pair])
        graphs = graphs.shuffled(np.array([words for *_, words in drawn.values()], np.uint64).ravel())
        marks = in_copies(graphs, [self.motif.edges])[:, 0] > 0
        labels = (segment_sums(marks.astype(np.int64), graphs.node_bounds) > 0).astype(np.int64)
        forms, kept, values = class_keys(graphs).reshape(-1, 2), list[int](), []
        for number, (place, (construction, *_)) in enumerate(drawn.items()):
            one, other = graphs[2 * number], graphs[2 * number + 1]
            if labels[2 * number] <= labels[2 * number + 1]:
                outcomes[place] = "not of opposite labels"
            elif fault := next(self.step_faults(construction, one, other, forms[number, 0] == forms[number, 1]), None):
                outcomes[place] = fault[1]
            elif construction == "certified" and self.invariant and (reason := self.invariant.fault(one, other)):
                outcomes[place] = reason
            else:
                outcomes[place] = [len(kept) // 2]
                kept += [2 * number, 2 * number + 1]
                values += [self.stored_values(construction, one, other)] * 2
        forms = np.hstack([forms, core_classes(graphs).reshape(-1, 2)]) if self.unique_cores else forms
        graphs = graphs.with_data(nodes={"node_y": marks}, graphs={"y": labels}).take(kept)
        stored = {name: np.array([row[name] for row in values], np.int64) for name in GRAPH_ARRAYS[1:]}
        return Candidates(graphs.with_data(graphs=stored), {"forms": forms[np.array(kept[::2], int) // 2]}, outcomes)


def core_classes(graphs: GraphSet) -> Array:
    """Return the 1-WL class of each graph's core, which is the components that the other graph of its pair lacks."""
    mask = ComponentClasses(graphs).core_mask()
    sizes = np.bincount(owners(graphs.num_nodes)[mask], minlength=len(graphs))
    return class_hashes(GraphSet.cut(subgraph(graphs.union(), mask), sizes))

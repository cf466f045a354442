"""Drawing, labelling and certifying the pairs of one split."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from expgen.arrays import Array
from expgen.engine.search import Candidates
from expgen.graphs.colourful import graph_of, in_a_copy
from expgen.graphs.graph import Graph, degrees
from expgen.graphs.graphset import GraphSet
from expgen.kinds import profiles
from expgen.kinds.motifs import pairs
from expgen.kinds.motifs.patterns import Motif
from expgen.kinds.verifier import Faults
from expgen.randomness import Stream
from expgen.wl.checker import first_round
from expgen.wl.refinement import class_keys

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
    factor: int | None = None  # of an extrapolation split

    @property
    def constructions(self) -> tuple[str, ...]:
        """Candidates take these in turn. A cycle has no smaller part, so threshold graphs stand in."""
        if self.split != "train":
            return ("threshold" if self.split == "test-random" else "certified",)
        one_cycle = len(self.motif.edges) == self.motif.colours
        return tuple("threshold" if name == "sub-pattern" and one_cycle else name for name in _MIXTURE)

    def has_size(self, graph: Graph) -> bool:
        return self.factor is None or self.factor - 1 < graph.num_nodes / self.motif.cfi_nodes <= self.factor

    def step_faults(self, construction: str, one: Graph, other: Graph, equivalent: bool) -> Faults:
        """The step's test separates every pair, and no weaker one separates a certified pair."""
        if construction == "certified":
            if fault := self.motif.separation.fault(one, other, equivalent):
                yield "step", fault
        elif equivalent and first_round(self.motif.step, one, other) is None:
            yield "step", f"not separated by {self.motif.step.name}"

    def stored_values(self, construction: str, one: Graph, other: Graph) -> dict[str, int]:
        profile = dict.fromkeys(GRAPH_ARRAYS[2:], profiles.NOT_COMPUTED)
        if construction == "certified":
            profile = self.motif.separation.profile(one, other)
        return {"construction": NAMES.index(construction)} | profile

    def _may_hold(self, construction: str, graph: Graph) -> bool:
        if self.factor is not None:
            return self.has_size(graph)
        histogram = sorted(Counter(zip(graph.colours.tolist(), degrees(graph).tolist(), strict=True)).items())
        return Stream.at("split", histogram).pick(_OWNERS[construction == "certified"]) == self.split

    def _drawn(self, rng: Stream, construction: str) -> GraphSet | None:
        # A network's time goes with the square of the size, and many colours give variety enough.
        small = self.split == "train" and self.motif.colours > 5
        for _ in range(_TRIES):
            if self.factor is None:
                pair = pairs.CONSTRUCTIONS[construction](rng, self.motif, small)
            else:
                pair = pairs.larger(self.factor, rng, self.motif)
            if pair is None:
                continue
            sides = list(map(graph_of, pair))
            if all(self._may_hold(construction, graph) for graph in sides):
                marks: list[Array] = list(map(in_a_copy, pair))
                labels = {"y": np.array([int(nodes.any()) for nodes in marks])}
                graphs = GraphSet.of(sides).with_data(nodes={"node_y": np.concatenate(marks)}, graphs=labels)
                return graphs.shuffled(np.array([rng.word(), rng.word()], np.uint64))
        return None

    def __call__(self, start: int, stop: int) -> Candidates:
        kept: list[GraphSet] = []
        classes: list[Array] = []
        outcomes: list[list[int] | str] = []
        for index in range(start, stop):
            construction = self.constructions[index % len(self.constructions)]
            pair = self._drawn(Stream.at(self.seed, self.split, index), construction)
            if pair is None or pair.graph_data["y"].tolist() != [1, 0]:
                outcomes.append("nothing proposed" if pair is None else "not of opposite labels")
                continue
            keys = class_keys(pair)
            if fault := next(self.step_faults(construction, pair[0], pair[1], keys[0] == keys[1]), None):
                outcomes.append(fault[1])
                continue
            values = self.stored_values(construction, pair[0], pair[1])
            outcomes.append([len(kept)])
            kept.append(pair.with_data(graphs={name: np.array([value] * 2) for name, value in values.items()}))
            classes.append(keys)
        return Candidates(GraphSet.joined(kept), {"forms": np.array(classes, np.uint64).reshape(-1, 2)}, outcomes)

"""Drawing the pairs of one split."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import takewhile

import numpy as np

from expgen.graphs.graph import Graph, degrees
from expgen.graphs.graphset import GraphSet
from expgen.support.randomness import Stream
from expgen.tasks.kinds.motifs import pairs
from expgen.tasks.kinds.motifs.patterns import Motif
from expgen.tasks.mechanism.claims import colour_edges
from expgen.tasks.mechanism.verifier import Faults

NAMES = list(pairs.CONSTRUCTIONS)

# Certified pairs alone give no gradient, since an untrained network's outputs on a pair are nearly equal.
_MIXTURE = ("threshold", "sub-pattern", "certified", "threshold", "sub-pattern", "saturated")
# A graph's degrees decide which split it may join, so a longer run takes no graph from another split.
_OWNERS = {True: ("train", "train", "valid", "test"), False: ("train", "train", "train", "test-random")}
_TRIES = 100


@dataclass(frozen=True)
class MotifSplit:
    name: str
    motif: Motif
    factor: int | None = None  # of an extrapolation split

    @cached_property
    def constructions(self) -> tuple[str, ...]:
        """The constructions that candidates take in turn.

        A cycle has no sub-pattern, so it gets threshold pairs instead.
        """
        if self.name != "train":
            return ("threshold" if self.name == "test-random" else "certified",)
        one_cycle = len(self.motif.edges) == self.motif.colours
        return tuple("threshold" if name == "sub-pattern" and one_cycle else name for name in _MIXTURE)

    def has_size(self, graph: Graph) -> bool:
        return self.factor is None or self.factor - 1 < graph.num_nodes / self.motif.cfi_nodes <= self.factor

    def _may_hold(self, construction: str, graph: Graph) -> bool:
        if self.factor is not None:
            return self.has_size(graph)
        histogram = sorted(Counter(zip(graph.colours.tolist(), degrees(graph).tolist(), strict=True)).items())
        return Stream.at("split", histogram).pick(_OWNERS[construction == "certified"]) == self.name

    def propose(self, rng: Stream, index: int) -> GraphSet | None:
        construction = self.constructions[index % len(self.constructions)]
        # A network's time goes with the square of the size, and many colours give variety enough.
        small = self.name == "train" and self.motif.colours > 5
        for _ in range(_TRIES):
            if self.factor is None:
                pair = pairs.CONSTRUCTIONS[construction](rng, self.motif, small)
            else:
                pair = pairs.larger(self.factor, rng, self.motif)
            graphs = list(takewhile(partial(self._may_hold, construction), pair or ()))
            if len(graphs) == 2:
                return GraphSet.of(graphs).with_data(graphs={"construction": np.full(2, NAMES.index(construction))})
        return None

    def faults(self, pair: GraphSet) -> Faults:
        colours = set(range(self.motif.colours))
        edges = set(self.motif.edges)
        for graph in pair:
            has_colours = set(graph.colours.tolist()) == colours and colour_edges(graph, graph.colours) <= edges
            if not has_colours or not self.has_size(graph):
                yield "shape", "its size, colours or edges are not what the options call for"
        one, other = pair.graph_data["construction"].tolist()
        if one != other or one not in map(NAMES.index, self.constructions):
            yield "construction", f"{self.name} holds only {' and '.join(dict.fromkeys(self.constructions))} pairs"

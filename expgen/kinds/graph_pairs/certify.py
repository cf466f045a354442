"""Proposing, certifying and selecting graph pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from expgen.engine.search import Candidates, Notes
from expgen.graphs.cfi import cfi_pair
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.kinds.base import Faults
from expgen.kinds.bases import random_base
from expgen.kinds.claims import Solver, opposite_labels_fault
from expgen.kinds.graph_pairs.cfi import CFI, base_edges, choice_clauses
from expgen.kinds.sizes import Sizes
from expgen.randomness import Stream
from expgen.sat.solver import is_satisfiable
from expgen.store.manifest import Json
from expgen.wl.refinement import class_keys
from expgen.wl.separation import Separation


@dataclass(frozen=True)
class PairSource:
    """The pairs of one split."""

    seed: int
    split: str
    sizes: Sizes
    separation: Separation

    def faults(self, pair: GraphSet, solve: Solver) -> Faults:
        """The claims about a pair, for the certifier and for `verify`."""
        if not self.sizes.least <= pair.num_nodes.min() <= pair.num_nodes.max() <= self.sizes.most:
            yield "size", "outside the size range"
        if pair.colours.any():
            yield "size", "coloured"
        if (pair.component_counts() != 1).any():
            yield "connected", "not connected"
        sides = [(pair[side], pair.node_data["base_vertex"][pair.nodes_of(side)]) for side in (0, 1)]
        if base_edges(*sides[0]) != base_edges(*sides[1]) or any(x == y for x, y in base_edges(*sides[0])):
            yield "label", "not built on one base"
        if fault := opposite_labels_fault(choice_clauses(*sides[0]), choice_clauses(*sides[1]), solve):
            yield "label", fault
        if fault := self.separation.fault(pair[0], pair[1], bool(np.equal(*class_keys(pair)))):
            yield "step", fault

    def __call__(self, start: int, stop: int) -> Candidates:
        pairs: list[GraphSet] = []
        outcomes: list[list[int] | str] = []
        for index in range(start, stop):
            pair = self._proposed(Stream.at(self.seed, self.split, index))
            if pair is None:
                outcomes.append("nothing proposed")
            elif fault := next(self.faults(pair, is_satisfiable), None):
                outcomes.append(fault[1])
            else:
                profile = {
                    name: np.array([value] * 2) for name, value in self.separation.profile(pair[0], pair[1]).items()
                }
                outcomes.append([len(pairs)])
                pairs.append(pair.with_data(graphs=profile))
        graphs = GraphSet.joined(pairs)
        keys = np.array([int.from_bytes(canonical_key(graph)[:8], "little") for graph in graphs], np.uint64)
        return Candidates(graphs, {"forms": keys.reshape(-1, 2)}, outcomes)

    def _proposed(self, rng: Stream) -> GraphSet | None:
        base = random_base(rng, CFI, self.separation, self.sizes)
        if base is None:
            return None
        plain, twisted, owners = cfi_pair(base)
        pair = GraphSet.of([plain, twisted]).with_data(
            nodes={"base_vertex": np.tile(owners, 2)}, graphs={"y": np.array([1, 0])}
        )
        return pair.shuffled(np.array([rng.word(), rng.word()], np.uint64))


class DistinctPairs:
    """Keeps a pair unless one of its graphs is isomorphic to an earlier one, in any split."""

    def __init__(self) -> None:
        self._forms: set[int] = set()

    def choose(self, notes: Notes, rows: Sequence[int]) -> int | str:
        return rows[0] if self._forms.isdisjoint(notes["forms"][rows[0]].tolist()) else "isomorphic repeat"

    def keep(self, notes: Notes, row: int) -> None:
        self._forms.update(notes["forms"][row].tolist())

    def labelled(self, graphs: GraphSet, notes: Notes) -> GraphSet:
        return graphs

    def summary(self) -> Json:
        return {}

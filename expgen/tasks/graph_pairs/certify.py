"""Proposing and certifying graph pairs."""

from dataclasses import dataclass

import numpy as np

from expgen.engine.search import Candidates
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_number
from expgen.sat.solver import is_satisfiable
from expgen.support.randomness import Stream
from expgen.tasks.claims import Solver, choice_clauses, colour_edges, opposite_labels_fault
from expgen.tasks.graph_pairs.families import PairFamily
from expgen.tasks.sizes import Sizes
from expgen.tasks.verifier import Faults
from expgen.wl.refinement import class_keys


@dataclass(frozen=True)
class PairSource:
    """The pairs of one split."""

    seed: int
    split: str
    sizes: Sizes
    family: PairFamily

    def faults(self, pair: GraphSet, solve: Solver) -> Faults:
        """Yield the claims about a pair that do not hold. The certifier and `verify` both use this method."""
        if not self.sizes.least <= pair.num_nodes.min() <= pair.num_nodes.max() <= self.sizes.most:
            yield "size", "outside the size range"
        if pair.colours.any() or not all(map(self.family.has_shape, pair)):
            yield "shape", f"not plain {self.family.name} graphs"
        if (pair.component_counts() != 1).any():
            yield "connected", "not connected"
        if self.family.labelled:
            yield from _label_faults(pair, solve)
        if fault := self.family.separation.fault(pair[0], pair[1], bool(np.equal(*class_keys(pair)))):
            yield "step", fault

    def __call__(self, start: int, stop: int) -> Candidates:
        pairs: list[GraphSet] = []
        outcomes: list[list[int] | str] = []
        for index in range(start, stop):
            rng = Stream.at(self.seed, self.split, index)
            pair = self.family.propose(rng, self.sizes)
            pair = pair and pair.shuffled(np.array([rng.word(), rng.word()], np.uint64))
            if pair is None:
                outcomes.append("nothing proposed")
            elif fault := next(self.faults(pair, is_satisfiable), None):
                outcomes.append(fault[1])
            else:
                profile = {
                    name: np.array([value] * 2)
                    for name, value in self.family.separation.profile(pair[0], pair[1]).items()
                }
                outcomes.append([len(pairs)])
                pairs.append(pair.with_data(graphs=profile))
        graphs = GraphSet.joined(pairs)
        keys = np.array([canonical_number(graph) for graph in graphs], np.uint64)
        return Candidates(graphs, {"forms": keys.reshape(-1, 2)}, outcomes)


def _label_faults(pair: GraphSet, solve: Solver) -> Faults:
    if pair.graph_data["y"].tolist() != [1, 0]:
        yield "label", f"labelled {pair.graph_data['y'].tolist()}, not [1, 0]"
    sides = [(pair[side], pair.node_data["base_vertex"][pair.nodes_of(side)]) for side in (0, 1)]
    base, other_base = (colour_edges(*side) for side in sides)
    if base != other_base or any(x == y for x, y in base):
        yield "label", "not built on one base"
    if fault := opposite_labels_fault(choice_clauses(*sides[0], base), choice_clauses(*sides[1], other_base), solve):
        yield "label", fault

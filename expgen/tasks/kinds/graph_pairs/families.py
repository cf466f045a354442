"""The families of graph pairs. A family only proposes pairs, and the certifier checks every claim about them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from expgen.graphs.cfi import cfi_pair, cfi_size
from expgen.graphs.graph import Graph, adjacency_matrix, degrees
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import isomorphic
from expgen.graphs.regular import random_regular, require_feasible
from expgen.graphs.strongly_regular import designs_within
from expgen.support.errors import OptionError
from expgen.support.randomness import Stream
from expgen.tasks.known_graphs.base_graphs import Construction
from expgen.tasks.mechanism.sizes import Sizes
from expgen.wl.registry import level_test, refines
from expgen.wl.separation import Separation

CFI = Construction(lambda base: cfi_pair(base)[:2], cfi_size)

_DRAWS = 40


@dataclass(frozen=True)
class PairFamily:
    name: ClassVar[str]
    labelled: ClassVar[bool] = False
    default_test: ClassVar[str] = "1-wl"  # for --equivalent-under
    claim: ClassVar[str]
    credit: ClassVar[str] = "Wang and Zhang's BREC, which such pairs follow"

    separation: Separation

    @property
    def default_sizes(self) -> Sizes:
        raise NotImplementedError

    def require_possible(self, sizes: Sizes) -> None:
        """Refuse a request that is sure to fail."""

    def propose(self, rng: Stream, sizes: Sizes) -> GraphSet | None:
        raise NotImplementedError

    def has_shape(self, graph: Graph) -> bool:
        """Whether the graph is what `claim` says."""
        return True


class Cfi(PairFamily):
    name = "cfi"
    labelled = True
    credit = "Cai, Fürer and Immerman, for the construction of the pairs"
    claim = "labelled 1 for the plain CFI graph and 0 for the twisted one, as a solver confirms"

    @property
    def default_sizes(self) -> Sizes:
        least = CFI.smallest(self.separation) or 0
        return Sizes(least, max(56 if self.separation.highest_level > 3 else 64, least + 16))

    def require_possible(self, sizes: Sizes) -> None:
        least = CFI.smallest(self.separation)
        if least is None or least > sizes.most:
            advice = "a weaker --equivalent-under" if least is None else f"--max-nodes {least} or more"
            raise OptionError(f"CFI pairs for {self.separation.separated_by.name} need {advice}")

    def propose(self, rng: Stream, sizes: Sizes) -> GraphSet | None:
        base = CFI.random_base(rng, self.separation, sizes)
        if base is None:
            return None
        plain, twisted, owners = cfi_pair(base)
        return GraphSet.of([plain, twisted]).with_data(
            nodes={"base_vertex": np.tile(owners, 2)}, graphs={"y": np.array([1, 0])}
        )


@dataclass(frozen=True)
class Regular(PairFamily):
    name = "regular"
    claim = "regular"

    degree: int = 3

    @property
    def default_sizes(self) -> Sizes:
        return Sizes(2 * self.degree + 6, 2 * self.degree + 18)

    def _orders(self, sizes: Sizes) -> list[int]:
        return [
            size for size in range(max(sizes.least, self.degree + 3), sizes.most + 1) if size * self.degree % 2 == 0
        ]

    def require_possible(self, sizes: Sizes) -> None:
        if not self._orders(sizes):
            raise OptionError(
                f"no two {self.degree}-regular graphs have {sizes.least} to {sizes.most} nodes: raise --max-nodes"
            )
        for size in self._orders(sizes):
            require_feasible(size, self.degree, "--max-nodes")

    def propose(self, rng: Stream, sizes: Sizes) -> GraphSet | None:
        """Draw graphs until two different ones fall into one class of the weaker test."""
        size = rng.pick(self._orders(sizes))
        (test,) = self.separation.equivalent_under
        seen: dict[int, Graph] = {}
        for _ in range(_DRAWS):
            graph = random_regular(rng, size, self.degree)
            earlier = seen.setdefault(test.class_hash(graph), graph)
            if not isomorphic(earlier, graph):
                return GraphSet.of([earlier, graph])
        return None

    def has_shape(self, graph: Graph) -> bool:
        return bool((degrees(graph) == self.degree).all())


class StronglyRegular(PairFamily):
    name = "strongly-regular"
    default_test = "2-fwl"
    claim = "strongly regular"

    @property
    def default_sizes(self) -> Sizes:
        return Sizes(25, 64)

    def require_possible(self, sizes: Sizes) -> None:
        if refines(level_test(2), self.separation.separated_by):
            raise OptionError(
                "2-fwl separates no two strongly regular graphs with equal parameters: use --separated-by 3-fwl"
            )
        if not designs_within(*sizes):
            raise OptionError(
                f"no Latin square or Steiner triple system gives {sizes.least} to {sizes.most} nodes: "
                "they give 16, 25, 26, 35, 36, 49, 57, 64, 70, 81, 100 and so on"
            )

    def propose(self, rng: Stream, sizes: Sizes) -> GraphSet | None:
        draw, order = rng.pick(designs_within(*sizes))
        one, other = draw(rng, order), draw(rng, order)
        return None if isomorphic(one, other) else GraphSet.of([one, other])

    def has_shape(self, graph: Graph) -> bool:
        """Return whether the graph is strongly regular.

        The number of common neighbours of two nodes must depend only on whether the nodes are equal, adjacent or
        neither.
        """
        adjacency = adjacency_matrix(graph)
        relations = adjacency + 2 * np.eye(graph.num_nodes)
        common = adjacency @ adjacency
        return all(len(np.unique(common[relations == relation])) == 1 for relation in range(3))


PAIR_FAMILIES: dict[str, type[PairFamily]] = {family.name: family for family in (Cfi, Regular, StronglyRegular)}

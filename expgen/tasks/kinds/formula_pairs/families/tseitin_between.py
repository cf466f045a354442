"""Tseitin formulas that are equivalent under one test and separated by another."""

from collections.abc import Sequence
from dataclasses import dataclass

from expgen.engine.schedule import Schedule
from expgen.graphs.graph import Graph
from expgen.sat.encoding import encode_all
from expgen.support.errors import OptionError
from expgen.support.randomness import Stream
from expgen.tasks.kinds.formula_pairs.families.base import BetweenTests, Family, FindCores, Proposal, Traits
from expgen.tasks.kinds.formula_pairs.families.shared_cores import PADDING_SIZES, sharing_cores
from expgen.tasks.kinds.formula_pairs.families.tseitin import tseitin_pair
from expgen.tasks.kinds.formula_pairs.families.tseitin_bases import formula_size
from expgen.tasks.known_graphs.base_graphs import Construction
from expgen.tasks.mechanism.sizes import Sizes

_MOST_NODES = 400
_DEFAULT_ROOM = 44  # above the smallest known pair; it holds thousands of cores


def _graphs(base: Graph) -> tuple[Graph, Graph]:
    graphs = encode_all(tseitin_pair(base))
    return graphs[0], graphs[1]


_TSEITIN = Construction(_graphs, formula_size)


@dataclass(frozen=True)
class TseitinBetween(BetweenTests):
    name = "tseitin"
    recipe = "tseitin-between"
    traits = Traits(connected=True, reports_bias=True, stores_profile=True, excludes_cores=True)

    @property
    def _core_sizes(self) -> Sizes:
        least = _TSEITIN.smallest(self.separation)
        if least is None:
            raise OptionError(
                f"the tseitin family knows no pair that is equivalent under {self.equivalent_under} and separated by "
                f"{self.separated_by}: choose tests further apart, or use make-ladder, which has every step"
            )
        # The levels above 2 cost too much on large graphs.
        return Sizes(least, least + _DEFAULT_ROOM if self.separation.highest_level <= 2 else max(64, least + 12))

    @property
    def default_sizes(self) -> Sizes:
        padding = PADDING_SIZES.least if self.distinct_cores else 0
        return Sizes(self._core_sizes.least + padding, self._core_sizes.most + padding)

    @property
    def size_limits(self) -> Sizes:
        return Sizes(self.default_sizes.least, _MOST_NODES)

    @property
    def schedule(self) -> Schedule:
        memory = self.separation.separated_by.bytes_needed(self.sizes.most)
        return Schedule(seconds=0.15, chunk=2 if self.sizes.most < 128 else 1, shard=64, patience=150, memory=memory)

    def prepared(self, pairs: int, find_cores: FindCores) -> Family:
        return self if self.distinct_cores is None else sharing_cores(self, min(self.distinct_cores, pairs), find_cores)

    def propose(self, rng: Stream, index: int) -> Sequence[Proposal]:
        base = _TSEITIN.random_base(rng, self.separation, self.sizes)
        return [Proposal(*tseitin_pair(base))] if base else []

"""Tseitin parity formulas. Their graphs are Cai-Fürer-Immerman pairs, whose level is the base's treewidth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from expgen.engine.schedule import Schedule
from expgen.graphs.graph import Graph, degrees
from expgen.sat.formula import Formula, unchecked_formula
from expgen.support.errors import one_of
from expgen.support.randomness import Stream
from expgen.tasks.kinds.formula_pairs.families.base import Family, Proposal, Traits, option
from expgen.tasks.kinds.formula_pairs.families.padding import SMALLEST
from expgen.tasks.kinds.formula_pairs.families.shared_cores import padded
from expgen.tasks.kinds.formula_pairs.families.tseitin_bases import catalogue, formula_size
from expgen.tasks.mechanism.sizes import Sizes
from expgen.wl.separation import Separation

_PADDING_ROOM = 16


def tseitin_pair(base: Graph) -> tuple[Formula, Formula]:
    """Return two formulas with a variable for each edge and a parity constraint for each vertex.

    In the first formula every parity is even. In the second, the parity of vertex 0 is odd.
    """
    incident: list[list[int]] = [[] for _ in range(base.num_nodes)]
    for variable, ends in enumerate(base.edges.tolist(), 1):
        for node in ends:
            incident[node].append(variable)

    def formula(charged: int | None) -> Formula:
        clauses = [
            [sign * variable for sign, variable in zip(signs, variables, strict=True)]
            for node, variables in enumerate(incident)
            for signs in product((1, -1), repeat=len(variables))
            if signs.count(-1) % 2 != (node == charged)  # a clause forbids one assignment of the wrong parity
        ]
        return unchecked_formula(clauses, base.num_edges)

    return formula(None), formula(0)


@lru_cache(maxsize=4096)
def _core_size(base: Graph) -> int:
    return formula_size(degrees(base).tolist())


@dataclass(frozen=True)
class Tseitin(Family):
    name = "tseitin"
    traits = Traits(connected=True, reports_bias=True)

    level: int = option(3)

    def __post_init__(self) -> None:
        one_of("--level", self.level, (2, 3, 4))

    @property
    def default_sizes(self) -> Sizes:
        return Sizes(self.size_limits.least, 72 if self.level == 4 else 64)

    @property
    def size_limits(self) -> Sizes:
        return Sizes(formula_size([self.level] * (self.level + 1)), 1000)

    @property
    def schedule(self) -> Schedule:
        seconds = 0.003 + 4e-9 * self.sizes.most ** (self.level + 1)
        chunk, shard = (1, 2) if seconds > 1 else (16, 256)
        return Schedule(
            seconds, chunk, shard, patience=500, memory=self.separation.separated_by.bytes_needed(self.sizes.most)
        )

    @property
    def separation(self) -> Separation:
        return Separation.at_level(self.level)

    def propose(self, rng: Stream, index: int) -> Sequence[Proposal]:
        bases = catalogue(self.seed, self.split, self.level, self.sizes).reaching(index)
        if index < len(bases):
            return [Proposal(*tseitin_pair(bases[index]))]
        # The distinct cores have run out. Reuse one, and favour those with room for many different paddings.
        for least_room in (_PADDING_ROOM, SMALLEST):
            for base in (rng.pick(bases) for _ in range(min(50, 4 * len(bases)))):
                if self.sizes.most - _core_size(base) >= least_room:
                    return padded(rng, tseitin_pair(base), self.sizes)
        return []

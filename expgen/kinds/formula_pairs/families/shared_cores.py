"""A fixed stock of cores, shared evenly among the pairs and told apart by their padding."""

from collections.abc import Sequence
from dataclasses import dataclass

from expgen.engine.schedule import Schedule
from expgen.kinds.formula_pairs.families.base import Cores, Family, Proposal, Sizes
from expgen.kinds.formula_pairs.families.padding import sized_padding
from expgen.randomness import Stream, shuffled_cycle
from expgen.sat.formula import Formula, graph_size

PADDING_SIZES = Sizes(16, 24)


def padded(rng: Stream, cores: tuple[Formula, Formula], sizes: Sizes) -> Sequence[Proposal]:
    """The cores with padding of about EXP's size, as far as the size range allows."""
    core = graph_size(cores[0])
    most = min(sizes.most - core, max(PADDING_SIZES.most, sizes.least - core + 8))
    padding = sized_padding(rng, Sizes(max(sizes.least - core, min(PADDING_SIZES.least, most - 4)), most))
    return [Proposal(*cores, padding)] if padding else []


@dataclass(frozen=True)
class SharedCores(Family):
    one_core_per_class = True
    reports_bias = True

    cores: Cores = ()
    planar: bool = False

    @property
    def schedule(self) -> Schedule:
        return Schedule(seconds=0.002 * max(1, self.sizes.most // 64) ** 2, chunk=64)

    @property
    def claims_planar(self) -> bool:
        return self.planar

    def propose(self, rng: Stream, index: int) -> Sequence[Proposal]:
        return padded(rng, self.cores[shuffled_cycle(len(self.cores), index, self.seed, self.split)], self.sizes)

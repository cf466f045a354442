"""A fixed stock of cores, shared evenly among the pairs and told apart by their padding."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from expgen.engine.schedule import Schedule
from expgen.sat.formula import Formula, graph_size
from expgen.support.randomness import Stream, shuffled_cycle
from expgen.tasks.kinds.formula_pairs.families.base import Cores, Family, FindCores, Proposal, Traits
from expgen.tasks.kinds.formula_pairs.families.padding import sized_padding
from expgen.tasks.mechanism.sizes import Sizes
from expgen.wl.separation import Separation

PADDING_SIZES = Sizes(16, 24)


def padded(rng: Stream, cores: tuple[Formula, Formula], sizes: Sizes) -> Sequence[Proposal]:
    """The cores with padding of about EXP's size, as far as the size range allows."""
    core = graph_size(cores[0])
    most = min(sizes.most - core, max(PADDING_SIZES.most, sizes.least - core + 8))
    padding = sized_padding(rng, Sizes(max(sizes.least - core, min(PADDING_SIZES.least, most - 4)), most))
    return [Proposal(*cores, padding)] if padding else []


def sharing_cores(family: Family, count: int, find_cores: FindCores) -> "SharedCores":
    """Search a family for `count` cores, and return a family that shares those cores among its pairs."""
    # Every core must leave room for enough different paddings.
    sizes = Sizes(max(0, family.sizes.least - PADDING_SIZES.least), family.sizes.most - PADDING_SIZES.least)
    changes: dict[str, Any] = {"distinct_cores": None, "split": f"{family.split}-cores", "sizes": sizes}
    cores = find_cores(replace(family, **changes).prepared(count, find_cores), count)
    return SharedCores(family.seed, family.split, family.sizes, family, tuple(cores), invariant=family.invariant)


@dataclass(frozen=True)
class SharedCores(Family):
    source: Family = field(default_factory=Family)
    cores: Cores = ()

    @property
    def schedule(self) -> Schedule:
        if self.traits.stores_profile:
            return replace(self.source.schedule, seconds=0.06, chunk=4)
        return Schedule(seconds=0.002 * max(1, self.sizes.most // 64) ** 2, chunk=64)

    @property
    def separation(self) -> Separation:
        return self.source.separation

    @property
    def traits(self) -> Traits:
        return self.source.traits._replace(connected=False, balanced=False)

    def propose(self, rng: Stream, index: int) -> Sequence[Proposal]:
        return padded(rng, self.cores[shuffled_cycle(len(self.cores), index, self.seed, self.split)], self.sizes)

"""The user's own construction, as a family."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from expgen.engine.schedule import Schedule
from expgen.sat.formula import Formula, as_formula
from expgen.sat.solver import is_satisfiable
from expgen.support.errors import ExpgenError
from expgen.support.randomness import Stream
from expgen.tasks.kinds.formula_pairs.families.base import BetweenTests, Family, FindCores, Proposal, Traits, option
from expgen.tasks.kinds.formula_pairs.families.shared_cores import padded, sharing_cores
from expgen.tasks.mechanism.sizes import Sizes
from expgen.wl.separation import Separation

_SAMPLED_PROPOSALS = 64


@dataclass(frozen=True)
class Custom(Family):
    name = "custom"
    default_sizes = size_limits = Sizes(1, 100_000)

    function: Callable[[Stream], Any] = lambda rng: None
    level: int = option(2)
    padding: bool = option(False)

    def __post_init__(self) -> None:
        self.__dict__["padding"] = bool(self.padding)

    @property
    def schedule(self) -> Schedule:
        return Schedule(seconds=1.0, chunk=16 if self.separation.highest_level < 4 else 1, shard=256, patience=1000)

    @property
    def separation(self) -> Separation:
        return Separation.at_level(self.level)

    def options(self) -> dict[str, Any]:
        """Return the options, with a digest of a sample of the function's output, which shows most edits at once."""
        sample = [self._formulas(Stream.at(self.seed, "sample", index)) for index in range(_SAMPLED_PROPOSALS)]
        return super().options() | {"sample_digest": hashlib.sha256(repr(sample).encode()).hexdigest()[:16]}

    def propose(self, rng: Stream, index: int) -> Sequence[Proposal]:
        pair = self._formulas(rng)
        if pair is None:
            return []
        if not is_satisfiable(pair[0].clauses):
            pair = pair[1], pair[0]
        return padded(rng, pair, self.sizes) if self.padding else [Proposal(*pair)]

    def _formulas(self, rng: Stream) -> tuple[Formula, Formula] | None:
        result = self.function(rng)
        if result is None:
            return None
        try:
            one, other = result
            return as_formula(one), as_formula(other)
        except (TypeError, ValueError) as error:
            raise ExpgenError(f"the family must return two formulas, or None to skip: {error}") from None


@dataclass(frozen=True)
class CustomBetween(BetweenTests, Custom):
    """The user's own construction, certified between two tests."""

    recipe = "custom-between"
    traits = Traits(stores_profile=True)

    level: int = 0  # not an option here

    def prepared(self, pairs: int, find_cores: FindCores) -> Family:
        if self.distinct_cores is None:
            return self
        return sharing_cores(replace(self, padding=False), min(self.distinct_cores, pairs), find_cores)

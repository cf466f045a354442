"""A model's result on BREC, beside what each test could reach."""

import math
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from expgen.graphs.graph import Graph
from expgen.store.manifest import Json
from expgen.support.errors import OptionError, share, whole_number
from expgen.support.options import spelled
from expgen.text import markdown
from expgen.wl import equivalent
from expgen.wl.base import WLTest
from expgen.wl.local_tests import LOCAL
from expgen.wl.registry import LADDER, refines, weakest

PARTS = {"basic": ("basic",), "regular": ("regular", "str", "4vtx", "dr"), "extension": ("extension",), "cfi": ("cfi",)}
"""The columns of the published table, and the files that each one adds up."""

THRESHOLD = 72.34

_CLOSE = 1e-6
_TESTS = (*LADDER, *LOCAL)


@dataclass(frozen=True)
class BrecSettings:
    """What BREC leaves to each author."""

    epochs: int = 20
    batch_size: int = 16
    learning_rate: float = 1e-4
    stopping_loss: float = 0.2
    weight_decay: float = 1e-4

    def __post_init__(self) -> None:
        whole_number("epochs", self.epochs, 1)
        if whole_number("on BREC, the batch size", self.batch_size, 2) % 2:
            raise OptionError("on BREC the batch size must be even, since a batch holds both graphs of each copy")
        if not 0 < self.learning_rate < math.inf:
            raise OptionError("the learning rate must be a number above 0")
        share(spelled("stopping_loss"), self.stopping_loss)
        share(spelled("weight_decay"), self.weight_decay)


class PairResult(NamedTuple):
    number: int
    t_squared: float
    control: float
    with_ridge: float  # T² with 1e-7 added to the covariance's diagonal
    control_with_ridge: float
    above_rounding: bool  # whether the mean outputs differ by more than rounding error
    epochs: int

    @property
    def told_apart(self) -> bool:
        return self.t_squared > THRESHOLD and abs(self.t_squared - self.control) > _CLOSE

    @property
    def unreliable(self) -> bool:
        return self.control >= THRESHOLD

    @property
    def missed_as_exact(self) -> bool:
        """Whether the rule misses this pair because its outputs never vary, which always gives T² = 0."""
        return not self.told_apart and self.above_rounding and self.with_ridge > THRESHOLD > self.control_with_ridge


@cache
def separates(test: WLTest, graphs: tuple[Graph, Graph]) -> bool:
    """Return whether the test separates the pair. The order of the tests spares most runs."""
    if test != LADDER[-1] and refines(LADDER[-1], test) and not separates(LADDER[-1], graphs):
        return False
    weaker = (other for other in _TESTS if other.name in test.refines and test != LADDER[-1])
    return any(separates(other, graphs) for other in weaker) or not equivalent(*graphs, test=test.name)


@dataclass(frozen=True)
class BrecResult:
    """A model's result on BREC, counted by the published rule. `pairs` has each pair's number, T² and control."""

    pairs: tuple[PairResult, ...]
    seed: int
    settings: Json  # those of `BrecSettings`, and the device
    notes: tuple[str, ...]
    left_out: int  # the pairs that are above the model's size limit
    _parts: tuple[str, ...] = field(repr=False)  # for each pair
    _graphs: tuple[tuple[Graph, Graph], ...] = field(repr=False)

    def _by_part(self, flags: list[bool]) -> dict[str, int]:
        found = [part for part, flag in zip(self._parts, flags, strict=True) if flag]
        return {part: found.count(part) for part in PARTS if part in self._parts}

    @property
    def parts(self) -> dict[str, tuple[int, int]]:
        """The pairs told apart and the pairs tried, for each part that was run."""
        found = self._by_part([pair.told_apart for pair in self.pairs])
        return {part: (count, self._parts.count(part)) for part, count in found.items()}

    @property
    def total(self) -> int:
        return sum(pair.told_apart for pair in self.pairs)

    @property
    def unreliable(self) -> int:
        """The number of pairs on which the model also told apart copies of one graph."""
        return sum(pair.unreliable for pair in self.pairs)

    @property
    def missed_as_exact(self) -> int:
        """The number of pairs that the published rule misses because the outputs do not vary between copies."""
        return sum(pair.missed_as_exact for pair in self.pairs)

    def _ceiling(self, test: WLTest) -> dict[str, int]:
        return self._by_part([separates(test, graphs) for graphs in self._graphs])

    @property
    def ceilings(self) -> dict[str, dict[str, int]]:
        """For each test up to 2-FWL and each local test, the pairs that it separates in each part."""
        return {test.name: self._ceiling(test) for test in _TESTS}

    @property
    def explained_by(self) -> list[str]:
        """The weakest tests in `ceilings` that separate every pair that the model told apart."""
        told = [graphs for graphs, pair in zip(self._graphs, self.pairs, strict=True) if pair.told_apart]
        enough = [test for test in _TESTS if all(separates(test, graphs) for graphs in told)]
        return [test.name for test in sorted(weakest(enough), key=lambda test: sum(self._ceiling(test).values()))]

    @property
    def warnings(self) -> list[str]:
        rounding = sum(pair.told_apart and not pair.above_rounding for pair in self.pairs)
        doubts = {
            "are too large for the model, and were not run": self.left_out,
            "are unreliable: the model also told apart copies of one graph": self.unreliable,
            "count under the published rule, though their outputs differ by no more than rounding error": rounding,
        }
        return [f"{count} pairs {doubt}" for doubt, count in doubts.items() if count]

    @property
    def summary(self) -> str:
        parts = ", ".join(f"{part} {found} of {pairs}" for part, (found, pairs) in self.parts.items())
        explained = ", ".join(self.explained_by) or "none up to 2-fwl, and no local test"
        return (
            f"{parts}; {self.unreliable} unreliable; {self.missed_as_exact} missed only because its outputs are exact; "
            f"the weakest tests that could explain this are {explained}"
        )

    def to_dict(self) -> Json:
        return {
            "parts": {part: {"told_apart": found, "pairs": pairs} for part, (found, pairs) in self.parts.items()},
            "total": self.total,
            "unreliable": self.unreliable,
            "missed_as_exact": self.missed_as_exact,
            "ceilings": self.ceilings,
            "explained_by": self.explained_by,
            "seed": self.seed,
            "settings": self.settings,
            "notes": [*self.warnings, *self.notes],
            "pairs": [pair._asdict() | {"told_apart": pair.told_apart} for pair in self.pairs],
        }

    def __str__(self) -> str:
        counts = {"the model": {part: found for part, (found, _) in self.parts.items()}}
        counts |= {f"ceiling of {name}": ceiling for name, ceiling in self.ceilings.items()}
        header = ["", *(f"{part} ({pairs})" for part, (_, pairs) in self.parts.items()), f"total ({len(self.pairs)})"]
        rows = [[name, *map(str, row.values()), str(sum(row.values()))] for name, row in counts.items()]
        lines = [
            f"Device: {self.settings['device']}",
            f"Unreliable pairs: {self.unreliable}",
            f"Missed only because the model's outputs are exact: {self.missed_as_exact}",
            f"Weakest tests that could explain the result: {', '.join(self.explained_by) or 'none of these'}",
            *(f"Note: {note}." for note in (*self.warnings, *self.notes)),
        ]
        return "\n".join([markdown.table(header, rows), "", *lines])

"""The claim made of a pair: equivalent under one test, and separated by another."""

from dataclasses import dataclass

from expgen.graphs.graph import Graph
from expgen.wl.base import WLTest
from expgen.wl.checker import level_above_one
from expgen.wl.registry import level_test


@dataclass(frozen=True)
class Separation:
    equivalent_under: WLTest | None  # None claims nothing
    separated_by: WLTest

    @classmethod
    def at_level(cls, level: int) -> "Separation":
        return cls(level_test(level - 1) if level > 1 else None, level_test(level))

    @property
    def level(self) -> int:
        """The FWL level that first separates such a pair."""
        return self.separated_by.level or 2

    @property
    def by_components(self) -> bool:
        return all(test.by_components for test in (self.equivalent_under, self.separated_by) if test)

    def level_one_fault(self, equivalent: bool) -> str | None:
        """Given whether 1-WL finds the graphs equivalent, which callers compute for many pairs at once."""
        if self.equivalent_under is None:
            return "not separated at level 1" if equivalent else None
        return None if equivalent else "separated at level 1"

    def fault(self, one: Graph, other: Graph, equivalent_at_level_one: bool) -> str | None:
        """What is true of the graphs instead, or None if the claim holds."""
        if not equivalent_at_level_one or self.equivalent_under is None:
            return self.level_one_fault(equivalent_at_level_one)
        level = level_above_one(one, other, self.level)
        if level is None:
            return f"not separated at level {self.level}"
        return None if level == self.level else f"separated at level {level}"

    def __str__(self) -> str:
        below = f"equivalent under {self.equivalent_under.label} and " if self.equivalent_under else ""
        return f"{below}separated by {self.separated_by.label}"

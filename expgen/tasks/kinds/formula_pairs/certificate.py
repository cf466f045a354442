"""Certifying a single pair of formulas."""

from dataclasses import dataclass
from typing import Any

from expgen.graphs.planarity import is_planar
from expgen.sat.encoding import encode
from expgen.sat.formula import as_formula
from expgen.sat.solver import is_satisfiable
from expgen.support.errors import whole_number
from expgen.wl import separating_level
from expgen.wl.registry import level_test


@dataclass(frozen=True)
class Certificate:
    """The result of `certify`, which is true when every claim holds.

    `planar` is reported, but is not one of the claims.
    """

    level: int
    satisfiable: tuple[bool, bool]
    separating_level: int | None
    planar: bool

    @property
    def claims(self) -> dict[str, bool]:
        return {
            "opposite_satisfiability": self.satisfiable[0] != self.satisfiable[1],
            "equivalent_below_level": self.separating_level in (None, self.level),
            "separated_at_level": self.separating_level is not None,
        }

    @property
    def ok(self) -> bool:
        return all(self.claims.values())

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        lines = [f"{name.replace('_', ' ')}: {'holds' if holds else 'FAILS'}" for name, holds in self.claims.items()]
        return "\n".join([f"level: {level_test(self.level).label}", *lines])


def certify(a: Any, b: Any, level: int = 2) -> Certificate:
    """Check that two formulas, in either order, differ in satisfiability and are first separated at `level`."""
    level = whole_number("level", level, 1)
    one, other = as_formula(a), as_formula(b)
    graphs = encode(one), encode(other)
    return Certificate(
        level,
        (is_satisfiable(one.clauses), is_satisfiable(other.clauses)),
        separating_level(*graphs, max_level=level),
        all(is_planar(graph.edges.tolist()) for graph in graphs),
    )

"""What a pair family provides. A family only proposes formulas, and the certifier checks every claim about them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

from expgen.engine.schedule import Schedule
from expgen.graphs.planarity import Rotation
from expgen.sat.formula import Formula, graph_size
from expgen.support.randomness import Stream
from expgen.tasks.mechanism.sizes import Sizes
from expgen.wl.invariant import Invariant
from expgen.wl.separation import Separation


class Padding(NamedTuple):
    formula: Formula
    rotation: Rotation


class Proposal(NamedTuple):
    """Two cores, and the padding that both get. `corrupted` replaces the whole satisfiable formula."""

    sat: Formula
    unsat: Formula
    padding: Padding | None = None
    corrupted: Formula | None = None


Cores = Sequence[tuple[Formula, Formula]]
FindCores = Callable[["Family", int], Cores]


def option(default: Any) -> Any:
    """A field that takes the `make_exp` option of the same name, with this family's default for it."""
    return field(default=default, metadata={"option": True})


class Traits(NamedTuple):
    planar: bool = False
    connected: bool = False  # of the graphs that have no padding
    one_core_per_class: bool = False  # of 1-WL, which spares the isomorphism test. The selector checks it
    reports_bias: bool = False
    balanced: bool = False  # by the option `balance`
    stores_profile: bool = False  # pairs are certified on their whole graphs under every test, which needs format 2
    excludes_cores: bool = False  # --exclude bars the other dataset's cores as well as its pairs


@dataclass(frozen=True)
class Family:
    """A recipe with its options, for one split. Instances travel to workers, so they must pickle."""

    name: ClassVar[str]
    recipe: ClassVar[str | None] = None  # if it differs from the name

    seed: int = 0
    split: str = ""
    sizes: Sizes = Sizes(0, 0)  # noqa: RUF009
    invariant: Invariant | None = field(default=None, kw_only=True)  # which must give equal values on every pair

    def propose(self, rng: Stream, index: int) -> Sequence[Proposal]:
        """Return the alternatives for candidate `index`, of which at most one is kept.

        All randomness comes from `rng`.
        """
        raise NotImplementedError

    @property
    def default_sizes(self) -> Sizes:
        raise NotImplementedError

    @property
    def size_limits(self) -> Sizes:
        raise NotImplementedError

    @property
    def schedule(self) -> Schedule:
        return Schedule()

    @property
    def separation(self) -> Separation:
        return Separation.at_level(2)

    @property
    def traits(self) -> Traits:
        return Traits()

    def is_corrupted(self, position: int) -> bool:
        return False

    def separation_of(self, corrupted: bool) -> Separation:
        return Separation.at_level(1) if corrupted else self.separation

    def claims(self, corrupted: bool, padded: bool) -> dict[str, int]:
        """What is stored beside a pair, and must be true of it."""
        return {
            "level": self.separation_of(corrupted).highest_level,
            "corrupted": corrupted,
            "planar": self.traits.planar and not corrupted,
            "connected": self.traits.connected and not padded,
        }

    def rotation_of(self, core: Formula) -> Rotation | None:
        """Return a plane embedding of the core's graph, if the family knows one.

        Checking it is quicker than searching.
        """
        return None

    def shape_fault(self, formula: Formula) -> str | None:
        return None if self.sizes.least <= graph_size(formula) <= self.sizes.most else "outside the size range"

    def prepared(self, pairs: int, find_cores: FindCores) -> "Family":
        """Return the family to run for this many pairs.

        A family may refuse the request here, or first search for cores.
        """
        return self

    @classmethod
    def option_names(cls) -> list[str]:
        return [entry.name for entry in fields(cls) if entry.metadata.get("option")]

    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.option_names()}


@dataclass(frozen=True)
class BetweenTests(Family):
    """A family whose pairs are certified between two named tests, and not at a level."""

    equivalent_under: str | None = option(None)
    separated_by: str | None = option(None)
    distinct_cores: int | None = option(None)

    @property
    def separation(self) -> Separation:
        return Separation.between(self.equivalent_under, self.separated_by)

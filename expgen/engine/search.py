"""What the runner needs to know about any kind of dataset."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from expgen.engine.schedule import Schedule
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.support.arrays import Array

Notes = dict[str, Array]
"""The arrays that a selector reads, with a row for each item. Notes are not part of the stored dataset."""


@dataclass(frozen=True)
class Candidates:
    """The certified items that a run of candidates gave. An item is a graph, or the two graphs of a pair."""

    graphs: GraphSet
    notes: Notes
    # For each candidate, the rows of its alternatives, or why it has none, or an error to raise if the run reaches it.
    outcomes: Sequence[list[int] | str | Exception]


class PassedOver(str):
    """The reason why a selector drops a candidate that it could have kept. The search has not run dry then."""


class Selector:
    """Chooses which items to keep.

    A selector's state must follow from the notes that it has kept, so that a run can resume.
    """

    def choose(self, notes: Notes, rows: Sequence[int]) -> int | str:
        """Return the row of the best of one candidate's alternatives, or the reason why none of them will do."""
        return rows[0]

    def keep(self, notes: Notes, row: int) -> None:
        pass

    def labelled(self, graphs: GraphSet, notes: Notes) -> GraphSet:
        """Return the kept items, with any arrays that depend on the selection."""
        return graphs

    def summary(self) -> Json:
        return {}


@dataclass(frozen=True)
class Search:
    """One stream of candidates. The items that are kept go to the search's splits in turn."""

    name: str
    splits: tuple[str, ...]
    items_per_split: int
    graphs_per_item: int
    source: Callable[..., Any]  # of the `arguments` of some candidates. It runs in the workers, and gives `Candidates`
    selector: Selector
    schedule: Schedule
    advice: str  # what to change if the stream runs dry
    # For a source whose results become `Candidates` only in the main process, in view of the items kept so far.
    finish: Callable[[Any], Iterable[Candidates]] = lambda batch: [batch]
    has_user_code: bool = False  # whether the source calls a function of the user's
    given: Sequence[Any] | None = (
        None  # an entry for each candidate. Such a search may end with fewer items than wanted
    )

    def arguments(self, start: int, stop: int) -> tuple[Any, ...]:
        return (start, stop) if self.given is None else (start, stop, self.given[start:stop])

    @property
    def wanted(self) -> int:
        return self.items_per_split * len(self.splits)

    @property
    def noun(self) -> str:
        return "pair" if self.graphs_per_item == 2 else "graph"

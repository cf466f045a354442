"""When a graph counts as a repeat of an earlier graph, and the selector that keeps repeats out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from expgen.engine.search import Notes, Selector
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_number
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.wl.base import WLTest
from expgen.wl.refinement import class_keys

KEYS_NOTE = "keys"


@dataclass(frozen=True)
class Repeats:
    """`keys` gives each graph a number, or a row of numbers. A repeat shares one with an earlier item."""

    relation: str
    reason: str  # for which a repeat is rejected
    keys: Callable[[GraphSet], Array]
    second_keys: Callable[[GraphSet], Array] | None = None  # for `verify`, where `keys` takes a short cut


def canonical_numbers(graphs: GraphSet) -> Array:
    return np.array([canonical_number(graph) for graph in graphs], np.uint64)


ISOMORPHIC = Repeats("isomorphic", "isomorphic repeat", canonical_numbers)
EQUIVALENT = Repeats("1-WL-equivalent", "1-WL-equivalent to an earlier graph", class_keys)


class NoRepeats(Selector):
    """Leaves another selector to choose among the alternatives that repeat no item of the dataset."""

    def __init__(self, repeats: Repeats, seen: set[int], chooser: Selector) -> None:
        self._reason = repeats.reason
        self._seen = seen
        self._chooser = chooser

    def choose(self, notes: Notes, rows: Sequence[int]) -> int | str:
        fresh = [row for row in rows if self._seen.isdisjoint(notes[KEYS_NOTE][row].tolist())]
        return self._chooser.choose(notes, fresh) if fresh else self._reason

    def keep(self, notes: Notes, row: int) -> None:
        self._seen.update(notes[KEYS_NOTE][row].tolist())
        self._chooser.keep(notes, row)

    def summary(self) -> Json:
        return self._chooser.summary()


def equivalent_under(test: WLTest) -> Repeats:
    if test.level == 1:
        return EQUIVALENT
    relation = f"equivalent under {test.name}"
    return Repeats(relation, f"{relation} to an earlier graph", partial(_class_hashes, test))


def _class_hashes(test: WLTest, graphs: GraphSet) -> Array:
    return np.array([test.class_hash(graph) for graph in graphs], np.uint64)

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
from expgen.wl.refinement import INCOMING_REFINEMENT, class_keys, cover_hashes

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

    def labelled(self, graphs: GraphSet, notes: Notes) -> GraphSet:
        return self._chooser.labelled(graphs, notes)

    def summary(self) -> Json:
        return self._chooser.summary()


def equivalent_under(test: WLTest) -> Repeats:
    if test.level == 1:
        return EQUIVALENT
    relation = f"equivalent under {test.name}"
    keys = partial(class_keys, incoming_only=True) if test == INCOMING_REFINEMENT else partial(_class_hashes, test)
    return Repeats(relation, f"{relation} to an earlier graph", keys)


def sharing_a_cover(incoming_only: bool) -> Repeats:
    """Lifts of equivalent sources are repeats, whatever their sizes."""
    keys = partial(cover_hashes, incoming_only=incoming_only)
    return Repeats("from a source that is equivalent", "equivalent to an earlier source", keys)


def _class_hashes(test: WLTest, graphs: GraphSet) -> Array:
    return np.array([test.class_hash(graph) for graph in graphs], np.uint64)

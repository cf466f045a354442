"""Running the shortcut check on a dataset and its splits, while the rest of the audit goes on."""

from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from expgen.dataset import Dataset
from expgen.graphs import statistics
from expgen.store.manifest import Json
from expgen.support.arrays import Array, dense_ids
from expgen.target import MOST_CLASSES
from expgen.tasks.mechanism import shortcuts

_MAX_NODES = 1000
_MAX_GRAPHS = 20_000
_MAX_UNPAIRED_NUMBERS = 1000  # statistics nearly always say much of such a label, which a small sample shows


def _unfit(data: Dataset) -> str | None:
    if not data.target.arrays or data.target.per != "graph":
        return "it needs a label for each graph"
    return f"a graph has over {_MAX_NODES:,} nodes" if data.graphs.num_nodes.max() > _MAX_NODES else None


def skipped_because(data: Dataset) -> str:
    return (
        _unfit(data) or f"it needs {shortcuts.LEAST_GROUPS} graphs or pairs, and 2 to {MOST_CLASSES} different labels"
    )


def checked_sets(data: Dataset, in_pairs: bool) -> dict[str, Array]:
    """Return the rows of the whole dataset and of each split, leaving out sets that are too small to check."""
    if _unfit(data):
        return {}
    labels = shortcuts.guessed_classes(data.graphs, data.target)[0]
    least = shortcuts.LEAST_GROUPS * (2 if in_pairs else 1)
    sets = {"all": np.arange(len(labels))} | (data.splits if len(data.splits) > 1 else {})
    if data.target.values and not in_pairs:  # evenly spaced, since a table may be sorted by its label
        sets = {name: rows[:: 1 + len(rows) // (_MAX_UNPAIRED_NUMBERS + 1)] for name, rows in sets.items()}
    sets = {name: rows[:_MAX_GRAPHS] for name, rows in sets.items()}
    return {
        name: rows
        for name, rows in sets.items()
        if len(rows) >= least and 2 <= len(np.unique(labels[rows])) <= MOST_CLASSES
    }


def start_checks(data: Dataset, in_pairs: bool, sets: dict[str, Array], pool: Executor | None) -> Callable[[], Json]:
    """Returns a function that gives the findings. Without a pool, that function fits the classifiers."""
    if not sets:
        return dict
    if pool:
        pool.submit(_import_classifiers)  # which takes as long as the first statistics
    graphs, (labels, meaning) = data.graphs, shortcuts.guessed_classes(data.graphs, data.target)
    check = shortcuts.pair_shortcuts if in_pairs else shortcuts.graph_shortcuts

    def started(table: Array, rows: Array, *options: Any) -> Callable[[], Json]:
        job = partial(check, table, dense_ids(labels[rows]), *options)
        return pool.submit(job).result if pool else job

    used = np.unique(np.concatenate(list(sets.values())))
    table = statistics.cheap_statistics(graphs.take(used))
    cheap = {name: started(table[np.searchsorted(used, rows)], rows, statistics.NAMES) for name, rows in sets.items()}
    first, rows = next(iter(sets.items()))
    held_out = started(shortcuts.held_out_statistics(graphs.take(rows)), rows, shortcuts.HELD_OUT_NAMES)
    walks = started(shortcuts.return_probabilities(graphs.take(rows)), rows, shortcuts.WALK_NAMES, True)

    def finished() -> Json:
        result = {name: _counts(labels[sets[name]]) | found() for name, found in cheap.items()}
        result[first] |= {"held_out": held_out(), "random_walks": walks(), "guessed": meaning or "the label"}
        return result

    return finished


def _counts(labels: Array) -> Json:
    return {"graphs": len(labels), "majority": round(float(np.bincount(dense_ids(labels)).max() / len(labels)), 4)}


def _import_classifiers() -> None:
    import_module("sklearn.ensemble")

"""Running the shortcut check on a dataset and its splits, while the rest of the audit goes on."""

from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from expgen.audit import shortcuts
from expgen.dataset import Dataset
from expgen.graphs import statistics
from expgen.store.manifest import Json
from expgen.support.arrays import Array, dense_ids

_MAX_NODES = 1000
_MAX_GRAPHS = 20_000


def checked_sets(data: Dataset, in_pairs: bool) -> dict[str, Array]:
    """Return the rows of the whole dataset and of each split, leaving out sets that are too small to check."""
    labels = data.target.graph_classes(data.graphs)
    if labels is None or data.graphs.num_nodes.max() > _MAX_NODES:
        return {}
    least = shortcuts.LEAST_GROUPS * (2 if in_pairs else 1)
    sets = {"all": np.arange(len(labels))} | (data.splits if len(data.splits) > 1 else {})
    sets = {name: rows[:_MAX_GRAPHS] for name, rows in sets.items()}
    return {name: rows for name, rows in sets.items() if len(rows) >= least and 2 <= len(np.unique(labels[rows])) <= 20}


def start_checks(data: Dataset, in_pairs: bool, sets: dict[str, Array], pool: Executor | None) -> Callable[[], Json]:
    """Returns a function that gives the findings. Without a pool, that function fits the classifiers."""
    if not sets:
        return dict
    if pool:
        pool.submit(_import_classifiers)  # which takes as long as the first statistics
    graphs, labels = data.graphs, data.target.labels(data.graphs)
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
        result[first] |= {"held_out": held_out(), "random_walks": walks()}
        return result

    return finished


def _counts(labels: Array) -> Json:
    return {"graphs": len(labels), "majority": round(float(np.bincount(dense_ids(labels)).max() / len(labels)), 4)}


def _import_classifiers() -> None:
    import_module("sklearn.ensemble")

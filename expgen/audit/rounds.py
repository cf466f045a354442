"""What message passing can reach with each number of layers, and the graphs on which it must fail.

graphtester (Akbiyik et al. 2023) introduced such ceilings by depth.
"""

from itertools import islice

import numpy as np

from expgen.audit.separation import ceiling
from expgen.dataset import Dataset
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.support.arrays import Array, class_count, dense_ids, first_of_each, segment_sums
from expgen.target import Target
from expgen.tasks.labels.certificate import link_colours
from expgen.wl import refinement

_LEAST_ROUNDS, MOST_ROUNDS = 4, 64
_CONFLICTS = 5


def by_round(graphs: GraphSet, target: Target, keys: Array) -> list[Json]:
    """Return the classes and the ceiling for each round of 1-WL, until those are stable. `keys` are the stable classes.

    Where the labels belong to nodes or links, so do the classes.
    """
    is_per_graph = target.per == "graph"
    scored = target.scored(graphs)
    labels = target.labels(graphs)[scored] if target.arrays else None
    entries: list[Json] = []
    stable, node_classes = class_count(keys), 0
    for colours in islice(refinement.hashed_rounds(graphs.union()), MOST_ROUNDS + 1):
        if is_per_graph:
            classes = segment_sums(colours, graphs.node_bounds)
            is_stable = bool(entries) and entries[-1]["classes"] == stable
        else:
            classes = (colours if target.per_node else link_colours(graphs, colours))[scored]
            before, node_classes = node_classes, class_count(colours)
            is_stable = before == node_classes
        if is_stable and len(entries) > _LEAST_ROUNDS:
            break
        entries.append({"round": len(entries), "classes": class_count(classes), **ceiling(classes, labels, target)})
    return entries


def conflicts(data: Dataset, keys: Array, forms: Array) -> list[Json]:
    """Name two graphs from each of a few 1-WL classes whose labels differ, those that differ most first."""
    target = data.target
    if not target.arrays or target.per != "graph" or target.paired:  # in a task of pairs, every pair is such a class
        return []
    labels = target.labels(data.graphs).reshape(len(keys), -1)
    classes = dense_ids(keys)
    widest: dict[int, tuple[float, int, int]] = {}
    for column in labels.T:
        order = np.lexsort((column, classes))
        starts = first_of_each(classes[order])
        lowest, highest = order[starts], order[np.append(starts[1:], len(order)) - 1]
        for number in np.flatnonzero(column[lowest] != column[highest]).tolist():
            low, high = int(lowest[number]), int(highest[number])
            gap = float(column[high] - column[low]) if target.values else 1.0
            widest[number] = min(widest.get(number, (0.0, 0, 0)), (-gap, min(low, high), max(low, high)))

    def label(row: int) -> object:
        if not target.values:
            return target.names_of_classes[labels[row, 0]]
        return labels[row].tolist() if len(target.values) > 1 else labels[row, 0].item()

    return [
        {
            "graphs": rows,
            "labels": list(map(label, rows)),
            "isomorphic": bool(forms[rows[0]] == forms[rows[1]]),
            "origins": [data.origins[row] for row in rows if data.origins],
        }
        for _, *rows in sorted(widest.values())[:_CONFLICTS]
    ]

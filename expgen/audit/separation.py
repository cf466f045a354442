"""How far up the WL ladder a model has to be to tell a dataset's graphs apart, and to get its labels right."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from expgen.arrays import Array, dense_ids
from expgen.errors import TooLargeError
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.wl import classes, refinement
from expgen.wl.registry import level_test

MARKED = "marked"

_MARKED_NODES = 2000


@dataclass(frozen=True)
class Partition:
    level: int | str
    classes: Array | None  # a class number per graph; None if it could not be computed
    skipped: str = ""

    @property
    def name(self) -> str:
        return level_test(self.level).label if isinstance(self.level, int) else "1-WL with one node marked"


def partitions(graphs: GraphSet, forms: Array, max_level: int) -> Iterator[Partition]:
    """`forms` numbers the isomorphism classes. Each partition refines the one below, so only ties go on."""
    models = np.unique(forms, return_index=True)[1]
    distinct = graphs.take(models)
    groups = classes.grouped(range(len(distinct)), refinement.class_keys(distinct).tolist())
    levels: list[int | str] = [1, MARKED, *range(2, max_level + 1)]
    for level in levels:
        try:
            if level == MARKED:
                if any(distinct.num_nodes[group[0]] > _MARKED_NODES for group in groups):
                    raise TooLargeError(f"it is limited to graphs of {_MARKED_NODES:,} nodes")
                groups = classes.split_by_marking(distinct, groups)
            elif isinstance(level, int) and level > 1:
                groups = classes.split_at_level(distinct, groups, level)
        except TooLargeError as error:
            yield Partition(level, None, str(error))
            continue
        numbers = np.arange(len(distinct))
        for group in groups:
            numbers[group] = group[0]
        yield Partition(level, numbers[forms])


def partition_findings(partition: Partition, graphs: GraphSet, pairing: str) -> Json:
    entry: Json = {"level": partition.level, "name": partition.name}
    if partition.classes is None:
        return entry | {"skipped": partition.skipped}
    sizes = np.unique(partition.classes, return_counts=True)[1].tolist()
    if pairing == "neighbours":
        total, separated = len(graphs) // 2, int(np.count_nonzero(partition.classes[::2] != partition.classes[1::2]))
    else:
        total = math.comb(len(graphs), 2)
        separated = total - sum(math.comb(size, 2) for size in sizes)
    entry |= {"pairs": total, "separated": separated, "classes": len(sizes)}
    if "label" in graphs.node_data:
        if (colours := _node_classes(graphs, partition.level)) is not None:
            entry["best_accuracy"] = best_accuracy(colours, graphs.node_data["label"])
    elif "y" in graphs.graph_data:
        entry["best_accuracy"] = best_accuracy(partition.classes, graphs.graph_data["y"])
    return entry


def best_accuracy(class_of: Array, labels: Array) -> float:
    """A model gives one answer per class, and does best by giving each its commonest label."""
    labels = dense_ids(labels)
    cells, counts = np.unique(dense_ids(class_of) * (labels.max() + 1) + labels, return_counts=True)
    starts = np.unique(cells // (labels.max() + 1), return_index=True)[1]
    return round(float(np.maximum.reduceat(counts, starts).sum() / len(labels)), 4)


def _node_classes(graphs: GraphSet, level: int | str) -> Array | None:
    """Hashed node colours that compare across graphs. Node-level models are not covered above level 2."""
    if level == 1:
        return refinement.node_hashes(graphs)
    if level not in (MARKED, 2) or graphs.num_nodes.max() > _MARKED_NODES // 2:
        return None
    return np.concatenate([_node_hashes(graph, level) for graph in graphs])


def _node_hashes(graph: Graph, level: int | str) -> Array:
    if level == MARKED:
        return classes.marked_node_hashes(graph)
    return level_test(2).node_hashes(graph)

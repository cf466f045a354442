"""The counts that every kind reports, and their wording."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from expgen.arrays import Array
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json


def histogram(values: Array) -> dict[str, int]:
    return {str(value): int(count) for value, count in zip(*np.unique(values, return_counts=True), strict=True)}


def size_and_label_counts(shards: Iterable[GraphSet]) -> Json:
    sizes: list[Array] = []
    labels: Counter[str] = Counter()
    for shard in shards:
        sizes.append(shard.num_nodes)
        labels.update(histogram(shard.node_data.get("label", shard.graph_data.get("y", np.zeros(0)))))
    return {
        "nodes": size_summary(np.concatenate(sizes)),
        "labels": {key: labels[key] for key in sorted(labels, key=int)},
    }


def pair_counts(shards: Iterable[GraphSet]) -> tuple[Json, dict[str, Array]]:
    """Also the graph arrays, with a row for each pair. Without their edges, even very many graphs fit in memory."""
    parts = [
        GraphSet(
            shard.num_nodes,
            shard.num_edges,
            np.zeros((0, 2)),
            np.zeros(0),
            {},
            {name: values.copy() for name, values in shard.graph_data.items()},
        )
        for shard in shards
    ]
    whole = GraphSet.joined(parts)
    columns = {name: values[::2] for name, values in whole.graph_data.items()}
    counts = {"pairs": len(whole) // 2, "pairs_by_level": histogram(columns["level"])}
    return size_and_label_counts([whole]) | counts, columns


def size_summary(sizes: Array) -> Json:
    return {"min": int(sizes.min()), "mean": round(int(sizes.sum()) / len(sizes), 2), "max": int(sizes.max())}


def size_range(nodes: Json) -> str:
    if nodes["min"] == nodes["max"]:
        return f"{nodes['min']:,}"
    return f"{nodes['min']:,} to {nodes['max']:,} (mean {nodes['mean']:,})"


def class_balance(labels: dict[str, int]) -> str:
    total = sum(labels.values())
    return shortened([f"{label}: {count / total:.2%}" for label, count in labels.items()]) or "none"


def shortened(entries: list[str], most: int = 8) -> str:
    return ", ".join(entries[:most]) + (f" and {len(entries) - most} more" if len(entries) > most else "")

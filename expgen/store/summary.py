"""The counts that a manifest reports, computed from the stored graphs."""

from collections import Counter

import numpy as np

from expgen.store.manifest import NODE_TASK, PAIRS, Json
from expgen.store.reader import Split, Store


def summarise(store: Store) -> Json:
    """Add each split's counts to its entry in the manifest, and return those of the whole dataset."""
    all_cores: set[int] = set()
    for split in store.splits.values():
        counts, cores = split_counts(store.kind, split)
        split.entry["summary"] |= counts
        all_cores |= cores
    total = sum(map(len, store.splits.values()))
    return {"graphs": total} | ({"pairs": total // 2, "distinct_cores": len(all_cores)} if store.kind == PAIRS else {})


def split_counts(kind: str, split: Split) -> tuple[Json, set[int]]:
    sizes: Counter[int] = Counter()
    labels: Counter[int] = Counter()
    levels: Counter[int] = Counter()
    flags = dict.fromkeys(("corrupted", "planar", "connected"), 0)
    cores: set[int] = set()
    for shard in split.shards():
        sizes.update(shard.num_nodes.tolist())
        values, counts = np.unique(
            shard.node_data["label"] if kind == NODE_TASK else shard.graph_data["y"], return_counts=True
        )
        labels.update(dict(zip(values.tolist(), counts.tolist(), strict=True)))
        if kind == PAIRS:
            levels.update(shard.graph_data["level"][::2].tolist())
            cores.update(shard.graph_data["core_id"].tolist())
            for flag in flags:
                flags[flag] += int(np.count_nonzero(shard.graph_data[flag][::2]))
    mean = sum(size * count for size, count in sizes.items()) / len(split)
    result: Json = {
        "nodes": {"min": min(sizes), "mean": round(mean, 2), "max": max(sizes)},
        "labels": {str(label): labels[label] for label in sorted(labels)},
    }
    if kind == PAIRS:
        by_level = {str(level): levels[level] for level in sorted(levels)}
        result |= {
            "pairs": len(split) // 2,
            "pairs_by_level": by_level,
            "distinct_cores": len(cores),
            **flags,
        }
    return result, cores

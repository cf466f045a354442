"""The counts that a manifest reports of any split, and their wording."""

import math
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.target import Target


def histogram(values: Array) -> dict[str, int]:
    return {str(value): int(count) for value, count in zip(*np.unique(values, return_counts=True), strict=True)}


def split_summary(shards: Iterable[GraphSet], target: Target) -> Json:
    """Summarise the sizes and the labels: how often each class occurs, or each value's mean, deviation and maximum."""
    sizes: list[Array] = []
    tallies: list[Counter[int]] = [Counter() for _ in target.arrays]
    certified = 0
    for shard in shards:
        sizes.append(shard.num_nodes)
        certified += int(target.scored(shard).sum()) if target.certified else 0
        for tally, column in zip(tallies, np.atleast_2d(target.labels(shard).T) if tallies else (), strict=True):
            tally.update(dict(zip(*(part.tolist() for part in np.unique(column, return_counts=True)), strict=True)))
    nodes: Json = {"nodes": size_summary(np.concatenate(sizes))}
    if target.certified:
        nodes["certified"] = certified
    if target.values:
        return nodes | {"counts": dict(zip(target.values, map(_moments, tallies), strict=True))}
    return nodes | {"labels": {str(label): tally[label] for tally in tallies for label in sorted(tally)}}


def _moments(tally: Counter[Any]) -> Json:
    """Return the mean, the population's deviation and the maximum. Exact sums make them the same on every machine."""
    exact = {value if isinstance(value, int) else Fraction(value): count for value, count in tally.items()}
    rows, total, squares = (sum(count * value**power for value, count in exact.items()) for power in range(3))
    return {"mean": float(total / rows), "std": math.sqrt(rows * squares - total**2) / int(rows), "max": max(tally)}


def size_summary(sizes: Array) -> Json:
    return {"min": int(sizes.min()), "mean": round(int(sizes.sum()) / len(sizes), 2), "max": int(sizes.max())}


def label_text(summary: Json, spreads: bool = False) -> str:
    if "counts" in summary and spreads:
        return shortened([f"{found['mean']:.4g} ± {found['std']:.4g}" for found in summary["counts"].values()], 4)
    if "counts" in summary:
        return shortened([f"{name}: {found['mean']:.3g}" for name, found in summary["counts"].items()], 4)
    return class_balance(summary["labels"])


def size_range(nodes: Json) -> str:
    if nodes["min"] == nodes["max"]:
        return f"{nodes['min']:,}"
    return f"{nodes['min']:,} to {nodes['max']:,} (mean {nodes['mean']:,})"


def class_balance(labels: dict[str, int]) -> str:
    total = sum(labels.values())
    return shortened([f"{label}: {count / total:.2%}" for label, count in labels.items()]) or "none"


def shortened(entries: list[str], most: int = 8) -> str:
    return ", ".join(entries[:most]) + (f" and {len(entries) - most} more" if len(entries) > most else "")

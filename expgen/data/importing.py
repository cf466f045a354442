"""Storing someone else's graphs as a dataset, so that they can be published."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from expgen.data.in_memory import FEATURES
from expgen.data.stored import read_stored
from expgen.dataset import Dataset
from expgen.support.errors import OptionError
from expgen.support.options import spelled_each
from expgen.tasks.imported import imported

_REAL_VALUES = "real-valued targets"


def stored_copy(data: Dataset, folder: Path, drop: Sequence[str]) -> Dataset:
    """Store the graphs in a folder. Whatever a dataset cannot hold must be named in `drop`."""
    target = data.target
    graphs = data.graphs
    lost = list(data.left_out)
    labels = target.labels(graphs) if target.values else np.zeros(0)
    if (labels % 1).any() or (np.abs(labels) >= 2**31).any():
        lost.append(_REAL_VALUES)
        target = replace(target, arrays=(), values=(), per="graph")
    elif target.values:
        graphs = graphs.with_data_per(target.per, dict(zip(target.arrays, labels.astype(np.int64).T, strict=True)))
    if FEATURES in lost:
        graphs = replace(graphs, colours=np.zeros_like(graphs.colours))

    if unknown := [name for name in drop if name not in lost]:
        raise OptionError(
            f"{data.name} has no {unknown[0]!r} to drop. What it would lose is: {', '.join(lost) or 'nothing'}"
        )
    if set(lost) - set(drop):
        raise OptionError(
            f"{data.name} holds what a published dataset cannot keep: {', '.join(lost)}. "
            f"To publish it without that, give {spelled_each('drop', lost)}"
        )
    return read_stored(imported(replace(data.with_graphs(graphs), target=target, left_out=lost), folder))

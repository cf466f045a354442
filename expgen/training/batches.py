"""Choosing which graphs share a batch, so that neither a graph's place nor its neighbours say anything of its label.

Graphs come in random order, and the two graphs of a pair are never in one batch. A coin decides which graph goes into
the first of two batches, and its partner takes the same place in the second. A model that cannot tell the two apart
then gives both one output, even if it mixes the graphs of a batch.
"""

import math

import numpy as np
import torch

from expgen.support.arrays import Array


def shuffled_batches(rows: Array, graphs_per_item: int, batch_size: int) -> list[Array]:
    """Return an array for each step of an epoch.

    It has a row for each of one or two batches, and `batch_size` graphs at most.
    """
    items = rows.reshape(-1, graphs_per_item)[torch.randperm(len(rows) // graphs_per_item).numpy()]
    items = np.where(torch.rand(len(items), 1).numpy() < 0.5, items, items[:, ::-1])
    # Batch norm cannot train on a lone graph, so the batches are of even sizes, and hold at least two.
    count = math.ceil(len(items) / max(1, batch_size // graphs_per_item))
    return [part.T for part in np.array_split(items, count if batch_size == 1 else max(1, min(count, len(items) // 2)))]

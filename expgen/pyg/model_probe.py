"""Placing a model on the WL ladder, without training it."""

import copy
import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Batch, Dataset

from expgen.arrays import Array
from expgen.errors import ExpgenError, OptionError, share, whole_number
from expgen.pyg.base import StoredDataset
from expgen.wl import separating_level
from expgen.wl.names import level_name

_ROUNDING_ULPS = 32
_ROUNDING_SPREADS = 8


@dataclass(frozen=True)
class ProbeResult:
    """Counts by the pair's level. The key None stands for pairs that no level up to 3 separates."""

    pairs: dict[int | None, int]
    separated: dict[int | None, int]
    told_apart: Array  # for each pair
    p_values: Array
    alpha: float

    def __str__(self) -> str:
        return "\n".join(
            f"{level_name(level) if level else 'isomorphic, or above 3-FWL'}: "
            f"{self.separated[level]} of {total} pairs told apart"
            for level, total in self.pairs.items()
        )


def probe(model: Any, dataset: Any, *, copies: int = 32, alpha: float = 0.01, seed: int = 0) -> ProbeResult:
    """Count the pairs (graphs 2i and 2i + 1) that `model(batch)` tells apart.

    Each graph is relabelled at random `copies` times, before the dataset's transforms. A quarter of the
    outputs choose a direction; along it the rest take an exact one-sided Mann-Whitney test, and Holm's method
    keeps the chance of any false positive below `alpha`. Differences of the size of rounding error count as
    none. Ties are broken at random, so outputs with no variance are tested like any others.
    """
    copies, alpha = whole_number("copies", copies, 4), share("alpha", alpha)
    if len(dataset) % 2 or not len(dataset):
        raise ExpgenError(f"probe needs pairs, and the dataset has {len(dataset)} graphs")
    total, trial = len(dataset) // 2, max(2, copies // 4)
    if _tail_probabilities(copies - trial)[-1] > alpha / total:
        raise OptionError(f"{copies} copies cannot reach alpha={alpha} over {total} pairs: raise copies or alpha")
    rng = np.random.default_rng(seed)
    raw, transforms = _untransformed(dataset)
    levels, p_values = [], np.ones(total)
    with _evaluating(model, seed) as run:
        for number in range(total):
            pair = raw(2 * number), raw(2 * number + 1)
            if "pair_id" in pair[0] and int(pair[0].pair_id) != int(pair[1].pair_id):
                raise ExpgenError(f"graphs {2 * number} and {2 * number + 1} are not a pair: do not shuffle")
            levels.append(int(pair[0].level) if "level" in pair[0] else separating_level(*pair))
            order = rng.permutation(2 * copies)  # so that a place in the batch favours neither graph
            graphs = [_relabelled(pair[place // copies]) for place in order]
            for transform in transforms:
                graphs = [transform(graph) for graph in graphs]
            outputs, precision = run(graphs)
            one, other = outputs[np.argsort(order)].reshape(2, copies, -1)
            p_values[number] = _p_value(one, other, trial, precision, rng)

    order = np.argsort(p_values)
    told_apart = np.zeros(total, bool)
    told_apart[order] = np.logical_and.accumulate(p_values[order] <= alpha / np.arange(total, 0, -1))
    pairs = dict(sorted(Counter(levels).items(), key=lambda entry: entry[0] or math.inf))
    found = Counter(level for level, told in zip(levels, told_apart, strict=True) if told)
    return ProbeResult(pairs, {level: found[level] for level in pairs}, told_apart, p_values, alpha)


def _untransformed(dataset: Any) -> tuple[Callable[[int], Any], list[Any]]:
    """Ids or fixed random features that were attached before relabelling would tell any two graphs apart."""
    if isinstance(dataset, StoredDataset):
        transforms = [dataset.pre_transform, dataset.transform]
        return lambda index: dataset._raw(dataset._position(index)), [t for t in transforms if t is not None]
    if isinstance(dataset, Dataset) and dataset.transform is not None:
        return lambda index: dataset.get(dataset.indices()[index]), [dataset.transform]
    return dataset.__getitem__, []


def _relabelled(data: Any) -> Any:
    nodes, edges = torch.randperm(data.num_nodes), torch.randperm(data.edge_index.size(1))
    result = copy.copy(data)
    for name, value in data:
        if name == "edge_index":
            result[name] = nodes.argsort()[value[:, edges]]
        elif isinstance(value, torch.Tensor) and value.dim():
            if "edge" in name and len(value) == len(edges):
                result[name] = value[edges]
            elif len(value) == len(nodes):
                result[name] = value[nodes]
    return result


@contextmanager
def _evaluating(model: Any, seed: int) -> Iterator[Callable[[list[Any]], tuple[Array, float]]]:
    """Eval mode and a private random state, both undone afterwards."""
    modules = list(model.modules()) if isinstance(model, torch.nn.Module) else []
    modes = [module.training for module in modules]
    weight = next(model.parameters(), None) if modules else None

    def run(graphs: list[Any]) -> tuple[Array, float]:
        batch = Batch.from_data_list(graphs)
        if weight is not None:
            batch = batch.to(weight.device)
            if batch.x is not None and batch.x.is_floating_point():
                batch.x = batch.x.to(weight.dtype)
        output = model(batch)
        if not isinstance(output, torch.Tensor) or output.shape[:1] != (len(graphs),):
            found = tuple(output.shape) if isinstance(output, torch.Tensor) else type(output).__name__
            raise ExpgenError(f"model(batch) must give one row for each of the {len(graphs)} graphs, not {found}")
        if not output.isfinite().all():
            raise ExpgenError("model(batch) gave NaN or infinity")
        precision = torch.finfo(output.dtype).eps if output.is_floating_point() else 0.0
        return output.cpu().double().numpy(), precision

    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())), torch.no_grad():
            torch.manual_seed(seed)
            if modules:
                model.eval()
            yield run
    finally:
        for module, mode in zip(modules, modes, strict=True):
            module.training = mode


def _p_value(one: Array, other: Array, trial: int, precision: float, rng: np.random.Generator) -> float:
    scale = max(np.abs(one).max(), np.abs(other).max())
    if not scale:
        return 1.0
    one, other = one / scale, other / scale
    # Rounding differs systematically between two graphs, so a shift no larger than it is no evidence.
    spread = np.sqrt((one.var(axis=0) + other.var(axis=0)) / 2)
    rounding = np.maximum(_ROUNDING_ULPS * precision, _ROUNDING_SPREADS * spread * (spread < math.sqrt(precision)))
    if (np.abs(one.mean(axis=0) - other.mean(axis=0)) <= rounding).all():
        return 1.0
    shift = one[:trial].mean(axis=0) - other[:trial].mean(axis=0)
    variance = one[:trial].var(axis=0) + other[:trial].var(axis=0)
    direction = shift / (variance + 0.1 * variance.mean() + max(precision, 1e-16) ** 2)
    scores = (np.concatenate([other[trial:], one[trial:]]) - other[0]) @ direction
    tested = len(one) - trial
    ranks = np.argsort(np.lexsort((rng.random(2 * tested), scores)))
    return float(_tail_probabilities(tested)[ranks[tested:].sum() - tested * (tested - 1) // 2])


@cache
def _tail_probabilities(size: int) -> Array:
    """P(U >= u) for the Mann-Whitney statistic of two samples of one size, from the Gaussian binomial."""
    counts = np.zeros(size * size + 1, object)
    counts[0] = 1
    for factor in range(1, size + 1):
        counts[size + factor :] -= counts[: -(size + factor)].copy()
        for residue in range(factor):
            counts[residue::factor] = np.cumsum(counts[residue::factor])
    return np.asarray(np.cumsum(counts[::-1])[::-1] / math.comb(2 * size, size), np.float64)

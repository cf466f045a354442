"""Placing a model on the WL ladder, without training it."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Batch

from expgen.arrays import Array
from expgen.errors import ExpgenError, OptionError, share, whole_number
from expgen.pyg.base import Transform
from expgen.pyg.relabelling import Source, require_no_fixed_features, source_of
from expgen.pyg.two_sample import holm, p_value, tail_probabilities
from expgen.wl import separating_level
from expgen.wl.registry import level_test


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
            f"{level_test(level).label if level else 'isomorphic, or above 3-FWL'}: "
            f"{self.separated[level]} of {total} pairs told apart"
            for level, total in self.pairs.items()
        )


def probe(
    model: Any,
    dataset: Any,
    *,
    copies: int = 32,
    alpha: float = 0.01,
    seed: int = 0,
    transform: Transform = None,
    trust_features: bool = False,
) -> ProbeResult:
    """Count the pairs (graphs 2i and 2i + 1) that `model(batch)` tells apart.

    Each graph is relabelled at random `copies` times, before the dataset's transforms. A quarter of the
    outputs choose a direction; along it the rest take an exact one-sided Mann-Whitney test, and Holm's method
    keeps the chance of any false positive below `alpha`. Differences of the size of rounding error count as
    none. Ties are broken at random, so outputs with no variance are tested like any others.

    `transform` is applied after the dataset's own. Features that the graphs come with cannot be computed again
    after relabelling, so they are refused unless they are node types or `trust_features` vouches for them.
    """
    copies, alpha = whole_number("copies", copies, 4), share("alpha", alpha)
    if len(dataset) % 2 or not len(dataset):
        raise ExpgenError(f"probe needs pairs, and the dataset has {len(dataset)} graphs")
    total, trial = len(dataset) // 2, max(2, copies // 4)
    if tail_probabilities(copies - trial)[-1] > alpha / total:
        raise OptionError(f"{copies} copies cannot reach alpha={alpha} over {total} pairs: raise copies or alpha")
    rng = np.random.default_rng(seed)
    levels, p_values = [], np.ones(total)
    with _evaluating(model, seed) as run:
        for number in range(total):
            pair = [source_of(dataset, index) for index in (2 * number, 2 * number + 1)]
            pair = [source._replace(transforms=(*source.transforms, transform)) for source in pair]
            levels.append(_checked_level(pair, f"graphs {2 * number} and {2 * number + 1}", trust_features))
            order = rng.permutation(2 * copies)  # so that a place in the batch favours neither graph
            graphs = [pair[place // copies].relabelled_copy() for place in order]
            outputs, precision = run(graphs)
            one, other = outputs[np.argsort(order)].reshape(2, copies, -1)
            p_values[number] = p_value(one, other, trial, precision, rng)

    told_apart = holm(p_values, alpha)
    pairs = dict(sorted(Counter(levels).items(), key=lambda entry: entry[0] or math.inf))
    found = Counter(level for level, told in zip(levels, told_apart, strict=True) if told)
    return ProbeResult(pairs, {level: found[level] for level in pairs}, told_apart, p_values, alpha)


def _checked_level(pair: list[Source], name: str, trusted: bool) -> int | None:
    one, other = (source.graph for source in pair)
    if "pair_id" in one and "pair_id" in other and int(one.pair_id) != int(other.pair_id):
        raise ExpgenError(f"{name} are not a pair: do not shuffle")
    stated = int(one.level) if "level" in one else 0
    if not trusted and not all(source.raw for source in pair):
        require_no_fixed_features(one, other, name)
    elif stated:
        return stated
    return separating_level(one, other, max(3, stated))


@contextmanager
def _evaluating(model: Any, seed: int) -> Iterator[Callable[[list[Any]], tuple[Array, float]]]:
    """Eval mode and a private random state, both undone afterwards."""
    modules = list(model.modules()) if isinstance(model, torch.nn.Module) else []
    modes = [module.training for module in modules]
    weight = next(model.parameters(), None) if modules else None

    def run(graphs: list[Any]) -> tuple[Array, float]:
        batch = Batch.from_data_list(graphs)
        # Rounding in float32 features stays in them, whatever precision the model then works in.
        floats = {name: value for name, value in batch if isinstance(value, torch.Tensor) and value.is_floating_point()}
        precisions = [_precision(value) for value in floats.values()]
        if weight is not None:
            batch.update({name: value.to(weight.dtype) for name, value in floats.items()})
            batch = batch.to(weight.device)
            precisions.append(torch.finfo(weight.dtype).eps)
        output = model(batch)
        if not isinstance(output, torch.Tensor) or output.shape[:1] != (len(graphs),):
            found = tuple(output.shape) if isinstance(output, torch.Tensor) else type(output).__name__
            raise ExpgenError(f"model(batch) must give one row for each of the {len(graphs)} graphs, not {found}")
        if not output.isfinite().all():
            raise ExpgenError("model(batch) gave NaN or infinity")
        precisions.append(torch.finfo(output.dtype).eps if output.is_floating_point() else 0.0)
        return output.cpu().double().numpy(), max(precisions)

    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())), torch.no_grad():
            torch.manual_seed(seed)
            if modules:
                model.eval()
            yield run
    finally:
        for module, mode in zip(modules, modes, strict=True):
            module.training = mode


def _precision(features: torch.Tensor) -> float:
    values = features.coalesce().values() if features.is_sparse else features.to_dense()
    if torch.equal(values, values.round()):
        return 0.0
    cast_up = values.dtype == torch.float64 and torch.equal(values.float().double(), values)
    return torch.finfo(torch.float32 if cast_up else values.dtype).eps

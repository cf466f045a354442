"""Advice on a model whose first call failed. Remedies are tried on the model, and the advice names one that works."""

import bisect
import copy
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

from expgen.models.calling import Instance
from expgen.models.sample import Sample
from expgen.pyg.transforms import ConstantFeatures
from expgen.support import options
from expgen.support.errors import ExpgenError
from expgen.support.options import spelled, spelled_each

_WIDTHS_TRIED = 6
_INTEGER_WIDTHS = (1, 2, 3, 9)  # as the molecule datasets have them
_LARGEST_TRIED = 1024


def advice_on(instance: Instance, items: list[Any], sample: Sample) -> str:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        given = f"It was given {_described(instance, items)}; the largest graph has {sample.largest.num_nodes} nodes"
        return f"{given}. {_remedy(instance, items, sample)}"


@contextmanager
def naming_size_limit(sample: Sample) -> Iterator[None]:
    """Add advice on the size limit to an error from a transform, since transforms can have a fixed size too."""
    try:
        yield
    except ExpgenError as error:
        if advice := _size_advice(sample.cycle, sample.largest.num_nodes):
            raise ExpgenError(f"{str(error).rstrip('.')}. {advice}") from error.__cause__
        raise


def run_once(instance: Instance, items: list[Any], sizes: Sequence[int]) -> None:
    instance.materialise(items)
    with instance.evaluating():
        instance(items, sizes)


def _run_with(features: ConstantFeatures, instance: Instance, items: list[Any], sizes: Sequence[int]) -> None:
    run_once(instance, list(map(features, items)), sizes)


def _works(attempt: Callable[[], Any]) -> bool:
    with suppress(Exception):
        attempt()
        return True
    return False


def _remedy(instance: Instance, items: list[Any], sample: Sample) -> str:
    if advice := _size_advice(
        lambda size: run_once(instance, [sample.cycle(size)] * 2, [size] * 2), sample.largest.num_nodes
    ):
        return advice
    if keys := _keys_to_follow(instance, items, sample.sizes):
        return f"It runs with {spelled_each('follow_batch', keys)}"

    batches = [(items, sample.sizes)]
    small = min(16, sample.largest.num_nodes)
    with suppress(Exception):  # the graphs may be too large as well
        batches.append(([sample.cycle(small)] * 2, [small] * 2))
    for batch, sizes in batches:
        if _works(partial(run_once, instance, batch, sizes)):
            continue
        for features in _candidates(instance, batch[0]):
            if _works(partial(_run_with, features, instance, batch, sizes)):
                return _feature_advice(features, items[0], sample.left_out)

    call = "--call FILE.py:NAME" if options.on_command_line else "call=lambda model, batch: ..."
    return (
        f"If it has its own collate function, pass {spelled('collate')}. If it takes other arguments or returns "
        f"something else, pass {call}. If it needs further features, attach them with {spelled('transform')}"
    )


def _keys_to_follow(instance: Instance, items: list[Any], sizes: Sequence[int]) -> list[str]:
    """Return the fewest attributes whose vectors KEY_batch let the model run, or none if such vectors do not help."""

    def runs_with(keys: list[str]) -> bool:
        other = copy.copy(instance)
        other.model = replace(instance.model, follow_batch=keys)
        return _works(partial(run_once, other, items, sizes))

    if instance.model.collate or not isinstance(items[0], Data):
        return []
    needed = [key for key, value in items[0] if isinstance(value, Tensor) and value.dim()]
    if not runs_with(needed):
        return []
    for key in list(needed):
        others = [other for other in needed if other != key]
        if runs_with(others):
            needed = others
    return needed


def _feature_advice(features: ConstantFeatures, item: Any, left_out: Sequence[str]) -> str:
    """Advise constant features, unless they would stand in for features that the graphs really have."""
    own_edge_features = getattr(item, "edge_attr", None)
    if features.edges and isinstance(own_edge_features, Tensor) and len(own_edge_features.unique()) > 1:
        remedy = "let the builder take edge_channels, or convert them in a transform"
        return f"It needs edge features of another width or type than edge_attr has: {remedy}"

    replaced = [name for name in left_out if features.edges and name.startswith("edge")]
    changes_x = (features.nodes, features.dtype) != (item.x.size(-1), item.x.dtype)
    replaced += [name for name in left_out if changes_x and name.startswith("node attribute")]
    if replaced:
        return (
            f"It needs features that these graphs lack, because expgen left out the source's {', '.join(replaced)}. "
            "A score without those would not be a score on this dataset"
        )
    way = "the builder's attribute transform = " if options.on_command_line else "transform="
    return f"It runs with {way}expgen.pyg.{features!r}, after any transform of your own"


def _size_advice(attempt: Callable[[int], Any], largest: int) -> str | None:
    def fails(size: int) -> bool:
        return not _works(partial(attempt, size))

    most = min(largest, _LARGEST_TRIED)
    working = next((size for size in (32, 16, 8) if size < most and not fails(size)), None)
    if working is None or not fails(most):
        return None
    limit = bisect.bisect_left(range(most), True, working, key=fails) - 1
    return f"It runs on graphs of up to {limit} nodes: pass {spelled('max_nodes', limit)} to leave out the larger ones"


def _candidates(instance: Instance, item: Any) -> Iterator[ConstantFeatures]:
    """Yield constant features that the model might need, the plainest first.

    Their widths are those of its first layers.
    """
    x = getattr(item, "x", None)
    if not isinstance(x, Tensor) or x.dim() != 2:
        return
    inputs = (getattr(layer, name, 0) for layer in instance.module.modules() for name in ("in_features", "in_channels"))
    widths = list(dict.fromkeys([1, *(width for width in inputs if isinstance(width, int) and width > 0)]))
    shapes = [(width, torch.float, False) for width in widths[:_WIDTHS_TRIED]]
    shapes += [(1, torch.long, False), (1, torch.long, True), (1, torch.float, True)]
    shapes += [(width, torch.long, False) for width in _INTEGER_WIDTHS[1:]]
    typed = x.size(1) > 1 or bool((x != 1).any())
    for edge, (nodes, dtype, flat) in product([None, *shapes], [(x.size(1), torch.float, False), *shapes]):
        edges, edge_dtype, flat_edges = edge or (0, dtype, False)
        if flat == flat_edges or (nodes, edges) != (1, 1):
            options: dict[str, Any] = {"flat": flat or flat_edges, "keep_types": typed}
            yield ConstantFeatures(nodes, edges, dtype, edge_dtype=edge_dtype, **options)


def _described(instance: Instance, items: list[Any]) -> str:
    try:
        call = instance.bound(instance.batch(items))
    except ExpgenError:
        return f"{len(items)} graphs"
    arguments = [_text(value) for value in call.args if not callable(value) or isinstance(value, Data)]
    return ", ".join([*arguments, *(f"{name}={_text(value)}" for name, value in call.keywords.items())]) or "nothing"


def _text(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"
    if isinstance(value, Data):
        return f"a batch ({', '.join(f'{name}={_text(part)}' for name, part in value)})"
    return repr(value) if value is None or isinstance(value, int) else f"a {type(value).__name__}"

"""Keeping labels and annotations from a model, also where a transform copies them into the model's input."""

import copy
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data

from expgen.models.randomness import private_randomness
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.target import ANNOTATIONS

LABELS = ("y", "node_y", "edge_label")

_CHANGES: tuple[Callable[[Tensor], Tensor], ...] = (
    lambda values: values == 0,
    lambda values: torch.randint(2, values.shape),
    lambda values: values + 1,
)
_DRAWS = 20  # of each graph. Noise alone sets all draws of one above those of the other with a chance of 1e-11
_DEEPEST = 6


def annotations_of(graph: Any) -> list[str]:
    """Return the annotations of a graph before its transforms. A transform may add inputs under the other names."""
    return [name for name in ANNOTATIONS if isinstance(graph, Data) and name in graph]


def concealed(item: Any, hidden: Collection[str]) -> Any:
    """Return a copy of an item without the hidden attributes. Other labels are zero, but keep their shape."""
    if type(item) in (list, tuple) and item and isinstance(item[0], Data):
        return type(item)(concealed(part, hidden) for part in item)
    if not isinstance(item, Data):
        return item
    result = copy.copy(item)
    for name, value in item.to_dict().items():
        if name in hidden:
            del result[name]
        elif name in LABELS:
            result[name] = torch.zeros_like(torch.as_tensor(value))
        elif isinstance(value, Data | list | tuple):  # such as subgraphs, which inherit the label
            result[name] = concealed(value, hidden)
    return result


def require_no_leak(graph: Any, transform: Callable[[Any], Any]) -> None:
    """Refuse transforms whose result, as a model gets it, changes with the graph's labels or annotations."""
    names = [name for name in (*LABELS, *ANNOTATIONS) if isinstance(graph, Data) and name in graph]
    if not names:
        return
    for seed, change in enumerate(_CHANGES):
        if _changed_input(graph, transform, names, change, seed) == "":
            continue
        for name in names:
            if changed := _changed_input(graph, transform, [name], change, seed):
                what = "label" if name in LABELS else "annotation"
                raise ExpgenError(
                    f"the transform puts the {what} {name} into the model's input, so no score could be trusted: "
                    f"{changed} changes when {name} does. Let the transform leave out {', '.join(names)}"
                )


def _changed_input(
    graph: Data, transform: Callable[[Any], Any], names: list[str], change: Callable[[Tensor], Tensor], seed: int
) -> str | None:
    """Return an input that depends on these attributes, or "" for none, or None if the transform refuses the change.

    A transform may draw from a generator that cannot be seeded from here. So an input counts only if all its draws on
    one graph lie above all its draws on the other.
    """
    other = copy.copy(graph)
    with private_randomness(seed):
        for name in names:
            values = torch.as_tensor(graph[name])
            other[name] = change(values).to(values.dtype)

    def draw(source: Data) -> dict[str, Array]:
        with private_randomness(seed):
            return _summaries(concealed(transform(copy.deepcopy(source)), annotations_of(graph)))

    coin = np.random.default_rng(seed)
    ours: list[dict[str, Array]] = []
    theirs: list[dict[str, Array]] = []
    for _ in range(_DRAWS):
        for side in coin.permutation(2):  # a transform may count its calls
            if side == 0:
                ours.append(draw(graph))
                continue
            try:
                theirs.append(draw(other))
            except Exception:  # whatever the transform raises on a label that it does not expect
                return None
        apart = [name for name in ours[0] if _lie_apart(name, ours, theirs)]
        if not apart:
            return ""
    return apart[0].partition(":")[0]


def _lie_apart(name: str, ours: list[dict[str, Array]], theirs: list[dict[str, Array]]) -> bool:
    if any(name not in draw or draw[name].shape != ours[0][name].shape for draw in (*ours, *theirs)):
        return False  # the summaries of the shapes cover this
    one = np.stack([draw[name] for draw in ours])
    other = np.stack([draw[name] for draw in theirs])
    return bool(((one.min(0) > other.max(0)) | (other.min(0) > one.max(0))).any())


def _summaries(item: Any) -> dict[str, Array]:
    """Return each array of an item, with its shape and the means of its columns, which show a leak under noise."""
    arrays = dict(_arrays(item, "", _DEEPEST))
    found = {}
    for name, values in arrays.items():
        found[f"{name}:values"] = np.nan_to_num(values)
        found[f"{name}:shape"] = np.array([values.ndim, values.size])
        if values.ndim and values.size:
            found[f"{name}:means"] = np.nan_to_num(values.mean(axis=0))
    found["the list of attributes"] = np.array(zlib.crc32(repr(sorted(arrays)).encode()))
    return found


def _arrays(value: Any, name: str, depth: int) -> Iterator[tuple[str, Array]]:
    """Yield all the numbers and text that a value holds, as named arrays."""
    if isinstance(value, Tensor) and value.layout != torch.strided:
        entries = value.to_sparse_coo().coalesce()
        value = [entries.indices(), entries.values()]
    if isinstance(value, Tensor):
        value = (torch.view_as_real(value) if value.is_complex() else value).detach().cpu().double().numpy()
    if isinstance(value, str):
        value = zlib.crc32(value.encode(errors="replace"))

    if isinstance(value, int | float | np.ndarray | np.generic) and np.asarray(value).dtype.kind in "biuf":
        yield name or "the item", np.asarray(value, np.float64)
    elif depth:
        for key, part in _parts(value):
            yield from _arrays(part, f"{name}[{key}]" if name else str(key), depth - 1)


def _parts(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, Data):
        return list(value.to_dict().items())
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple):
        return list(enumerate(value))
    return [] if callable(value) else list(getattr(value, "__dict__", {}).items())

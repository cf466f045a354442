"""Making a batch, and calling a model with it in the way that its author wrote."""

import copy
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data

from expgen.models.leaks import LABELS
from expgen.models.precision import called_widened
from expgen.models.record import Model
from expgen.support.errors import called
from expgen.support.options import listed


def batch_of(model: Model, items: list[Any]) -> Any:
    """Make a batch as PyG's `DataLoader` does, or with the model's own collate function."""
    if model.collate is None:
        return called("batching the graphs", Batch.from_data_list, items, listed(model.follow_batch))
    items = copy.deepcopy(items)  # the function may change them
    for item in items:
        if isinstance(item, Data) and item.y is None:  # and tends to expect a label
            item.y = torch.zeros(1, dtype=torch.long)
    return called_widened("the collate function", model.collate, items)


def bound(function: Any, parameters: dict[str, bool], batch: Any) -> partial[Any]:
    """Return the model's call, with the arguments that `separate_parameters` found taken from the batch."""
    if not parameters:
        return partial(function, batch)
    if isinstance(batch, tuple | list):
        return partial(function, *batch)

    offered: dict[str, Any] = {}
    if isinstance(batch, Batch):
        offered = {"batch_size": len(batch), "num_graphs": len(batch), "adj_t": batch.edge_index}
    if isinstance(batch, Mapping | Data):
        offered |= batch.to_dict() if isinstance(batch, Data) else batch
    first, *others = parameters
    if others[:1] in (["edge_index"], ["adj_t"]):  # the features go by many names
        offered.setdefault(first, offered.get("x"))
    for name in ("edge_attr", "edge_weight"):
        if parameters.get(name):
            offered.setdefault(name, None)
    return partial(function, **{name: offered[name] for name in parameters if name in offered and name not in LABELS})


def separate_parameters(model: Any) -> dict[str, bool]:
    """Return whether each parameter of the model's call is required.

    The result is empty if it takes the batch whole.
    """
    forward = model.forward if isinstance(model, nn.Module) else model
    named = {}
    if hasattr(forward, "schema"):  # TorchScript
        named = {
            entry.name: not entry.has_default_value() for entry in forward.schema.arguments if entry.name != "self"
        }
    with suppress(TypeError, ValueError):  # a function that is written in C has no signature
        named = named or {
            name: parameter.default is parameter.empty
            for name, parameter in inspect.signature(forward).parameters.items()
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        }
    inner = next(model.children(), None) if isinstance(model, nn.Module) else None
    if not named and inner is not None:
        return separate_parameters(inner)  # a wrapper, such as torch.compile's, passes its arguments on
    return named if sum(named.values()) > 1 or list(named)[:2] == ["x", "edge_index"] else {}


def with_tensors(batch: Any, change: Callable[[Tensor], Tensor]) -> Any:
    """Apply a function to the tensors of whatever a collate function made. An object is changed in place."""
    if isinstance(batch, Tensor):
        return change(batch)
    if isinstance(batch, Mapping):
        return {name: with_tensors(value, change) for name, value in batch.items()}
    if isinstance(batch, tuple | list):
        return getattr(batch, "_make", type(batch))(with_tensors(value, change) for value in batch)
    for name, value in list(batch if isinstance(batch, Data) else getattr(batch, "__dict__", {}).items()):
        if isinstance(value, Tensor):
            setattr(batch, name, change(value))
    return batch

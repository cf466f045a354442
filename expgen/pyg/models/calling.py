"""Batching graphs for a user's model, and calling it as its author wrote it."""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data

from expgen.errors import ExpgenError, OptionError
from expgen.options import listed
from expgen.pyg.models.guarding import called

Collate = Callable[[list[Any]], Any] | None
Call = Callable[[Any, Any], Any] | None

LABELS = ("y", "node_y")
TUPLE_NOTE = "the model returns several things, and the first tensor among them is used"

_SUM_NOTE = "the model gives a row for each node, and these are summed for each graph"


@dataclass(frozen=True)
class Convention:
    """How a model wants its graphs."""

    follow_batch: Sequence[str] = ()
    collate: Collate = None
    call: Call = None

    def __post_init__(self) -> None:
        if not all(function is None or callable(function) for function in (self.collate, self.call)):
            raise OptionError("collate takes a function of a list of graphs, and call one of the model and a batch")
        if self.collate and self.follow_batch:
            raise OptionError("follow_batch does not go with collate, which makes the whole batch")


class Model:
    """A user's module or plain function. Every command batches for it and calls it through this.

    With `hide_labels` its batches have none. With `per_node` it must give a row for each node.
    """

    def __init__(self, model: Any, convention: Convention, hide_labels: bool = False, per_node: bool = False) -> None:
        self.module: nn.Module = model if isinstance(model, nn.Module) else nn.Module()
        self._model, self._convention, self._hidden, self._per_node = (
            model,
            convention,
            list(LABELS * hide_labels),
            per_node,
        )
        self._parameters = _separate_parameters(model.forward if isinstance(model, nn.Module) else model)
        self.further: Sequence[Any] = ()  # what the last call returned after its first tensor
        self.notes: dict[str, None] = {}  # how its output was read

    @property
    def _weight(self) -> Tensor | None:
        """A tensor with the type and the device that the model works in."""
        return next((weight for weight in self.module.parameters() if weight.is_floating_point()), None)

    @property
    def dtype(self) -> torch.dtype:
        return torch.get_default_dtype() if self._weight is None else self._weight.dtype

    def batch(self, items: list[Any]) -> Any:
        """As PyG's `DataLoader` makes it, or else the model's own collate function."""
        if collate := self._convention.collate:
            items = [with_blank_labels(copy.deepcopy(item)) for item in items]  # it may change them
            for item in items:
                if isinstance(item, Data) and item.y is None:  # and tends to expect a label
                    item.y = torch.zeros(1, dtype=torch.long)
            return called("the collate function", collate, items)
        follow_batch = listed(self._convention.follow_batch)
        return called("batching the graphs", Batch.from_data_list, items, follow_batch, self._hidden)

    def bound(self, batch: Any) -> partial[Any]:
        """The call that the model gets."""
        if self._convention.call:
            return partial(self._convention.call, self._model, batch)
        if not self._parameters:
            return partial(self._model, batch)
        if isinstance(batch, tuple | list):
            return partial(self._model, *batch)
        offered = dict(batch) if isinstance(batch, Mapping) else batch.to_dict() if isinstance(batch, Data) else {}
        if isinstance(batch, Batch):
            offered = {"batch_size": len(batch), "num_graphs": len(batch), "adj_t": batch.edge_index} | offered
        if list(self._parameters)[1:2] in (["edge_index"], ["adj_t"]):  # the features go by many names
            offered = {next(iter(self._parameters)): offered.get("x")} | offered
        absent = [name for name in ("edge_attr", "edge_weight") if self._parameters.get(name)]
        named = {name: offered[name] for name in self._parameters if name in offered and name not in LABELS}
        return partial(self._model, **dict.fromkeys(absent) | named)

    def __call__(
        self, items: list[Any], rows: int | None = None, change: Callable[[Tensor], Tensor] | None = None
    ) -> Tensor:
        """A row for each graph, or for each of `rows` nodes. `change` is applied to each float tensor of the batch."""
        weight = self._weight

        def converted(values: Tensor) -> Tensor:
            if values.is_floating_point():
                values = change(values) if change else values
                return values if weight is None else values.to(weight.device, weight.dtype)
            return values if weight is None or weight.is_cpu else values.to(weight.device)

        batch = with_tensors(self.batch(items), converted)
        if isinstance(batch, Data) and weight is not None and not weight.is_cpu:
            batch = batch.to(weight.device)  # also what is no plain tensor
        output = self._first_tensor(called("the model", self.bound(batch)))
        if not self._per_node and output.shape[:1] == (len(items),):
            return output.reshape(len(items), -1)
        sizes = [getattr(item, "num_nodes", 0) for item in items]
        rows = rows if self._per_node and rows is not None else sum(sizes)
        if output.shape[:1] != (rows,):
            wanted = f"the {rows} nodes" if self._per_node else f"the {len(items)} graphs"
            raise ExpgenError(f"the model must give one row for each of {wanted}, not {tuple(output.shape)}")
        if self._per_node:
            return output.reshape(rows, -1)
        self.notes[_SUM_NOTE] = None
        return torch.stack([part.sum(0) for part in output.reshape(rows, -1).split(sizes)])

    def _first_tensor(self, output: Any) -> Tensor:
        parts = output if isinstance(output, tuple | list) else [output]
        for place, part in enumerate(parts):
            if isinstance(part, Tensor):
                self.further = parts[place + 1 :]
                self.notes |= {TUPLE_NOTE: None} if len(parts) > 1 else {}
                return part
        raise ExpgenError(f"the model must give a tensor with one row for each graph, not {type(output).__name__}")

    def materialise(self, items: list[Any], rows: int | None = None) -> None:
        """Lazy layers take their shapes from a first call."""
        if any(map(nn.parameter.is_lazy, self.module.parameters())):
            modes = {module: module.training for module in self.module.modules()}
            try:
                self.module.eval()
                with torch.no_grad():
                    self(items, rows)
            finally:
                for module, mode in modes.items():
                    module.training = mode


def with_blank_labels(item: Any) -> Any:
    """For a model that must not read the labels, and may read their shape. The item is changed."""
    if isinstance(item, Data):
        item.update({name: torch.zeros_like(torch.as_tensor(item[name])) for name in LABELS if name in item})
    return item


def _separate_parameters(forward: Any) -> dict[str, bool]:
    """Each parameter, and whether it is required. Empty if the function takes the batch whole."""
    with suppress(TypeError, ValueError):  # compiled code has no signature
        named = {
            name: parameter.default is parameter.empty
            for name, parameter in inspect.signature(forward).parameters.items()
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        }
        if sum(named.values()) > 1 or list(named)[:2] == ["x", "edge_index"]:
            return named
    return {}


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

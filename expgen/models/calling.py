"""Building a model, batching graphs for it, and calling it as its author wrote it."""

import copy
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data

from expgen.models.endings import logits_behind
from expgen.models.leaks import LABELS, concealed
from expgen.models.precision import working_in
from expgen.models.record import Model
from expgen.models.weights import borrowed, set_mode
from expgen.support.errors import ExpgenError, called
from expgen.support.options import listed

TUPLE_NOTE = "the model returns several things, and the first tensor among them is used"
SUM_NOTE = "the model gives a row for each node, and these are summed for each graph"


class NotFiniteError(ExpgenError):
    """An output is NaN or infinite."""


class Instance:
    """One freshly built module or plain function. With `per_node` it must give a row for each node."""

    def __init__(self, model: Model, per_node: bool = False, hidden: Sequence[str] = ()) -> None:
        """`hidden` names the attributes that the model does not get. Any other labels reach it as zeros."""
        self.model = model
        self.per_node = per_node
        self._hidden = hidden
        self._build()
        self.precise = self.dtype  # float64, once the model is known to run in that type
        self.undoes_ending = False  # whether a last sigmoid or softmax is undone
        self.is_never_negative = False
        self.drops_added_nodes = False  # whether nodes that a transform added are known to follow the graph's own
        self.further: Sequence[Tensor] = ()  # the tensors that the last call returned after the first
        self.notes: dict[str, None] = dict.fromkeys(model.notes)  # how the model was run and its output read

    def _build(self) -> None:
        function = called("building the model", self.model.build)
        while isinstance(function, nn.DataParallel | nn.parallel.DistributedDataParallel):
            function = function.module
        if not callable(function):
            raise ExpgenError(f"the function must return a model, not {type(function).__name__}")
        self.function, self._parameters = function, _separate_parameters(function)
        self.module: nn.Module = function if isinstance(function, nn.Module) else nn.Module()

    def fresh(self, items: list[Any]) -> "Instance":
        """Return another instance with new weights, which shares what is known about this instance."""
        other = copy.copy(self)
        other._build()
        other.materialise(items)
        return other

    @property
    def _weight(self) -> Tensor | None:
        """A tensor with the type and the device that the model works in."""
        return next((weight for weight in self.module.parameters() if weight.is_floating_point()), None)

    @property
    def dtype(self) -> torch.dtype:
        """The type to train in, which has at least 32 bits. Adam's small steps would vanish in 16 bits."""
        own = torch.get_default_dtype() if self._weight is None else self._weight.dtype
        return torch.promote_types(own, torch.float32)

    @contextmanager
    def evaluating(self, dtype: torch.dtype | None = None, device: str | None = None) -> Iterator[None]:
        """Put the module in eval mode and in the given type, without gradients.

        Any change to the module is undone afterwards.
        """
        dtype = dtype or self.dtype
        with borrowed(self.module, dtype, device), torch.no_grad(), working_in(dtype):
            set_mode(self.module, False)
            yield

    def batch(self, items: list[Any]) -> Any:
        """Make a batch as PyG's `DataLoader` does, or with the model's own collate function."""
        items = [concealed(item, self._hidden) for item in items]
        if collate := self.model.collate:
            items = copy.deepcopy(items)  # it may change them
            for item in items:
                if isinstance(item, Data) and item.y is None:  # and tends to expect a label
                    item.y = torch.zeros(1, dtype=torch.long)
            return called("the collate function", collate, items)
        followed = listed(self.model.follow_batch)
        with torch._C.DisableTorchFunction():  # joining rounds nothing, and widening its many calls would be slow
            return called("batching the graphs", Batch.from_data_list, items, followed)

    def bound(self, batch: Any) -> partial[Any]:
        """Return the model's call, with its arguments taken from the batch."""
        if self.model.call:
            return partial(self.model.call, self.function, batch)
        if not self._parameters:
            return partial(self.function, batch)
        if isinstance(batch, tuple | list):
            return partial(self.function, *batch)
        offered = dict(batch) if isinstance(batch, Mapping) else batch.to_dict() if isinstance(batch, Data) else {}
        if isinstance(batch, Batch):
            offered = {"batch_size": len(batch), "num_graphs": len(batch), "adj_t": batch.edge_index} | offered
        if list(self._parameters)[1:2] in (["edge_index"], ["adj_t"]):  # the features go by many names
            offered = {next(iter(self._parameters)): offered.get("x")} | offered
        absent = [name for name in ("edge_attr", "edge_weight") if self._parameters.get(name)]
        named = {name: offered[name] for name in self._parameters if name in offered and name not in LABELS}
        return partial(self.function, **dict.fromkeys(absent) | named)

    def tensors(self, items: list[Any], change: Callable[[Tensor], Tensor] | None = None) -> list[Tensor]:
        """All the tensors that the model returns. `change` is applied to each float tensor of the batch."""
        weight = self._weight

        def converted(values: Tensor) -> Tensor:
            if values.is_floating_point():
                values = change(values) if change else values
                return values if weight is None else values.to(weight.device, weight.dtype)
            return values if weight is None or weight.is_cpu else values.to(weight.device)

        batch = with_tensors(self.batch(items), converted)
        if isinstance(batch, Data) and weight is not None and not weight.is_cpu:
            batch = batch.to(weight.device)  # also what is no plain tensor
        with torch.compiler.set_stance("force_eager"):  # a compiled layer would be compiled again for every shape
            output = called("the model", self.bound(batch))
        parts = output if isinstance(output, tuple | list) else [output]
        self.notes |= {TUPLE_NOTE: None} if len(parts) > 1 else {}
        if not (tensors := [part for part in parts if isinstance(part, Tensor)]):
            raise ExpgenError(f"the model must give a tensor with one row for each graph, not {type(output).__name__}")
        return tensors

    def __call__(
        self, items: list[Any], sizes: Sequence[int] = (), change: Callable[[Tensor], Tensor] | None = None
    ) -> Tensor:
        """Return a row for each graph, or for each node.

        `sizes` counts the graphs' nodes before any transform added more.
        """
        run = partial(self.tensors, items, change)
        outputs = logits_behind(run)[0] if self.undoes_ending else run()
        if self.drops_added_nodes:
            # A graph's own output may be a sum over node rows, to which the added nodes belong.
            first = _without_added_nodes(outputs[0], items, sizes) if self.per_node else outputs[0]
            outputs = [first, *(_without_added_nodes(rows, items, sizes) for rows in outputs[1:])]
        output, *self.further = outputs
        if not output.isfinite().all():
            raise NotFiniteError("the model gave NaN or infinity")
        if not self.per_node and output.shape[:1] == (len(items),):
            return output.reshape(len(items), -1)
        if not self.per_node and output.shape[:1] != (sum(sizes),):
            sizes = [getattr(item, "num_nodes", 0) for item in items]
        if output.shape[:1] != (rows := sum(sizes),):
            wanted = f"the {rows} nodes" if self.per_node else f"the {len(items)} graphs"
            raise ExpgenError(f"the model must give one row for each of {wanted}, not {tuple(output.shape)}")
        if self.per_node:
            return output.reshape(rows, -1)
        self.notes[SUM_NOTE] = None
        return torch.stack([part.sum(0) for part in output.reshape(rows, -1).split(list(sizes))])

    def materialise(self, items: list[Any]) -> None:
        """Call the model once if it has lazy layers, which take their shapes from the first call."""
        if any(map(nn.parameter.is_lazy, self.module.parameters())):
            modes = {module: module.training for module in self.module.modules()}
            try:
                set_mode(self.module, False)
                with torch.no_grad():
                    self.tensors(items)
            finally:
                for module, mode in modes.items():
                    module.training = mode


def _without_added_nodes(rows: Tensor, items: list[Any], sizes: Sequence[int]) -> Tensor:
    counts = [item.num_nodes for item in items]
    if rows.shape[:1] != (sum(counts),):
        return rows
    return torch.cat([part[:size] for part, size in zip(rows.split(counts), sizes, strict=True)])


def _separate_parameters(model: Any) -> dict[str, bool]:
    """Return whether each parameter of the model's call is required.

    The result is empty if it takes the batch whole.
    """
    forward, named = model.forward if isinstance(model, nn.Module) else model, {}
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
    if not named and isinstance(model, nn.Module) and (inner := next(model.children(), None)) is not None:
        return _separate_parameters(inner)  # a wrapper, such as torch.compile's, passes its arguments on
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

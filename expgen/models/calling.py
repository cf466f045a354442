"""A built model, on its device, and the reading of its outputs as a row for each graph, node or link."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from expgen.models import arguments
from expgen.models.devices import CPU, device_of, named_device, refusing_late_choice_of_gpus, without_tf32
from expgen.models.edge_inputs import fill_in
from expgen.models.endings import logits_behind
from expgen.models.leaks import concealed
from expgen.models.precision import called_widened, working_in
from expgen.models.record import Model
from expgen.models.weights import borrowed, set_mode
from expgen.support.errors import ExpgenError, called
from expgen.target import Per

TUPLE_NOTE = "the model returns several things, and the first tensor among them is used"
SUM_NOTE = "the model gives a row for each node, and these are summed for each graph"

_EDGE_INPUTS = frozenset(("edge_type", "edge_attr"))

Change = Callable[[Tensor], Tensor] | None
"""A function that is applied to each float tensor of a batch, before the batch moves to the model's device."""


class NotFiniteError(ExpgenError):
    """An output is NaN or infinite."""


class Mode(NamedTuple):
    """The type and the device in which a model runs."""

    dtype: torch.dtype
    device: torch.device


class Instance:
    """One freshly built module or plain function, which must give a row for each graph, node or link."""

    def __init__(
        self, model: Model, per: Per = "graph", hidden: Sequence[str] = (), usual_device: torch.device = CPU
    ) -> None:
        """`hidden` names the attributes that the model does not get. Any other labels reach it as zeros.

        The model goes to `usual_device` unless the user names a device, or its builder puts it on an accelerator.
        """
        self.model = model
        self.per = per
        self._hidden = hidden
        self._named_device = named_device(model.device)
        self._usual_device = usual_device
        self._make_head: Callable[[], nn.Module] | None = None
        self._build()

        self.precise = self.mode  # for judging differences: float64, once the model is known to run in that type
        self.undoes_ending = False  # whether a last sigmoid or softmax is undone
        self.is_never_negative = False
        self.drops_added_nodes = False  # whether nodes that a transform added are known to follow the graph's own
        self.further: Sequence[Tensor] = ()  # the tensors that the last call gave after the first
        self.notes: dict[str, None] = dict.fromkeys(model.notes)  # how the model was run and its output read

    def _build(self) -> None:
        with refusing_late_choice_of_gpus():
            function = called("building the model", self.model.build)
        while isinstance(function, nn.DataParallel | nn.parallel.DistributedDataParallel):
            function = function.module
        if not callable(function):
            raise ExpgenError(f"the function must return a model, not {type(function).__name__}")
        self.function = function
        self._parameters = arguments.separate_parameters(function)
        self.own_module: nn.Module = function if isinstance(function, nn.Module) else nn.Module()
        self.device = self._named_device or device_of(self.own_module) or self._usual_device
        self._input_device = self.device
        if not self.model.is_built:
            self.own_module.to(self.device)
        self._attach_head()

    def _attach_head(self) -> None:
        self.head = self._make_head().to(self.device) if self._make_head else None
        self.module = self.own_module if self.head is None else nn.ModuleList([self.own_module, self.head])

    def with_head(self, make_head: Callable[[], nn.Module]) -> "Instance":
        """Return this model under a head, which maps (rows, items, sizes) to the outputs."""
        other = copy.copy(self)
        other._make_head = make_head
        other._attach_head()
        return other

    def fresh(self, items: list[Any]) -> "Instance":
        """Return another instance with new weights, which shares what is known about this instance."""
        other = copy.copy(self)
        other._build()
        other.materialise(items)
        return other

    @property
    def parameter_count(self) -> int:
        """The number of the model's own trainable parameters, without those of any head."""
        return sum(weight.numel() for weight in self.own_module.parameters() if weight.requires_grad)

    @property
    def _weight_type(self) -> torch.dtype | None:
        return next((weight.dtype for weight in self.module.parameters() if weight.is_floating_point()), None)

    @property
    def mode(self) -> Mode:
        """The mode to train in. Its type has at least 32 bits, since Adam's small steps would vanish in 16."""
        return Mode(torch.promote_types(self._weight_type or torch.get_default_dtype(), torch.float32), self.device)

    @contextmanager
    def in_mode(self, mode: Mode) -> Iterator[None]:
        """Put the module in this type and on this device. Any change to the module is undone afterwards."""
        before, self._input_device = self._input_device, mode.device
        try:
            with borrowed(self.module, mode.dtype, mode.device):
                yield
        finally:
            self._input_device = before

    @contextmanager
    def evaluating(self, mode: Mode | None = None) -> Iterator[None]:
        """As `in_mode`, and also in eval mode, without gradients and without TF32."""
        mode = mode or self.mode
        with self.in_mode(mode), torch.no_grad(), working_in(mode.dtype), without_tf32():
            set_mode(self.module, False)
            yield

    def batch(self, items: list[Any]) -> Any:
        shown = [concealed(item, self._hidden) for item in items]
        wanted = _EDGE_INPUTS if self.model.takes_edge_types else self._parameters.keys() & {"edge_type"}
        for item in shown if self.model.collate else ():
            fill_in(item, wanted)
        batch = arguments.batch_of(self.model, shown)
        fill_in(batch, wanted)
        return batch

    @property
    def takes_edge_input(self) -> bool:
        """Whether the builder or the model's call names the types of the edges."""
        return self.model.takes_edge_types or bool(self._parameters.keys() & _EDGE_INPUTS)

    def bound(self, batch: Any) -> partial[Any]:
        if self.model.call:
            return partial(self.model.call, self.function, batch)
        return arguments.bound(self.function, self._parameters, batch)

    def tensors(self, items: list[Any], change: Change = None) -> list[Tensor]:
        """Return all the tensors that the model returns."""
        dtype, device = self._weight_type, self._input_device

        def converted(values: Tensor) -> Tensor:
            if values.is_floating_point():
                values = (change(values) if change else values).to(dtype)
            return values.to(device)

        batch = arguments.with_tensors(self.batch(items), converted)
        if isinstance(batch, Data) and device != CPU:
            batch = batch.to(device)  # also what is no plain tensor
        with torch.compiler.set_stance("force_eager"):  # a compiled layer would be compiled again for every shape
            output = called_widened("the model", self.bound(batch))
        parts = output if isinstance(output, tuple | list) else [output]
        if len(parts) > 1:
            self.notes[TUPLE_NOTE] = None
        tensors = [part for part in parts if isinstance(part, Tensor)]
        if not tensors:
            raise ExpgenError(f"the model must give a tensor with one row for each graph, not {type(output).__name__}")
        return tensors

    def __call__(self, items: list[Any], sizes: Sequence[int] = (), change: Change = None) -> Tensor:
        """Return the model's rows. `sizes` counts the graphs' nodes before any transform added more."""
        run = partial(self.tensors, items, change)
        output, *self.further = logits_behind(run)[0] if self.undoes_ending else run()
        if not output.isfinite().all():
            raise NotFiniteError("the model gave NaN or infinity")
        if self.drops_added_nodes:
            self.further = [_without_added_nodes(rows, items, sizes) for rows in self.further]

        if self.per == "graph":
            return self._through_head(self._graph_rows(output, items, sizes), items, sizes)
        if self.per == "link" and output.shape[:1] == (sum(link_counts(items)),):
            return self._through_head(output.reshape(len(output), -1), items, sizes)
        if self.drops_added_nodes:
            output = _without_added_nodes(output, items, sizes)
        if output.shape[:1] != (sum(sizes),):
            links = f", or of the {sum(link_counts(items))} links," if self.per == "link" else ","
            raise ExpgenError(
                f"the model must give one row for each of the {sum(sizes)} nodes{links} not {tuple(output.shape)}"
            )
        return self._through_head(output.reshape(len(output), -1), items, sizes)

    def _through_head(self, rows: Tensor, items: list[Any], sizes: Sequence[int]) -> Tensor:
        if self.head is not None:
            rows, *further = self.head(rows.to(self._input_device, self._weight_type), items, sizes)
            self.further = further or self.further
        return rows

    def _graph_rows(self, output: Tensor, items: list[Any], sizes: Sequence[int]) -> Tensor:
        if output.shape[:1] == (len(items),):
            return output.reshape(len(items), -1)
        for counts in (list(sizes), [getattr(item, "num_nodes", 0) for item in items], link_counts(items)):
            if any(counts) and output.shape[:1] == (sum(counts),):
                self.notes[SUM_NOTE] = None
                return torch.stack([part.sum(0) for part in output.reshape(len(output), -1).split(counts)])
        raise ExpgenError(f"the model must give one row for each of the {len(items)} graphs, not {tuple(output.shape)}")

    def materialise(self, items: list[Any]) -> None:
        """Call the model once if it has lazy layers, which take their shapes from the first call."""
        if not any(map(nn.parameter.is_lazy, self.module.parameters())):
            return
        modes = {module: module.training for module in self.module.modules()}
        try:
            set_mode(self.module, False)
            with torch.no_grad():
                self.tensors(items)
        finally:
            for module, mode in modes.items():
                module.training = mode


def link_counts(items: list[Any]) -> list[int]:
    return [item.edge_label_index.size(1) if hasattr(item, "edge_label_index") else 0 for item in items]


def _without_added_nodes(rows: Tensor, items: list[Any], sizes: Sequence[int]) -> Tensor:
    counts = [item.num_nodes for item in items]
    if rows.shape[:1] != (sum(counts),):
        return rows
    return torch.cat([part[:size] for part, size in zip(rows.split(counts), sizes, strict=True)])

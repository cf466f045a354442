"""Deciding whether an untrained model tells two graphs apart."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.nn import MessagePassing

from expgen.arrays import Array
from expgen.errors import ExpgenError
from expgen.graphs.graph import Graph, relabelled
from expgen.pyg.datasets.dataset import Transform, edge_index
from expgen.pyg.models.building import builder_arguments, built, with_arguments
from expgen.pyg.models.calling import Convention, Model
from expgen.pyg.models.first_call import Source, first_call, naming_size_limit
from expgen.pyg.models.guarding import called
from expgen.pyg.models.precision import precision_of, working_in
from expgen.pyg.models.weights import borrowed
from expgen.pyg.probing import calibration

ATTEMPTS = 3  # sets of weights

_TRIAL_COPIES = 3
_MARGIN = 20  # the gap between two graphs, over the range among the copies of one
# By precision: the relative noise added in each layer, and the least relative gap that counts.
_LIMITS = {torch.float64: (1e-14, 1e-12), torch.float32: (5e-7, 1e-5)}
_NOISY = 1e-4


class Outcome(NamedTuple):
    told_apart: bool
    faint: bool  # the copies of the two graphs fell apart, but by too little


@dataclass
class Trial:
    """Up to `comparisons` calls of `compare` give a false find with a chance below `alpha`.

    Under noise alone, every order of the deciding copies is equally likely, and just one counts as a find. A decision
    on noise is either a false find or a failure, so all decisions up to the first failure can share half of alpha, and
    need few copies. The other half is divided among all that may follow.
    """

    make_model: Callable[..., Any]
    transform: Transform
    convention: Convention
    dtype: torch.dtype
    alpha: float
    comparisons: int
    has_failed: bool = False
    met_float32: bool = False
    notes: dict[str, None] = field(default_factory=dict)
    models: dict[int, Model] = field(default_factory=dict)  # by attempt. Building one costs as much as running it

    def prepare(self, largest: Graph) -> None:
        """Settle the builder's arguments, and make the model's first call."""
        source = Source(Data(torch.ones(largest.num_nodes, 1), edge_index(largest)), self._transformed)
        with naming_size_limit(source):
            items = self._items([largest] * 2)

        def check(make_model: Callable[[], Any]) -> Callable[[], Any]:
            model = Model(built(make_model), self.convention)
            if self.dtype == torch.float32:  # the last resort, so a failure is worth explaining
                first_call(model, items, source)
            with self._ready(model, items):
                self._run(model, items)
            self.notes = model.notes
            return make_model

        self.make_model = with_arguments(self.make_model, builder_arguments(items[0]), check)

    def inspect(self, graph: Graph) -> tuple[bool, int | None]:
        """Whether the output is noisy, and how many message-passing layers run, if any do."""
        calls, items = [], self._items([graph] * 4)
        with self._model(0, items) as model:
            layers = [module for module in model.module.modules() if isinstance(module, MessagePassing)]
            with calibration.hooked(layers, lambda *_: calls.append(1)):
                outputs = self._run(model, items)
        if not np.isfinite(outputs).all():
            raise ExpgenError("the model gave NaN or infinity")
        noisy = bool(np.ptp(outputs, axis=0).max() > _NOISY * max(np.abs(outputs).max(), 1e-3))
        self.has_failed |= noisy
        return noisy, len(calls) or None

    def compare(self, one: Graph, other: Graph, attempts: int = ATTEMPTS) -> Outcome:
        """A few copies choose the weights, an output and its sign. Fresh copies then decide."""
        noise, least_gap = _LIMITS[self.dtype]
        faint, first, more = False, self._items([one, other]), list[Any]()
        for attempt in range(attempts):
            with self._model(attempt, first) as model, ExitStack() as stack:
                with ExitStack() as first_run:
                    if attempt < ATTEMPTS - 1:  # the last keeps the model's own weights
                        calibration.vary_constant_parameters(model.module)
                        first_run.enter_context(calibration.calibrating(model.module))
                    margins = self._margins(model, first)
                if np.abs(margins).max() < _MARGIN / 4:
                    continue
                stack.enter_context(calibration.with_rounding_noise(model.module, noise))
                if self.has_failed or np.abs(margins).max() < _MARGIN / math.sqrt(least_gap):
                    more = more or self._items([one, other] * (_TRIAL_COPIES - 1))
                    margins = self._margins(model, first + more)
                column = int(np.abs(margins).argmax())
                if abs(margins[column]) < _MARGIN / 4:
                    continue
                sides = np.random.permutation(2 * self._copies()) % 2  # so that a place in the batch favours neither
                items = self._items([(one, other)[side] for side in sides])
                margin = self._margins(model, items, sides)[column] * np.sign(margins[column])
            if margin >= _MARGIN:
                return Outcome(True, False)
            faint, self.has_failed = faint or bool(margin > 1), True
        return Outcome(False, faint)

    def _copies(self) -> int:
        decisions = ATTEMPTS * self.comparisons if self.has_failed else 1
        return next(number for number in count(4) if decisions / math.comb(2 * number, number) <= self.alpha / 2)

    def _model(self, attempt: int, sample: list[Any]) -> AbstractContextManager[Model]:
        if attempt not in self.models:
            self.models[attempt] = Model(built(self.make_model), self.convention)
        return self._ready(self.models[attempt], sample)

    @contextmanager
    def _ready(self, model: Model, sample: list[Any]) -> Iterator[Model]:
        model.materialise(sample[:2])
        with borrowed(model.module, self.dtype, "cpu"):
            model.module.eval()
            yield model

    def _items(self, graphs: list[Graph]) -> list[Any]:
        copies = (relabelled(graph, np.random.permutation(graph.num_nodes)) for graph in graphs)
        return [self._transformed(Data(torch.ones(g.num_nodes, 1, dtype=self.dtype), edge_index(g))) for g in copies]

    def _transformed(self, item: Any) -> Any:
        if self.transform is None:
            return item
        with working_in(self.dtype):
            return called("the transform", self.transform, item)

    def _run(self, model: Model, items: list[Any]) -> Array:
        with working_in(self.dtype):
            return model(items, change=self._disturbed).double().numpy()

    def _disturbed(self, values: Tensor) -> Tensor:
        """Features that were rounded to float32 get noise of that size."""
        precision, values = precision_of(values), values.to(self.dtype)
        if precision <= 1e-10 or values.layout != torch.strided:
            return values
        self.met_float32 = True
        return values * (1 + 4 * precision * (2 * torch.rand_like(values) - 1) * (values != values.round()))

    def _margins(self, model: Model, items: list[Any], sides: Array | None = None) -> Array:
        """For each output, the signed gap between the two graphs' copies, over the wider range. 0 if they overlap."""
        outputs, sides = self._run(model, items), np.arange(len(items)) % 2 if sides is None else sides
        one, other = outputs[sides == 0], outputs[sides == 1]
        with np.errstate(invalid="ignore", over="ignore"):
            gaps = np.maximum(one.min(0) - other.max(0), 0) - np.maximum(other.min(0) - one.max(0), 0)
            rounding = _LIMITS[self.dtype][1] / _MARGIN * np.maximum(np.abs(one).max(), 1)
            ranges = np.maximum(np.ptp(one, axis=0), np.ptp(other, axis=0))
            return np.asarray(np.nan_to_num(gaps / np.maximum(ranges, rounding)))

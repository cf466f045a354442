"""Deciding whether an untrained model tells two graphs apart."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.nn import MessagePassing

from expgen.graphs.graph import Graph
from expgen.models.calling import Instance, NotFiniteError
from expgen.models.first_call import ready
from expgen.models.precision import precision_of, working_in
from expgen.models.record import Model
from expgen.placing import calibration
from expgen.placing.difference import chance_of_a_gap, margins
from expgen.placing.relabelling import Origin, sample_of
from expgen.pyg.items import edge_index, edge_inputs
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError

ATTEMPTS = 3  # sets of weights

_TRIAL_COPIES = 3
_MARGIN = 20  # the gap between two graphs, over the range among the copies of one
# By precision: the relative noise added in each layer, and the least relative gap that counts.
_LIMITS = {torch.float64: (1e-14, 1e-12), torch.float32: (5e-7, 1e-5)}
_NOISY = 1e-4
_AXES = {"x": ["nodes"], "edge_type": ["edges"], "edge_attr": ["edges"]}


class Outcome(NamedTuple):
    told_apart: bool
    faint: bool  # the copies of the two graphs fell apart, but by too little


class Copy(NamedTuple):
    """A relabelled graph after the model's transforms, and its number of nodes before the transforms."""

    item: Any
    nodes: int


class Trial:
    """Compares graphs under one untrained model.

    Over all calls of `compare`, the chance of any false find is below `alpha`. Under noise alone, every order of the
    deciding copies is equally likely, and just one order counts as a find. A decision on noise is either a false find
    or a failure, so the k-th such decision comes after k - 1 failures or more. It gets the share 1 / (k (k + 1)) of
    alpha, and those shares sum to 1.
    """

    def __init__(
        self, model: Model, largest: Graph, alpha: float, node_types: Array | None = None, edge_types: int = 1
    ) -> None:
        """Call the model once.

        It gets `x` as each node's colour among `node_types`, one-hot, or else as a column of ones.
        """
        self._alpha = alpha
        self._transforms = Data.sort, model.transformed  # some layers need the arcs in PyG's order
        self._node_types = node_types
        self._edge_types = edge_types
        self._failures = 0
        self._is_noisy = False
        self._first = ready(model, sample_of([self._origin(largest)], _AXES, edge_types=edge_types))
        self.dtype, self.device = self._first.precise
        self.notes = self._first.notes
        self.takes_edge_input = self._first.takes_edge_input
        self.met_float32 = False
        self.models: dict[int, Instance] = {}  # by attempt. Building a model costs as much as running it
        if any(
            isinstance(part, torch.jit.ScriptModule) and list(part.parameters())
            for part in self._first.module.modules()
        ):
            raise ExpgenError(
                "TorchScript hides the layers, which must be disturbed to tell a real difference from rounding: "
                "return the model as it was before torch.jit.script or torch.jit.trace"
            )

    def inspect(self, graph: Graph) -> tuple[bool, int | None]:
        """Whether the output is noisy, and how many message-passing layers run, if any do."""
        calls = []
        items = self._items([graph] * 4)
        with self._model(0, items) as model:
            layers = [module for module in model.module.modules() if isinstance(module, MessagePassing)]
            with calibration.hooked(layers, lambda *_: calls.append(1)):
                outputs = self._run(model, items)
        noisy = bool(np.ptp(outputs, axis=0).max() > _NOISY * max(np.abs(outputs).max(), 1e-3))
        self._is_noisy |= noisy
        return noisy, len(calls) or None

    def compare(self, one: Graph, other: Graph, attempts: int = ATTEMPTS) -> Outcome:
        """Compare two graphs. A few copies choose the weights, an output and its sign, and then fresh copies decide."""
        noise, least_gap = _LIMITS[self.dtype]
        faint = False
        first = self._items([one, other])
        more: list[Copy] = []
        for attempt in range(attempts):
            with self._model(attempt, first) as model, ExitStack() as stack, suppress(NotFiniteError):
                with ExitStack() as first_run:
                    if attempt < ATTEMPTS - 1:  # the last keeps the model's own weights
                        calibration.vary_constant_parameters(model.module)
                        first_run.enter_context(calibration.calibrating(model.module))
                    found = self._margins(model, first)
                if np.abs(found).max() < _MARGIN / 4:
                    continue
                stack.enter_context(calibration.with_rounding_noise(model.module, noise))
                if self._is_noisy or self._failures or np.abs(found).max() < _MARGIN / math.sqrt(least_gap):
                    more = more or self._items([one, other] * (_TRIAL_COPIES - 1))
                    found = self._margins(model, first + more)
                column = int(np.abs(found).argmax())
                if abs(found[column]) < _MARGIN / 4:
                    continue
                sides = np.random.permutation(2 * self._copies()) % 2  # so that a place in the batch favours neither
                self._failures += 1  # until it is a find, since an infinite output also ends the decision
                items = self._items([(one, other)[side] for side in sides])
                margin = self._margins(model, items, sides)[column] * np.sign(found[column])
                if margin >= _MARGIN:
                    self._failures -= 1
                    return Outcome(True, False)
                faint = faint or bool(margin > 1)
        return Outcome(False, faint)

    def _copies(self) -> int:
        share = 1 / ((self._failures + 1) * (self._failures + 2))
        return next(number for number in count(4) if chance_of_a_gap(number) <= share * self._alpha)

    @contextmanager
    def _model(self, attempt: int, sample: list[Copy]) -> Iterator[Instance]:
        if attempt not in self.models:
            self.models[attempt] = self._first.fresh([copy.item for copy in sample[:2]])
        with self.models[attempt].evaluating(self._first.precise):
            yield self.models[attempt]

    def _origin(self, graph: Graph) -> Origin:
        x = np.ones((graph.num_nodes, 1)) if self._node_types is None else graph.colours[:, None] == self._node_types
        item = Data(torch.tensor(x, dtype=torch.get_default_dtype()), edge_index(graph))
        if self._edge_types > 1:
            inputs = {name: torch.from_numpy(rows) for name, rows in edge_inputs(graph, self._edge_types).items()}
            item.edge_type, item.edge_attr = inputs["edge_type"], inputs["edge_attr"].to(item.x.dtype)
        return Origin(item, self._transforms, raw=True)

    def _items(self, graphs: list[Graph]) -> list[Copy]:
        with working_in(self.dtype):
            origins = {graph: self._origin(graph) for graph in set(graphs)}
            return [Copy(origins[graph].relabelled_copy(_AXES), graph.num_nodes) for graph in graphs]

    def _run(self, model: Instance, items: list[Copy]) -> Array:
        outputs = model([copy.item for copy in items], [copy.nodes for copy in items], self._disturbed)
        return outputs.cpu().double().numpy()

    def _disturbed(self, values: Tensor) -> Tensor:
        """Add noise of the size of their rounding error to features that were rounded to float32."""
        precision = precision_of(values)
        values = values.to(self.dtype)
        if precision <= 1e-10 or values.layout != torch.strided:
            return values
        self.met_float32 = True
        return values * (1 + 4 * precision * (2 * torch.rand_like(values) - 1) * (values != values.round()))

    def _margins(self, model: Instance, items: list[Copy], sides: Array | None = None) -> Array:
        outputs = self._run(model, items)
        if sides is None:
            sides = np.arange(len(items)) % 2
        one, other = outputs[sides == 0], outputs[sides == 1]
        return margins(one, other, _LIMITS[self.dtype][1] / _MARGIN * max(np.abs(one).max(), 1))

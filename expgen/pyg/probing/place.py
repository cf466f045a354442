"""Placing a model among the tests, without training it."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch
from torch_geometric.data import Data
from torch_geometric.nn import MessagePassing

from expgen.arrays import Array
from expgen.engine.run import Progress
from expgen.errors import ExpgenError, OptionError, share, whole_number
from expgen.graphs.graph import Graph
from expgen.kinds.graph_pairs.built_in import BuiltInPair, built_in_pairs
from expgen.pyg.datasets.dataset import Transform, edge_index
from expgen.pyg.models import calling
from expgen.pyg.models.calling import Model, built, called, private_randomness, working_in
from expgen.pyg.models.relabelling import relabelled
from expgen.pyg.models.weights import borrowed
from expgen.pyg.probing import calibration
from expgen.pyg.probing.verdict import Placement
from expgen.wl.registry import named_test, refines

_ATTEMPTS = 3
_TRIAL_COPIES = 3
_MARGIN = 20  # the gap between two graphs, over the range among the copies of one
# By precision: the relative noise added in each layer, and the least relative gap that counts.
_LIMITS = {torch.float64: (1e-14, 1e-12), torch.float32: (5e-7, 1e-5)}
_NOISY = 1e-4
# A path and a star, which differ in their degrees.
_EASY_PAIR = Graph(16, [(v, v + 1) for v in range(15)]), Graph(16, [(0, v) for v in range(1, 16)])


class _Outcome(NamedTuple):
    told_apart: bool
    faint: bool  # the copies of the two graphs fell apart, but by too little


def place(
    make_model: Callable[[], Any],
    transform: Transform = None,
    *,
    seed: int = 0,
    alpha: float = 0.001,
    layers: int | None = None,
    follow_batch: Sequence[str] = (),
    progress: Progress | None = None,
) -> Placement:
    """Find the steps between 1-WL and 3-FWL on which a model tells pairs apart.

    `make_model()` builds a fresh model, which is called as `model(batch)` and gives one row for each graph. Graphs
    have `x` (ones, [N, 1]) and `edge_index`, and pass through `transform`. The model runs on the CPU in eval mode,
    in float64 if it can, with up to three sets of weights. A pair counts only if all relabelled copies of one
    graph lie far from all those of the other, so random features, ids and rounding count as noise. The chance of
    any false find is below `alpha`. `layers` is the model's depth, which helps to explain a miss; for PyG's
    message-passing layers it is counted. `follow_batch` is as in PyG's `DataLoader`.
    """
    calling.require_builder(make_model)
    if share("alpha", alpha) == 0:
        raise OptionError("alpha must be above 0")
    pairs = built_in_pairs()
    steps = list(dict.fromkeys(pair.step for pair in pairs))
    controls = [_with_reversed_copy(pair.graphs[0]) for pair in pairs[::-11]]
    # Under noise alone, every order of the copies is equally likely, and just one of them counts as a find.
    tries = _ATTEMPTS * (len(pairs) + len(controls))
    copies = next(number for number in count(4) if tries / math.comb(2 * number, number) <= alpha)

    with private_randomness(whole_number("seed", seed, 0)), torch.no_grad():
        trial = _working_trial(make_model, transform, follow_batch, copies)
        noisy, depth = trial.inspect(pairs[0].graphs[0])
        outcomes = []
        for number, graphs in enumerate([*(pair.graphs for pair in pairs), *controls]):
            outcomes.append(trial.compare(*graphs))
            if progress:
                progress("pairs", number + 1, len(pairs) + len(controls))
        sees_degrees = trial.compare(*_EASY_PAIR).told_apart if not any(o.told_apart for o in outcomes) else True
    if any(outcome.told_apart for outcome in outcomes[len(pairs) :]):
        raise ExpgenError("the model told apart relabelled copies of one graph, so no placement can be trusted")

    results = {step: [(p, o) for p, o in zip(pairs, outcomes, strict=False) if p.step == step] for step in steps}
    notes = _miss_notes(results, depth if layers is None else whole_number("layers", layers, 0), trial)
    if noisy:
        notes.insert(0, _NOISE_NOTE)
    elif not sees_degrees:
        notes.insert(0, _CONSTANT_NOTE)
    counts = {step: (sum(outcome.told_apart for _, outcome in rows), len(rows)) for step, rows in results.items()}
    return Placement(counts, (0, len(controls)), alpha, tuple(notes))


def _with_reversed_copy(graph: Graph) -> tuple[Graph, Graph]:
    return graph, Graph(graph.num_nodes, graph.num_nodes - 1 - graph.edges)


_NOISE_NOTE = (
    "the output changes when a graph is relabelled or run again, as with random features, ids or eigenvector signs. "
    "That counts as noise, and can hide real differences. What training can make of it, cross_validate measures."
)
_CONSTANT_NOTE = (
    "the model does not even tell a path from a star. On constant features, mean or attention aggregation sees nothing."
)


def _miss_notes(
    results: dict[str, list[tuple[BuiltInPair, _Outcome]]], depth: int | None, trial: "_Trial"
) -> list[str]:
    """About the steps that it partly passed, and the lowest that it missed."""
    missed = {step: [row for row in rows if not row[1].told_apart] for step, rows in results.items()}
    missed = {step: rows for step, rows in missed.items() if rows}
    notes = []
    for step, rows in missed.items():
        lowest = not any(other != step and refines(named_test(step), named_test(other)) for other in missed)
        rounds = max(pair.rounds for pair, _ in rows)
        if not lowest and len(rows) == len(results[step]):
            continue
        if depth is None:
            notes.append(
                f"the pairs missed on {step} need up to {rounds} rounds, so fewer layers than that may be too few."
            )
        elif depth < rounds:
            notes.append(f"the pairs missed on {step} need up to {rounds} rounds, and {depth} layers may be too few.")
    if faint := [step for step, rows in missed.items() if any(outcome.faint for _, outcome in rows)]:
        notes.append(f"on {', '.join(faint)} a difference was too faint to count, so precision may be too low.")
    if missed and trial.dtype == torch.float32:
        notes.append("the model does not run in float64, and in float32 precision may be too low to show a difference.")
    elif missed and trial.met_float32:
        notes.append("some features have float32 precision, which may be too low to show a very small difference.")
    return notes


def _working_trial(
    make_model: Callable[[], Any], transform: Transform, follow_batch: Sequence[str], copies: int
) -> "_Trial":
    """In float64 if the model and the transform allow it."""
    graph = built_in_pairs()[0].graphs[0]
    with suppress(Exception):  # a copy spares a transform's own state, but not every transform has one
        transform = copy.deepcopy(transform)
    trial = _Trial(make_model, transform, follow_batch, copies, torch.float64)
    try:
        trial.inspect(graph)
    except ExpgenError:
        trial = _Trial(make_model, transform, follow_batch, copies, torch.float32)
    return trial


@dataclass
class _Trial:
    make_model: Callable[[], Any]
    transform: Transform
    follow_batch: Sequence[str]
    copies: int
    dtype: torch.dtype
    met_float32: bool = False

    def inspect(self, graph: Graph) -> tuple[bool, int | None]:
        """Whether the output is noisy, and how many message-passing layers run, if any do."""
        calls, items = [], self._items([graph] * 4)
        with self._model(items) as model:
            layers = [module for module in model.module.modules() if isinstance(module, MessagePassing)]
            with calibration.hooked(layers, lambda *_: calls.append(1)):
                outputs = self._run(model, items)
        if not np.isfinite(outputs).all():
            raise ExpgenError("model(batch) gave NaN or infinity")
        return bool(np.ptp(outputs, axis=0).max() > _NOISY * max(np.abs(outputs).max(), 1e-3)), len(calls) or None

    def compare(self, one: Graph, other: Graph) -> _Outcome:
        """A few copies choose the weights, an output and its sign. Fresh copies then decide."""
        noise, least_gap = _LIMITS[self.dtype]
        faint, first = False, self._items([one, other] * _TRIAL_COPIES)
        for attempt in range(_ATTEMPTS):
            with self._model(first) as model, ExitStack() as stack:
                if attempt < _ATTEMPTS - 1:  # the last keeps the model's own weights
                    calibration.vary_constant_parameters(model.module)
                    stack.enter_context(calibration.calibrating(model.module))
                stack.enter_context(calibration.with_rounding_noise(model.module, noise))
                outputs = self._run(model, first)
                margins = _margins(outputs[::2], outputs[1::2], least_gap)
                column = int(np.abs(margins).argmax())
                if abs(margins[column]) < _MARGIN / 4:
                    continue
                sides = np.random.permutation(2 * self.copies) % 2  # so that a place in the batch favours neither
                outputs = self._run(model, self._items([(one, other)[side] for side in sides]))
            margin = _margins(outputs[sides == 0], outputs[sides == 1], least_gap)[column] * np.sign(margins[column])
            if margin >= _MARGIN:
                return _Outcome(True, False)
            faint |= bool(margin > 1)
        return _Outcome(False, faint)

    @contextmanager
    def _model(self, sample: list[Any]) -> Iterator[Model]:
        model = Model(built(self.make_model), self.follow_batch)
        model.materialise(sample[:2])
        with borrowed(model.module, self.dtype, "cpu"):
            model.module.eval()
            yield model

    def _items(self, graphs: list[Graph]) -> list[Any]:
        with working_in(self.dtype):
            items = [Data(torch.ones(graph.num_nodes, 1), edge_index(graph)) for graph in graphs]
            items = [relabelled(item).sort() for item in items]
            return (
                [called("the transform", self.transform, item) for item in items]
                if self.transform is not None
                else items
            )

    def _run(self, model: Model, items: list[Any]) -> Array:
        batch = model.batch(items)
        for name, values in calling.float_tensors(batch).items():
            batch[name] = values.to(self.dtype)
            if (precision := calling.precision_of(values)) > 1e-10 and values.layout == torch.strided:
                self.met_float32 = True
                errors = 4 * precision * (2 * torch.rand_like(batch[name]) - 1) * (values != values.round())
                batch[name] = batch[name] * (1 + errors)
        with working_in(self.dtype):
            return model(batch, len(items)).double().numpy()


def _margins(one: Array, other: Array, least_gap: float) -> Array:
    """For each output, the signed gap between two sets of values, over the wider one's range. 0 if they overlap."""
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.maximum(one.min(0) - other.max(0), 0) - np.maximum(other.min(0) - one.max(0), 0)
        rounding = least_gap / _MARGIN * np.maximum(np.abs(one).max(), 1)
        margins: Array = np.nan_to_num(
            gaps / np.maximum(np.maximum(np.ptp(one, axis=0), np.ptp(other, axis=0)), rounding)
        )
    return margins

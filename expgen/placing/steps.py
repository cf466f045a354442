"""The job behind `place`: trying a model on the built-in pairs of each step, and explaining its misses."""

import copy
import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import torch

from expgen.graphs.graph import Graph
from expgen.graphs.legend import Legend
from expgen.models.randomness import private_randomness
from expgen.models.record import UNTRAINED, Model, model_of
from expgen.models.request import Request
from expgen.placing.arcs import arc_findings
from expgen.placing.trial import ATTEMPTS, Outcome, Trial
from expgen.placing.verdict import Placement
from expgen.support.errors import ExpgenError
from expgen.support.options import spelled
from expgen.tasks.kinds.graph_pairs.built_in import (
    PAIRS_A_STEP,
    PLACING_STEPS,
    BuiltInPair,
    built_in_pair,
    rounds_needed,
)
from expgen.text.terminal import Report
from expgen.wl.registry import named_test, refines

_CONTROLS = 4
# A path and a star, which differ in their degrees.
_EASY_PAIR = Graph(16, [(v, v + 1) for v in range(15)]), Graph(16, [(0, v) for v in range(1, 16)])

_NOISE_NOTE = (
    "the output changes when a graph is relabelled or run again, as with random features, ids or eigenvector signs. "
    "That counts as noise, and can hide real differences. Only training shows what the model can make of it."
)
_SIZE_NOTE = (
    "the output changes when a graph of {} nodes is relabelled, but not when one of {} is. If the model cuts graphs "
    "down to a fixed size, pass that size as {}."
)
_CONSTANT_NOTE = (
    "the model does not even tell a path from a star. On constant features, mean or attention aggregation sees nothing."
)


@dataclass(frozen=True)
class PlacingJob:
    request: Request
    steps: list[str]
    pairs: int  # for each step, at first
    seed: int
    alpha: float
    layers: int | None

    def run(self, report: Report) -> Placement:
        with private_randomness(self.seed):
            return self._placement(self._model(), report)

    def _model(self) -> Model:
        model = model_of(self.request)
        with suppress(Exception):  # a copy spares a transform's own state, but not every transform has one
            model = replace(model, transform=copy.deepcopy(model.transform))
        model.fitting(np.array([built_in_pair(step, 0).graphs[0].num_nodes for step in self.steps]), "pair")
        return model

    def _placement(self, model: Model, report: Report) -> Placement:
        limit = model.max_nodes or math.inf
        pairs = [pair for step in self.steps for pair in _pairs(step, limit, self.pairs)]
        graphs = sorted((graph for pair in pairs for graph in pair.graphs), key=lambda graph: graph.num_nodes)
        smallest, largest = graphs[0], graphs[-1]

        trial = Trial(model, largest, self.alpha)
        notes = [f"{note}." for note in trial.notes]
        is_noisy, depth = trial.inspect(smallest)
        is_noisy_when_large, _ = trial.inspect(largest)
        controls = [_with_reversed_copy(pair.graphs[0]) for pair in pairs[:: math.ceil(len(pairs) / _CONTROLS)]]
        if any(trial.compare(*control, 1).told_apart for control in controls):
            raise ExpgenError("the model told apart relabelled copies of one graph, so no placement can be trusted")

        outcomes = _outcomes(trial, pairs, limit, 2 * self.pairs, report)
        told = {pair: outcome.told_apart for pair, outcome in outcomes.items()}
        if is_noisy or is_noisy_when_large:
            notes.insert(0, _NOISE_NOTE)
        elif not any(told.values()) and not trial.compare(*_EASY_PAIR).told_apart:
            notes.insert(0, _CONSTANT_NOTE)
        if is_noisy_when_large and not is_noisy:
            notes.append(_SIZE_NOTE.format(largest.num_nodes, smallest.num_nodes, spelled("max_nodes")))

        result = Placement.of(told, len(controls), self.alpha)
        notes += _depth_notes(outcomes, result, depth if self.layers is None else self.layers)
        notes += _precision_notes(outcomes, trial)
        on_arcs = arc_findings(
            lambda directed: self._directed_model() if directed and self.request.is_built_in else model, self.alpha
        )
        result = replace(result, edge_types=on_arcs.edge_types, directions=on_arcs.directions)
        return replace(result, notes=(*notes, *on_arcs.notes), device=trial.device.type)

    def _directed_model(self) -> Model:
        return model_of(self.request, replace(UNTRAINED, legend=Legend(directed=True)))


def _pairs(step: str, max_nodes: float, count: int) -> list[BuiltInPair]:
    pairs: list[BuiltInPair] = []
    for number in range(PAIRS_A_STEP):
        if len(pairs) < count and built_in_pair(step, number).graphs[0].num_nodes <= max_nodes:
            pairs.append(built_in_pair(step, number))
    return pairs


def _with_reversed_copy(graph: Graph) -> tuple[Graph, Graph]:
    return graph, Graph(graph.num_nodes, graph.num_nodes - 1 - graph.edges)


def _outcomes(
    trial: Trial, pairs: list[BuiltInPair], limit: float, most: int, progress: Report
) -> dict[BuiltInPair, Outcome]:
    """Try the model on each pair. While a step shows nothing, the pairs after its first get only one set of weights.

    On a step where only some pairs are told apart, further pairs are tried, and each miss is tried again with new
    weights.
    """
    outcomes: dict[BuiltInPair, Outcome] = {}
    for number, pair in enumerate(pairs, 1):
        so_far = [outcome.told_apart or outcome.faint for other, outcome in outcomes.items() if other.step == pair.step]
        outcomes[pair] = trial.compare(*pair.graphs, 1 if so_far and not any(so_far) else ATTEMPTS)
        progress("pairs", number, len(pairs))
    found, missed = ({pair.step for pair in pairs if outcomes[pair].told_apart == told} for told in (True, False))
    further = [pair for step in PLACING_STEPS if step in found & missed for pair in _pairs(step, limit, most)]
    for stage in ("further pairs", "further weights"):
        trial.models.clear()
        further = [pair for pair in further if pair not in outcomes or not outcomes[pair].told_apart]
        for number, pair in enumerate(further, 1):
            outcomes[pair] = trial.compare(*pair.graphs)
            progress(stage, number, len(further))
    return outcomes


def _depth_notes(outcomes: dict[BuiltInPair, Outcome], result: Placement, depth: int | None) -> list[str]:
    """Say where too few layers may explain a miss, on a step that the model seems to reach or just above it."""
    missed = [step for step, (found, pairs) in result.steps.items() if found < pairs]
    passed = [named_test(step) for step, (found, pairs) in result.steps.items() if 2 * found >= pairs]
    notes = []
    for step in missed:
        test = named_test(step)
        within = any(refines(other, test) for other in passed)
        lowest = step != "3-fwl" and not any(other != step and refines(test, named_test(other)) for other in missed)
        if not within and not lowest:
            continue
        pairs = [pair for pair, outcome in outcomes.items() if pair.step == step and not outcome.told_apart]
        needed = max(rounds_needed(test, pair) or 0 for pair in pairs)
        start = f"the pairs missed on {step} need up to {needed} rounds"
        if depth is None and within and needed > 1:
            notes.append(f"{start}, so fewer layers than that may be too few.")
        elif depth is not None and depth < needed:
            notes.append(f"{start}, and a depth of {depth} may be too little if the model imitates that test.")
    return notes


def _precision_notes(outcomes: dict[BuiltInPair, Outcome], trial: Trial) -> list[str]:
    missed = {pair: outcome for pair, outcome in outcomes.items() if not outcome.told_apart}
    notes = []
    if faint := dict.fromkeys(pair.step for pair, outcome in missed.items() if outcome.faint):
        notes.append(f"on {', '.join(faint)} a difference was too faint to count, so precision may be too low.")
    if missed and trial.dtype == torch.float32:
        notes.append("the model does not run in float64, and in float32 precision may be too low to show a difference.")
    elif missed and trial.met_float32:
        notes.append("some features have float32 precision, which may be too low to show a very small difference.")
    return notes

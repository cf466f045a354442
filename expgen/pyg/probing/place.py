"""Placing a model among the tests, without training it."""

import copy
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch

from expgen.errors import ExpgenError, OptionError, one_of, share, whole_number
from expgen.graphs.graph import Graph
from expgen.kinds.graph_pairs.built_in import PAIRS_A_STEP, STEPS, BuiltInPair, built_in_pair, rounds_needed
from expgen.options import listed
from expgen.pyg.datasets.dataset import Transform
from expgen.pyg.models.building import require_builder
from expgen.pyg.models.calling import Call, Collate, Convention
from expgen.pyg.models.guarding import private_randomness
from expgen.pyg.probing.trial import ATTEMPTS, Outcome, Trial
from expgen.pyg.probing.verdict import Placement
from expgen.terminal import Progress
from expgen.wl.registry import named_test, refines

PAIRS = 4  # for each step, and as many again if only some are told apart

_CONTROLS = 4
# A path and a star, which differ in their degrees.
_EASY_PAIR = Graph(16, [(v, v + 1) for v in range(15)]), Graph(16, [(0, v) for v in range(1, 16)])

_NOISE_NOTE = (
    "the output changes when a graph is relabelled or run again, as with random features, ids or eigenvector signs. "
    "That counts as noise, and can hide real differences. What training can make of it, cross_validate measures."
)
_SIZE_NOTE = (
    "the output changes when a graph of {} nodes is relabelled, but not when one of {} is. If the model cuts graphs "
    "down to a fixed size, pass that size as max_nodes."
)
_CONSTANT_NOTE = (
    "the model does not even tell a path from a star. On constant features, mean or attention aggregation sees nothing."
)


def place(
    make_model: Callable[..., Any],
    transform: Transform = None,
    steps: Sequence[str] | None = None,
    collate: Collate = None,
    call: Call = None,
    *,
    seed: int = 0,
    alpha: float = 0.001,
    layers: int | None = None,
    follow_batch: Sequence[str] = (),
    max_nodes: int | None = None,
    progress: Progress | None = None,
) -> Placement:
    """Find the steps between 1-WL and 3-FWL, and the local tests, on which a model tells pairs apart.

    `make_model` builds a fresh model. Graphs have `x` (ones, [N, 1]) and `edge_index`, and pass through `transform`.
    docs/calling.md says how the model is built and called, and what `collate`, `call`, `follow_batch` and `max_nodes`
    change. `steps` names the tests whose pairs are tried; by default all.

    The model runs on the CPU in eval mode, in float64 if it can, with several sets of weights. A pair counts only if
    all relabelled copies of one graph lie far from all those of the other, so random features, ids and rounding count
    as noise. The chance of any false find is below `alpha`. `layers` is the model's depth, which helps to explain a
    miss; for PyG's message-passing layers it is counted.
    """
    require_builder(make_model)
    if share("alpha", alpha) == 0:
        raise OptionError("alpha must be above 0")
    layers = None if layers is None else whole_number("layers", layers, 0)
    wanted = {one_of("a step", str(name).lower(), STEPS) for name in listed(steps)} or set(STEPS)
    limit = math.inf if max_nodes is None else whole_number("max_nodes", max_nodes, 1)
    pairs = [pair for step in STEPS if step in wanted for pair in _pairs(step, limit, PAIRS)]
    if not pairs:
        raise OptionError(f"none of the pairs has {max_nodes} nodes or fewer: the smallest of all have 16")
    controls = [_with_reversed_copy(pair.graphs[0]) for pair in pairs[:: math.ceil(len(pairs) / _CONTROLS)]]
    smallest, *_, largest = sorted((g for pair in pairs for g in pair.graphs), key=lambda graph: graph.num_nodes)
    with suppress(Exception):  # a copy spares a transform's own state, but not every transform has one
        transform = copy.deepcopy(transform)
    comparisons = 5 * PAIRS * len(wanted) + len(controls) + 1
    trial = Trial(make_model, transform, Convention(follow_batch, collate, call), torch.float64, alpha, comparisons)

    with private_randomness(whole_number("seed", seed, 0)), torch.no_grad():
        try:
            trial.prepare(largest)
        except ExpgenError:
            (trial := replace(trial, dtype=torch.float32)).prepare(largest)
        notes = [f"{note}." for note in trial.notes]
        (noisy, depth), (noisy_when_large, _) = trial.inspect(smallest), trial.inspect(largest)
        if any(trial.compare(*graphs, 1).told_apart for graphs in controls):
            raise ExpgenError("the model told apart relabelled copies of one graph, so no placement can be trusted")
        outcomes = _outcomes(trial, pairs, limit, progress or (lambda *_: None))
        found = any(outcome.told_apart for outcome in outcomes.values())
        if noisy or noisy_when_large:
            notes.insert(0, _NOISE_NOTE)
            notes += [] if noisy else [_SIZE_NOTE.format(largest.num_nodes, smallest.num_nodes)]
        elif not found and not trial.compare(*_EASY_PAIR).told_apart:
            notes.insert(0, _CONSTANT_NOTE)
    result = Placement.of({pair: outcome.told_apart for pair, outcome in outcomes.items()}, len(controls), alpha)
    notes += _depth_notes(outcomes, result, depth if layers is None else layers) + _precision_notes(outcomes, trial)
    return replace(result, notes=tuple(notes))


def _pairs(step: str, max_nodes: float, count: int) -> list[BuiltInPair]:
    pairs: list[BuiltInPair] = []
    for number in range(PAIRS_A_STEP):
        if len(pairs) < count and built_in_pair(step, number).graphs[0].num_nodes <= max_nodes:
            pairs.append(built_in_pair(step, number))
    return pairs


def _with_reversed_copy(graph: Graph) -> tuple[Graph, Graph]:
    return graph, Graph(graph.num_nodes, graph.num_nodes - 1 - graph.edges)


def _outcomes(trial: Trial, pairs: list[BuiltInPair], limit: float, progress: Progress) -> dict[BuiltInPair, Outcome]:
    """While a step shows nothing, the pairs after its first get one set of weights.

    On a step where only some are told apart, further pairs are tried, and each miss again with new weights.
    """
    outcomes: dict[BuiltInPair, Outcome] = {}
    for number, pair in enumerate(pairs, 1):
        so_far = [outcome.told_apart or outcome.faint for other, outcome in outcomes.items() if other.step == pair.step]
        outcomes[pair] = trial.compare(*pair.graphs, 1 if so_far and not any(so_far) else ATTEMPTS)
        progress("pairs", number, len(pairs))
    found, missed = ({pair.step for pair in pairs if outcomes[pair].told_apart == told} for told in (True, False))
    further = [pair for step in STEPS if step in found & missed for pair in _pairs(step, limit, 2 * PAIRS)]
    for stage in ("further pairs", "further weights"):
        trial.models.clear()
        further = [pair for pair in further if pair not in outcomes or not outcomes[pair].told_apart]
        for number, pair in enumerate(further, 1):
            outcomes[pair] = trial.compare(*pair.graphs)
            progress(stage, number, len(further))
    return outcomes


def _depth_notes(outcomes: dict[BuiltInPair, Outcome], result: Placement, depth: int | None) -> list[str]:
    """Depth can explain a miss on a step that the model seems to reach, or on the next ones that 2-FWL covers."""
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

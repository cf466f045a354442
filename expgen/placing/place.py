"""Placing a model among the tests, without training it."""

from collections.abc import Sequence
from typing import Any

from expgen.models.jobs import JobRunner
from expgen.models.request import CALLING_OPTIONS, Request
from expgen.placing.verdict import Placement
from expgen.support.errors import OptionError, share, whole_number
from expgen.tasks.graph_pairs.built_in import chosen_steps
from expgen.text.terminal import Progress

PAIRS = 4  # for each step, and as many again if only some are told apart


def place(
    make_model: Any,
    transform: Any = None,
    steps: Sequence[str] | None = None,
    collate: Any = None,
    call: Any = None,
    *,
    seed: int = 0,
    alpha: float = 0.001,
    layers: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Placement:
    """Find the steps between 1-WL and 3-FWL, and the local tests, on which a model tells pairs apart.

    docs/calling.md describes `make_model` and its options. Graphs have `x` (ones, [N, 1]) and `edge_index`, and pass
    through the transforms. `steps` names the tests whose pairs are tried, and by default all are tried.

    The model runs on the CPU in eval mode, in float64 if it can, with several sets of weights. A pair counts only if
    all relabelled copies of one graph lie far from all copies of the other, so random features, ids and rounding count
    as noise. The chance of any false find is below `alpha`. `layers` is the model's depth, which helps to explain a
    miss. expgen counts PyG's message-passing layers itself.
    """
    request = Request.of(
        make_model, {"transform": transform, "collate": collate, "call": call} | options, CALLING_OPTIONS
    )
    if share("alpha", alpha) == 0:
        raise OptionError("alpha must be above 0")
    result: Placement = JobRunner(progress=progress).alone(
        request,
        "expgen.placing.steps:PlacingJob",
        steps=chosen_steps(steps),
        pairs=PAIRS,
        seed=whole_number("seed", seed, 0),
        alpha=alpha,
        layers=None if layers is None else whole_number("layers", layers, 0),
    )
    return result

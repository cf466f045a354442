"""Placing a model among the tests, without training it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from expgen.models.jobs import JobRunner
from expgen.models.request import Request
from expgen.placing.verdict import Placement
from expgen.support.errors import OptionError, share, whole_number
from expgen.support.options import naming_keywords
from expgen.tasks.kinds.graph_pairs.built_in import chosen_steps
from expgen.text.terminal import Progress, Report

ALPHA = 0.001
PAIRS = 4  # for each step, and as many again if only some are told apart


@naming_keywords
def place(
    make_model: Any,
    transform: Any = None,
    steps: Sequence[str] | None = None,
    collate: Any = None,
    call: Any = None,
    *,
    seed: int = 0,
    alpha: float = ALPHA,
    layers: int | None = None,
    progress: Progress | None = None,
    pre_transform: Any = None,
    follow_batch: str | Sequence[str] = (),
    max_nodes: int | None = None,
    device: Any = None,
) -> Placement:
    """Find the steps between 1-WL and 3-FWL, and the local tests, on which a model tells pairs apart.

    docs/calling.md describes `make_model` and its options. Graphs have `x` (ones, [N, 1]) and `edge_index`, and pass
    through the transforms. `steps` names the tests whose pairs are tried, and by default all are tried.

    The model runs in eval mode, in float64 if it can, with several sets of weights. A pair counts only if
    all relabelled copies of one graph lie far from all copies of the other, so random features, ids and rounding count
    as noise. The chance of any false find is below `alpha`. `layers` is the model's depth, which helps to explain a
    miss. expgen counts PyG's message-passing layers itself.
    """
    options = {
        "pre_transform": pre_transform,
        "transform": transform,
        "collate": collate,
        "call": call,
        "follow_batch": follow_batch,
        "max_nodes": max_nodes,
        "device": device,
    }
    request = Request.of(make_model, options)
    return placed(request, JobRunner(progress=progress), steps, seed, alpha, layers)


def placed(
    request: Request, runner: JobRunner, steps: Sequence[str] | None, seed: int, alpha: float, layers: int | None
) -> Placement:
    if share("alpha", alpha) == 0:
        raise OptionError("alpha must be above 0")
    depth = None if layers is None else whole_number("layers", layers, 0)
    work = partial(_work, request, chosen_steps(steps), PAIRS, whole_number("seed", seed, 0), alpha, depth)
    return runner.alone(request, work)


def _work(
    request: Request, steps: list[str], pairs: int, seed: int, alpha: float, layers: int | None, report: Report
) -> Placement:
    from expgen.placing.steps import PlacingJob

    return PlacingJob(request, steps, pairs, seed, alpha, layers).run(report)

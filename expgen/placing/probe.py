"""Counting the pairs of a dataset that a model tells apart, without training it."""

import os
from typing import Any

from expgen.audit.findings import PAIRINGS, chosen_pairing
from expgen.data import open as open_data
from expgen.dataset import Dataset
from expgen.models.jobs import JobRunner
from expgen.models.request import CALLING_OPTIONS, Request
from expgen.placing.probe_result import ProbeResult
from expgen.support.errors import one_of, share, whole_number
from expgen.text.terminal import Progress


def probe(
    model: Any,
    dataset: Any,
    *,
    split: str | None = None,
    copies: int = 32,
    alpha: float = 0.01,
    seed: int = 0,
    pairs: str = "auto",
    trust_features: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> ProbeResult:
    """Count the pairs that a model tells apart in a PyG dataset, a list, or one `split` of a path that `audit` reads.

    docs/calling.md describes `model` and its `options`. Here a model that is built already may stand for its builder,
    and keeps its weights. `pairs` is "neighbours" (graphs 2i and 2i + 1) or "all". With "auto", a path is paired as
    `audit` pairs it, and anything else by neighbours.

    Each graph is relabelled at random `copies` times, before the dataset's transforms and then the model's. A
    quarter of the outputs choose a direction; along it the rest take an exact one-sided Mann-Whitney test, and
    Holm's method keeps the chance of any false positive below `alpha`. Differences of the size of rounding error
    count as none. Ties are broken at random, so outputs with no variance are tested like any others.

    Features that the graphs come with cannot be computed again after relabelling, so they are refused unless
    they are node types or `trust_features` vouches for them.
    """
    request, pairs = Request.of(model, options, CALLING_OPTIONS), one_of("pairs", pairs, PAIRINGS)
    dataset = open_data(dataset) if isinstance(dataset, str | os.PathLike) else dataset
    if isinstance(dataset, Dataset):
        pairs = chosen_pairing(
            dataset.with_graphs(dataset.graphs.take(dataset.positions(split or dataset.default))), pairs
        )
    result: ProbeResult = JobRunner(progress=progress).alone(
        request,
        "expgen.placing.probe_job:ProbingJob",
        dataset=dataset,
        split=split,
        copies=whole_number("copies", copies, 4),
        alpha=share("alpha", alpha),
        seed=whole_number("seed", seed, 0),
        pairing=pairs,
        trusted=trust_features,
    )
    return result

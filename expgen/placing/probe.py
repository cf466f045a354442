"""Counting the pairs of a dataset that a model tells apart, without training it."""

import os
from collections.abc import Mapping, Sequence, Sized
from functools import partial
from typing import Any

from expgen.audit.findings import PAIRINGS, chosen_pairing
from expgen.data import open as open_data
from expgen.dataset import Dataset
from expgen.models.jobs import JobRunner
from expgen.models.request import Request
from expgen.placing.probe_result import ProbeResult, ProbeSettings
from expgen.support.errors import one_of, share, whole_number
from expgen.support.options import naming_keywords
from expgen.text.terminal import Progress, Report


@naming_keywords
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
    pre_transform: Any = None,
    transform: Any = None,
    collate: Any = None,
    call: Any = None,
    follow_batch: str | Sequence[str] = (),
    max_nodes: int | None = None,
    device: Any = None,
) -> ProbeResult:
    """Count the pairs that a model tells apart in a PyG dataset, a list, or one `split` of a path that `audit` reads.

    docs/calling.md describes `model` and its keywords. Here a model that is built already may stand for its builder,
    and keeps its weights. `pairs` is "neighbours" (graphs 2i and 2i + 1) or "all". With "auto", a path is paired as
    `audit` pairs it, and anything else by neighbours.

    Each graph is relabelled at random `copies` times, before the dataset's transforms and then the model's. A
    quarter of the outputs choose a direction; along it the rest take an exact one-sided Mann-Whitney test, and
    Holm's method keeps the chance of any false positive below `alpha`. Differences of the size of rounding error
    count as none. Ties are broken at random, so outputs with no variance are tested like any others.

    Features that the graphs come with cannot be computed again after relabelling, so they are refused unless
    they are node types or `trust_features` vouches for them.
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
    request = Request.of(model, options)
    return probed(request, JobRunner(progress=progress), dataset, split, pairs, copies, alpha, seed, trust_features)


def probed(
    request: Request,
    runner: JobRunner,
    dataset: Any,
    split: str | None,
    pairs: str,
    copies: int,
    alpha: float,
    seed: int,
    trust_features: bool = False,
) -> ProbeResult:
    one_of("pairs", pairs, PAIRINGS)
    if not _holds_pyg_graphs(dataset):
        dataset = open_data(dataset)
        chosen = dataset.graphs.take(dataset.positions(split or dataset.default))
        pairs = chosen_pairing(dataset.with_graphs(chosen), pairs)
    settings = ProbeSettings(
        split=split,
        pairing=pairs,
        copies=whole_number("copies", copies, 4),
        alpha=share("alpha", alpha),
        seed=whole_number("seed", seed, 0),
        trusts_features=trust_features,
    )
    return runner.alone(request, partial(_work, request, dataset, settings))


def _holds_pyg_graphs(dataset: Any) -> bool:
    if isinstance(dataset, str | os.PathLike | Dataset | Mapping) or not isinstance(dataset, Sized):
        return False
    return not isinstance(dataset, list | tuple) or all(hasattr(item, "edge_index") for item in dataset)


def _work(request: Request, dataset: Any, settings: ProbeSettings, report: Report) -> ProbeResult:
    from expgen.placing.probe_job import probe_job

    return probe_job(request, dataset, settings, report)

"""Training and scoring a model over folds and seeds."""

import os
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from expgen.data import open as open_data
from expgen.dataset import Dataset
from expgen.graphs.splits import STANDARD
from expgen.models.facts import data_facts
from expgen.models.jobs import Experiment, JobRunner
from expgen.models.request import ALL_OPTIONS, Request
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError, OptionError, whole_number
from expgen.support.files import PathLike
from expgen.text.terminal import Progress
from expgen.training.scores import Scores

_FEW = 24  # graphs of each split, for a model's first call and for a quick run
_SMALL = 200
_POOLED = "the folds mix the dataset's own train, valid and test splits, which is sound only if those were drawn alike"


def cross_validate(
    make_model: Any,
    dataset: Any,
    folds: int | Literal["auto"] | None = "auto",
    seeds: int | Sequence[int] = 1,
    *,
    test_on: Any = None,
    name: str | None = None,
    jobs: int = 1,
    resume: PathLike | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Scores:
    """Train a fresh model on each fold with each seed, and score the epoch that was best on validation.

    `dataset` is a path, or one of our PyG datasets with its transforms. `folds=None` uses the dataset's own split. The
    default is ten folds, unless the training and test graphs may differ by design: such a dataset keeps its split.
    `seeds` is a number of seeds, counted from 0, or a list of seeds. Every run is also tested on the extrapolation
    splits, and on all of `test_on`. Whatever puts the scores in doubt is issued as a Python warning.

    docs/calling.md describes `make_model`, its `options`, `jobs` and `resume`. docs/training.md gives the method.
    """
    request = Request.of(make_model, options, ALL_OPTIONS, name or "")
    result: Scores = JobRunner(jobs, None, resume, progress).one(training(request, dataset, test_on, folds, seeds))
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=2)
    return result


def training(
    request: Request,
    source: Any,
    test_on: Any,
    folds: int | Literal["auto"] | None,
    seeds: int | Sequence[int],
    protocol: Json | None = None,
    among: Array | None = None,
    name: str = "",
) -> Experiment:
    """Return the experiment that trains one model on one dataset.

    All seeds have the same folds, so that their scores differ by training alone. `among` limits the graphs that are
    used.
    """
    (source, data), others = _opened(source), [] if test_on is None else [_opened(test_on)]
    datasets, division = [data, *(other for _, other in others)], data.target.division
    largest = max(int(one.graphs.num_nodes.max()) for one in datasets)
    request.require_fit(data.target, largest)
    folds = division.usual_folds if folds == "auto" else folds
    folds = None if folds is None or whole_number("folds", folds, 1) == 1 else folds
    if source is data:  # a subset or a transform could change the folds
        division.runs(data.splits, data.target.graph_classes(data.graphs), folds)
    pooled = folds and division.pooled != "by default" and len(data.splits.keys() & set(STANDARD)) > 1
    seeds, name = seed_list(seeds), name or request.name
    jobs = {
        f", seed {seed}" * (len(seeds) > 1) + f", fold {fold + 1}" * bool(folds): (seed, fold)
        for seed in seeds
        for fold in range(folds or 1)
    }
    arguments = {"data": source, "test_on": others[0][0] if others else None, "folds": folds, "among": among}
    facts = {"the folds": folds, "the protocol": protocol, "the option quick": among is not None}
    return Experiment(
        name,
        request,
        "expgen.training.job:TrainingJob",
        arguments | {"protocol": protocol or {}, "largest": largest},
        jobs,
        partial(Scores.of, name, data, folds, seeds, [_POOLED] if pooled else []),
        facts | data_facts(source, "the data") | (data_facts(others[0][0], "the second dataset") if others else {}),
        quick={"among": few_graphs(data)},
    )


def _opened(source: Any) -> tuple[Any, Dataset]:
    """Return what a job is given as its data, and the `Dataset` behind it."""
    data = open_data(source) if isinstance(source, str | os.PathLike) else getattr(source, "_data", source)
    if not isinstance(data, Dataset):
        raise ExpgenError(f"expected a path or one of expgen's datasets, not {type(source).__name__}")
    if not data.target.arrays:
        raise ExpgenError(f"{data.name} has no labels to train on")
    data = data.with_graphs(data.graphs)
    return source if hasattr(source, "_data") else data, data


def seed_list(seeds: int | Sequence[int]) -> list[int]:
    listed = list(seeds) if isinstance(seeds, Sequence) else list(range(whole_number("seeds", seeds, 1)))
    if not listed or len({whole_number("a seed", seed, 0) for seed in listed}) < len(listed):
        raise OptionError("seeds must be a number of seeds, or a list of different ones")
    return list(map(int, listed))


def few_graphs(data: Dataset) -> Array:
    """The first graphs of each split and of each class, and the smallest and the largest graph."""
    graphs, target = data.graphs, data.target
    if len(data) <= _SMALL:
        return np.arange(len(data))
    firsts = np.zeros(0, int) if target.values else np.unique(target.labels(graphs), return_index=True)[1]
    firsts = np.searchsorted(graphs.node_bounds, firsts, side="right") - 1 if target.per_node else firsts
    few = max(_FEW, target.division.together * sum(target.division.shares))  # enough to be divided in three
    extremes = [graphs.num_nodes.argmin(), graphs.num_nodes.argmax()]
    rows = np.concatenate([extremes, firsts, *(part[:few] for part in data.splits.values())])
    return np.unique([rows, rows ^ 1] if target.paired else rows)

"""Training and scoring a model over folds and seeds."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from expgen.data.view import View
from expgen.dataset import Dataset
from expgen.graphs.splits import STANDARD
from expgen.models.experiment import Experiment, Worker
from expgen.models.facts import data_facts
from expgen.models.jobs import JobRunner
from expgen.models.request import Request
from expgen.store.manifest import Json
from expgen.support.arrays import Array, owners
from expgen.support.errors import ExpgenError, OptionError, whole_number
from expgen.support.files import PathLike
from expgen.support.options import naming_keywords
from expgen.text.terminal import Progress
from expgen.training.scores import Scores

_FEW = 24  # graphs of each split, for a model's first call and for a quick run
_SMALL = 200
_POOLED = "the folds mix the dataset's own train, valid and test splits, which is sound only if those were drawn alike"


@naming_keywords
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
    pre_transform: Any = None,
    transform: Any = None,
    collate: Any = None,
    call: Any = None,
    follow_batch: str | Sequence[str] = (),
    max_nodes: int | None = None,
    device: Any = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    optimiser: str | None = None,
    ranking_loss: bool | None = None,
    node_labels: bool | None = None,
    stop_early: bool | None = None,
    time_budget: float | None = None,
    width: int | None = None,
    layers: int | None = None,
    rni: float | None = None,
    ids: bool | None = None,
    distribution: str | None = None,
) -> Scores:
    """Train a fresh model on each fold with each seed, and score the epoch that was best on validation.

    `dataset` is a path, a list or dataset of PyG or networkx graphs, or a dict of such splits. `folds=None` uses the
    dataset's own split. The default is ten folds, unless the training and test graphs may differ by design: such a
    dataset keeps its split.

    `seeds` is a number of seeds, counted from 0, or a list of seeds. Every run is also tested on the extrapolation
    splits, and on all of `test_on`. Whatever puts the scores in doubt is issued as a Python warning.

    docs/calling.md describes `make_model`, `jobs`, `resume` and the keywords from `pre_transform` to `device`.
    docs/training.md gives the method, and the defaults of the further keywords.
    """
    request = Request.of(make_model, locals(), name or "")
    experiment = training(request, View.of(dataset), None if test_on is None else View.of(test_on), folds, seeds)
    result: Scores = JobRunner(jobs, None, resume, progress).one(experiment)
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=2)
    return result


def training(
    request: Request,
    view: View,
    test_on: View | None,
    folds: int | Literal["auto"] | None,
    seeds: int | Sequence[int],
    published: Json | None = None,
    name: str = "",
) -> Experiment:
    """Return the experiment that trains one model on one dataset.

    All seeds have the same folds, so that their scores differ by training alone.
    """
    data, division = view.dataset, view.dataset.target.division
    views = [view] if test_on is None else [view, test_on]
    for one in views:
        if one.dataset.untrainable:
            raise ExpgenError(f"no model can be trained on {one.dataset.name}, because {one.dataset.untrainable}")
        if not one.dataset.target.arrays:
            raise ExpgenError(f"{one.dataset.name} has no labels to train on")
    largest = max(int(one.dataset.graphs.num_nodes.max()) for one in views)
    request.require_fit(data.target, largest)

    folds = division.usual_folds if folds == "auto" else folds
    if folds is not None and whole_number("folds", folds, 1) == 1:
        folds = None
    if view.is_plain:  # a subset or a transform could change the folds
        division.runs(data.splits, data.target.graph_classes(data.graphs), folds)
    doubts = [f"expgen left out the {', '.join(one.left_out)} of {one.dataset.name}" for one in views if one.left_out]
    if folds and division.pooled != "by default" and len(data.splits.keys() & set(STANDARD)) > 1:
        doubts.append(_POOLED)

    seeds = seed_list(seeds)
    jobs = {}
    for seed in seeds:
        for fold in range(folds or 1):
            end = (f", seed {seed}" if len(seeds) > 1 else "") + (f", fold {fold + 1}" if folds else "")
            jobs[end] = seed, fold
    facts = {"the folds": folds, "the protocol": published} | data_facts(view, "the data")
    if test_on:
        facts |= data_facts(test_on, "the second dataset")
    start = partial(_job, request, test_on=test_on, folds=folds, published=published or {}, largest=largest)
    return Experiment(
        name=name or request.name,
        request=request,
        start=partial(start, view),
        jobs=jobs,
        result=partial(Scores.of, name or request.name, data, folds, seeds, doubts),
        facts=facts,
        start_on_few=partial(start, view.among(few_graphs(data))) if view.is_plain else None,
    )


def _job(
    request: Request, view: View, test_on: View | None, folds: int | None, published: Json, largest: int
) -> Worker:
    from expgen.training.job import TrainingJob

    return TrainingJob(request, view, test_on, folds, published, largest)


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
    firsts = np.zeros(0, int)
    if not target.values:
        first_labels = np.unique(target.labels(graphs), return_index=True)[1]
        firsts = owners(graphs.counts_per(target.per))[first_labels]
    few = max(_FEW, target.division.together * sum(target.division.shares))  # enough to be divided in three
    extremes = [graphs.num_nodes.argmin(), graphs.num_nodes.argmax()]
    rows = np.concatenate([extremes, firsts, *(part[:few] for part in data.splits.values())])
    return np.unique([rows, rows ^ 1] if target.paired else rows)

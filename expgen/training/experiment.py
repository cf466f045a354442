"""The jobs that train and score one model over folds and seeds."""

from functools import partial

import numpy as np

from expgen.data.view import View
from expgen.dataset import Dataset
from expgen.graphs.splits import STANDARD
from expgen.models.experiment import Experiment, Worker
from expgen.models.facts import data_facts
from expgen.models.request import Request
from expgen.store.manifest import Json
from expgen.support.arrays import Array, owners
from expgen.support.errors import ExpgenError
from expgen.training.scores import Scores

_FEW = 24  # graphs of each split, for a model's first call and for a quick run
_SMALL = 200
_POOLED = "the folds mix the dataset's own train, valid and test splits, which is sound only if those were drawn alike"


def training(
    request: Request,
    view: View,
    test_on: View | None,
    folds: int | None,
    seeds: list[int],
    published: Json,
    name: str,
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

    if view.is_plain:  # a subset or a transform could change the folds
        division.runs(data.splits, data.target.graph_classes(data.graphs), folds)
    doubts = [f"expgen left out the {', '.join(one.left_out)} of {one.dataset.name}" for one in views if one.left_out]
    if folds and division.pooled != "by default" and len(data.splits.keys() & set(STANDARD)) > 1:
        doubts.append(_POOLED)

    jobs = {}
    for seed in seeds:
        for fold in range(folds or 1):
            end = (f", seed {seed}" if len(seeds) > 1 else "") + (f", fold {fold + 1}" if folds else "")
            jobs[end] = seed, fold
    facts = {"the folds": folds, "the protocol": published} | data_facts(view, "the data")
    if test_on:
        facts |= data_facts(test_on, "the second dataset")
    start = partial(_job, request, test_on=test_on, folds=folds, published=published, largest=largest)
    return Experiment(
        name=name,
        request=request,
        start=partial(start, view),
        jobs=jobs,
        result=partial(Scores.of, name, data, folds, seeds, doubts),
        facts=facts,
        start_on_few=partial(start, view.among(few_graphs(data))) if view.is_plain else None,
    )


def _job(
    request: Request, view: View, test_on: View | None, folds: int | None, published: Json, largest: int
) -> Worker:
    from expgen.training.job import TrainingJob

    return TrainingJob(request, view, test_on, folds, published, largest)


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

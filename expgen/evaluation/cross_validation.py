"""Training and scoring one model on one dataset, which is one cell of the table of `evaluate`."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from expgen.data.view import View
from expgen.evaluation.protocols.own_dataset import Folds, OwnDataset
from expgen.evaluation.run import filled, seed_list
from expgen.models.jobs import JobRunner
from expgen.models.request import Request
from expgen.support.errors import ExpgenError
from expgen.support.files import PathLike
from expgen.support.options import naming_keywords
from expgen.text.terminal import Progress
from expgen.training.scores import Scores


@naming_keywords
def cross_validate(
    make_model: Any,
    dataset: Any,
    folds: Folds = "auto",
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
    options = {
        "pre_transform": pre_transform,
        "transform": transform,
        "collate": collate,
        "call": call,
        "follow_batch": follow_batch,
        "max_nodes": max_nodes,
        "device": device,
        "epochs": epochs,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "optimiser": optimiser,
        "ranking_loss": ranking_loss,
        "node_labels": node_labels,
        "stop_early": stop_early,
        "time_budget": time_budget,
        "width": width,
        "layers": layers,
        "rni": rni,
        "ids": ids,
        "distribution": distribution,
    }
    request = Request.of(make_model, options, name or "")
    benchmark = OwnDataset.alone(View.of(dataset), folds, None if test_on is None else View.of(test_on))
    table = filled([request], [benchmark], seed_list(seeds), JobRunner(jobs, None, resume, progress))
    (scores,) = table.results.values()
    if isinstance(scores, ExpgenError):
        raise scores
    for warning in scores.warnings:
        warnings.warn(warning, stacklevel=2)
    result: Scores = replace(scores, paper=table.grid())
    return result

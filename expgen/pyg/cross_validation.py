"""Training and scoring a model over folds and seeds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from expgen.engine.run import Progress
from expgen.errors import OptionError, whole_number
from expgen.metrics import Shares, interval
from expgen.options import listed
from expgen.pyg.base import Transform
from expgen.pyg.running import private_randomness, require_builder
from expgen.pyg.scores import Scores
from expgen.pyg.task import Task, load_task
from expgen.pyg.training import Recipe, Trainer
from expgen.store.manifest import Json


def cross_validate(
    make_model: Callable[[], torch.nn.Module],
    dataset: Any,
    folds: int | None = 10,
    seeds: int | Sequence[int] = 1,
    *,
    epochs: int = 100,
    batch_size: int = 32,
    learning_rate: float = 1e-3,
    transform: Transform = None,
    follow_batch: Sequence[str] = (),
    ranking_loss: bool = False,
    test_on: Any = None,
    time_budget: float | None = None,
    device: str = "cpu",
    name: str | None = None,
    progress: Progress | None = None,
) -> Scores:
    """Train a fresh `make_model()` on each fold with each seed, and score the epoch that was best on validation.

    `dataset` is a path, or one of our PyG datasets with its transforms. `model(batch)` gives class scores, or one
    logit for two classes: a row for each graph, or in a node task for each node. For counts it gives a
    value for each pattern, in deviations from the training mean. `folds=None` uses the dataset's
    own split. `seeds` is a number of seeds, counted from 0, or a list of them. Every run is also tested on the
    extrapolation splits, and on all of `test_on`. `ranking_loss` adds a loss on the order within each pair, and
    `time_budget` limits the seconds of training for each seed.
    """
    require_builder(make_model)
    recipe = checked_recipe(epochs, batch_size, learning_rate, ranking_loss, device, time_budget)
    seed_list = list(seeds) if isinstance(seeds, Sequence) else list(range(whole_number("seeds", seeds, 1)))
    if not seed_list or len({whole_number("a seed", seed, 0) for seed in seed_list}) < len(seed_list):
        raise OptionError("seeds must be a number of seeds, or a list of different ones")
    with private_randomness(0):
        task = replace(load_task(dataset, test_on, transform), follow_batch=tuple(listed(follow_batch)))
    label = name or getattr(make_model, "__name__", "model").replace("<lambda>", "model")
    return scored(task, make_model, recipe, folds, seed_list, label, progress)


def checked_recipe(
    epochs: int, batch_size: int, learning_rate: float, ranking_loss: bool, device: str, time_budget: float | None
) -> Recipe:
    if not 0 < learning_rate < math.inf or not (time_budget is None or time_budget > 0):
        raise OptionError("the learning rate and the time budget must be numbers above 0")
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise OptionError(f"--device {device} cannot be used: {str(error).splitlines()[0][:120]}") from None
    epochs, batch_size = whole_number("epochs", epochs, 1), whole_number("batch_size", batch_size, 1)
    return Recipe(epochs, batch_size, learning_rate, ranking_loss, torch.device(device), time_budget or math.inf)


def scored(
    task: Task,
    make_model: Callable[[], torch.nn.Module],
    recipe: Recipe,
    folds: int | None,
    seeds: list[int],
    label: str,
    progress: Progress | None,
) -> Scores:
    """All seeds have the same folds, so that their scores differ by training alone."""
    folds = None if folds is None or whole_number("folds", folds, 1) == 1 else folds
    divisions = list(task.parts(folds, seeds[0]))
    per_fold = replace(recipe, seconds=recipe.seconds / len(divisions))
    runs: list[Json] = []
    units: list[list[dict[str, list[Shares]]]] = [[] for _ in seeds]
    for seed, by_fold in zip(seeds, units, strict=True):
        for fold, parts in enumerate(divisions):
            stage = label + (f", seed {seed}" if len(seeds) > 1 else "") + (f", fold {fold + 1}" if folds else "")
            with private_randomness(seed + fold):
                trainer = Trainer(task, make_model, per_fold, parts)
                record, scores = trainer.run(stage, progress)
            runs.append({"seed": seed, "fold": fold, **record})
            by_fold.append(scores)

    test: Json = {}
    for split, metric in dict.fromkeys((s, m) for run in runs for s, found in run["test"].items() for m in found):
        values = [run["test"][split][metric] for run in runs if metric in run["test"].get(split, {})]
        by_seed = [[draw.get(metric, {}) for scores in by_fold for draw in scores.get(split, ())] for by_fold in units]
        mean, deviation = float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else None
        test.setdefault(split, {})[metric] = {
            "mean": mean,
            "std": deviation,
            "interval": interval(metric, mean, by_seed),
        }
    settings = {name: getattr(recipe, name) for name in ("epochs", "batch_size", "learning_rate", "ranking_loss")}
    return Scores(label, task.data.name, task.data.digest, trainer.metric, folds, seeds, settings, test, runs)

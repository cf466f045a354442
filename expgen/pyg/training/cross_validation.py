"""Training and scoring a model over folds and seeds."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from expgen.errors import OptionError, whole_number
from expgen.metrics import Shares, interval, score_text
from expgen.pyg.datasets.dataset import Transform
from expgen.pyg.models.building import builder_arguments, built, require_builder, trainable, with_arguments
from expgen.pyg.models.calling import Call, Collate, Convention
from expgen.pyg.models.guarding import private_randomness
from expgen.pyg.training.scores import Scores
from expgen.pyg.training.task import Parts, Task
from expgen.pyg.training.trainer import Recipe, Trainer
from expgen.randomness import Stream
from expgen.store.manifest import Json
from expgen.terminal import Progress


def cross_validate(
    make_model: Callable[..., torch.nn.Module],
    dataset: Any,
    folds: int | None = 10,
    seeds: int | Sequence[int] = 1,
    *,
    epochs: int = 100,
    batch_size: int = 32,
    learning_rate: float = 1e-3,
    transform: Transform = None,
    pre_transform: Transform = None,
    follow_batch: Sequence[str] = (),
    collate: Collate = None,
    call: Call = None,
    max_nodes: int | None = None,
    ranking_loss: bool = False,
    node_labels: bool = True,
    test_on: Any = None,
    time_budget: float | None = None,
    device: str = "cpu",
    name: str | None = None,
    progress: Progress | None = None,
) -> Scores:
    """Train a fresh `make_model()` on each fold with each seed, and score the epoch that was best on validation.

    `dataset` is a path, or one of our PyG datasets with its transforms. The model gives class scores, or one
    logit for two classes: a row for each graph, or in a node task for each node. For counts it gives a
    value for each pattern, in deviations from the training mean. `folds=None` uses the dataset's
    own split. `seeds` is a number of seeds, counted from 0, or a list of them. Every run is also tested on the
    extrapolation splits, and on all of `test_on`. `ranking_loss` adds a loss on the order within each pair, and
    `time_budget` limits the seconds of training for each seed. On a motif dataset, a model that returns `(graph scores,
    node scores)` also learns from `node_y`, unless `node_labels` is false. Whatever puts the scores in doubt is in the
    result's `warnings`, and is issued as a Python warning.

    `pre_transform` runs once for each graph, and suits costly encodings. `transform` runs at every access, which random
    features need. docs/calling.md says how the model is built and called, and what `collate`, `call`, `follow_batch`
    and `max_nodes` change.
    """
    require_builder(make_model)
    convention = Convention(follow_batch, collate, call)
    recipe = Recipe(epochs, batch_size, learning_rate, ranking_loss, device, time_budget, convention, node_labels)
    seed_list = list(seeds) if isinstance(seeds, Sequence) else list(range(whole_number("seeds", seeds, 1)))
    if not seed_list or len({whole_number("a seed", seed, 0) for seed in seed_list}) < len(seed_list):
        raise OptionError("seeds must be a number of seeds, or a list of different ones")
    task = Task(dataset, test_on, transform, pre_transform, max_nodes)
    label = name or getattr(make_model, "__name__", "model").replace("<lambda>", "model")
    result = scored(task, make_model, recipe, folds, seed_list, label, progress)
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=2)
    return result


def scored(
    task: Task,
    make_model: Callable[..., torch.nn.Module],
    recipe: Recipe,
    folds: int | None,
    seeds: list[int],
    label: str,
    progress: Progress | None,
) -> Scores:
    """All seeds have the same folds, so that their scores differ by training alone."""
    folds = None if folds is None or whole_number("folds", folds, 1) == 1 else folds
    divisions = list(task.parts(folds))
    per_fold = replace(recipe, seconds=recipe.seconds and recipe.seconds / len(divisions))
    runs: list[Json] = []
    units: list[list[dict[str, list[Shares]]]] = [[] for _ in seeds]
    notes, starts = list(task.warnings), set()
    for seed, by_fold in zip(seeds, units, strict=True):
        for fold, parts in enumerate(divisions):
            stage = label + (f", seed {seed}" if len(seeds) > 1 else "") + (f", fold {fold + 1}" if folds else "")
            with private_randomness(Stream.at(seed, fold).word() if fold else seed):
                trainer = new_trainer(task, make_model, per_fold, parts)
                record, scores = trainer.run(stage, progress)
            record["constant"] = {name: trainer.constant_score(parts[name]) for name in scores if scores[name]}
            runs.append({"seed": seed, "fold": fold, **record})
            by_fold.append(scores)
            notes += trainer.notes
            starts.add(trainer.start)
    if len(starts) < len(runs):
        notes.append("several runs start from the same weights: let the function build a new model, and set no seed")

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
    constant = {
        name: float(np.mean([run["constant"][name] for run in runs if name in run["constant"]])) for name in test
    }
    notes += _far_worse(runs, trainer.metric)
    texts = tuple(f"{label}: {note}" for note in dict.fromkeys(notes))
    identity = label, task.name, task.digest, trainer.metric, folds, seeds, settings
    return Scores(*identity, test, runs, constant, texts, tuple(f"{label}: {note}" for note in trainer.reading_notes))


def new_trainer(task: Task, make_model: Callable[..., Any], recipe: Recipe, parts: Parts) -> Trainer:
    """With a fresh model that has had its first call."""

    def with_model(build: Callable[[], Any]) -> Trainer:
        return Trainer(task, trainable(built(build)), recipe, parts)

    return with_arguments(make_model, builder_arguments(task.sample[0], task.outputs, task.target.owner), with_model)


def _far_worse(runs: list[Json], metric: str) -> list[str]:
    """For each test set, the worst run, if it has twice a constant's error, or is 25 points below its score."""
    notes = {}
    found = [(name, run["test"][name], best) for run in runs for name, best in run["constant"].items()]
    found = [(name, scores[metric], best) for name, scores, best in found if metric in scores]
    for name, score, best in sorted(found, key=lambda entry: entry[1] * (1 if "mae" in metric else -1)):
        if score > 2 * best + 0.1 if "mae" in metric else score < best - 0.25:
            scores = f"{score_text(metric, score)}, against {score_text(metric, best)}"
            notes[name] = f"on {name}, a run is far worse than the best constant ({scores})"
    return list(notes.values())

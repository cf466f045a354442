"""The ways to score a model on a benchmark: by training, by BREC's protocol, or by graph8c's."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from expgen.baselines.settings import Shape
from expgen.evaluation.ceilings import best_score, graph_classes
from expgen.evaluation.entrants import Entrant, RunOptions
from expgen.metrics import score_text
from expgen.pyg.datasets.named import load
from expgen.pyg.models.building import EMBEDDING_WIDTH
from expgen.pyg.models.guarding import private_randomness
from expgen.pyg.models.resuming import KeptResults, fingerprint
from expgen.pyg.probing.brec import BrecRun
from expgen.pyg.probing.brec_pair import EPOCHS
from expgen.pyg.probing.brec_result import separates
from expgen.pyg.probing.unseparated import OUTPUTS, RUNS, UnseparatedRun
from expgen.pyg.training.cross_validation import new_trainer, scored
from expgen.pyg.training.scores import score_cell
from expgen.pyg.training.task import Task
from expgen.pyg.training.trainer import Recipe
from expgen.terminal import Progress
from expgen.wl.base import WLTest

_SAMPLE = 24  # graphs of each split, for the first call and for a quick run
_QUICK_EPOCHS = 2
_QUICK_GRAPHS = 1000
_QUICK_PARTS = ("basic", "extension", "str")  # the first pair of each


class Cell(NamedTuple):
    """What one model gives on one benchmark."""

    texts: dict[str, str]  # by column
    warnings: list[str]
    notes: list[str]
    details: Any


class Work(NamedTuple):
    """A model that has had its first call."""

    fingerprint: str
    run: Callable[[KeptResults, int, Progress], Cell]  # with somewhere to keep parts of it, and a number of processes


@dataclass(frozen=True)
class Benchmark:
    heading: str
    footnote: str
    source: str

    def dataset(self) -> Any:
        return load(self.source)

    def prepared(self, entrant: Entrant, options: RunOptions) -> Work:
        raise NotImplementedError

    def ceiling(self, test: WLTest, options: RunOptions) -> dict[str, str]:
        """By column."""
        raise NotImplementedError


@dataclass(frozen=True)
class Training(Benchmark):
    folds: int | None = None
    epochs: int = 0  # where a model's default would give too few steps

    def _task(self, entrant: Entrant | None, sampled: bool) -> Task:
        transforms = (entrant.transform, entrant.pre_transform) if entrant else (None, None)
        return Task(self.source, None, *transforms, sample=_SAMPLE if sampled else None)

    def _recipe(self, entrant: Entrant, task: Task, options: RunOptions) -> Recipe:
        recipe = entrant.settings(task, options, self.epochs).recipe(task, device=options.device)
        return replace(recipe, convention=entrant.convention, epochs=_QUICK_EPOCHS if options.quick else recipe.epochs)

    def _column(self, split: str) -> str | None:
        if split.startswith("extrapolation-"):
            return f"{self.heading}, {split.removeprefix('extrapolation-').replace('-', ' to ')} nodes"
        return self.heading if split == "test" or split.startswith("held out") else None

    def prepared(self, entrant: Entrant, options: RunOptions) -> Work:
        sample = self._task(entrant, True)
        with private_randomness(0):
            trainer = new_trainer(
                sample, entrant.builder(sample), self._recipe(entrant, sample, options), next(sample.parts(None))
            )

        def run(kept: KeptResults, jobs: int, progress: Progress) -> Cell:
            task = sample if options.quick else self._task(entrant, False)
            recipe, folds = self._recipe(entrant, task, options), None if options.quick else self.folds
            label = f"{entrant.label} on {self.heading}"
            scores = scored(task, entrant.builder(task), recipe, folds, list(options.seeds), label, progress)
            columns = {
                column: found[scores.metric] for split, found in scores.test.items() if (column := self._column(split))
            }
            texts = {column: score_cell(scores.metric, score) for column, score in columns.items()}
            return Cell(
                texts,
                list(scores.warnings),
                [note.replace(label, entrant.label, 1) for note in scores.notes],
                asdict(scores),
            )

        return Work(fingerprint(trainer.model.module, trainer.first_output), run)

    def ceiling(self, test: WLTest, options: RunOptions) -> dict[str, str]:
        task, found = self._task(None, options.quick), dict[str, list[float]]()
        for parts in task.parts(None if options.quick else self.folds):
            deviations = task.labels(parts["train"]).std(axis=0)
            for split, rows in parts.items():
                if (column := self._column(split)) and (task.target.values or len(np.unique(task.labels(rows))) > 1):
                    score = best_score(test, task.graphs.take(rows), task.target, task.labels(rows), deviations)
                    found.setdefault(column, []).append(score)
        return {column: score_text(task.target.metric, float(np.mean(scores))) for column, scores in found.items()}


def _counted(counts: list[int]) -> str:
    return f"{counts[0]:,}" if len(counts) == 1 else f"{np.mean(counts):,.1f} ± {np.std(counts, ddof=1):,.1f}"


class Brec(Benchmark):
    def prepared(self, entrant: Entrant, options: RunOptions) -> Work:
        data, transforms = self.dataset(), [entrant.pre_transform, entrant.transform]
        builder = entrant.builder(Shape(data.name, data._target, EMBEDDING_WIDTH, data._graphs().num_nodes))
        brec = BrecRun(builder, transforms, entrant.convention, *((_QUICK_PARTS, 1) if options.quick else ()))

        def run(kept: KeptResults, jobs: int, progress: Progress) -> Cell:
            setting = (
                kept,
                1 if options.quick else jobs,
                options.device,
                progress,
                _QUICK_EPOCHS if options.quick else EPOCHS,
            )
            results = [brec(100 * (seed + 1), *setting) for seed in options.seeds]
            label = f"{entrant.label} on {self.heading}"
            warnings = [f"{label}, seed {result.seed}: {text}" for result in results for text in result.warnings]
            notes = [f"{label}, seed {result.seed}: {result._summary}" for result in results]
            notes += [f"{entrant.label}: {note}" for note in results[0].notes]
            texts = {self.heading: _counted([result.total for result in results])}
            return Cell(texts, warnings, notes, [result.to_dict() for result in results])

        return Work(brec.ready.fingerprint, run)

    def ceiling(self, test: WLTest, options: RunOptions) -> dict[str, str]:
        data = self.dataset()
        graphs = data._graphs()
        firsts = [data._splits[part][0] for part in _QUICK_PARTS] if options.quick else range(0, len(graphs), 2)
        return {self.heading: _counted([sum(separates(test, (graphs[row], graphs[row + 1])) for row in firsts)])}


class Unseparated(Benchmark):
    def _graphs(self, options: RunOptions) -> Any:
        return self.dataset()[: _QUICK_GRAPHS if options.quick else None]

    def prepared(self, entrant: Entrant, options: RunOptions) -> Work:
        data, transforms = self._graphs(options), [entrant.pre_transform, entrant.transform]
        builder = entrant.builder(Shape(data.name, data._target, OUTPUTS, data._graphs().num_nodes))
        count = UnseparatedRun(builder, transforms, entrant.convention, list(data))

        def run(kept: KeptResults, jobs: int, progress: Progress) -> Cell:
            runs = _QUICK_EPOCHS if options.quick else RUNS
            counts, invariant = zip(*(count(seed, runs, progress) for seed in options.seeds), strict=True)
            warning = f"{entrant.label} on {self.heading}: it also separates copies of one graph"
            return Cell({self.heading: _counted(list(counts))}, [warning] * (not all(invariant)), [], {"pairs": counts})

        return Work(count.ready.fingerprint, run)

    def ceiling(self, test: WLTest, options: RunOptions) -> dict[str, str]:
        sizes = np.unique(graph_classes(test, self._graphs(options)._graphs()), return_counts=True)[1]
        return {self.heading: _counted([int((sizes * (sizes - 1)).sum()) // 2])}

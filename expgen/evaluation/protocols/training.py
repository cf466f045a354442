"""Scoring a model by training it on labels."""

from dataclasses import dataclass, field
from functools import cached_property

from expgen.data.metrics import NAMES
from expgen.data.view import View
from expgen.evaluation.ceilings import ceilings_by_column
from expgen.evaluation.protocols.base import QUICK_EPOCHS, Benchmark, Cell
from expgen.evaluation.words import split_heading
from expgen.graphs.splits import STANDARD
from expgen.models.experiment import Experiment
from expgen.models.networks.settings import MESSAGE_PASSING
from expgen.models.request import Request
from expgen.store.manifest import Json
from expgen.training.experiment import few_graphs, training
from expgen.training.scores import Scores, score_cell
from expgen.wl.base import WLTest
from expgen.wl.classes import classes_under
from expgen.wl.registry import level_test


@dataclass(frozen=True)
class Training(Benchmark):
    folds: int | None = None
    settings: Json = field(default_factory=dict)  # in which its authors depart from the protocol of such a task
    extrapolation_remark: str = ""
    test_on: View | None = field(default=None, compare=False)

    @cached_property
    def _used(self) -> View:
        return self.view.among(few_graphs(self.data)) if self.quick else self.view

    @property
    def _used_folds(self) -> int | None:
        return None if self.quick else self.folds

    def _quick_method(self) -> str:
        graphs = f"{len(self._used.rows):,} of the {len(self.data):,} graphs of {self.heading}"
        return f"The score is {NAMES[self.data.target.metric]} after {QUICK_EPOCHS} epochs, on one split of {graphs}."

    @property
    def lower_is_better(self) -> bool:
        return bool(self.data.target.values)

    def _column(self, split: str) -> str | None:
        if split == "test" or split.startswith("held out"):
            return self.heading
        if split in STANDARD:
            return None
        own = split_heading(split) + self.extrapolation_remark
        return own if self.is_alone else f"{self.heading}, {own}"

    def experiment(self, request: Request, seeds: list[int], name: str) -> Experiment:
        settings = self.settings
        if not self.quick and self._cannot_change(request):
            settings = settings | {"epochs": 1}
        return training(self._shortened(request), self._used, self.test_on, self._used_folds, seeds, settings, name)

    def _cannot_change(self, request: Request) -> bool:
        """Return whether the score is 50% after any training, because 1-WL bounds the network and separates no pair."""
        is_bounded = request.source in MESSAGE_PASSING and not request.options.keys() & {"rni", "ids"}
        if not (is_bounded and self.settings and self.data.has_opposite_pairs):
            return False
        classes = classes_under(level_test(1), self.data.graphs)
        return bool((classes[::2] == classes[1::2]).all())

    def cell(self, result: Scores, name: str) -> Cell:
        texts = {}
        for split, scores in result.test.items():
            if column := self._column(split):
                texts[column] = score_cell(result.metric, scores[result.metric])
        settings = result.settings
        changed = self._changed(settings)
        notes = [note.replace(f" on {self.heading}", "", 1) for note in result.notes]
        method = ""
        if result.judged:
            texts[self.heading] += f" {result.verdict}"
            notes += [f"{name}: {text}" for text in result.judged.notes]
            method = result.judged.method
        elif not self.quick and "epochs" not in changed and settings["epochs"] < self.settings.get("epochs", 0):
            method = f"stopped after one epoch on {self.heading}: 1-WL bounds it, so training cannot change its score"
        return Cell(
            texts=texts,
            warnings=list(result.warnings),
            notes=notes,
            details=result.to_dict(),
            changed=changed,
            parameters=settings["parameters"],
            device=settings["device"],
            folds=result.folds or 1,
            verdict=result.verdict,
            method=method,
        )

    def ceiling(self, test: WLTest) -> dict[str, str]:
        return ceilings_by_column(test, self.data, self._used.rows, self._used_folds, self._column)

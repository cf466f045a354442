"""Scoring a model by training it on labels."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from expgen.data.metrics import NAMES, score_text
from expgen.data.view import View
from expgen.evaluation.ceilings import best_score, needs_memorising
from expgen.evaluation.protocols.base import QUICK_EPOCHS, Benchmark, Cell
from expgen.graphs.graphset import GraphSet
from expgen.models.experiment import Experiment
from expgen.models.networks.settings import MESSAGE_PASSING
from expgen.models.request import Request
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.training.cross_validation import few_graphs, training
from expgen.training.motif_verdict import advice_texts, protocol_text, run_text
from expgen.training.scores import Scores, score_cell
from expgen.wl.base import WLTest
from expgen.wl.classes import classes_under
from expgen.wl.registry import level_test

NO_CEILING = "-"


@dataclass(frozen=True)
class Training(Benchmark):
    folds: int | None = None
    protocol: Json = field(default_factory=dict)  # training options
    extrapolation_remark: str = ""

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
        if split.startswith("extrapolation-"):
            name = split.removeprefix("extrapolation-")
            graphs = f"{name.replace('-', ' to ')} nodes" if name[-1].isdigit() else name
            return f"{self.heading}, {graphs}{self.extrapolation_remark}"
        return self.heading if split == "test" or split.startswith("held out") else None

    def experiment(self, request: Request, seeds: list[int], name: str) -> Experiment:
        protocol = self.protocol
        if not self.quick and self._cannot_change(request):
            protocol = protocol | {"epochs": 1}
        return training(self._shortened(request), self._used, None, self._used_folds, seeds, protocol, name)

    def _cannot_change(self, request: Request) -> bool:
        """Return whether the score is 50% after any training, because 1-WL bounds the network and separates no pair."""
        is_bounded = request.source in MESSAGE_PASSING and not request.options.keys() & {"rni", "ids"}
        if not (is_bounded and self.protocol and self.data.has_opposite_pairs):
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
        if result.verdict:
            texts[self.heading] += f" {result.verdict}"
            notes += [f"{name}: {run_text(run)}" for run in result.runs]
            notes += [f"{name}: {text}" for text in advice_texts(result.verdict, settings)]
            method = protocol_text(settings)
        elif not self.quick and "epochs" not in changed and settings["epochs"] < self.protocol.get("epochs", 0):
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
        graphs, target = self.data.graphs, self.data.target
        splits = {name: np.intersect1d(rows, self._used.rows) for name, rows in self.data.splits.items()}
        scores: dict[str, list[float]] = defaultdict(list)
        memorised = set()
        for parts in target.division.runs(splits, target.graph_classes(graphs), self._used_folds):
            trained = graphs.take(parts["train"])
            for split, rows in parts.items():
                column, tested = self._column(split), graphs.take(rows)
                if column is None or not (target.values or len(np.unique(target.labels(tested))) > 1):
                    continue
                scores[column].append(best_score(test, tested, target, self._deviations(trained)))
                if needs_memorising(test, tested, trained, target):
                    memorised.add(column)
        return {
            column: NO_CEILING if column in memorised else score_text(target.metric, float(np.mean(found)))
            for column, found in scores.items()
        }

    def _deviations(self, trained: GraphSet) -> Array:
        target = self.data.target
        if target.has_fixed_scale:
            return np.array([target.statistics[name]["std"] for name in target.values])
        return np.asarray(target.labels(trained).std(axis=0))

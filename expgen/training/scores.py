"""A trained model's scores over folds and seeds, and their table."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import msgspec
import numpy as np

from expgen.data.metrics import NAMES as METRIC_NAMES
from expgen.data.metrics import floor_metrics, interval, score_text
from expgen.dataset import Dataset
from expgen.models.facts import versions
from expgen.store.manifest import Json
from expgen.tasks.labels.certificate import unavoidable_errors
from expgen.text import markdown
from expgen.text.grid import Grid
from expgen.text.table import Tabular
from expgen.training.protocol import Verdict
from expgen.training.registry import protocol_of
from expgen.training.results import JobResult, Run

CONSTANT = "constant_normalised_mae"
_SAME_START = "several runs start from the same weights: let the function build a new model, and set no seed"


@dataclass(frozen=True)
class Scores(Tabular):
    """The result of `cross_validate`.

    `test[split][metric]` has the `mean` and `std` over all runs, and a 95% `interval`.
    """

    model: str
    dataset: str
    digest: str | None
    metric: str  # the one that chose the epoch
    folds: int | None
    seeds: list[int]
    settings: Json
    test: Json
    runs: list[Json]
    constant: dict[str, float]  # by split: `metric` of the best constant prediction
    warnings: tuple[str, ...]
    notes: tuple[str, ...]  # how the model's output was read
    versions: dict[str, str]  # of expgen and of the libraries that train
    judged: Verdict | None  # where the task's protocol gives a verdict
    paper: Grid | None = None  # the table as `evaluate` has it, with a column for each split

    @classmethod
    def of(
        cls, model: str, data: Dataset, folds: int | None, seeds: list[int], doubts: list[str], jobs: list[Json]
    ) -> "Scores":
        results = msgspec.convert(jobs, list[JobResult], str_keys=True)
        first = results[0]
        runs = [result.run for result in results]
        splits = list(dict.fromkeys(split for run in runs for split in run.test))
        test = {split: _split_scores(split, results, seeds) for split in splits}
        for split in test.keys() & data.splits.keys() if data.target.values and data.target.certified else ():
            test[split] |= _floors(data, split)

        doubts = [*doubts, *(text for result in results for text in result.warnings), *_far_worse(runs, first.metric)]
        if len({result.start for result in results}) < len(results):
            doubts.append(_SAME_START)
        return cls(
            model=model,
            dataset=data.name,
            digest=data.digest,
            metric=first.metric,
            folds=folds,
            seeds=seeds,
            settings=first.settings,
            test=test,
            runs=msgspec.to_builtins(runs),
            constant={name: float(np.mean([run.constant[name] for run in runs if name in run.test])) for name in test},
            warnings=tuple(f"{model}: {text}" for text in dict.fromkeys(doubts)),
            notes=tuple(f"{model}: {text}" for text in first.notes),
            judged=protocol_of(data.target).verdict(test[splits[0]][first.metric]["mean"], runs, first.settings),
            versions=versions(),
        )

    @property
    def verdict(self) -> str | None:
        """On a motif task: "learned", "separates" or "not separated"."""
        return self.judged.name if self.judged else None

    @property
    def remarks(self) -> list[str]:
        """The notes, and any verdict with its reasons."""
        judged = self.judged
        reasons = [f"{judged.name}: {judged.meaning}", judged.method, *judged.notes] if judged else []
        return [*self.notes, *(f"{self.model}: {text}" for text in reasons)]

    def grid(self) -> Grid:
        return Comparison([self]).grid()

    def paper_grid(self) -> Grid:
        return self.paper or self.grid()

    def csv_rows(self) -> list[list[Any]]:
        return Comparison([self]).csv_rows()

    def to_dict(self) -> Json:
        plain = {name: value for name, value in asdict(self).items() if name not in ("judged", "paper")}
        return plain | {"verdict": self.verdict}

    def __str__(self) -> str:
        remarks = [*(f"Warning: {warning}" for warning in self.warnings), *(f"Note: {note}" for note in self.remarks)]
        return self.to_markdown() + "".join(f"\n{markdown.escaped(remark)}\n" for remark in remarks)

    def __repr__(self) -> str:
        return f"Scores(model={self.model!r}, dataset={self.dataset!r}, runs={len(self.runs)})"


@dataclass(frozen=True)
class Comparison(Tabular):
    """The scores of several models on one dataset."""

    results: Sequence[Scores]
    missing: Sequence[str] = ()  # for each model that failed or was interrupted, why it has no row
    paper: Grid | None = None  # the table as `evaluate` has it, with a column for each split

    def grid(self) -> Grid:
        """Return the table, with the interval of the first metric."""
        present = {name for result in self.results for found in result.test.values() for name in found}
        shown = [name for name in METRIC_NAMES if name in present and name != CONSTANT] or [self.results[0].metric]
        first, *others = [METRIC_NAMES[name] for name in shown]
        header = ["model", "tested on", first, "95% interval", *others, METRIC_NAMES[CONSTANT], "parameters"]
        rows = [_row(result, split, shown) for result in self.results for split in result.test]
        grid = Grid(self._caption(), header, [rows], self._notes(), names=2)

        is_error = {header.index(METRIC_NAMES[name]): "mae" in name for name in shown if "floor" not in name}
        for split in {row[1] for row in rows}:
            grid = grid.with_best([number for number, row in enumerate(rows) if row[1] == split], is_error)
        return grid

    def paper_grid(self) -> Grid:
        return self.paper or self.grid()

    def _notes(self) -> list[str]:
        is_marked = any(result.verdict and result.settings["changed"] for result in self.results)
        notes = ["† The user changed the protocol of the task."] if is_marked else []
        return notes + [f"Left out: {reason}." for reason in self.missing]

    def _caption(self) -> str:
        one = self.results[0]
        seeds = f"{len(one.seeds)} seeds" if len(one.seeds) > 1 else f"seed {one.seeds[0]}"
        folds = f"{one.folds} folds" if one.folds else "one split"
        caption = f"{one.dataset} (digest {str(one.digest)[:12]}), {seeds}, {folds}"
        caption = f"Incomplete: {caption}" if self.missing else caption
        return f"{caption} (mean ± sd)" if len(one.runs) > 1 else caption

    def csv_rows(self) -> list[list[Any]]:
        rows: list[list[Any]] = [
            ["model", "dataset", "digest", "split", "metric", "mean", "std", "low", "high", "folds", "seeds"]
        ]
        for result in self.results:
            names = [result.model, result.dataset, result.digest]
            counts = [result.folds or 1, len(result.seeds)]
            for split, found in result.test.items():
                constant = {
                    f"constant_{result.metric}": {"mean": result.constant[split], "std": "", "interval": ["", ""]}
                }
                for metric, score in (found if constant.keys() <= found.keys() else found | constant).items():
                    rows.append([*names, split, metric, score["mean"], score["std"], *score["interval"], *counts])
        return rows + [[f"Incomplete: {reason}"] for reason in self.missing]

    def to_dict(self) -> Json:
        entries = [result.to_dict() | {"seed": result.seeds[0]} for result in self.results]
        first = self.results[0]
        return {"dataset": first.dataset, "digest": first.digest, "results": entries, "failures": list(self.missing)}


def _row(result: Scores, split: str, metrics: list[str]) -> list[str]:
    found = result.test[split]
    first, *others = [_cell(result, split, name) for name in metrics]
    ends = " to ".join(score_text(metrics[0], end) for end in found[metrics[0]]["interval"])
    constant = score_text(metrics[0], result.constant[split])
    return [result.model, split, first, ends, *others, constant, f"{result.settings['parameters']:,}"]


def _cell(result: Scores, split: str, metric: str) -> str:
    text = score_cell(metric, result.test.get(split, {}).get(metric))
    if result.verdict and (split, metric) == (next(iter(result.test)), result.metric):
        text += f" {result.verdict}†" if result.settings["changed"] else f" {result.verdict}"
    return text


def score_cell(metric: str, score: Json | None) -> str:
    if score is None:
        return "-"
    return " ± ".join(score_text(metric, score[key]) for key in ("mean", "std") if score[key] is not None)


def _split_scores(split: str, results: list[JobResult], seeds: list[int]) -> Json:
    """Return the mean, the deviation and the interval of each metric on one split."""
    tested = [result for result in results if split in result.run.test]
    scores = {}
    for metric in dict.fromkeys(metric for result in tested for metric in result.run.test[split]):
        values = [result.run.test[split][metric] for result in tested if metric in result.run.test[split]]
        by_seed = [
            [draw.get(metric, {}) for result in tested if result.run.seed == seed for draw in result.shares[split]]
            for seed in seeds
        ]
        mean = float(np.mean(values))
        deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
        scores[metric] = {"mean": mean, "std": deviation, "interval": interval(metric, mean, by_seed)}
    return scores


def _floors(data: Dataset, split: str) -> Json:
    """Return the floors of a task on nodes or links. They need the items' colours, which no prediction has."""
    target = data.target
    errors = unavoidable_errors(data.graphs.take(data.splits[split]), target)
    deviations = np.array([target.statistics[name]["std"] for name in target.values])
    floors = {name: float(values.mean()) for name, values in floor_metrics(errors, deviations).items()}
    return {name: {"mean": floor, "std": None, "interval": [floor, floor]} for name, floor in floors.items()}


def _far_worse(runs: list[Run], metric: str) -> list[str]:
    """Warn of each test set on which a run has twice a constant's error, or scores 25 points less than a constant."""
    is_error = "mae" in metric
    found = [
        (name, scores[metric], run.constant[name])
        for run in runs
        for name, scores in run.test.items()
        if metric in scores
    ]
    notes = {}
    for name, score, constant in sorted(found, key=lambda entry: entry[1], reverse=not is_error):
        is_far_worse = score > 2 * constant + 0.1 if is_error else score < constant - 0.25
        if is_far_worse:
            scores = f"{score_text(metric, score)}, against {score_text(metric, constant)}"
            notes[name] = f"on {name}, a run is far worse than the best constant ({scores})"
    return list(notes.values())

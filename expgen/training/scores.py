"""A trained model's scores over folds and seeds, and their table."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from expgen.data.metrics import NAMES as METRIC_NAMES
from expgen.data.metrics import interval, score_text
from expgen.dataset import Dataset
from expgen.store.manifest import Json
from expgen.text import markdown
from expgen.text.table import Grid, Tabular
from expgen.training.motif_verdict import MEANINGS, protocol_text, run_text, verdict_of

CONSTANT = "constant_normalised_mae"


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
    verdict: str | None  # on a motif task: "learned", "separates" or "not separated"

    @classmethod
    def of(
        cls, model: str, data: Dataset, folds: int | None, seeds: list[int], doubts: list[str], jobs: list[Json]
    ) -> "Scores":
        runs, test, main = [job["record"] for job in jobs], dict[str, Json](), jobs[0]["metric"]
        for split, metric in dict.fromkeys((s, m) for run in runs for s, found in run["test"].items() for m in found):
            values = [run["test"][split][metric] for run in runs if metric in run["test"].get(split, {})]
            by_seed = [
                [
                    draw.get(metric, {})
                    for job in jobs
                    if job["record"]["seed"] == seed
                    for draw in job["shares"].get(split, ())
                ]
                for seed in seeds
            ]
            mean, deviation = float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else None
            test.setdefault(split, {})[metric] = {
                "mean": mean,
                "std": deviation,
                "interval": interval(metric, mean, by_seed),
            }
        constant = {
            name: float(np.mean([run["constant"][name] for run in runs if name in run["test"]])) for name in test
        }
        doubts = [*doubts, *(warning for job in jobs for warning in job["warnings"]), *_far_worse(runs, main)]
        if len({job["start"] for job in jobs}) < len(jobs):
            doubts.append(
                "several runs start from the same weights: let the function build a new model, and set no seed"
            )
        warnings, notes = (
            tuple(f"{model}: {text}" for text in dict.fromkeys(texts)) for texts in (doubts, jobs[0]["notes"])
        )
        return cls(
            model,
            data.name,
            data.digest,
            main,
            folds,
            seeds,
            jobs[0]["settings"],
            test,
            runs,
            constant,
            warnings,
            notes,
            verdict_of(next(iter(test.values()))[main]["mean"], runs) if data.target.motif else None,
        )

    @property
    def remarks(self) -> list[str]:
        """The notes, and on a motif task the verdict, the protocol and what each run used of its budget."""
        if self.verdict is None:
            return list(self.notes)
        motif = [f"{self.verdict}: {MEANINGS[self.verdict]}", protocol_text(self.settings), *map(run_text, self.runs)]
        return [*self.notes, *(f"{self.model}: {text}" for text in motif)]

    def grid(self) -> Grid:
        return Comparison([self]).grid()

    def csv_rows(self) -> list[list[Any]]:
        return Comparison([self]).csv_rows()

    def to_dict(self) -> Json:
        return asdict(self)

    def __str__(self) -> str:
        remarks = [*(f"Warning: {warning}" for warning in self.warnings), *(f"Note: {note}" for note in self.remarks)]
        return self.to_markdown() + "".join(f"\n{markdown.escaped(remark)}\n" for remark in remarks)

    def __repr__(self) -> str:
        return f"Scores(model={self.model!r}, dataset={self.dataset!r}, runs={len(self.runs)})"


@dataclass(frozen=True)
class Comparison(Tabular):
    """The scores of several models on one dataset."""

    results: Sequence[Scores]

    def grid(self) -> Grid:
        """Return the table, with the interval of the first metric."""
        one, rows = self.results[0], []
        present = {name for result in self.results for found in result.test.values() for name in found}
        first, *others = [name for name in METRIC_NAMES if name in present and name != CONSTANT] or [one.metric]
        for result in self.results:
            for split, found in result.test.items():
                ends = " to ".join(score_text(first, end) for end in found[first]["interval"])
                cells = [score_cell(name, found.get(name)) for name in (first, *others)]
                if result.verdict and split == next(iter(result.test)):
                    cells[0] += f" {result.verdict}" + "†" * bool(result.settings["changed"])
                rows.append(
                    [result.model, split, cells[0], ends, *cells[1:], score_text(first, result.constant[split])]
                )
        seeds = f"{len(one.seeds)} seeds" if len(one.seeds) > 1 else f"seed {one.seeds[0]}"
        folds = f"{one.folds} folds" if one.folds else "one split"
        caption = f"{one.dataset} (digest {str(one.digest)[:12]}), {seeds}, {folds}" + " (mean ± sd)" * (
            len(one.runs) > 1
        )
        header = [
            "model",
            "tested on",
            METRIC_NAMES[first],
            "95% interval",
            *map(METRIC_NAMES.__getitem__, [*others, CONSTANT]),
        ]
        marked = any(result.verdict and result.settings["changed"] for result in self.results)
        return Grid(caption, header, [rows], ["† The user changed the protocol of the motif task."] * marked, names=2)

    def csv_rows(self) -> list[list[Any]]:
        rows: list[list[Any]] = [
            ["model", "dataset", "digest", "split", "metric", "mean", "std", "low", "high", "folds", "seeds"]
        ]
        for result in self.results:
            names, counts = [result.model, result.dataset, result.digest], [result.folds or 1, len(result.seeds)]
            for split, found in result.test.items():
                constant = {
                    f"constant_{result.metric}": {"mean": result.constant[split], "std": "", "interval": ["", ""]}
                }
                for metric, score in (found if constant.keys() <= found.keys() else found | constant).items():
                    rows.append([*names, split, metric, score["mean"], score["std"], *score["interval"], *counts])
        return rows

    def to_dict(self) -> Json:
        entries = [asdict(result) | {"seed": result.seeds[0]} for result in self.results]
        return {"dataset": self.results[0].dataset, "digest": self.results[0].digest, "results": entries}


def score_cell(metric: str, score: Json | None) -> str:
    if score is None:
        return "-"
    return " ± ".join(score_text(metric, score[key]) for key in ("mean", "std") if score[key] is not None)


def _far_worse(runs: list[Json], metric: str) -> list[str]:
    """Warn of each test set on which a run has twice a constant's error, or scores 25 points less than a constant."""
    notes = {}
    found = [(name, run["test"][name], best) for run in runs for name, best in run["constant"].items()]
    found = [(name, scores[metric], best) for name, scores, best in found if metric in scores]
    for name, score, best in sorted(found, key=lambda entry: entry[1] * (1 if "mae" in metric else -1)):
        if score > 2 * best + 0.1 if "mae" in metric else score < best - 0.25:
            scores = f"{score_text(metric, score)}, against {score_text(metric, best)}"
            notes[name] = f"on {name}, a run is far worse than the best constant ({scores})"
    return list(notes.values())

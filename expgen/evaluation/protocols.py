"""The ways to score a model on a benchmark: by training, by BREC's protocol, or by counting unseparated pairs."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from expgen.data import open as open_data
from expgen.data.metrics import score_text
from expgen.dataset import Dataset
from expgen.evaluation.ceilings import best_score, graph_classes
from expgen.graphs.splits import ALL
from expgen.models.facts import data_facts
from expgen.models.jobs import Experiment
from expgen.models.networks.settings import MESSAGE_PASSING
from expgen.models.request import Request
from expgen.placing.brec import on_brec
from expgen.placing.brec_result import BrecResult, separates
from expgen.store.manifest import Json
from expgen.training.cross_validation import few_graphs, training
from expgen.training.motif_verdict import protocol_text, run_text
from expgen.training.scores import Scores, score_cell
from expgen.wl.base import WLTest
from expgen.wl.registry import level_test

WEIGHT_SETS = 100

_QUICK = {"epochs": 2}
_QUICK_GRAPHS = 1000
_QUICK_PARTS = ("basic", "extension", "str")  # the first pair of each


class Cell(NamedTuple):
    """What one model gives on one benchmark."""

    texts: dict[str, str]  # by column
    warnings: list[str]
    notes: list[str]
    details: Any
    changed: Json  # the settings in which the user departed from the benchmark's defaults
    verdict: str | None = None  # on a motif task
    method: str = ""  # where the footnote alone does not say how the model was trained


@dataclass(frozen=True)
class Benchmark:
    heading: str
    footnote: str
    source: str
    _: KW_ONLY
    adapted: Callable[[Dataset], Dataset] = lambda data: data  # the splits or the target of this protocol
    reported_as: tuple[str, str] | None = None  # the benchmark and the column in published_scores.tsv
    quick: bool = False

    leaves_settings_open: ClassVar[bool] = False  # whether published scores compare whatever the training options

    @cached_property
    def data(self) -> Dataset:
        return self.adapted(open_data(self.source))

    def experiment(self, request: Request, seeds: list[int], name: str) -> Experiment:
        raise NotImplementedError

    def cell(self, result: Any, name: str) -> Cell:
        """Make the table's cell from the experiment's result."""
        raise NotImplementedError

    def ceiling(self, test: WLTest) -> dict[str, str]:
        """Return the best score of a model that the test bounds, for each of this benchmark's columns."""
        raise NotImplementedError


@dataclass(frozen=True)
class Training(Benchmark):
    folds: int | None = None
    protocol: Json = field(default_factory=dict)  # training options
    extrapolation_remark: str = ""

    def _column(self, split: str) -> str | None:
        if split.startswith("extrapolation-"):
            sizes = split.removeprefix("extrapolation-").replace("-", " to ")
            return f"{self.heading}, {sizes} nodes{self.extrapolation_remark}"
        return self.heading if split == "test" or split.startswith("held out") else None

    def experiment(self, request: Request, seeds: list[int], name: str) -> Experiment:
        if self.quick:
            request = replace(request, options=request.options | _QUICK)
            return training(request, self.data, None, None, seeds, self.protocol, few_graphs(self.data), name)
        protocol = self.protocol | ({"epochs": 1} if self._cannot_change(request) else {})
        return training(request, self.data, None, self.folds, seeds, protocol, None, name)

    def _cannot_change(self, request: Request) -> bool:
        """Return whether the score is 50% after any training, because 1-WL bounds the network and separates no pair."""
        bounded = request.source in MESSAGE_PASSING and not request.options.keys() & {"rni", "ids"}
        if not (bounded and self.protocol and self.data.has_opposite_pairs):
            return False
        return bool(np.equal(*graph_classes(level_test(1), self.data.graphs).reshape(-1, 2).T).all())

    def cell(self, result: Scores, name: str) -> Cell:
        scores = {
            column: found[result.metric] for split, found in result.test.items() if (column := self._column(split))
        }
        texts = {column: score_cell(result.metric, score) for column, score in scores.items()}
        notes, settings = [note.replace(f" on {self.heading}", "", 1) for note in result.notes], result.settings
        changed = {} if self.quick else {option: settings[option] for option in settings["changed"]}
        if result.verdict:
            texts[self.heading] += f" {result.verdict}"
            notes = [*notes, *(f"{name}: {run_text(run)}" for run in result.runs)]
            return Cell(
                texts, list(result.warnings), notes, result.to_dict(), changed, result.verdict, protocol_text(settings)
            )
        is_cut = not self.quick and "epochs" not in changed and settings["epochs"] < self.protocol.get("epochs", 0)
        method = f"stopped after one epoch on {self.heading}: 1-WL bounds it, so training cannot change its score"
        return Cell(texts, list(result.warnings), notes, result.to_dict(), changed, None, method if is_cut else "")

    def ceiling(self, test: WLTest) -> dict[str, str]:
        graphs, target, found = self.data.graphs, self.data.target, dict[str, list[float]]()
        used = few_graphs(self.data) if self.quick else np.arange(len(graphs))
        splits = {name: np.intersect1d(rows, used) for name, rows in self.data.splits.items()}
        for parts in target.division.runs(splits, target.graph_classes(graphs), None if self.quick else self.folds):
            deviations = target.labels(graphs.take(parts["train"])).std(axis=0)
            if target.has_fixed_scale:
                deviations = np.array([target.statistics[name]["std"] for name in target.values])
            for split, rows in parts.items():
                labels = target.labels(tested := graphs.take(rows))
                if (column := self._column(split)) and (target.values or len(np.unique(labels)) > 1):
                    found.setdefault(column, []).append(best_score(test, tested, target, labels, deviations))
        return {column: score_text(target.metric, float(np.mean(scores))) for column, scores in found.items()}


def _counted(counts: list[int]) -> str:
    return f"{counts[0]:,}" if len(counts) == 1 else f"{np.mean(counts):,.1f} ± {np.std(counts, ddof=1):,.1f}"


class Brec(Benchmark):
    leaves_settings_open = True

    def experiment(self, request: Request, seeds: list[int], name: str) -> Experiment:
        published = [100 * (seed + 1) for seed in seeds]
        if self.quick:
            return on_brec(replace(request, options=request.options | _QUICK), published, _QUICK_PARTS, 1, name)
        return on_brec(request, published, name=name)

    def cell(self, result: list[BrecResult], name: str) -> Cell:
        warnings = [f"{name}, seed {run.seed}: {text}" for run in result for text in run.warnings]
        notes = [f"{name}, seed {run.seed}: {run._summary}" for run in result]
        notes += [f"{name.removesuffix(f' on {self.heading}')}: {note}" for note in result[0].notes]
        text = "not valid" if any(run.unreliable for run in result) else _counted([run.total for run in result])
        settings = result[0].settings
        changed = {} if self.quick else {option: settings[option] for option in settings["changed"]}
        changed |= {"pairs left out": result[0].left_out} if result[0].left_out else {}
        return Cell({self.heading: text}, warnings, notes, [run.to_dict() for run in result], changed)

    def ceiling(self, test: WLTest) -> dict[str, str]:
        graphs = self.data.graphs
        firsts = [self.data.splits[part][0] for part in _QUICK_PARTS] if self.quick else range(0, len(graphs), 2)
        return {self.heading: _counted([sum(separates(test, (graphs[row], graphs[row + 1])) for row in firsts)])}


class Unseparated(Benchmark):
    @cached_property
    def _used(self) -> Dataset:
        graphs = self.data.graphs.take(np.arange(len(self.data))[: _QUICK_GRAPHS if self.quick else None])
        return replace(self.data.with_graphs(graphs), splits={ALL: np.arange(len(graphs))})

    def experiment(self, request: Request, seeds: list[int], name: str) -> Experiment:
        request.require_fit(self.data.target, int(self.data.graphs.num_nodes.max()))
        arguments = {"data": self._used, "runs": 2 if self.quick else WEIGHT_SETS}
        jobs = {f", seed {seed}": (seed,) for seed in seeds}
        facts = {"the sets of weights": arguments["runs"]} | data_facts(self._used, "the data")
        return Experiment(name, request, "expgen.placing.unseparated:UnseparatedJob", arguments, jobs, list, facts)

    def cell(self, result: list[Json], name: str) -> Cell:
        counts, warnings = [run["pairs"] for run in result], {text: None for run in result for text in run["warnings"]}
        return Cell(
            {self.heading: _counted(counts)}, [f"{name}: {text}" for text in warnings], [], {"pairs": counts}, {}
        )

    def ceiling(self, test: WLTest) -> dict[str, str]:
        classes = graph_classes(test, self._used.graphs)
        if self.data.target.paired:
            return {self.heading: _counted([int((classes[::2] == classes[1::2]).sum())])}
        sizes = np.unique(classes, return_counts=True)[1]
        return {self.heading: _counted([int((sizes * (sizes - 1)).sum()) // 2])}

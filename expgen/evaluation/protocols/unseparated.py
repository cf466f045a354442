"""Scoring an untrained model by the pairs that it leaves unseparated."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from expgen.data.view import View
from expgen.dataset import Dataset
from expgen.evaluation.protocols.base import Benchmark, Cell, count_cell
from expgen.graphs.splits import ALL
from expgen.models.experiment import Experiment, Worker
from expgen.models.facts import data_facts
from expgen.models.request import Request
from expgen.store.manifest import Json
from expgen.wl.base import WLTest
from expgen.wl.classes import classes_under

_QUICK_GRAPHS = 1000
_QUICK_WEIGHT_SETS = 2


@dataclass(frozen=True)
class Unseparated(Benchmark):
    """`method` says which graphs are compared."""

    weight_sets: int = 100

    @cached_property
    def _used(self) -> Dataset:
        count = min(len(self.data), _QUICK_GRAPHS) if self.quick else len(self.data)
        return replace(self.data.with_graphs(self.data.graphs.take(range(count))), splits={ALL: np.arange(count)})

    @property
    def _used_weight_sets(self) -> int:
        return _QUICK_WEIGHT_SETS if self.quick else self.weight_sets

    @property
    def footnote(self) -> str:
        graphs = len(self._used)
        pairs = graphs // 2 if self.data.target.paired else graphs * (graphs - 1) // 2
        source = "" if self.quick else ", as in Balcilar et al. 2021"
        return (
            f"The pairs of {self.method}, of {pairs:,}, that {self._used_weight_sets} sets of untrained weights leave "
            f"unseparated{source}. Each node also has its degree as a feature. Lower is better."
        )

    @property
    def lower_is_better(self) -> bool:
        return True

    def experiment(self, request: Request, seeds: list[int], name: str) -> Experiment:
        request.require_fit(self.data.target, int(self.data.graphs.num_nodes.max()))
        return Experiment(
            name=name,
            request=request,
            start=partial(_job, request, self._used, self._used_weight_sets),
            jobs={f", seed {seed}": (seed, None) for seed in seeds},
            result=list,
            facts={"the sets of weights": self._used_weight_sets} | data_facts(View.of(self._used), "the data"),
        )

    def cell(self, result: list[Json], name: str) -> Cell:
        counts = [run["pairs"] for run in result]
        warnings = dict.fromkeys(text for run in result for text in run["warnings"])
        return Cell(
            texts={self.heading: count_cell(counts)},
            warnings=[f"{name}: {text}" for text in warnings],
            notes=[],
            details={"pairs": counts},
            changed={},
            parameters=result[0]["settings"]["parameters"],
            device=result[0]["settings"]["device"],
        )

    def ceiling(self, test: WLTest) -> dict[str, str]:
        classes = classes_under(test, self._used.graphs)
        if self.data.target.paired:
            return {self.heading: count_cell([int((classes[::2] == classes[1::2]).sum())])}
        sizes = np.unique(classes, return_counts=True)[1]
        return {self.heading: count_cell([int((sizes * (sizes - 1)).sum()) // 2])}


def _job(request: Request, data: Dataset, weight_sets: int) -> Worker:
    from expgen.placing.unseparated import UnseparatedJob

    return UnseparatedJob(request, data, weight_sets)

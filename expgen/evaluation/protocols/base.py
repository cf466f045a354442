"""What every protocol offers to the table."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from expgen.data import open as open_data
from expgen.data.view import View
from expgen.dataset import Dataset
from expgen.models.experiment import Experiment
from expgen.models.request import Request
from expgen.store.manifest import Json
from expgen.wl.base import WLTest

QUICK_EPOCHS = 2


class Cell(NamedTuple):
    """What one model gives on one benchmark."""

    texts: dict[str, str]  # by column
    warnings: list[str]
    notes: list[str]
    details: Any
    changed: Json  # the settings in which the user departed from the benchmark's defaults
    parameters: int
    device: str
    folds: int = 1
    verdict: str | None = None  # on a motif task
    method: str = ""  # where the footnote alone does not say how the model was trained
    constants: dict[str, str] | None = None  # by column: the score of the best constant prediction


@dataclass(frozen=True)
class Benchmark:
    heading: str
    method: str  # the footnote of a full run
    source: str
    _: KW_ONLY
    given: View | None = field(default=None, compare=False)  # graphs that are open already, which `source` only names
    adapted: Callable[[Dataset], Dataset] = lambda data: data  # the splits or the target of this protocol
    reported_as: tuple[str, str] | None = None  # the benchmark and the column in published_scores.tsv
    quoted_remark: str = ""  # how the quoted scores were reached, where that differs from `method`
    quick: bool = False
    is_alone: bool = False  # whether the whole run is about this benchmark, so that nothing has to name it

    open_settings: ClassVar[tuple[str, ...]] = ()  # the options that each author of a published score chose freely

    @cached_property
    def view(self) -> View:
        return self.given or View.of(self.adapted(self._opened()))

    def _opened(self) -> Dataset:
        return open_data(self.source)

    @property
    def data(self) -> Dataset:
        return self.view.dataset

    @property
    def footnote(self) -> str:
        return self._quick_method() if self.quick else self.method

    def _quick_method(self) -> str:
        raise NotImplementedError

    @property
    def lower_is_better(self) -> bool:
        raise NotImplementedError

    @property
    def claimed_tests(self) -> list[WLTest]:
        """The tests that get a ceiling beside 1-WL and 2-FWL."""
        return []

    def experiment(self, request: Request, seeds: list[int], name: str) -> Experiment:
        raise NotImplementedError

    def cell(self, result: Any, name: str) -> Cell:
        """Make the table's cell from the experiment's result."""
        raise NotImplementedError

    def ceiling(self, test: WLTest) -> dict[str, str]:
        """Return the best score of a model that the test bounds, for each of this benchmark's columns."""
        raise NotImplementedError

    def _shortened(self, request: Request) -> Request:
        return replace(request, options=request.options | {"epochs": QUICK_EPOCHS}) if self.quick else request

    def _changed(self, settings: Json) -> Json:
        return {} if self.quick else {option: settings[option] for option in settings["changed"]}


def count_cell(counts: list[int]) -> str:
    return f"{counts[0]:,}" if len(counts) == 1 else f"{np.mean(counts):,.1f} ± {np.std(counts, ddof=1):,.1f}"

"""The table of models against benchmarks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from expgen.drawing.order import draw_motif_steps
from expgen.drawing.pictures import picture_format, save_figure
from expgen.evaluation.motif_suite import MotifTask
from expgen.evaluation.protocols import Benchmark, Cell
from expgen.models.request import STEP_OPTIONS
from expgen.store.manifest import Json
from expgen.support.errors import OptionError
from expgen.support.files import PathLike
from expgen.support.options import spelled
from expgen.text.table import Grid, Tabular
from expgen.training.motif_verdict import MEANINGS

Key = tuple[str, str]
"""A model's label, and a benchmark's heading."""

_CEILING_NOTE = (
    "A ceiling is the best that a deterministic model bounded by that test could score on the test graphs, memorising "
    "included. 2-FWL is also called 3-WL."
)

_PUBLISHED_SCORES = [
    line.split("\t") for line in Path(__file__).with_name("published_scores.tsv").read_text().splitlines()[1:]
]


def require_motif_tasks(benchmarks: Sequence[Benchmark], picture: Path) -> list[Benchmark]:
    picture_format(picture)
    if not (tasks := [benchmark for benchmark in benchmarks if isinstance(benchmark, MotifTask)]):
        raise OptionError(f"the plot shows the motif suite, so it needs {spelled('on', 'motif')} or one of its steps")
    return list(tasks)


@dataclass(frozen=True, repr=False)
class ResultsTable(Tabular):
    models: Sequence[str]
    benchmarks: Sequence[Benchmark]
    seeds: list[int]
    quick: bool
    record: Json  # what the results depend on
    absent: dict[Key, str] = field(default_factory=dict)  # why a model does not apply
    cells: dict[Key, Cell] = field(default_factory=dict)
    failures: dict[Key, str] = field(default_factory=dict)
    ceilings: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)  # by test, benchmark and column

    @property
    def caption(self) -> str:
        if self.quick:
            return "Quick run on a little of the data: not comparable with published numbers"
        seeds = self.seeds
        runs = f"{len(seeds)} seeds" if len(seeds) > 1 else f"seed {seeds[0]}"
        return f"Expressiveness benchmarks, {runs} (mean ± sd over folds and seeds)"

    def grid(self) -> Grid:
        numbers = list(dict.fromkeys(benchmark.footnote for benchmark in self.benchmarks))
        columns = [
            (benchmark, column)
            for benchmark in self.benchmarks
            for column in dict.fromkeys([benchmark.heading, *self.ceilings["1-wl"][benchmark.heading]])
        ]

        def text(key: Key, column: str) -> str:
            if key not in self.cells:
                return "failed" if key in self.failures else "n/a"
            return self.cells[key].texts.get(column, "n/a") + "†" * bool(self.cells[key].changed)

        models = [[model, *(text((model, one.heading), column) for one, column in columns)] for model in self.models]
        ceilings = [
            [f"{test.upper()} ceiling", *(found[one.heading].get(column, "n/a") for one, column in columns)]
            for test, found in self.ceilings.items()
        ]
        published = [
            [f"{model} ({source.partition(',')[0]})", *(scores.get(column, "") for _, column in columns)]
            for (model, source), scores in self.published.items()
        ]
        header = ["model", *(f"{column} ({numbers.index(one.footnote) + 1})" for one, column in columns)]
        notes = [f"({number}) {footnote}" for number, footnote in enumerate(numbers, 1)]
        return Grid(self.caption, header, list(filter(None, [models, ceilings, published])), [*notes, *self._notes()])

    @property
    def published(self) -> dict[tuple[str, str], dict[str, str]]:
        """The published scores of each model and source, in the columns whose protocol was followed."""
        found: dict[tuple[str, str], dict[str, str]] = {}
        for one in () if self.quick else self.benchmarks:
            changed = {
                name for (_, heading), cell in self.cells.items() if heading == one.heading for name in cell.changed
            }
            for benchmark, column, model, value, source in _PUBLISHED_SCORES:
                if (benchmark, column) == one.reported_as and not changed - set(
                    STEP_OPTIONS * one.leaves_settings_open
                ):
                    found.setdefault((model, source), {})[one.heading] = value + "%" * (column == "accuracy")
        return found

    def _notes(self) -> Iterator[str]:
        if verdicts := {cell.verdict for cell in self.cells.values() if cell.verdict}:
            shown = [name for name in MEANINGS if name != "not probed" or name in verdicts]
            yield " ".join(f'"{name}" means that {MEANINGS[name]}.' for name in shown)
        yield from dict.fromkeys(
            f"{model} was {cell.method}." for (model, _), cell in self.cells.items() if cell.method
        )
        changes: dict[tuple[str, str], list[str]] = {}
        for (model, heading), cell in (entry for entry in self.cells.items() if entry[1].changed):
            settings = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in cell.changed.items())
            changes.setdefault((model, settings), []).append(heading)
        for (model, settings), headings in changes.items():
            yield f"† The user changed the settings of {model} on {'; '.join(headings)}: {settings}."
        yield _CEILING_NOTE
        if sources := dict.fromkeys(source for _, source in self.published):
            yield f"A row that names a paper is quoted, and not measured here. The sources are {'; '.join(sources)}."
        yield from (f"Warning: {warning}." for cell in self.cells.values() for warning in cell.warnings)

    def plot(self, path: PathLike) -> None:
        """Draw each model's results on the motif suite, on the order of its steps, to a .svg, .pdf or .png file."""
        tasks = require_motif_tasks(self.benchmarks, Path(path))
        cells = {model: {one.source: self.cells.get((model, one.heading)) for one in tasks} for model in self.models}
        results = {
            model: {
                task: (cell.details["test"]["test"]["accuracy"]["mean"], str(cell.verdict), bool(cell.changed))
                for task, cell in own.items()
                if cell
            }
            for model, own in cells.items()
        }
        save_figure(draw_motif_steps(results), Path(path))

    @property
    def remarks(self) -> list[str]:
        """Remarks that the command prints for the author, and that stay out of the table for the paper."""
        absent = ("{} on {}: ".format(*key) + reason for key, reason in self.absent.items())
        return [*absent, *dict.fromkeys(note for cell in self.cells.values() for note in cell.notes)]

    def to_dict(self) -> Json:
        grid = self.grid()
        entries = [(key, cell._asdict()) for key, cell in self.cells.items()]
        entries += [(key, {"error": error}) for key, error in (self.absent | self.failures).items()]
        cells = [{"model": model, "benchmark": heading, **entry} for (model, heading), entry in entries]
        table = {"caption": self.caption, "header": grid.header, "rows": grid.rows, "footnotes": grid.notes}
        return {"comparable": not self.quick, **self.record, "table": table, "cells": cells}

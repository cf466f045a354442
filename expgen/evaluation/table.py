"""The table of models against benchmarks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from expgen.drawing.order import draw_motif_steps
from expgen.drawing.pictures import picture_format, save_figure
from expgen.evaluation.protocols.base import Benchmark, Cell
from expgen.evaluation.suites import SuiteTask
from expgen.evaluation.words import METRIC_CAPTIONS, PAIRS_IN_ORDER, ceiling_note
from expgen.models.jobs import UnfinishedError
from expgen.store.manifest import Json
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.files import PathLike
from expgen.support.options import spelled
from expgen.text.grid import Grid
from expgen.text.table import Tabular
from expgen.training.motif.verdict import MEANINGS

Key = tuple[str, str]
"""A model's label, and a benchmark's heading."""

_PUBLISHED_SCORES = [
    line.split("\t") for line in Path(__file__).with_name("published_scores.tsv").read_text().splitlines()[1:]
]


def require_motif_tasks(benchmarks: Sequence[Benchmark], picture: Path) -> list[Benchmark]:
    picture_format(picture)
    tasks: list[Benchmark] = [one for one in benchmarks if isinstance(one, SuiteTask) and one.suite == "motif"]
    if not tasks:
        raise OptionError(f"the plot shows the motif suite, so it needs {spelled('on', 'motif')} or one of its steps")
    return tasks


@dataclass(frozen=True, repr=False)
class ResultsTable(Tabular):
    models: Sequence[str]
    benchmarks: Sequence[Benchmark]
    seeds: list[int]
    quick: bool
    record: Json  # what the results depend on
    absent: dict[Key, str] = field(default_factory=dict)  # why a model does not apply
    cells: dict[Key, Cell] = field(default_factory=dict)
    results: dict[Key, Any] = field(default_factory=dict)  # from which each cell is made, or the error in its place
    ceilings: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)  # by test, benchmark and column

    @property
    def failures(self) -> dict[Key, str]:
        return {
            key: str(result)
            for key, result in self.results.items()
            if isinstance(result, ExpgenError) and not isinstance(result, UnfinishedError)
        }

    @property
    def unfinished(self) -> dict[Key, str]:
        """The cells that Ctrl-C has left empty."""
        return {key: str(result) for key, result in self.results.items() if isinstance(result, UnfinishedError)}

    @property
    def caption(self) -> str:
        if self.quick:
            return "Quick run on a little of the data: not comparable with published numbers"
        caption = "Expressiveness benchmarks, "
        if (
            self.benchmarks[0].is_alone and self.cells
        ):  # a label that is constant in training has no deviation to divide by
            caption = f"{METRIC_CAPTIONS[self.results[next(iter(self.cells))].metric]}, "
        caption += f"{len(self.seeds)} seeds" if len(self.seeds) > 1 else f"seed {self.seeds[0]}"
        has_folds = any(cell.folds > 1 for cell in self.cells.values())
        if len(self.seeds) == 1:
            return f"{caption} (mean ± sd over folds, where a benchmark has folds)" if has_folds else caption
        return f"{caption} (mean ± sd over {'folds and seeds' if has_folds else 'seeds'})"

    def grid(self) -> Grid:
        columns = [(one, column) for one in self.benchmarks for column in self._columns_of(one)]
        footnotes = list(dict.fromkeys(benchmark.footnote for benchmark in self.benchmarks))
        marks = {one: "" if self.benchmarks[0].is_alone else f"({number})" for number, one in enumerate(footnotes, 1)}
        header = ["model", *(f"{column} {marks[one.footnote]}".rstrip() for one, column in columns)]
        models = [
            [model, *(self._text((model, one.heading), column) for one, column in columns), self._parameters(model)]
            for model in self.models
        ]
        constants = {column: text for cell in self.cells.values() for column, text in (cell.constants or {}).items()}
        bounds = [["best constant", *(constants.get(column, "") for _, column in columns), ""]] if constants else []
        bounds += [
            [f"{test.upper()} {self._bound}", *(found[one.heading].get(column, "n/a") for one, column in columns), ""]
            for test, found in self.ceilings.items()
        ]
        published = [
            [f"{model} ({source.partition(',')[0]})", *(scores.get(column, "") for _, column in columns), ""]
            for (model, source), scores in self.published.items()
        ]
        notes = [f"{mark} {footnote}".lstrip() for footnote, mark in marks.items()]
        groups = [group for group in (models, bounds, published) if group]
        grid = Grid(self.caption, [*header, "parameters"], groups, [*notes, *self._notes()])

        rivals = [number for number, row in enumerate(grid.rows) if row not in bounds]
        is_error = [one.lower_is_better and not column.endswith(PAIRS_IN_ORDER) for one, column in columns]
        return grid.with_best(rivals, dict(enumerate(is_error, 1)))

    @property
    def _bound(self) -> str:
        return "floor" if self.benchmarks[0].is_alone and self.benchmarks[0].lower_is_better else "ceiling"

    def _columns_of(self, benchmark: Benchmark) -> list[str]:
        scored = [cell.texts for (_, heading), cell in self.cells.items() if heading == benchmark.heading]
        bounded = [found[benchmark.heading] for found in self.ceilings.values()]
        return list(dict.fromkeys([benchmark.heading, *(column for texts in scored + bounded for column in texts)]))

    def _text(self, key: Key, column: str) -> str:
        if key in self.cells:
            text = self.cells[key].texts.get(column, "n/a")
            return f"{text}†" if self.cells[key].changed else text
        if key in self.unfinished:
            return "unfinished"
        return "failed" if key in self.failures else "n/a"

    def _parameters(self, model: str) -> str:
        """A model's size depends on the inputs and outputs of the task, so it can be a range."""
        counts = [cell.parameters for (name, _), cell in self.cells.items() if name == model]
        return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)})) if counts else ""

    @property
    def published(self) -> dict[tuple[str, str], dict[str, str]]:
        """The published scores of each model and source, in the columns whose protocol was followed."""
        found: dict[tuple[str, str], dict[str, str]] = {}
        for one in self._quoted():
            for benchmark, column, model, value, source in _PUBLISHED_SCORES:
                if (benchmark, column) == one.reported_as:
                    text = f"{value}%" if column == "accuracy" else value
                    found.setdefault((model, source), {})[one.heading] = f"{text}‡" if one.quoted_remark else text
        return found

    def _quoted(self) -> Iterator[Benchmark]:
        if self.quick:
            return
        for one in self.benchmarks:
            cells = [cell for (_, heading), cell in self.cells.items() if heading == one.heading]
            if one.reported_as and all(name in one.open_settings for cell in cells for name in cell.changed):
                yield one

    def _notes(self) -> Iterator[str]:
        verdicts = {cell.verdict for cell in self.cells.values() if cell.verdict}
        if verdicts:
            shown = [name for name in MEANINGS if name != "not probed" or name in verdicts]
            yield " ".join(f'"{name}" means that {MEANINGS[name]}.' for name in shown)
        yield from self._method_notes()
        yield from self._change_notes()
        if self.ceilings:
            texts = [text for found in self.ceilings.values() for one in found.values() for text in one.values()]
            yield ceiling_note(texts).replace("ceiling", self._bound)
        sources = dict.fromkeys(source for _, source in self.published)
        if sources:
            yield f"A row that names a paper is quoted, and not measured here. The sources are {'; '.join(sources)}."
        yield from (f"‡ {one.quoted_remark}" for one in self._quoted() if one.quoted_remark)
        yield from (f"Incomplete: {reason}." for reason in self.unfinished.values())
        yield from (f"Warning: {warning}." for cell in self.cells.values() for warning in cell.warnings)

    def _method_notes(self) -> Iterator[str]:
        models_of: dict[str, dict[str, None]] = {}
        for (model, _), cell in self.cells.items():
            if cell.method:
                models_of.setdefault(cell.method, {})[model] = None
        for method, models in models_of.items():
            if len(models) > 1 and len(models) == len(self.models):
                yield f"Each model was {method}."
            else:
                yield from (f"{model} was {method}." for model in models)

    def _change_notes(self) -> Iterator[str]:
        changes: dict[tuple[str, str], list[str]] = {}
        for (model, heading), cell in self.cells.items():
            if cell.changed:
                settings = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in cell.changed.items())
                changes.setdefault((model, settings), []).append(heading)
        for (model, settings), headings in changes.items():
            where = "" if self.benchmarks[0].is_alone else f" on {'; '.join(headings)}"
            yield f"† The user changed the settings of {model}{where}: {settings}."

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
        entries += [(key, {"error": error}) for key, error in (self.absent | self.failures | self.unfinished).items()]
        cells = [{"model": model, "benchmark": heading, **entry} for (model, heading), entry in entries]
        table = {"caption": self.caption, "header": grid.header, "rows": grid.rows, "footnotes": grid.notes}
        return {"comparable": not self.quick, **self.record, "table": table, "cells": cells}

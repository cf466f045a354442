"""The finished table, as text, Markdown, LaTeX, CSV or JSON."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from expgen import latex, markdown
from expgen.evaluation.entrants import RunOptions
from expgen.evaluation.protocols import Benchmark, Cell
from expgen.pyg.training.scores import as_text
from expgen.store.manifest import Json

Key = tuple[str, str]
"""A model's label, and a benchmark's heading."""

_CEILING_NOTE = (
    "A ceiling is the best that a deterministic model bounded by that test could score on the test graphs, memorising "
    "included. 2-FWL is also called 3-WL."
)


@dataclass(frozen=True)
class Table:
    models: Sequence[str]
    benchmarks: Sequence[Benchmark]
    options: RunOptions
    record: Json  # what the results depend on
    absent: dict[Key, str]  # why a model does not apply
    cells: dict[Key, Cell] = field(default_factory=dict)
    failures: dict[Key, str] = field(default_factory=dict)
    ceilings: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)  # by test, benchmark and column

    @property
    def caption(self) -> str:
        if self.options.quick:
            return "Quick run on a little of the data: not comparable with published numbers"
        seeds = self.options.seeds
        runs = f"{len(seeds)} seeds" if len(seeds) > 1 else f"seed {seeds[0]}"
        return f"Expressiveness benchmarks, {runs} (mean ± sd over folds and seeds)"

    def grid(self) -> tuple[list[str], list[list[str]], list[list[str]]]:
        """The header, the models' rows and the ceilings' rows."""
        columns = [
            (benchmark.heading, column, number)
            for number, benchmark in enumerate(self.benchmarks, 1)
            for column in dict.fromkeys([benchmark.heading, *self.ceilings["1-wl"][benchmark.heading]])
        ]

        def text(key: Key, column: str) -> str:
            if key in self.failures:
                return "failed"
            return self.cells[key].texts.get(column, "n/a") if key in self.cells else "n/a"

        models = [[model, *(text((model, heading), column) for heading, column, _ in columns)] for model in self.models]
        ceilings = [
            [f"{test.upper()} ceiling", *(found[heading].get(column, "n/a") for heading, column, _ in columns)]
            for test, found in self.ceilings.items()
        ]
        return ["model", *(f"{column} ({number})" for _, column, number in columns)], models, ceilings

    @property
    def footnotes(self) -> list[str]:
        return [
            *(f"({number}) {benchmark.footnote}" for number, benchmark in enumerate(self.benchmarks, 1)),
            _CEILING_NOTE,
            *(f"Warning: {warning}." for cell in self.cells.values() for warning in cell.warnings),
        ]

    @property
    def remarks(self) -> list[str]:
        """For the author, and not for the paper."""
        absent = ("{} on {}: ".format(*key) + reason for key, reason in self.absent.items())
        return [*absent, *dict.fromkeys(note for cell in self.cells.values() for note in cell.notes)]

    def to_dict(self) -> Json:
        header, models, ceilings = self.grid()
        entries = [(key, cell._asdict()) for key, cell in self.cells.items()]
        entries += [(key, {"error": error}) for key, error in (self.absent | self.failures).items()]
        cells = [{"model": model, "benchmark": heading, **entry} for (model, heading), entry in entries]
        table = {"caption": self.caption, "header": header, "rows": models + ceilings, "footnotes": self.footnotes}
        return {"comparable": not self.options.quick, **self.record, "table": table, "cells": cells}

    def written(self, suffix: str) -> str:
        header, models, ceilings = self.grid()
        if suffix == ".tex":
            return latex.table(self.caption, header, [models, ceilings], self.footnotes)
        if suffix == ".md":
            caption, *notes = map(markdown.escaped, (self.caption, *self.footnotes))
            return "\n\n".join([caption, markdown.table(header, models + ceilings), *notes]) + "\n"
        if suffix == ".csv":
            rows = [header, *models, *ceilings, [], *([line] for line in (self.caption, *self.footnotes))]
            csv.writer(file := io.StringIO(), lineterminator="\n").writerows(map(as_text, row) for row in rows)
            return file.getvalue()
        return json.dumps(self.to_dict(), indent=2)

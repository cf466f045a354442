"""The table of models against benchmarks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from expgen.evaluation.protocols import Benchmark, Cell
from expgen.store.manifest import Json
from expgen.table import Grid, Tabular

Key = tuple[str, str]
"""A model's label, and a benchmark's heading."""

_CEILING_NOTE = (
    "A ceiling is the best that a deterministic model bounded by that test could score on the test graphs, memorising "
    "included. 2-FWL is also called 3-WL."
)


@dataclass(frozen=True, repr=False)
class Table(Tabular):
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
        header = ["model", *(f"{column} ({number})" for _, column, number in columns)]
        return Grid(self.caption, header, [models, ceilings], self.footnotes)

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
        grid = self.grid()
        entries = [(key, cell._asdict()) for key, cell in self.cells.items()]
        entries += [(key, {"error": error}) for key, error in (self.absent | self.failures).items()]
        cells = [{"model": model, "benchmark": heading, **entry} for (model, heading), entry in entries]
        table = {"caption": self.caption, "header": grid.header, "rows": grid.rows, "footnotes": self.footnotes}
        return {"comparable": not self.quick, **self.record, "table": table, "cells": cells}

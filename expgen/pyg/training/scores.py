"""A trained model's scores, and the table for a paper."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from expgen import latex, markdown
from expgen.errors import OptionError
from expgen.files import PathLike, save
from expgen.metrics import NAMES as METRIC_NAMES
from expgen.metrics import score_text
from expgen.store.manifest import Json

CONSTANT = "constant_normalised_mae"


@dataclass(frozen=True)
class Scores:
    """`test[split][metric]` holds the `mean` and `std` over all runs, and a 95% `interval`."""

    model: str
    dataset: str
    digest: str | None
    metric: str  # the one that chose the epoch
    folds: int | None
    seeds: list[int]
    settings: Json
    test: Json
    runs: list[Json]
    constant: dict[str, float] = field(default_factory=dict)  # by split: `metric` of the best constant prediction
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # how the model's output was read

    def to_markdown(self) -> str:
        return _markdown([self])

    def to_latex(self) -> str:
        """A table that needs the booktabs package."""
        return _latex([self])

    def to_csv(self) -> str:
        return _csv([self])

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2)

    def save(self, path: PathLike) -> None:
        """Write a .md, .tex, .csv or .json file."""
        text = self.to_json() if Path(path).suffix.lower() == ".json" else table_writer(Path(path))([self])
        save(Path(path), text.encode())

    def __str__(self) -> str:
        remarks = [*(f"Warning: {warning}" for warning in self.warnings), *(f"Note: {note}" for note in self.notes)]
        return self.to_markdown() + "".join(f"\n{markdown.escaped(remark)}\n" for remark in remarks)

    def __repr__(self) -> str:
        return f"Scores(model={self.model!r}, dataset={self.dataset!r}, runs={len(self.runs)})"


def score_cell(metric: str, score: Json | None) -> str:
    if score is None:
        return "-"
    return " ± ".join(score_text(metric, score[key]) for key in ("mean", "std") if score[key] is not None)


def table_rows(results: Sequence[Scores]) -> list[list[str]]:
    """With a header. The interval is that of the first metric."""
    present = {name for result in results for found in result.test.values() for name in found}
    first, *others = [name for name in METRIC_NAMES if name in present and name != CONSTANT] or [results[0].metric]
    rows = [
        ["model", "tested on", METRIC_NAMES[first], "95% interval", *map(METRIC_NAMES.__getitem__, [*others, CONSTANT])]
    ]
    for result in results:
        for split, found in result.test.items():
            ends = " to ".join(score_text(first, end) for end in found[first]["interval"])
            cells = [score_cell(name, found.get(name)) for name in (first, *others)]
            rows.append([result.model, split, cells[0], ends, *cells[1:], score_text(first, result.constant[split])])
    return rows


def caption(result: Scores) -> str:
    seeds = f"{len(result.seeds)} seeds" if len(result.seeds) > 1 else f"seed {result.seeds[0]}"
    folds = f"{result.folds} folds" if result.folds else "one split"
    digest = f" (digest {result.digest[:12]})" if result.digest else ""
    return f"{result.dataset}{digest}, {seeds}, {folds}" + (" (mean ± sd)" if len(result.runs) > 1 else "")


def _markdown(results: Sequence[Scores]) -> str:
    header, *rows = table_rows(results)
    return f"{markdown.escaped(caption(results[0]))}\n\n{markdown.table(header, rows)}\n"


def _latex(results: Sequence[Scores]) -> str:
    header, *rows = table_rows(results)
    return latex.table(caption(results[0]), header, [rows], names=2)


def as_text(cell: str) -> str:
    return "'" + cell if cell.startswith(tuple("=+-@\t\r")) else cell  # or a spreadsheet runs it


def _csv(results: Sequence[Scores]) -> str:
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["model", "dataset", "digest", "split", "metric", "mean", "std", "low", "high", "folds", "seeds"])
    for result in results:
        names = [as_text(result.model), as_text(result.dataset), result.digest]
        for split, found in result.test.items():
            for metric, score in found.items():
                figures = [score["mean"], score["std"], *score["interval"], result.folds or 1, len(result.seeds)]
                writer.writerow([*names, as_text(split), metric, *figures])
            if (metric := f"constant_{result.metric}") not in found:
                writer.writerow([*names, as_text(split), metric, result.constant[split], "", "", "", *figures[-2:]])
    return file.getvalue()


def results_json(results: Sequence[Scores]) -> Json:
    entries = [asdict(result) | {"seed": result.seeds[0]} for result in results]
    return {"dataset": results[0].dataset, "digest": results[0].digest, "results": entries}


def table_writer(path: Path) -> Callable[[Sequence[Scores]], str]:
    writers = {".md": _markdown, ".tex": _latex, ".csv": _csv}
    return writers.get(table_format(path), lambda results: json.dumps(results_json(results), indent=2))


def table_format(path: Path) -> str:
    if path.suffix.lower() not in (".md", ".tex", ".csv", ".json"):
        raise OptionError(f"cannot write a table to {path}: the name must end in .md, .tex, .csv or .json")
    return path.suffix.lower()

"""Writing a table of results as Markdown, LaTeX, CSV or JSON. A user's text stays text in each."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from expgen.support.errors import OptionError
from expgen.support.files import PathLike, save
from expgen.text import latex, markdown


class Grid(NamedTuple):
    caption: str
    header: list[str]
    groups: list[list[list[str]]]  # of rows
    notes: Sequence[str] = ()
    names: int = 1  # the first so many columns hold names, and the rest numbers

    @property
    def rows(self) -> list[list[str]]:
        return [row for group in self.groups for row in group]


class Tabular:
    """A result that can go into a paper."""

    def grid(self) -> Grid:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def csv_rows(self) -> list[list[Any]]:
        grid = self.grid()
        return [grid.header, *grid.rows, [], *([line] for line in (grid.caption, *grid.notes))]

    def to_markdown(self) -> str:
        grid = self.grid()
        caption, *notes = map(markdown.escaped, (grid.caption, *grid.notes))
        return "\n\n".join([caption, markdown.table(grid.header, grid.rows), *notes]) + "\n"

    def to_latex(self) -> str:
        """A table that needs the booktabs package."""
        return latex.table(*self.grid())

    def to_csv(self) -> str:
        def as_text(cell: Any) -> Any:  # or a spreadsheet runs it
            return "'" + cell if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

        csv.writer(file := io.StringIO(), lineterminator="\n").writerows(map(as_text, row) for row in self.csv_rows())
        return file.getvalue()

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)

    def save(self, path: PathLike) -> None:
        """Write a .md, .tex, .csv or .json file."""
        writers = {".md": self.to_markdown, ".tex": self.to_latex, ".csv": self.to_csv, ".json": self.to_json}
        save(Path(path), writers[table_format(Path(path))]().encode())

    def __str__(self) -> str:
        return self.to_markdown()


def table_format(path: Path) -> str:
    if path.suffix.lower() not in (".md", ".tex", ".csv", ".json"):
        raise OptionError(f"cannot write a table to {path}: the name must end in .md, .tex, .csv or .json")
    return path.suffix.lower()

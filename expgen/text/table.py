"""Writing a table of results as Markdown, LaTeX, CSV or JSON. A user's text stays text in each."""

import csv
import io
import json
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from expgen.support.errors import OptionError
from expgen.support.files import PathLike, save
from expgen.text import latex, markdown
from expgen.text.grid import Grid

log = logging.getLogger("expgen")


class Tabular:
    """A result that can go into a paper."""

    def grid(self) -> Grid:
        raise NotImplementedError

    def paper_grid(self) -> Grid:
        """The table for LaTeX, where that differs."""
        return self.grid()

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def csv_rows(self) -> list[list[Any]]:
        grid = self.grid()
        return [grid.header, *grid.rows, [], *([line] for line in (grid.caption, *grid.notes))]

    def to_markdown(self) -> str:
        grid = self.grid()
        caption, *notes = map(markdown.escaped, (grid.caption, *grid.notes))
        return "\n\n".join([caption, markdown.table(grid.header, grid.rows), *notes]) + "\n"

    def to_latex(self, name: str = "expressiveness") -> str:
        """Return a table with the label tab:NAME, which needs the packages booktabs and graphicx."""
        return latex.table(self.paper_grid(), name)

    def to_csv(self) -> str:
        def as_text(cell: Any) -> Any:  # or a spreadsheet runs it
            return "'" + cell if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

        file = io.StringIO()
        csv.writer(file, lineterminator="\n").writerows(map(as_text, row) for row in self.csv_rows())
        return file.getvalue()

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)

    def save(self, path: PathLike) -> list[Path]:
        """Write a .md, .tex, .csv or .json file, and return the files that were written.

        A LaTeX table that cites papers gets the file expgen.bib beside it.
        """
        path = Path(path)
        as_latex = partial(self.to_latex, path.stem)
        writers: dict[str, Callable[[], str]] = {
            ".md": self.to_markdown,
            ".tex": as_latex,
            ".csv": self.to_csv,
            ".json": self.to_json,
        }
        text = writers[table_format(path)]()
        save(path, text.encode())
        if table_format(path) == ".tex" and r"\cite{" in text:
            return [path, *_bibliography_beside(path)]
        return [path]

    def __str__(self) -> str:
        return self.to_markdown()


def table_format(path: Path) -> str:
    if path.suffix.lower() not in (".md", ".tex", ".csv", ".json"):
        raise OptionError(f"cannot write a table to {path}: the name must end in .md, .tex, .csv or .json")
    return path.suffix.lower()


def _bibliography_beside(table: Path) -> list[Path]:
    path = table.with_name("expgen.bib")
    entries = latex.BIBLIOGRAPHY.read_bytes()
    if path.exists() and not path.read_bytes().startswith(entries.splitlines()[0]):
        log.warning("%s is not expgen's own, so it stays. The table cites the papers in %s", path, latex.BIBLIOGRAPHY)
        return []
    save(path, entries)
    return [path]

"""Output for people. Results go to stdout, and warnings to stderr."""

import json
import logging
import shutil
import sys
from collections.abc import Sequence
from typing import Any

import click

from expgen.text.terminal import plain


def say(*lines: str) -> None:
    for line in lines:
        click.echo(plain(line))


def warn(message: str) -> None:
    click.echo(f"warning: {plain(message)}", err=True)


def error(message: str) -> None:
    click.echo(f"error: {plain(message)}", err=True)


def say_read(*datasets: Any) -> None:
    """Say what was read from someone else's files, and what was left out."""
    for dataset in datasets:
        if dataset.reading:
            click.echo(plain(dataset.reading), err=True)


class LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING and not hasattr(record, "plain"):
            warn(record.getMessage())
        else:
            click.echo(plain(record.getMessage()), err=True)


def say_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table whose cells are never read as markup. Lines are wrapped only on a terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD if header else None, show_header=bool(header), show_edge=False, pad_edge=False)
    for name in header or [""] * len(rows[0]):
        table.add_column(Text(name), overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    console = Console(width=shutil.get_terminal_size().columns if sys.stdout.isatty() else 1000, highlight=False)
    with console.capture() as capture:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))

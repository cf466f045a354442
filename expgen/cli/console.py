"""Output for people. Results go to stdout; progress goes to stderr, on a terminal only."""

import json
import logging
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click


def plain(text: str) -> str:
    """Control characters in a file name must not reach the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def say(*lines: str) -> None:
    for line in lines:
        click.echo(plain(line))


def warn(message: str) -> None:
    click.echo(f"warning: {plain(message)}", err=True)


class LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            warn(record.getMessage())
        else:
            click.echo(plain(record.getMessage()), err=True)


def say_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Cells are text, never markup. Off a terminal nothing is wrapped."""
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


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
    )
    # No refresh thread: workers may be forked while the bars are up.
    bars = progress.Progress(
        *columns,
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
    )
    tasks: dict[str, progress.TaskID] = {}
    drawn_at = 0.0

    def update(stage: str, done: int, total: int) -> None:
        nonlocal drawn_at
        if stage not in tasks:
            tasks[stage] = bars.add_task(plain(stage), total=total, completed=done)
        if done == total or time.monotonic() - drawn_at > 0.1:
            bars.update(tasks[stage], completed=done, refresh=True)
            drawn_at = time.monotonic()

    with bars:
        yield update

"""Showing progress on stderr."""

import atexit
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

Progress = Callable[[str, int, int], None]
"""A function that is called with a stage's name, the number of items done and the number wanted."""

QUIET_SECONDS = 2

_SECONDS_BETWEEN_LINES = 10
_live_bars: set[object] = set()


def plain(text: str) -> str:
    """Escape control characters, such as those in a file name, so that they do not reach the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def show_signs_of_work() -> None:
    """On a terminal, say now and then that the command is busy, unless a progress bar shows that.

    A signal does this, and not a thread, because workers may be forked.
    """
    started = time.monotonic()

    def say(*_: object) -> None:
        if not _live_bars:
            os.write(2, f"Working ({time.monotonic() - started:.0f} s)\n".encode())

    if sys.stderr.isatty() and hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, say)
        signal.setitimer(signal.ITIMER_REAL, QUIET_SECONDS, _SECONDS_BETWEEN_LINES)
        atexit.register(signal.setitimer, signal.ITIMER_REAL, 0)


class Report(Protocol):
    """A `Progress` that also takes a detail, such as the latest loss."""

    def __call__(self, stage: str, done: float, total: int, detail: str = "", /) -> None: ...


def duration(seconds: float) -> str:
    return (
        f"{seconds:.0f} s"
        if seconds < 120
        else f"{seconds / 60:.0f} min"
        if seconds < 7200
        else f"{seconds / 3600:.1f} h"
    )


def _progress_lines() -> Report:
    quiet_until = time.monotonic() + QUIET_SECONDS
    due = dict[str, float]()

    def update(stage: str, done: float, total: int, detail: str = "") -> None:
        if time.monotonic() >= due.get(stage, quiet_until):
            print(f"{plain(stage)}: {detail or f'{done:,} of {total:,}'}", file=sys.stderr, flush=True)
            due[stage] = time.monotonic() + _SECONDS_BETWEEN_LINES

    return update


@contextmanager
def progress_bars(given: Progress | None = None) -> Iterator[Report]:
    """Show progress as bars on a terminal, and elsewhere as a line now and then.

    A caller's own function replaces both.
    """
    if given or not sys.stderr.isatty():
        yield (lambda stage, done, total, detail="": given(stage, int(done), total)) if given else _progress_lines()
        return
    from rich import progress
    from rich.console import Console
    from rich.table import Column

    columns = (
        progress.TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold")),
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

    def update(stage: str, done: float, total: int, detail: str = "") -> None:
        nonlocal drawn_at
        if stage not in tasks:
            tasks[stage] = bars.add_task(plain(stage), total=total, completed=int(done))
            _live_bars.add(bars)
        if done == total or time.monotonic() - drawn_at > 0.1:
            text = "\n".join(filter(None, [plain(stage), detail]))
            bars.update(tasks[stage], description=text, completed=done, total=total, visible=done < total, refresh=True)
            drawn_at = time.monotonic()

    try:
        with bars:
            yield update
    finally:
        _live_bars.discard(bars)

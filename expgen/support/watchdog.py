"""Telling the user when a function of theirs does not return."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SLOW_SECONDS = 10.0

_running: dict[int, tuple[float, Callable[[], str]]] = {}  # by thread: when its call began, and what the call is
_watchers: dict[int, threading.Thread] = {}  # by process. A thread for each call would cost more than most calls


@contextmanager
def watched(described: Callable[[], str]) -> Iterator[None]:
    """Warn once if the block runs for `SLOW_SECONDS`. The block is never stopped, since it may just be slow."""
    thread, process = threading.get_ident(), os.getpid()
    _running[thread] = time.monotonic(), described
    if process not in _watchers:
        _watchers[process] = threading.Thread(target=_watch, daemon=True)
        _watchers[process].start()
    try:
        yield
    finally:
        _running.pop(thread, None)


def _watch() -> None:
    """Look at the running calls now and then, and end once there are none."""
    while _running:
        time.sleep(SLOW_SECONDS / 20)
        for thread, (began, described) in list(_running.items()):
            if time.monotonic() - began > SLOW_SECONDS:
                _running.pop(thread, None)
                logging.getLogger("expgen").warning("%s has not returned after %g seconds", described(), SLOW_SECONDS)
    del _watchers[os.getpid()]

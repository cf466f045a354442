"""Importing large libraries when they are first needed, and without the optional parts that expgen never uses."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

owns_process = False
"""The command line sets this flag. No other code can then need the parts that are left out."""


@cache
def igraph() -> Any:
    with without("matplotlib"):  # igraph's drawing takes half a second to import
        return import_module("igraph")


def import_classifiers() -> None:
    with without("pandas"):  # which takes a third of a second, where it is installed
        import_module("sklearn.ensemble")


@contextmanager
def without(module: str) -> Iterator[None]:
    """Let a library that starts up here believe that an optional module is not installed."""
    hidden = owns_process and module not in sys.modules
    sys.modules.update({module: None} if hidden else {})  # type: ignore[dict-item]
    try:
        yield
    finally:
        if hidden:
            del sys.modules[module]

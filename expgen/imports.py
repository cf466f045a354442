"""Importing large libraries when they are first needed, and without the optional parts that expgen never uses."""

import sys
from functools import cache
from importlib import import_module
from typing import Any

owns_process = False
"""The command line sets this flag. No other code can then need the parts that are left out."""


@cache
def igraph() -> Any:
    return _imported("igraph", without="matplotlib")  # its drawing takes half a second to import


def import_classifiers() -> None:
    _imported("sklearn.ensemble", without="pandas")  # which takes a third of a second, where it is installed


def _imported(name: str, without: str) -> Any:
    hidden = owns_process and without not in sys.modules
    sys.modules.update({without: None} if hidden else {})  # type: ignore[dict-item]
    try:
        return import_module(name)
    finally:
        if hidden:
            del sys.modules[without]

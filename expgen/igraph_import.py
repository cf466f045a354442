"""Importing igraph when it is first needed."""

import sys
from functools import cache
from importlib import import_module
from typing import Any

owns_process = False
"""The command sets this. Then no other code can want igraph's drawing, whose import takes half a second."""


@cache
def igraph() -> Any:
    hidden = owns_process and "matplotlib" not in sys.modules
    sys.modules.update({"matplotlib": None} if hidden else {})  # type: ignore[dict-item]
    try:
        return import_module("igraph")
    finally:
        if hidden:
            del sys.modules["matplotlib"]

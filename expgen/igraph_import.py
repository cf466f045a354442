"""Importing igraph when it is first needed."""

import sys
from functools import cache
from importlib import import_module
from typing import Any

owns_process = False
"""The command line sets this flag.

No other code can then need igraph's drawing, which takes half a second to import.
"""


@cache
def igraph() -> Any:
    hidden = owns_process and "matplotlib" not in sys.modules
    sys.modules.update({"matplotlib": None} if hidden else {})  # type: ignore[dict-item]
    try:
        return import_module("igraph")
    finally:
        if hidden:
            del sys.modules["matplotlib"]

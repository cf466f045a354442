"""Importing igraph when it is first needed. It loads matplotlib, which the default `make-exp` should not wait for."""

from importlib import import_module
from typing import Any


def igraph() -> Any:
    return import_module("igraph")

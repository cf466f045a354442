"""Returning a worker's results through files.

A pool's workers share one pipe. If a worker is killed halfway through a long message, the pool waits for the rest of it
for ever. A file's name is so short that it is written whole or not at all.
"""

import os
import pickle
import tempfile
from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import partial
from typing import Any

import cloudpickle


class ResultsInFiles(Executor):
    """Runs its tasks in `pool`. Each result lies in `folder` from the task's end until the pool has read it."""

    def __init__(self, pool: Executor, folder: str) -> None:
        self._pool = pool
        self._folder = folder

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return self._pool.submit(_saved, partial(function, *arguments, **keywords), self._folder)


@dataclass(frozen=True)
class _SavedResult:
    path: str

    def __reduce__(self) -> tuple[Callable[[str], Any], tuple[str]]:
        """Unpickling gives the result itself."""
        return _taken, (self.path,)


def _saved(task: Callable[[], Any], folder: str) -> _SavedResult:
    result = task()
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        cloudpickle.dump(result, file)
    return _SavedResult(file.name)


def _taken(path: str) -> Any:
    with open(path, "rb") as file:
        result = pickle.load(file)
    os.remove(path)
    return result

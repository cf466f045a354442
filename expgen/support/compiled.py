"""Numba's compiler, with a disk cache that never decides whether a run succeeds."""

import logging
import multiprocessing
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

import numba
from numba.core import event

COMPILING_NOTICE = "Compiling parts of expgen for this machine. That takes a few seconds, and is kept for later runs."

F = TypeVar("F", bound=Callable[..., Any])


class _Notice(event.Listener):  # type: ignore[misc]
    """Tells the user when Numba first compiles. Numba sends no event when it loads a function from its cache."""

    has_spoken = False

    def on_start(self, event: Any) -> None:
        is_ours = str(event.data["dispatcher"].py_func.__module__).startswith("expgen.")  # generated code has None
        is_worker = multiprocessing.parent_process() is not None
        if is_ours and not is_worker and not self.has_spoken:
            self.has_spoken = True
            logging.getLogger("expgen").info(COMPILING_NOTICE)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def compiled_helper(function: F) -> F:
    """Compile a function that only compiled functions call. Numba caches it as a part of those callers."""
    return cast(F, numba.njit(nogil=True)(function))


def compiled(function: F) -> F:
    """Compile a function, and cache the result on disk.

    The function itself must never raise, because any error is taken for a fault of the cache.
    """
    return _cached(function)


def compiled_floats(function: F) -> F:
    """Compile as `compiled` does, but let sums be reordered for speed. Their last bits then depend on the CPU."""
    return _cached(function, fastmath={"reassoc", "contract"}, error_model="numpy")


def _cached(function: F, **options: Any) -> F:
    uncached = cast(F, numba.njit(nogil=True, **options)(function))
    try:
        current = numba.njit(cache=True, nogil=True, **options)(function)
    except RuntimeError:  # neither the package folder nor the user's cache is writable
        return uncached

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal current
        try:
            return current(*arguments)
        except Exception:  # a damaged or unwritable cache can raise nearly anything
            with suppress(Exception):
                current.recompile()  # empties the cache, so that the next run can fill it again
            current = uncached
            return uncached(*arguments)

    return cast(F, call)

"""Numba's compiler, with a disk cache that never decides whether a run succeeds."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])


class _Notice(event.Listener):  # type: ignore[misc]
    """Numba reports only real compiling, and not loading from its cache."""

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("expgen."):
            text = "Compiling parts of expgen for this machine. That takes a few seconds, and is kept for later runs."
            logging.getLogger("expgen").info(text, extra={"once": True})

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def compiled_helper(function: F) -> F:
    """For a function that only compiled functions call. It is cached as a part of them."""
    return cast(F, numba.njit(nogil=True)(function))


def compiled(function: F) -> F:
    """The function must not raise: any error is taken for the cache's, which strikes before it runs."""
    return _cached(function)


def compiled_floats(function: F) -> F:
    """Like `compiled`, and free to reorder sums so that they vectorise. The last bits then depend on the CPU."""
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

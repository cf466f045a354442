"""Numba's compiler, with a disk cache wherever one can be written."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    try:
        return cast(F, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:  # neither the package folder nor the user's cache is writable
        return cast(F, numba.njit(nogil=True)(function))

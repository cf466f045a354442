"""Exact integer products in floating point, and how often a randomised check must be repeated."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

CONFIDENCE_BITS = 64

_BLAS_SETTING = threading.RLock()  # the thread limit is global to the process


def exact_bits(size: int) -> int:
    """The widest values whose products, as matrices of this size, stay exact in float64."""
    return (53 - size.bit_length()) // 2


def trials_needed(miss: float, events: int = 1) -> int:
    """Independent trials, each wrong with probability `miss`, that leave less than 2**-64 for all the events."""
    return math.ceil((CONFIDENCE_BITS + math.log2(events)) / -math.log2(miss))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread(size: int) -> Iterator[None]:
    """On a busy machine, waiting for BLAS's threads makes a middling product ten times slower."""
    if not 64 <= size <= 1000:
        yield
        return
    with _BLAS_SETTING, _blas().limit(limits=1):
        yield

"""Exact integer products in floating point, and how often a randomised check must be repeated."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from expgen.support.arrays import Array

CONFIDENCE_BITS = 64

_BLAS_SETTING = threading.RLock()  # the thread limit is global to the process


def exact_bits(size: int) -> int:
    """The widest values whose products, as matrices of this size, stay exact in float64."""
    return (53 - size.bit_length()) // 2


def trials_needed(miss: float, events: int = 1) -> int:
    """Return how many trials, each wrong with probability `miss`, leave a risk below 2**-64 over all the events."""
    return math.ceil((CONFIDENCE_BITS + math.log2(events)) / -math.log2(miss))


def random_values(count: int, bits: int) -> Array:
    """Uniform values of up to 32 bits. They are unseeded, so that no input can be built to defeat an error bound."""
    values: Array = _entropy().random_raw((count + 1) // 2).view(np.uint32)[:count]
    return values >> np.uint32(32 - bits)


@cache
def _entropy() -> "np.random.PCG64":
    return np.random.PCG64()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread(size: int) -> Iterator[None]:
    """Limit BLAS to one thread for middling sizes.

    On a busy machine, waiting for threads makes a product ten times slower.
    """
    if not 64 <= size <= 1000:
        yield
        return
    with _BLAS_SETTING, _blas().limit(limits=1):
        yield

"""Random streams that give the same values on every machine and library version."""

import hashlib
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, tee
from typing import TypeVar

import numpy as np

from expgen.support.arrays import GOLDEN, Array, scramble

T = TypeVar("T")
R = TypeVar("R")


class Stream(random.Random):
    """A generator named by a path such as (seed, split, candidate).

    Python promises a stable sequence for `random()` alone, so recipes use only it and the methods below.
    """

    @classmethod
    def at(cls, *path: object) -> "Stream":
        name = "/".join(map(str, path)).encode()
        return cls(int.from_bytes(hashlib.sha256(name).digest(), "little"))

    def below(self, bound: int) -> int:
        return int(self.random() * bound)

    def between(self, low: int, high: int) -> int:
        """A whole number from low to high, both included."""
        return low + int(self.random() * (high - low + 1))

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self.random() * len(items))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        listed, draw = list(items), self.random
        keys = [draw() for _ in listed]
        return [listed[place] for place in sorted(range(len(listed)), key=keys.__getitem__)]

    def peek(self, count: int) -> Array:
        """Return the next values of `random()`, and leave them to be drawn."""
        return np.fromiter(tee(self._coming)[1], float, count)

    def skip(self, count: int) -> None:
        next(islice(self._coming, count, count), None)

    @cached_property
    def _coming(self) -> Iterator[float]:
        (values,) = tee(iter(self.random, None), 1)
        self.random = values.__next__  # type: ignore[method-assign]
        return values

    def word(self) -> int:
        """Return 64 random bits, as a seed for `counter_keys`."""
        return self.below(2**32) << 32 | self.below(2**32)


def counter_keys(words: Array | np.uint64, counters: Array) -> Array:
    """Return SplitMix64 outputs, which sort into a random order. One word never gives two counters the same key."""
    return scramble(counters.astype(np.uint64) * GOLDEN + words)


def shuffled_cycle(count: int, position: int, *path: object) -> int:
    """Return the entry at a position in an endless run of random permutations of `count` entries."""
    number, place = divmod(position, count)
    word = np.uint64(Stream.at(*path, "deck", number).word())
    return int(np.argsort(counter_keys(word, np.arange(count)))[place])


def mapped_in_random_order(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Return `list(map(function, items))`, with the calls made in a fixed random order.

    A user's function may count its calls, and a graph's place in a dataset often gives its label away.
    """
    results = {place: function(items[place]) for place in Stream.at("order of calls").shuffled(range(len(items)))}
    return [results[place] for place in range(len(items))]

"""The base graphs of Tseitin formulas at a level, in a fixed order."""

import threading
from collections.abc import Sequence
from functools import lru_cache

from expgen.graphs.cfi import cfi_size
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.support.randomness import Stream
from expgen.tasks.known_graphs.treewidth_bases import base_of_treewidth
from expgen.tasks.mechanism.sizes import Sizes
from expgen.wl.refinement import class_hashes

_DRAWS_PER_BLOCK = 100
_DRY_BLOCKS = 15


def formula_size(degrees: Sequence[int]) -> int:
    """Return the nodes of a formula graph, which has two literals for each edge and 2**(d - 1) clauses at degree d."""
    return sum(degrees) + cfi_size(degrees)


class Catalogue:
    """An ordered list of bases that are pairwise 1-WL-distinct, extended on demand until it runs out."""

    def __init__(self, rng: Stream, treewidth: int, sizes: Sizes) -> None:
        self._rng, self._treewidth, self._sizes = rng, treewidth, sizes
        self._bases: list[Graph] = []
        self._seen: set[int] = set()
        self._dry_blocks = 0
        self._lock = threading.Lock()  # the threads of one worker share a catalogue

    def reaching(self, index: int) -> list[Graph]:
        """Return the list of bases, extended to hold `index` unless the bases have run out."""
        with self._lock:
            while len(self._bases) <= index and self._dry_blocks < _DRY_BLOCKS:
                drawn = (
                    base_of_treewidth(self._rng, self._treewidth, self._sizes, formula_size)
                    for _ in range(_DRAWS_PER_BLOCK)
                )
                bases = [base for base in drawn if base]
                self._dry_blocks += 1
                for base, key in zip(bases, class_hashes(GraphSet.of(bases)).tolist(), strict=True):
                    if key not in self._seen:
                        self._seen.add(key)
                        self._bases.append(base)
                        self._dry_blocks = 0
            return self._bases


@lru_cache(maxsize=8)
def catalogue(seed: int, split: str, treewidth: int, sizes: Sizes) -> Catalogue:
    return Catalogue(Stream.at(seed, split, "bases"), treewidth, sizes)

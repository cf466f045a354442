"""Searching for base graphs whose pair, built by some construction, has a wanted separation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from expgen.graphs.graph import Graph, component_roots, degrees
from expgen.graphs.mutation import GROWING, NOT_GROWING, mutated
from expgen.support.randomness import Stream
from expgen.tasks.known_graphs.treewidth_bases import Size, base_of_treewidth
from expgen.tasks.mechanism.sizes import Sizes
from expgen.wl.registry import level_test, refines
from expgen.wl.separation import Separation

# Between them, their CFI graphs lie on every step, and their Tseitin formulas on each that has been found.
# Released recipes depend on this list and its order.
KNOWN_BASES = (
    "0-1 1-2 1-3 2-4 3-4 3-5 5-6 5-7 6-7",
    "0-2 0-3 0-7 1-7 2-3 2-4 4-5 4-6 5-6",
    "0-1 0-2 2-3 2-4 3-5 4-5 4-6 6-7 6-8 7-8",
    "0-1 0-2 1-2 1-3 2-4 3-4 3-5 5-7 6-7",
    "0-1 0-2 0-4 1-4 2-3 2-4 3-5",
    "0-1 0-2 1-3 1-4 2-3 4-5 4-6 5-6 5-7 6-7",
    "0-1 0-2 0-3 1-3 2-3 2-4 4-5 4-6 5-6",
    "0-7 0-8 1-7 1-9 1-10 2-8 2-9 2-11 3-10 3-11 3-12 3-13 4-12 4-14 4-15 5-13 5-14 5-16 6-15 6-16",
    "0-1 0-2 1-7 1-8 2-7 2-9 3-8 3-9 3-10 3-11 4-6 4-10 4-12 5-6 5-11 5-12 9-13",
    "0-1 0-2 0-6 1-3 1-7 2-4 3-5 4-5 4-6 5-7",
    "0-1 0-2 1-2 1-3 1-4 2-4 2-5 3-4 4-5",
    "0-1 0-3 0-8 0-9 1-4 1-5 1-8 2-6 2-9 3-6 4-7 5-7 6-7",
    "0-1 0-2 0-3 0-8 1-4 1-5 1-8 2-6 3-6 4-7 5-7 6-7",
    "0-3 0-4 0-5 0-6 1-3 1-4 1-7 1-8 2-5 2-6 2-7 2-8",
    "0-1 0-2 0-3 1-2 1-3 2-3",
    "0-1 1-2 1-3 2-3 3-4 4-5 4-6 5-6",
    "0-1 1-2 1-4 2-3 2-4 4-5",
    "0-1 0-2 1-2 1-3 2-3 3-4 3-5 4-5",
    "0-1 0-2 0-3 1-2 1-3 3-4 3-5 4-5 4-6 5-6",
    "0-1 0-2 0-4 1-2 1-3 3-4 3-5 4-5",
    "0-1 0-3 1-2 1-3 2-3",
    "0-1 0-2 1-2",
    "0-1 0-2 1-2 1-3 3-4 3-5 4-5",
    "0-1 0-2 1-3 1-4 2-3 2-4",
    "0-1 0-3 0-7 2-3 2-4 2-7 4-5 4-6 5-6",
)
_MAX_DEGREE = 4
_LEAST_CHANGES = 6


@dataclass(frozen=True)
class Construction:
    pair: Callable[[Graph], tuple[Graph, Graph]]
    size_of: Size

    def size(self, base: Graph) -> int:
        return self.size_of(degrees(base).tolist())

    def smallest(self, separation: Separation) -> int | None:
        """The size of the smallest known pair, or None if there is none."""
        if treewidth := _treewidth(separation):
            return self.size_of([treewidth] * (treewidth + 1)) if treewidth <= _MAX_DEGREE else None
        return min(map(self.size, _known_bases(self, _searched(separation))), default=None)

    def random_base(self, rng: Stream, separation: Separation, sizes: Sizes) -> Graph | None:
        if treewidth := _treewidth(separation):
            return base_of_treewidth(rng, treewidth, sizes, self.size_of)
        return _mutated_base(rng, self, _searched(separation), sizes)

    @lru_cache(maxsize=4096)  # the first mutations of a known base recur  # noqa: B019
    def gives(self, base: Graph, separation: Separation) -> bool:
        one, other = self.pair(base)
        connected = not component_roots(one).any() and not component_roots(other).any()
        return connected and separation.seems_to_hold(one, other)


def _treewidth(separation: Separation) -> int | None:
    """Return the treewidth that a base needs for this separation, or None below 2-FWL, where bases need a search."""
    return max((test.level + 1 for test in separation.equivalent_under if test.level and test.level > 1), default=None)


def _searched(separation: Separation) -> Separation:
    """Return the separation to search for. A pair that 2-FWL separates will do for any test that refines 2-FWL."""
    second = level_test(2)
    return replace(separation, separated_by=second) if refines(separation.separated_by, second) else separation


def parsed(text: str) -> Graph:
    """Read a graph from edges that are written as "0-1 1-2"."""
    edges = [tuple(map(int, edge.split("-"))) for edge in text.split()]
    return Graph(max(map(max, edges)) + 1, edges)


@cache
def _known_bases(construction: Construction, separation: Separation) -> tuple[Graph, ...]:
    return tuple(base for base in map(parsed, KNOWN_BASES) if construction.gives(base, separation))


def _mutated_base(rng: Stream, construction: Construction, separation: Separation, sizes: Sizes) -> Graph | None:
    """Mutate a known base towards a random size, and keep each change after which the separation still holds."""
    starts = [base for base in _known_bases(construction, separation) if construction.size(base) <= sizes.most]
    if not starts:
        return None
    base, changes = rng.pick(starts), 0
    size = construction.size(base)
    target = max(rng.between(*sizes), rng.between(*sizes))  # larger sizes hold more bases
    for _ in range(40 + target):
        if changes >= _LEAST_CHANGES and size >= max(sizes.least, target - 3):
            break
        mutation = rng.pick(GROWING if size < target - 3 and rng.below(3) else GROWING + 2 * NOT_GROWING)
        changed = mutated(rng, base, mutation, _MAX_DEGREE)
        if changed is None:
            continue
        new_size = construction.size(changed)
        if new_size <= max(size, min(sizes.most, target + 3)) and construction.gives(changed, separation):
            base, size = changed, new_size
            changes += 1
    return base if size >= sizes.least else None

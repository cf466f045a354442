"""k-dimensional folklore Weisfeiler-Leman for k >= 2.

A round gives each k-tuple a signature: the sum, over the vertex w, of the product of the values of the k
tuples that have one position replaced by w. Values are hashes of colours, which can only merge colours,
so "separated" is always sound. "Equivalent" is confirmed with fresh random values: see `is_stable`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, count

import numpy as np

from expgen.arrays import Array, class_count, dense_ids, hashed, scramble
from expgen.graphs.graph import Graph, adjacency_matrix
from expgen.wl.base import WLTest
from expgen.wl.exact import exact_bits, one_blas_thread, trials_needed

_KERNEL_WORK = 2_000_000  # below this many products NumPy beats loading the compiled kernels


@dataclass(frozen=True)
class Folklore(WLTest):
    dimension: int

    @property
    def level(self) -> int:
        return self.dimension

    def bytes_needed(self, num_nodes: int) -> int:
        return (56 + 4 * self.level) * int(num_nodes ** min(self.level, 64))

    def separating_round(self, one: Graph, other: Graph, confirm: bool = True) -> int | None:
        self.require_memory(one.num_nodes)
        for salt in count():
            for number, colours in enumerate(_rounds([one, other], self.level, salt)):
                if colours[0].sum() != colours[1].sum():
                    return number
            if not confirm or is_stable([one, other], colours):
                break
        return None

    def node_hashes(self, graph: Graph) -> Array:
        self.require_memory(graph.num_nodes)
        *_, (colours,) = _rounds([graph], self.level, 0)
        return scramble(self._diagonal(colours) + colours.sum())

    def node_colours(self, graph: Graph) -> Array:
        """The stable colours of the tuples (v, ..., v)."""
        self.require_memory(graph.num_nodes)
        for salt in count():
            *_, colours = _rounds([graph], self.level, salt)
            if is_stable([graph], colours):
                break
        return dense_ids(self._diagonal(colours[0]))

    def _diagonal(self, colours: Array) -> Array:
        return np.asarray(colours[(np.arange(len(colours)),) * self.level])


def _rounds(graphs: Sequence[Graph], level: int, salt: int) -> Iterator[list[Array]]:
    """Refine in place, up to the first round that splits no colour of the first graph."""
    colours = [_atomic_types(graph, level, salt) for graph in graphs]
    classes = 0
    while True:
        yield colours
        previous, classes = classes, class_count(colours[0])
        if classes <= previous:
            return
        for tuples in colours:
            tuples += _hashed_signatures(tuples)
            scramble(tuples)


def _relations(graph: Graph) -> Array:
    """0 for no edge, 1 for an edge, 2 on the diagonal."""
    relations = adjacency_matrix(graph, np.uint8)
    np.fill_diagonal(relations, 2)
    return relations


def _along(values: Array, axes: Sequence[int], level: int) -> Array:
    """Lay an array along the given ascending axes of the tuple space, ready to broadcast."""
    return values.reshape([len(values) if axis in axes else 1 for axis in range(level)])


def _atomic_types(graph: Graph, level: int, salt: int) -> Array:
    pairs = hashed(graph.colours, 2 * salt)[:, None] + hashed(graph.colours, 2 * salt + 1 << 20) + _relations(graph)
    types = np.zeros((graph.num_nodes,) * level, np.uint64)
    for number, axes in enumerate(combinations(range(level), 2)):
        types += _along(hashed(pairs, number), axes, level)
    return types if level == 2 else scramble(types)


def _hashed_signatures(colours: Array) -> Array:
    level = colours.ndim
    if level == 2:
        mask = 2 ** exact_bits(len(colours)) - 1
        signed = colours.view(np.int64)
        return _signatures([signed & mask, signed >> 32 & mask], np.zeros(2, np.uint32))
    # One array serves every position; a mask for each tells the positions apart.
    return _signatures([colours.astype(np.uint32)] * level, hashed(np.arange(level)).astype(np.uint32))


def _signatures(values: Sequence[Array], masks: Array) -> Array:
    """values[i] holds the factor for the tuple whose position i is replaced."""
    level, size = len(values), len(values[0])
    if level == 2:
        with one_blas_thread(size):
            product: Array = values[1].astype(np.float64) @ values[0].astype(np.float64)
        return product.astype(np.int64).view(np.uint64)
    sums = np.zeros(values[0].shape, np.uint32)
    if level <= 4 and size ** (level + 1) > _KERNEL_WORK:
        from expgen.wl import kernels

        (kernels.level_3 if level == 3 else kernels.level_4)(*[*values, masks, sums])
        return sums
    for vertex in range(size):
        sums += math.prod(values[axis].take([vertex], axis) ^ masks[axis] for axis in range(level))
    return sums


def _trials(size: int, level: int) -> int:
    """How many independent trials miss an unstable colouring with probability below 2**-64.

    Two tuples that should split have signatures that differ by a non-zero multilinear polynomial. At level 2
    it is evaluated exactly, and vanishes with probability at most 2 / 2**bits (Schwartz-Zippel). Above, it is
    taken modulo 2**32: a coefficient is at most `size`, and each of the k uniform factors adds a geometric
    number of trailing zero bits, so the chance of reaching 32 is a binomial tail.
    """
    if level == 2:
        miss = 2 / 2 ** exact_bits(size)
    else:
        tosses = 32 - size.bit_length() + level
        miss = sum(math.comb(tosses, heads) for heads in range(level)) / 2**tosses
    return trials_needed(miss)


def is_stable(graphs: Sequence[Graph], colours: Sequence[Array]) -> bool:
    """Whether the colouring refines the atomic types, has one histogram in all graphs, and is stable.

    That proves equivalence, whatever collisions came before. Only the test of stability is randomised.
    """
    size, level = graphs[0].num_nodes, colours[0].ndim
    ids, histograms = [], []
    for tuples in colours:
        palette, inverse, counts = np.unique(tuples.ravel(), return_inverse=True, return_counts=True)
        ids.append(inverse.reshape(tuples.shape))
        histograms.append(np.concatenate([palette, counts.astype(np.uint64)]))
    if not all(np.array_equal(histogram, histograms[0]) for histogram in histograms):
        return False

    def follows_colour(values: Sequence[Array]) -> bool:
        table = np.empty(len(palette), values[0].dtype)
        table[ids[0]] = values[0]
        return all((table[tuples] == value).all() for tuples, value in zip(ids, values, strict=True))

    for axis in range(level):
        if not follows_colour([_along(graph.colours, [axis], level) for graph in graphs]):
            return False
    for axes in combinations(range(level), 2):
        if not follows_colour([_along(_relations(graph), axes, level) for graph in graphs]):
            return False
    entropy = np.random.default_rng()  # unseeded, so that no input can be built to defeat the bound
    bound = 2 ** (exact_bits(size) if level == 2 else 32)
    for _ in range(_trials(size, level)):
        tables = entropy.integers(bound, size=(level, len(palette)), dtype=np.uint32)
        masks = np.zeros(level, np.uint32)
        if not follows_colour([_signatures([table[tuples] for table in tables], masks) for tuples in ids]):
            return False
    return True

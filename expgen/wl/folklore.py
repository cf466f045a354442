"""k-dimensional folklore Weisfeiler-Leman for k >= 2.

A round gives each k-tuple a signature: the sum, over the vertex w, of the product of the values of the k
tuples that have one position replaced by w. Values are hashes of colours, which can only merge colours,
so "separated" is always sound. "Equivalent" is confirmed with fresh random values: see `is_stable`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, count, tee

import numpy as np

from expgen.graphs.graph import Graph, adjacency_matrix
from expgen.support.arrays import Array, class_count, dense_ids, hash_classes, hashed, scramble
from expgen.wl.base import WLTest
from expgen.wl.exact import exact_bits, one_blas_thread, random_values, trials_needed
from expgen.wl.steps import arc_sets, have_arcs, weight_matrix

_FIRST_FACTOR = np.uint64(0x2545F4914F6CDD1D)  # tells a pair's two nodes apart
_FEW_TUPLES = 8192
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
        with one_blas_thread(one.num_nodes):
            for salt in count():
                for number, colours in enumerate(_rounds([one, other], self.level, salt)):
                    if colours[0].sum() != colours[1].sum():
                        return number
                if not confirm or is_stable([one, other], colours):
                    break
        return None

    def separates_from_all(self, one: Graph, others: Sequence[Graph]) -> bool:
        """Return whether the test separates a graph from all others of its size. False may rest on a hash collision."""
        self.require_memory(one.num_nodes)
        with one_blas_thread(one.num_nodes):
            histograms = (colours.sum() for (colours,) in _rounds([one], self.level, 0))
            return all(
                any(
                    ours != theirs.sum()
                    for ours, (theirs,) in zip(known, _endless_rounds([other], self.level, 0), strict=False)
                )
                for known, other in zip(tee(histograms, len(others)), others, strict=True)
            )

    def node_hashes(self, graph: Graph) -> Array:
        self.require_memory(graph.num_nodes)
        with one_blas_thread(graph.num_nodes):
            *_, (colours,) = _rounds([graph], self.level, 0)
        return scramble(colours.ravel()[_diagonal(graph.num_nodes, self.level)] + colours.sum())

    def node_colours(self, graph: Graph) -> Array:
        """The stable colours of the tuples (v, ..., v)."""
        self.require_memory(graph.num_nodes)
        with one_blas_thread(graph.num_nodes):
            for salt in count():
                *_, colours = _rounds([graph], self.level, salt)
                if is_stable([graph], colours):
                    break
        return dense_ids(colours[0].ravel()[_diagonal(graph.num_nodes, self.level)])


def _diagonal(size: int, level: int) -> slice:
    """Where the tuples (v, ..., v) are in a flat array."""
    return slice(None, None, sum(size**power for power in range(level)))


def _endless_rounds(graphs: Sequence[Graph], level: int, salt: int) -> Iterator[list[Array]]:
    """Yield the colours of each round, without end. The arrays are refined in place."""
    colours = [_atomic_types(graph, level, salt) for graph in graphs]
    while True:
        yield colours
        for tuples in colours:
            tuples += _hashed_signatures(tuples)
            scramble(tuples)


def _rounds(graphs: Sequence[Graph], level: int, salt: int) -> Iterator[list[Array]]:
    """Yield the colours of each round, until a round splits no colour of the first graph."""
    classes, few = 0, graphs[0].num_nodes ** level <= _FEW_TUPLES
    for number, colours in enumerate(_endless_rounds(graphs, level, salt)):
        yield colours
        # With few tuples, counting costs half a round: so it starts late, and takes half of each hash.
        if number >= 2 or not few:
            previous = classes
            classes = class_count(colours[0].astype(np.uint32) if few else colours[0])
            if classes <= previous:
                return


def _relations(graph: Graph, salt: int = 0) -> Array:
    """Return a matrix with 0 for no edge, 1 for an edge and 2 on the diagonal, to which any other arcs add hashes."""
    relations = adjacency_matrix(graph, np.uint8) if graph.arcs is None else weight_matrix(graph, salt)
    relations.ravel()[_diagonal(graph.num_nodes, 2)] += 2
    return relations


def _exact_relations(graphs: Sequence[Graph]) -> list[Array]:
    if not have_arcs(graphs):
        return list(map(_relations, graphs))
    return [2 * sets + np.eye(len(sets), dtype=np.int64) for sets in arc_sets(graphs)]


def _along(values: Array, axes: Sequence[int], level: int) -> Array:
    """Lay an array along the given ascending axes of the tuple space, ready to broadcast."""
    return values.reshape([len(values) if axis in axes else 1 for axis in range(level)])


def _atomic_types(graph: Graph, level: int, salt: int) -> Array:
    nodes = hashed(graph.colours, salt)
    pairs = (nodes * _FIRST_FACTOR)[:, None] + (nodes >> np.uint64(1)) + _relations(graph, salt)
    if level == 2:
        return scramble(pairs)
    types = np.zeros((graph.num_nodes,) * level, np.uint64)
    for number, axes in enumerate(combinations(range(level), 2)):
        types += _along(hashed(pairs, number), axes, level)
    return scramble(types)


def _hashed_signatures(colours: Array) -> Array:
    level = colours.ndim
    if level == 2:
        bits = exact_bits(len(colours))
        first = colours.view(np.int64) & 2**bits - 1
        second = (colours >> np.uint64(64 - bits)).view(np.int64)
        return np.asarray(first.astype(np.float64) @ second.astype(np.float64)).view(np.uint64)
    # One array serves every position; a mask for each tells the positions apart.
    return _signatures([colours.astype(np.uint32)] * level, hashed(np.arange(level)).astype(np.uint32))


def _signatures(values: Sequence[Array], masks: Array) -> Array:
    """Return each tuple's signature, from level 3 up. values[i] has the factors for replacing position i."""
    level, size = len(values), len(values[0])
    sums = np.zeros(values[0].shape, np.uint32)
    if level <= 4 and size ** (level + 1) > _KERNEL_WORK:
        from expgen.wl import kernels

        (kernels.level_3 if level == 3 else kernels.level_4)(*[*values, masks, sums])
        return sums
    for vertex in range(size):
        sums += math.prod(values[axis].take([vertex], axis) ^ masks[axis] for axis in range(level))
    return sums


@cache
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
    ids, (models, *_) = zip(*(hash_classes(tuples.ravel()) for tuples in colours), strict=True)
    if not all(np.array_equal(np.bincount(ids[0]), np.bincount(other)) for other in ids[1:]):
        return False

    def follows_colour(values: Sequence[Array]) -> bool:
        """Return whether tuples of one colour have equal values.

        Each array's last axis runs over one graph's tuples.
        """
        table = values[0].take(models, axis=-1)
        return not any(np.count_nonzero(table.take(own, axis=-1) != row) for own, row in zip(ids, values, strict=True))

    # Once it is stable, a tuple's colour decides that of (v, ..., v) for each of its nodes v.
    node_colours = np.empty(len(models), np.int64)
    diagonal = _diagonal(size, level)
    node_colours[ids[0][diagonal]] = graphs[0].colours
    if any(np.count_nonzero(node_colours[own[diagonal]] != g.colours) for own, g in zip(ids, graphs, strict=True)):
        return False
    relations = _exact_relations(graphs)
    for axes in combinations(range(level), 2):
        if not follows_colour([_at_every_tuple(own, axes, level) for own in relations]):
            return False
    bits = exact_bits(size) if level == 2 else 32
    trials = _trials(size, level)
    for batch in [trials] if level == 2 and size**2 <= _FEW_TUPLES else [1] * trials:
        tables = random_values(level * batch * len(models), bits).reshape(level, batch, -1)
        if not follows_colour([_trial_signatures(tables, own, size) for own in ids]):
            return False
    return True


def _at_every_tuple(pairs: Array, axes: Sequence[int], level: int) -> Array:
    return (pairs if level == 2 else np.broadcast_to(_along(pairs, axes, level), (len(pairs),) * level)).ravel()


def _trial_signatures(tables: Array, ids: Array, size: int) -> Array:
    """Return signatures [trial, tuple], given a value for each [position, trial, colour].

    Above level 2 there is one trial.
    """
    level = len(tables)
    if level == 2:
        first, second = tables.astype(np.float64).take(ids, axis=2).reshape(2, -1, size, size)
        return np.asarray(first @ second).reshape(len(first), -1)
    values = [table[0].take(ids).reshape((size,) * level) for table in tables]
    return _signatures(values, np.zeros(level, np.uint32)).reshape(1, -1)

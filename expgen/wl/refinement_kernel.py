"""The hashed rounds of `refinement` and their confirmation, compiled. Both give the same colours, bit for bit."""

import numpy as np

from expgen.arrays import Array
from expgen.compiled import compiled


@compiled
def refine_each(
    node_bounds: Array,
    edge_bounds: Array,
    edges: Array,
    colours: Array,
    own_factor: np.uint64,
    ignored_bits: np.uint64,
    sums: Array,
    table: Array,
) -> None:
    """Refine `colours` in place. `sums` and `table` have room for the largest graph, once and eight times."""
    for graph in range(len(node_bounds) - 1):
        own = colours[node_bounds[graph] : node_bounds[graph + 1]]
        slots = 1
        while slots < 4 * len(own):
            slots *= 2
        previous, classes = -2, -1
        while classes > previous:
            for _ in range(2):
                for node in range(len(own)):
                    sums[node] = own[node] * own_factor
                for edge in range(edge_bounds[graph], edge_bounds[graph + 1]):
                    one, other = edges[edge, 0], edges[edge, 1]
                    sums[one] += own[other]
                    sums[other] += own[one]
                for node in range(len(own)):  # `arrays.scramble`
                    value = sums[node]
                    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
                    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
                    own[node] = value ^ value >> np.uint64(31)

            previous, classes = classes, 0
            table[:slots].fill(-1)
            for colour in own:
                key = np.int64(colour >> ignored_bits)
                slot = key & slots - 1
                while table[slot] != key and table[slot] >= 0:
                    slot = slot + 1 & slots - 1
                classes += table[slot] < 0
                table[slot] = key


@compiled
def list_neighbours(
    node_bounds: Array, edge_bounds: Array, edges: Array, colours: Array, bounds: Array, neighbours: Array
) -> None:
    """Put the colours around node i in neighbours[bounds[i] : bounds[i + 1]]. `bounds` starts as n + 2 zeros."""
    for graph in range(len(node_bounds) - 1):
        first, last = node_bounds[graph], node_bounds[graph + 1]
        own_edges = range(edge_bounds[graph], edge_bounds[graph + 1])
        for edge in own_edges:
            bounds[first + edges[edge, 0] + 2] += 1
            bounds[first + edges[edge, 1] + 2] += 1
        for node in range(first, last):
            bounds[node + 2] += bounds[node + 1]
        for edge in own_edges:
            for end in range(2):
                after = first + edges[edge, end] + 1  # holds the node's start, and ends up as the next one's
                neighbours[bounds[after]] = colours[first + edges[edge, 1 - end]]
                bounds[after] += 1


@compiled
def multisets_match(bounds: Array, values: Array, models: Array, tally: Array) -> bool:
    """Whether each row of values is its model row in some order. `tally` has a zero for each possible value."""
    for row, model in enumerate(models):
        if row == model:
            continue
        if bounds[row + 1] - bounds[row] != bounds[model + 1] - bounds[model]:
            return False
        for index in range(bounds[row], bounds[row + 1]):
            tally[values[index]] += 1
        for index in range(bounds[model], bounds[model + 1]):
            tally[values[index]] -= 1
            if tally[values[index]] < 0:
                return False
    return True

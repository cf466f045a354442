"""The hashed rounds of `refinement`, compiled. Both give the same colours, bit for bit."""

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

"""Compiled rounds of 3-FWL and 4-FWL: sums over the replaced vertex, modulo 2**32, in O(n^k) memory.

The innermost loop runs along the last axis, so that it vectorises.
"""

import numpy as np

from expgen.support.arrays import Array
from expgen.support.compiled import compiled


@compiled
def level_3(first: Array, second: Array, third: Array, masks: Array, out: Array) -> None:
    size = len(out)
    mask_0, mask_1, mask_2 = masks[0], masks[1], masks[2]
    for a in range(size):
        for b in range(size):
            sums = out[a, b]
            for w in range(size):
                row_0 = first[w, b]
                row_1 = second[a, w]
                factor = np.uint32(third[a, b, w] ^ mask_2)
                for c in range(size):
                    sums[c] += np.uint32((row_0[c] ^ mask_0) * (row_1[c] ^ mask_1) * factor)


@compiled
def level_4(first: Array, second: Array, third: Array, fourth: Array, masks: Array, out: Array) -> None:
    size = len(out)
    mask_0, mask_1, mask_2, mask_3 = masks[0], masks[1], masks[2], masks[3]
    tile = 4  # the planes of one tile of (a, b, c) stay in the cache together
    for c_start in range(0, size, tile):
        for b_start in range(0, size, tile):
            for a in range(size):
                for b in range(b_start, min(b_start + tile, size)):
                    for c in range(c_start, min(c_start + tile, size)):
                        sums = out[a, b, c]
                        for w in range(size):
                            row_0, row_1, row_2 = first[w, b, c], second[a, w, c], third[a, b, w]
                            factor = np.uint32(fourth[a, b, c, w] ^ mask_3)
                            for d in range(size):
                                product = (row_0[d] ^ mask_0) * (row_1[d] ^ mask_1) * (row_2[d] ^ mask_2)
                                sums[d] += np.uint32(product * factor)

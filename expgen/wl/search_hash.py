"""The pair tests with the hash that guides the search for base graphs. Released digests depend on this hash.

It mixes the colours almost linearly, so sums of colours often collide and a separation can show too late. So no verdict
or round that is stored comes from it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from expgen.graphs.graph import Graph
from expgen.support.arrays import Array, hashed, scramble
from expgen.wl.base import WLTest
from expgen.wl.pair_tests import MIX, Edges, PairTest


@dataclass(frozen=True)
class _SearchHash(PairTest):
    def _initial_colours(self, graphs: Sequence[Graph], edges: Edges, salt: int) -> Array:
        colours = np.zeros(edges.matrices.shape, np.uint64)
        for number, feature in enumerate(self._features(graphs, edges)):
            colours += hashed(feature.astype(np.int64), 4 * salt + number << 20)
        return scramble(colours)

    def _mix(self, colours: Array) -> None:
        colours *= MIX
        colours ^= colours >> np.uint64(29)


@cache
def with_search_hash(test: WLTest) -> WLTest:
    return _SearchHash(**vars(test)) if isinstance(test, PairTest) else test

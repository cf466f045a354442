"""Finding a graph's partners among the graphs that one switch makes of it.

Switches are drawn without the label. The label is then called first on those that change the cheap statistics least,
since such a partner gives the least away.
"""

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.graphs.statistics import cheap_statistics
from expgen.support.randomness import Stream
from expgen.tasks.kinds.any_label.judge import Judge, Pair
from expgen.tasks.kinds.any_label.moves import switches_of
from expgen.tasks.kinds.any_label.twins import Edges, Twins
from expgen.tasks.labels.values import Labels

_SWITCHES = 24


def partners(judge: Judge, rng: Stream, twins: Twins, labels: Labels, wanted: int, steers: bool) -> list[Pair]:
    """Return up to `wanted` pairs with the graph `twins.one`, which has these labels. `twins.other` is tried last."""
    switched = switches_of(rng, twins, _SWITCHES)
    tried = _closest_first(twins, switched) if steers and switched else switched
    pairs = []
    for edges in dict.fromkeys([*tried, twins.other]):
        theirs = judge.labels(twins, edges) if edges != twins.one and judge.fits(twins, edges) else None
        if theirs is not None and (pair := judge.judged(Pair(twins.with_sides(twins.one, edges), (labels, theirs)))):
            pairs.append(pair)
        if len(pairs) == wanted:
            break
    return pairs


def _closest_first(twins: Twins, switched: list[Edges]) -> list[Edges]:
    """Sort by the sum of the ranks of the changes. Of several graphs with the same statistics, one will do."""
    table = cheap_statistics(GraphSet.of([twins.graph(edges) for edges in (twins.one, *switched)]))
    changes = np.abs(table[1:] - table[0])
    ranks = (changes[:, None] > changes).sum(axis=(1, 2))
    # The statistics see only the skeleton, so they can show a repeat only among plain graphs.
    keys: list[object] = list(map(bytes, table)) if twins.space.is_plain else list(range(len(table)))
    distinct = [row for row in range(len(switched)) if keys.index(keys[row + 1]) == row + 1]
    return [switched[row] for row in sorted(distinct, key=ranks.__getitem__)]

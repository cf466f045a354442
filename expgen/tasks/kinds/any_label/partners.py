"""Finding a graph's partners among the graphs that one switch makes of it."""

from expgen.support.randomness import Stream
from expgen.tasks.kinds.any_label.judge import Judge, Pair
from expgen.tasks.kinds.any_label.moves import switches_of
from expgen.tasks.kinds.any_label.twins import Twins
from expgen.tasks.labels.values import Labels

_SPARE_SWITCHES = 3  # beyond one for each partner


def partners(judge: Judge, rng: Stream, twins: Twins, labels: Labels, wanted: int) -> list[Pair]:
    """Return up to `wanted` pairs with the graph `twins.one`, which has these labels."""
    pairs = []
    for edges in switches_of(rng, twins, wanted + _SPARE_SWITCHES):
        theirs = judge.labels(twins, edges) if judge.fits(twins, edges) else None
        if theirs is not None and (pair := judge.judged(Pair(twins.with_sides(twins.one, edges), (labels, theirs)))):
            pairs.append(pair)
        if len(pairs) == wanted:
            break
    return pairs


def partners_of_side(judge: Judge, rng: Stream, pair: Pair, side: int, wanted: int) -> list[Pair]:
    edges = pair.twins.sides[side]
    return partners(judge, rng, pair.twins.with_sides(edges, edges), pair.labels[side], wanted)

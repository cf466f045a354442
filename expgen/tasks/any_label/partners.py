"""Finding pairs among the graphs that switches make of some equivalent graphs.

Every two of those graphs are equivalent. So each call of the label can give several pairs, and the pairs differ from
each other in the very edges that decide the label, which lets the balancing choose among them.
"""

from expgen.support.randomness import Stream
from expgen.tasks.any_label.judge import Judge, Pair
from expgen.tasks.any_label.moves import switch_in_other
from expgen.tasks.any_label.twins import Edges, Twins
from expgen.tasks.labels.values import Labels

_TRIES_FOR_EACH_GRAPH = 2


def switched_pairs(judge: Judge, rng: Stream, twins: Twins, known: dict[Edges, Labels], wanted: int) -> list[Pair]:
    """Return up to `wanted` pairs, for a label of graphs. `known` has one or two graphs that fit, with their labels."""
    labelled = dict(known)
    pairs = _pairs_with(judge, twins, next(iter(labelled)), labelled)
    for _ in range(_TRIES_FOR_EACH_GRAPH * wanted):
        if len(pairs) >= wanted:
            break
        # Switches start from the graphs of the rarest label, so that many pairs are one switch apart.
        by_label: dict[object, list[Edges]] = {}
        for edges, labels in labelled.items():
            by_label.setdefault(labels[()], []).append(edges)
        origin = rng.pick(min(rng.shuffled(by_label.values()), key=len))
        switched = switch_in_other(rng, twins.with_sides(origin, origin))
        if switched is None or switched.other in labelled or not judge.fits(twins, switched.other):
            continue
        if (found := judge.labels(twins, switched.other)) is not None:
            labelled[switched.other] = found
            pairs += _pairs_with(judge, twins, switched.other, labelled)
    return pairs[:wanted]


def _pairs_with(judge: Judge, twins: Twins, edges: Edges, labelled: dict[Edges, Labels]) -> list[Pair]:
    tried = [Pair(twins.with_sides(other, edges), (labels, labelled[edges])) for other, labels in labelled.items()]
    return list(filter(None, map(judge.judged, tried)))

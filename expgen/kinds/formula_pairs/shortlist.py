"""Certifying only the best of a balanced candidate's many alternatives, since the others are never kept.

The workers propose the alternatives and compute their statistics. Which alternative is best depends on all the pairs
that were kept before it, so the main process picks that one and certifies it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from expgen.arrays import Array
from expgen.engine.search import Candidates, Selector
from expgen.graphs.statistics import NAMES, cheap_statistics
from expgen.kinds.formula_pairs.balance import Balancer
from expgen.kinds.formula_pairs.certify import Alternative, alternatives_of, certified, whole_formulas
from expgen.kinds.formula_pairs.families.base import Family
from expgen.sat.encoding import encode_all


class Uncertified(NamedTuple):
    alternatives: list[Alternative]
    statistics: Array  # [alternative, graph, statistic]


def uncertified_pairs(family: Family, start: int, stop: int) -> list[Uncertified]:
    """Propose the candidates from `start` up to `stop`."""
    drawn = [alternatives_of(family, index) for index in range(start, stop)]
    return [Uncertified(alternatives, _statistics(alternatives)) for alternatives in drawn]


def _statistics(alternatives: list[Alternative]) -> Array:
    graphs = encode_all([formula for proposal, _ in alternatives for formula in whole_formulas(proposal)])
    return cheap_statistics(graphs).reshape(-1, 2, len(NAMES))


def best_certified(
    family: Family, balancer: Balancer, selector: Selector, drawn: list[Uncertified]
) -> Iterator[Candidates]:
    """Yield each candidate with its best alternative alone, or with all of them if that one cannot be kept."""
    for alternatives, statistics in drawn:
        rows = [balancer.best(statistics, range(len(alternatives)))] if alternatives else []
        best = certified(family, [[alternatives[row] for row in rows]], statistics[rows])
        is_refused = isinstance(best.outcomes[0], str) or isinstance(selector.choose(best.notes, [0]), str)
        yield certified(family, [alternatives], statistics) if is_refused else best

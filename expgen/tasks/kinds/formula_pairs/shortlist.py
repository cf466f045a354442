"""Certifying only the best of a balanced candidate's many alternatives, since the others are never kept.

The workers propose the alternatives and compute their statistics. Which alternative is best depends on all the pairs
that were kept before it, so the main process picks that one and certifies it.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from expgen.engine.search import Candidates, Selector
from expgen.graphs.statistics import NAMES, cheap_statistics
from expgen.sat.encoding import encode_all
from expgen.sat.formula import Formula
from expgen.support.arrays import Array
from expgen.tasks.kinds.formula_pairs.certify import Alternative, alternatives_of, certified, whole_formulas
from expgen.tasks.kinds.formula_pairs.families.base import Family
from expgen.tasks.mechanism.balance import Balancer


class Uncertified(NamedTuple):
    alternatives: list[Alternative]
    statistics: Array  # [alternative, graph, statistic]


def uncertified_pairs(family: Family, start: int, stop: int) -> list[Uncertified]:
    """Propose the candidates from `start` up to `stop`."""
    drawn = [alternatives_of(family, index) for index in range(start, stop)]
    return [Uncertified(alternatives, _statistics(alternatives)) for alternatives in drawn]


def _statistics(alternatives: list[Alternative]) -> Array:
    numbers: dict[Formula, int] = {}  # alternatives often share a formula
    picks = [numbers.setdefault(each, len(numbers)) for one in alternatives for each in whole_formulas(one.proposal)]
    return cheap_statistics(encode_all(list(numbers)))[picks].reshape(-1, 2, len(NAMES))


def best_certified(
    family: Family, balancer: Balancer, selector: Selector, drawn: list[Uncertified]
) -> Iterator[Candidates]:
    """Yield each candidate with its best alternative alone, or with all of them if that one cannot be kept.

    Certifying is much quicker in a batch, so the batch is chosen as if each of its pairs will be kept. After a pair
    that is not kept, the rest of the batch is chosen again.
    """
    waiting = deque(drawn)
    while waiting:
        picks = balancer.best_in_turn([candidate.statistics for candidate in waiting])
        shortlist = [
            (each.alternatives[pick], each.statistics[pick]) for each, pick in zip(waiting, picks, strict=True)
        ]
        best = certified(family, [one for one, _ in shortlist], np.concatenate([rows for _, rows in shortlist]))
        for outcome in best.outcomes:
            alternatives, statistics = waiting.popleft()
            if not isinstance(outcome, list) or isinstance(selector.choose(best.notes, outcome), str):
                yield certified(family, [alternatives], statistics)
                break
            yield replace(best, outcomes=[outcome])

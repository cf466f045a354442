"""A walk among the k-fold lifts of a base formula. Any two are 1-WL-equivalent, yet they may differ in satisfiability.

A lift is a table with a row of literals for each clause, padded with zeros. The copies of a clause are adjacent rows.
"""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from expgen.graphs.planarity import is_planar
from expgen.sat.encoding import edge_list
from expgen.sat.formula import Formula, unchecked_formula
from expgen.sat.swaps import make_swap, swap_until_flip
from expgen.support.arrays import Array
from expgen.support.compiled import compiled
from expgen.support.randomness import Stream

_DRAWS_PER_SWAP = 4


def flips(rng: Stream, base: Formula, fold: int, steps: int, planar: bool) -> Iterator[tuple[Formula, Formula]]:
    """Walk among the base's lifts, and yield (satisfiable, unsatisfiable) for each step that flips the answer.

    A step swaps one literal occurrence between two copies of its clause, which is one swap of two edges.
    Both graphs of a yielded step are connected.
    """
    variables = fold * base.num_variables
    columns = np.array(list(zip_longest(*base.clauses, fillvalue=0)))
    lift = np.empty((fold * len(base.clauses), len(columns)), np.int64)
    _disjoint_copies(columns, base.num_variables, lift)

    def coming_swaps(count: int) -> Array:
        swaps = np.empty((count, 3), np.int64)
        _choose_swaps(rng.peek(_DRAWS_PER_SWAP * count), lift, fold, swaps)
        return swaps

    def usable(table: Array) -> Formula | None:
        if not _is_connected(table, np.arange(variables + 1)):
            return None
        formula = unchecked_formula([row[: row.index(0)] if 0 in row else row for row in table.tolist()], variables)
        return formula if not planar or is_planar(edge_list(formula)) else None

    # Start near the disjoint copies, which are unsatisfiable: far from them nearly every lift is satisfiable.
    distance = rng.between(0, 2 * fold)
    swaps = coming_swaps(distance + steps)
    for swap in swaps[:distance].tolist():
        make_swap(lift, *swap)
    rng.skip(_DRAWS_PER_SWAP * distance)
    swaps = swaps[distance:]
    while True:
        made, satisfiable = swap_until_flip(lift, variables, swaps)
        rng.skip(_DRAWS_PER_SWAP * min(made + 1, len(swaps)))
        if made == len(swaps):
            return
        following = lift.copy()
        make_swap(following, *swaps[made].tolist())
        before = usable(lift)
        after = usable(following) if before else None
        if before and after:
            yield (before, after) if satisfiable else (after, before)
        # Usually step back from a satisfiable lift, to stay among the rarer unsatisfiable ones.
        if satisfiable or not rng.below(8):
            lift = following
        swaps = swaps[made + 1 :] if satisfiable else coming_swaps(len(swaps) - made - 1)


@compiled
def _disjoint_copies(columns: Array, variables: int, lift: Array) -> None:
    fold = len(lift) // columns.shape[1]
    for row in range(len(lift)):
        for place in range(len(columns)):
            literal = columns[place, row // fold]
            lift[row, place] = literal + np.sign(literal) * (row % fold) * variables


@compiled
def _choose_swaps(draws: Array, lift: Array, fold: int, swaps: Array) -> None:
    """Turn uniform draws into swaps. A swap is two copies of one clause, and a place in that clause."""
    for step in range(len(swaps)):
        at = _DRAWS_PER_SWAP * step
        first = fold * int(draws[at] * (len(lift) // fold))
        copy = int(draws[at + 1] * fold)
        width = lift.shape[1]
        while not lift[first, width - 1]:
            width -= 1
        swaps[step, 0] = first + copy
        swaps[step, 1] = first + (copy + 1 + int(draws[at + 2] * (fold - 1))) % fold
        swaps[step, 2] = int(draws[at + 3] * width)


@compiled
def _is_connected(lift: Array, groups: Array) -> bool:
    """Return whether the clauses join all the variables. `groups` starts with each variable in a group of its own."""
    remaining = len(groups) - 1
    for row in range(len(lift)):
        for place in range(1, lift.shape[1]):
            one = abs(lift[row, 0])
            other = abs(lift[row, place] or lift[row, 0])
            while groups[one] != one:
                one = groups[one]
            while groups[other] != other:
                other = groups[other]
            groups[max(one, other)] = min(one, other)
            remaining -= one != other
    return remaining == 1

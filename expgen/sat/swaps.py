"""Following the satisfiability of a formula while a search swaps literals between its clauses.

Tiny formulas get a compiled solver. With MiniSat for those too, the searched family takes twice as long.
"""

import numpy as np
from pysat.solvers import Minisat22

from expgen.sat.solver import running
from expgen.support.arrays import Array
from expgen.support.compiled import compiled, compiled_helper

# The compiled solver holds a set of literals in one integer, with the negative literals in its upper half.
_MOST_VARIABLES = 31


def make_swap(clauses: Array, one: int, other: int, place: int) -> None:
    clauses[one, place], clauses[other, place] = clauses[other, place], clauses[one, place]


def swap_until_flip(clauses: Array, variables: int, swaps: Array) -> tuple[int, bool]:
    """Make swaps in a formula, and stop before the first one that would change whether the formula is satisfiable.

    `clauses` has a row of literals for each clause, padded with zeros. A swap is two rows and a column. Return the
    number of swaps made, and whether the formula is satisfiable. That answer is unchecked, and only guides a search.
    """
    if variables <= _MOST_VARIABLES:
        sets = np.empty(len(clauses), np.int64)
        untried = np.empty(_MOST_VARIABLES + 1, np.int64)
        return _with_dpll(clauses, swaps, sets, untried)
    return _with_minisat(clauses, variables, swaps)


def _with_minisat(clauses: Array, variables: int, swaps: Array) -> tuple[int, bool]:
    with running(Minisat22) as solver:
        switches: dict[tuple[int, ...], int] = {}

        def switch(row: int) -> int:
            """MiniSat cannot take a clause back, so a clause counts only while its switch is on."""
            clause = tuple(filter(None, clauses[row].tolist()))
            if clause not in switches:
                switches[clause] = variables + len(switches) + 1
                solver.add_clause((*clause, -switches[clause]))
            return switches[clause]

        assumed = list(map(switch, range(len(clauses))))
        answer = bool(solver.solve(assumed))
        for made, (one, other, place) in enumerate(swaps.tolist()):
            make_swap(clauses, one, other, place)
            assumed[one], assumed[other] = switch(one), switch(other)
            if solver.solve(assumed) != answer:
                make_swap(clauses, one, other, place)
                return made, answer
        return len(swaps), answer


@compiled
def _with_dpll(clauses: Array, swaps: Array, sets: Array, untried: Array) -> tuple[int, bool]:
    for row in range(len(clauses)):
        sets[row] = _literal_set(clauses, row)
    answer = _satisfiable(sets, untried)
    for made in range(len(swaps)):
        one, other, place = swaps[made, 0], swaps[made, 1], swaps[made, 2]
        clauses[one, place], clauses[other, place] = clauses[other, place], clauses[one, place]
        sets[one] = _literal_set(clauses, one)
        sets[other] = _literal_set(clauses, other)
        if _satisfiable(sets, untried) != answer:
            clauses[one, place], clauses[other, place] = clauses[other, place], clauses[one, place]
            return made, answer
    return len(swaps), answer


@compiled_helper
def _literal_set(clauses: Array, row: int) -> int:
    members = 0
    for place in range(clauses.shape[1]):
        literal = clauses[row, place]
        if literal:
            members |= 1 << (literal if literal > 0 else _MOST_VARIABLES - literal) - 1
    return members


@compiled_helper
def _satisfiable(clauses: Array, untried: Array) -> bool:
    """Solve by unit propagation and backtracking. `untried` is a stack of partial assignments."""
    half = (1 << _MOST_VARIABLES) - 1
    untried[0], depth = 0, 1
    while depth:
        depth -= 1
        true, conflict = untried[depth], False
        while not conflict:
            before, choice = true, 0
            for clause in clauses:
                if not clause & true:
                    free = clause & ~(true >> _MOST_VARIABLES | (true & half) << _MOST_VARIABLES)
                    conflict |= not free
                    if free & free - 1:
                        choice = free & -free
                    else:
                        true |= free
            if true == before and not conflict:
                if not choice:
                    return True
                untried[depth] = true | choice >> _MOST_VARIABLES | (choice & half) << _MOST_VARIABLES
                depth += 1
                true |= choice
    return False

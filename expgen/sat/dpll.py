"""A compiled solver for tiny formulas. With MiniSat instead, the searched family takes 30% longer."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from expgen.arrays import Array
from expgen.compiled import compiled

# A set of literals is one integer, with the negative literals in its upper half.
MAX_VARIABLES = 31


class TinySolver:
    """An `IncrementalSolver` for up to `MAX_VARIABLES` variables."""

    def __init__(self, clauses: Sequence[tuple[int, ...]]) -> None:
        self._clauses = np.fromiter(map(_literal_set, clauses), np.int64)
        self._untried = np.empty(MAX_VARIABLES + 1, np.int64)

    def replace(self, index: int, clause: tuple[int, ...]) -> None:
        self._clauses[index] = _literal_set(clause)

    def satisfiable(self) -> bool:
        return _search(self._clauses, self._untried)


@lru_cache(maxsize=2**16)
def _literal_set(clause: tuple[int, ...]) -> int:
    return sum({1 << (literal if literal > 0 else MAX_VARIABLES - literal) - 1 for literal in clause})


@compiled
def _search(clauses: Array, untried: Array) -> bool:
    """Solve by unit propagation and backtracking. `untried` is a stack of partial assignments."""
    half = (1 << MAX_VARIABLES) - 1
    untried[0], depth = 0, 1
    while depth:
        depth -= 1
        true, conflict = untried[depth], False
        while not conflict:
            before, choice = true, 0
            for clause in clauses:
                if not clause & true:
                    free = clause & ~(true >> MAX_VARIABLES | (true & half) << MAX_VARIABLES)
                    conflict |= not free
                    if free & free - 1:
                        choice = free & -free
                    else:
                        true |= free
            if true == before and not conflict:
                if not choice:
                    return True
                untried[depth] = true | choice >> MAX_VARIABLES | (choice & half) << MAX_VARIABLES
                depth += 1
                true |= choice
    return False

"""Corruption, as in CEXP: an unsatisfiable formula gains just enough literals to become satisfiable."""

import math
from fractions import Fraction
from functools import cache

from expgen.sat.formula import Formula, unchecked_formula
from expgen.sat.solver import is_satisfiable
from expgen.support.randomness import Stream
from expgen.tasks.kinds.formula_pairs.families.padding import MAX_WIDTH

_LEAST_ADDED = 3
_DRAWS_PER_CLAUSE = 50


def corrupted_at(position: int, share: float) -> bool:
    """Return whether this pair is corrupted. Such pairs are spread evenly: at a share of 0.5 they are the even ones."""
    exact = _exact(share)
    return math.ceil((position + 1) * exact) > math.ceil(position * exact)


@cache
def _exact(share: float) -> Fraction:
    return Fraction(repr(share))


def made_satisfiable(rng: Stream, formula: Formula) -> Formula | None:
    clauses = [list(clause) for clause in formula.clauses]
    added: list[tuple[list[int], int]] = []
    for _ in range(_DRAWS_PER_CLAUSE * len(clauses)):
        clause = rng.pick(clauses)
        variable = rng.between(1, formula.num_variables)
        if len(clause) >= MAX_WIDTH or variable in clause or -variable in clause:
            continue
        clause.append(rng.pick((variable, -variable)))
        added.append((clause, clause[-1]))
        if len(added) >= _LEAST_ADDED and is_satisfiable(clauses):
            break
    else:
        return None
    for clause, literal in added:
        clause.remove(literal)
        if not is_satisfiable(clauses):
            clause.append(literal)
    return unchecked_formula(clauses, formula.num_variables)

"""Formulas in conjunctive normal form."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from expgen.support.errors import ExpgenError, whole_number

Clauses = Sequence[Sequence[int]]

MAX_VARIABLES = 20_000_000


@dataclass(frozen=True, init=False)
class Formula:
    """Clauses of DIMACS literals: v for variable v, -v for its negation, counting from 1.

    `num_variables` defaults to the largest variable used.
    """

    clauses: tuple[tuple[int, ...], ...]
    num_variables: int

    def __init__(self, clauses: Iterable[Iterable[int]], num_variables: int | None = None) -> None:
        try:
            rows = tuple(tuple(map(operator.index, clause)) for clause in clauses)
        except TypeError:
            raise ExpgenError("a formula is a list of clauses, each a list of non-zero integers") from None
        literals = set(chain.from_iterable(rows))
        if 0 in literals:
            raise ExpgenError("0 is no literal: variables count from 1, and clauses need no closing 0")
        largest = max(map(abs, literals), default=0)
        declared = largest if num_variables is None else whole_number("num_variables", num_variables, 0)
        if largest > declared:
            raise ExpgenError(f"variable {largest} is used, but num_variables is {declared}")
        if declared > MAX_VARIABLES:
            raise ExpgenError(f"{declared:,} variables is over the limit of {MAX_VARIABLES:,}")
        self.__dict__.update(clauses=rows, num_variables=declared)

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return iter(self.clauses)


def as_formula(source: Any, num_variables: int | None = None) -> Formula:
    return source if isinstance(source, Formula) and num_variables is None else Formula(source, num_variables)


def unchecked_formula(clauses: Iterable[Sequence[int]], num_variables: int) -> Formula:
    """Wrap clauses that are known to be well formed."""
    formula = Formula.__new__(Formula)
    formula.__dict__.update(clauses=tuple(map(tuple, clauses)), num_variables=num_variables)
    return formula


def beside(first: Formula, second: Formula) -> Formula:
    """The conjunction, with the second formula's variables renumbered to follow the first's."""
    shift = first.num_variables
    moved = [[literal + shift if literal > 0 else literal - shift for literal in c] for c in second.clauses]
    return unchecked_formula([*first.clauses, *moved], shift + second.num_variables)


def graph_size(formula: Formula) -> int:
    return 2 * formula.num_variables + len(formula.clauses)

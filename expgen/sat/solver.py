"""Satisfiability, through PySAT."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

from pysat.solvers import Cadical195, Glucose4, Minisat22

from expgen.sat.formula import Clauses
from expgen.support.errors import ExpgenError

_QUICK_PROPAGATIONS = 10_000  # about a millisecond, and most formulas need less than a thread takes to start


def is_satisfiable(clauses: Clauses) -> bool:
    """MiniSat's answer. "Satisfiable" is given only for an assignment checked against every clause."""
    return bool(_solve(Minisat22, clauses, None))


def second_opinion(clauses: Clauses) -> bool:
    """Return CaDiCaL's answer, checked in the same way. CaDiCaL shares no code with MiniSat."""
    return bool(_solve(Cadical195, clauses, None))


def solve_within(clauses: Clauses, seconds: float, *, second: bool = False) -> bool | None:
    """Return the answer, or None when time runs out.

    The `second` solver is Glucose, since CaDiCaL cannot be interrupted.
    """
    return _solve(Glucose4 if second else Minisat22, clauses, seconds)


def possibly_true(clauses: Clauses, variables: int) -> list[bool]:
    """Return whether CaDiCaL finds an assignment that makes each variable true. Every assignment is checked."""
    found: set[int] = set()
    with running(Cadical195) as solver:
        solver.append_formula(clauses)
        for variable in range(1, variables + 1) if solver.solve() else ():
            if variable not in found and solver.solve([variable]):
                found |= _checked_model(solver, clauses)
    return [variable in found for variable in range(1, variables + 1)]


def _checked_model(solver: Any, clauses: Clauses) -> set[int]:
    model = set(solver.get_model() or ())
    if any(map(model.isdisjoint, clauses)):
        raise ExpgenError(f"the solver {type(solver).__name__} gave no answer that can be checked")
    return model


@contextmanager
def running(kind: type) -> Iterator[Any]:
    solver = kind()
    try:
        yield solver
    except Exception as error:
        # PySAT catches Ctrl-C itself while it solves, and reports it as an error of its own.
        if "keyboard interrupt" in str(error).lower():
            raise KeyboardInterrupt from None
        raise
    finally:
        solver.delete()


def _solve(kind: type, clauses: Clauses, seconds: float | None) -> bool | None:
    if not all(clauses):
        return False
    with running(kind) as solver:
        for clause in clauses:
            solver.add_clause(clause)
        if seconds is None:
            answer = solver.solve()
        else:
            answer = _interruptible(solver, seconds)
            if answer is None:
                return None
        if answer is None or answer:
            _checked_model(solver, clauses)
        return bool(answer)


def _interruptible(solver: Any, seconds: float) -> Any:
    """Solve in a thread, since Python handles Ctrl-C only between its own steps."""
    deadline = time.monotonic() + seconds
    solver.prop_budget(_QUICK_PROPAGATIONS)
    answer = solver.solve_limited()
    if answer is not None:
        return answer
    solver.prop_budget(-1)
    with ThreadPoolExecutor(1) as thread:
        try:
            solving = thread.submit(solver.solve_limited, expect_interrupt=True)
            while not solving.done() and time.monotonic() < deadline:
                wait([solving], timeout=min(0.1, seconds))
        finally:
            solver.interrupt()
    return solving.result()

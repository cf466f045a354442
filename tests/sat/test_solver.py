import random

import pytest
from helpers import pigeonhole
from oracles import naive_satisfiable

from expgen.sat.solver import incremental_solver, solve_within


@pytest.mark.parametrize("variables", [1, 4, 12, 31, 32])  # MiniSat takes over above 31
def test_the_search_solver_agrees_with_the_oracle(variables):
    rng, answers = random.Random(variables), set()
    literals = [sign * variable for variable in range(1, variables + 1) for sign in (1, -1)]

    def clause(widths):
        return tuple(rng.choices(literals, k=rng.choice(widths)))

    for _ in range(60):
        widths = rng.choice([(1, 2, 2, 3), (2,), (2, 3, 3)])
        clauses = [clause(widths) for _ in range(rng.randint(1, 3 * variables))]
        with incremental_solver(clauses, variables) as solver:
            for _ in range(10):
                answers.add(expected := naive_satisfiable(clauses))
                assert solver.satisfiable() == expected
                index = rng.randrange(len(clauses))
                clauses[index] = clause(widths)
                solver.replace(index, clauses[index])
    assert answers == {True, False}


@pytest.mark.parametrize("second", [False, True])
def test_a_formula_too_hard_for_the_first_quick_try_still_gets_its_time(second):
    clauses = [list(map(int, line.split()[:-1])) for line in pigeonhole(7).splitlines()[1:]]
    assert solve_within(clauses, 600, second=second) is False

import random

import numpy as np
import pytest
from helpers import pigeonhole
from oracles import naive_satisfiable

from expgen.sat.solver import solve_within
from expgen.sat.swaps import swap_until_flip


@pytest.mark.parametrize("variables", [1, 4, 12, 31, 32])  # MiniSat takes over above 31
def test_swapping_stops_where_the_oracle_sees_a_flip(variables):
    rng, endings = random.Random(variables), set()
    literals = [sign * variable for variable in range(1, variables + 1) for sign in (1, -1)]

    def satisfiable(table):
        return naive_satisfiable([list(filter(None, row)) for row in table.tolist()])

    for _ in range(150):
        widths = rng.choice([(1, 2, 2, 3), (2,), (2, 3, 3)])
        rows = [rng.choices(literals, k=rng.choice(widths)) for _ in range(rng.randint(2, 3 * variables))]
        table = np.array([row + [0] * (3 - len(row)) for row in rows])
        swaps = [(*rng.sample(range(len(rows)), 2), rng.randrange(min(widths))) for _ in range(5)]
        states = [table.copy()]
        for one, other, place in swaps:
            states.append(states[-1].copy())
            states[-1][[one, other], place] = states[-1][[other, one], place]
        answer, *later = map(satisfiable, states)
        made = [*later, not answer].index(not answer)
        assert swap_until_flip(table, variables, np.array(swaps)) == (made, answer)
        assert np.array_equal(table, states[made])
        endings.add((answer, made < len(swaps)))
    assert len(endings) == 4


@pytest.mark.parametrize("second", [False, True])
def test_a_formula_too_hard_for_the_first_quick_try_still_gets_its_time(second):
    clauses = [list(map(int, line.split()[:-1])) for line in pigeonhole(7).splitlines()[1:]]
    assert solve_within(clauses, 600, second=second) is False

"""Covering formulas. Any two k-fold lifts of one base are 1-WL-equivalent, yet may differ in satisfiability."""

from collections.abc import Iterator

from expgen.graphs.planarity import is_planar
from expgen.randomness import Stream
from expgen.sat.encoding import edge_list
from expgen.sat.formula import Formula, unchecked_formula
from expgen.sat.solver import incremental_solver, is_satisfiable

_SEEDS_PER_WIDTH = 512
_seeds: dict[tuple[int, int], Formula] = {}


def unsatisfiable_base(rng: Stream, width: int, nodes: int) -> Formula | None:
    """Draw a minimal unsatisfiable formula plus a few redundant clauses, whose graph has exactly this many nodes."""
    for _ in range(20):
        seed = _minimal_seed(width, rng.below(_SEEDS_PER_WIDTH))
        clauses, variables = [list(clause) for clause in seed.clauses], seed.num_variables
        splits, redundant = divmod(nodes - 2 * variables - len(clauses) - 1, 3)  # a split adds three nodes
        if splits < 0:
            continue
        traded = rng.below(min(splits, 1 + nodes // 40) + 1) if redundant == 0 or nodes >= 40 else 0
        for _ in range(splits - traded):
            # (A or B) becomes (A or z) and (not z or B), which keeps the formula minimal unsatisfiable.
            variables += 1
            literals = rng.shuffled(clauses.pop(rng.below(len(clauses))))
            cut = rng.between(1, len(literals) - 1)
            overlap = rng.below(2) if len(literals) - cut + 2 <= width else 0
            clauses += [[*literals[:cut], variables], [-variables, *literals[cut - overlap :]]]
        clauses += [_random_clause(rng, width, variables) for _ in range(redundant + 1 + 3 * traded)]
        if len(set(map(frozenset, clauses))) == len(clauses) and max(map(len, clauses)) == width:
            return unchecked_formula(clauses, variables)
    return None


def _random_clause(rng: Stream, width: int, variables: int) -> list[int]:
    chosen: list[int] = []
    size = rng.between(2, width)
    while len(chosen) < size:
        if (variable := rng.between(1, variables)) not in chosen:
            chosen.append(variable)
    return [rng.pick((variable, -variable)) for variable in chosen]


def _minimal_seed(width: int, number: int) -> Formula:
    """One of a fixed stock of small minimal unsatisfiable formulas."""
    if (width, number) not in _seeds:
        rng = Stream.at("minimal", width, number)
        variables = rng.between(width, 6)
        clauses: list[list[int]] = []
        while is_satisfiable(clauses):
            clauses += [_random_clause(rng, width, variables) for _ in range(variables)]
        for index in reversed(range(len(clauses))):
            if not is_satisfiable(rest := clauses[:index] + clauses[index + 1 :]):
                clauses = rest
        used = sorted({abs(literal) for clause in clauses for literal in clause})
        names = {sign * old: sign * new for new, old in enumerate(used, 1) for sign in (1, -1)}
        _seeds[width, number] = Formula([[names[literal] for literal in clause] for clause in clauses])
    return _seeds[width, number]


def flips(rng: Stream, base: Formula, fold: int, steps: int, planar: bool) -> Iterator[tuple[Formula, Formula]]:
    """Walk among the base's lifts, and yield (satisfiable, unsatisfiable) for each step that flips the answer.

    A step swaps one literal occurrence between two copies of its clause, which is one swap of two edges.
    Both graphs of a yielded step are connected.
    """
    variables = base.num_variables
    lifted = [
        tuple([literal + (copy if literal > 0 else -copy) * variables for literal in clause])
        for clause in base.clauses
        for copy in range(fold)
    ]

    draw = rng.random  # the calls to `below` would take a quarter of a step

    def stepped(clauses: list[tuple[int, ...]]) -> tuple[list[tuple[int, ...]], int, int]:
        """The next lift, and the two clauses in which it differs."""
        first, copy = fold * int(draw() * len(base.clauses)), int(draw() * fold)
        i, j = first + copy, first + (copy + 1 + int(draw() * (fold - 1))) % fold
        result, one, other = clauses.copy(), list(clauses[i]), list(clauses[j])
        place = int(draw() * len(one))
        one[place], other[place] = other[place], one[place]
        result[i], result[j] = tuple(one), tuple(other)
        return result, i, j

    def usable(formula: Formula) -> bool:
        return _is_connected(formula) and (not planar or is_planar(edge_list(formula)))

    # Start near the disjoint copies, which are unsatisfiable: far from them nearly every lift is satisfiable.
    for _ in range(rng.between(0, 2 * fold)):
        lifted, _, _ = stepped(lifted)
    with incremental_solver(lifted, fold * variables) as solver:
        answer = solver.satisfiable()
        for _ in range(steps):
            following, i, j = stepped(lifted)
            solver.replace(i, following[i])
            solver.replace(j, following[j])
            next_answer = solver.satisfiable()
            if answer != next_answer:
                before, after = (unchecked_formula(clauses, fold * variables) for clauses in (lifted, following))
                if usable(before) and usable(after):
                    yield (before, after) if answer else (after, before)
            # Usually step back from a satisfiable lift, to stay among the rarer unsatisfiable ones.
            if answer or not next_answer or not rng.below(8):
                lifted, answer = following, next_answer
            else:
                solver.replace(i, lifted[i])
                solver.replace(j, lifted[j])


def _is_connected(formula: Formula) -> bool:
    groups = list(range(formula.num_variables + 1))
    remaining = formula.num_variables

    def root(variable: int) -> int:
        while groups[variable] != variable:
            groups[variable] = variable = groups[groups[variable]]
        return variable

    for first, *rest in formula.clauses:
        for literal in rest:
            if (one := root(abs(first))) != (other := root(abs(literal))):
                groups[one] = other
                remaining -= 1
    return remaining == 1

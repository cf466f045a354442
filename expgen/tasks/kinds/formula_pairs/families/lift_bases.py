"""Random unsatisfiable formulas, whose lifts the searched family walks among."""

from collections.abc import Sequence

from expgen.sat.formula import Formula, graph_size, unchecked_formula
from expgen.sat.solver import is_satisfiable
from expgen.support.randomness import Stream

_SEEDS_PER_WIDTH = 512
_seeds: dict[tuple[int, int], Formula] = {}


def unsatisfiable_base(rng: Stream, width: int, nodes: int) -> Formula | None:
    """Draw a minimal unsatisfiable formula plus a few redundant clauses, whose graph has exactly this many nodes."""
    for _ in range(20):
        seed = _minimal_seed(width, rng.below(_SEEDS_PER_WIDTH))
        splits, redundant = divmod(nodes - graph_size(seed) - 1, 3)  # a split adds three nodes
        if splits < 0:
            continue
        clauses: list[Sequence[int]] = list(seed.clauses)
        variables = seed.num_variables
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
    random = rng.random  # int(random() * n) is rng.below(n). The calls would cost more than the work
    chosen: list[int] = []
    size = 2 + int(random() * (width - 1))
    while len(chosen) < size:
        variable = 1 + int(random() * variables)
        if variable not in chosen:
            chosen.append(variable)
    return [variable if random() < 0.5 else -variable for variable in chosen]


def _minimal_seed(width: int, number: int) -> Formula:
    """One of a fixed stock of small minimal unsatisfiable formulas."""
    if (width, number) not in _seeds:
        rng = Stream.at("minimal", width, number)
        variables = rng.between(width, 6)
        clauses: list[list[int]] = []
        while is_satisfiable(clauses):
            clauses += [_random_clause(rng, width, variables) for _ in range(variables)]
        for index in reversed(range(len(clauses))):
            rest = clauses[:index] + clauses[index + 1 :]
            if not is_satisfiable(rest):
                clauses = rest
        used = sorted({abs(literal) for clause in clauses for literal in clause})
        names = {sign * old: sign * new for new, old in enumerate(used, 1) for sign in (1, -1)}
        _seeds[width, number] = Formula([[names[literal] for literal in clause] for clause in clauses])
    return _seeds[width, number]

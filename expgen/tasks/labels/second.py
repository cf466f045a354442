"""Second computations of the built-in labels that networkx lacks, or that the first takes from networkx."""

from itertools import combinations
from typing import Any

from pysat.solvers import Cadical195

from expgen.sat.solver import running, second_opinion


def is_planar(graph: Any) -> bool:
    """Decide planarity by the theorem of Hanani and Tutte.

    A graph is planar if it has a drawing in which every two edges without a common end cross evenly often. Start with
    the nodes on a circle. Pulling an edge over a node changes the parity of its crossings with all that node's edges,
    so the question is whether a system of linear equations over GF(2) has a solution. An equation is a whole number,
    whose lowest bit is the constant.
    """
    edges = [tuple(sorted(edge)) for edge in graph.edges]

    def pull(edge: int, node: int) -> int:
        return 2 << (edge * len(graph) + node)

    pivots: dict[int, int] = {}
    for (one, (a, b)), (other, (c, d)) in combinations(enumerate(edges), 2):
        if len({a, b, c, d}) < 4:
            continue
        crosses = (a < c < b) != (a < d < b)
        equation = pull(one, c) | pull(one, d) | pull(other, a) | pull(other, b) | crosses
        while equation.bit_length() in pivots:
            equation ^= pivots[equation.bit_length()]
        if equation == 1:
            return False
        if equation:
            pivots[equation.bit_length()] = equation
    return True


def is_3_colourable(graph: Any) -> bool:
    colours = {node: [3 * node + 1, 3 * node + 2, 3 * node + 3] for node in graph}
    differ = [[-ours, -theirs] for u, v in graph.edges for ours, theirs in zip(colours[u], colours[v], strict=True)]
    return second_opinion([*colours.values(), *differ])


def is_hamiltonian(graph: Any) -> bool:
    """Ask a SAT solver for two edges at each node, and forbid each set of short cycles that it offers."""
    import networkx
    from pysat.card import CardEnc

    if len(graph) < 3 or not networkx.is_biconnected(graph):
        return False
    variables = {frozenset(edge): number for number, edge in enumerate(graph.edges, 1)}
    with running(Cadical195) as solver:
        last = len(variables)
        for node in graph:
            two = CardEnc.equals([variables[frozenset(edge)] for edge in graph.edges(node)], 2, top_id=last)
            solver.append_formula(two.clauses)
            last = max(last, two.nv)
        while solver.solve():
            model = set(solver.get_model())
            chosen = networkx.Graph(tuple(edge) for edge, number in variables.items() if number in model)
            cycles = list(networkx.connected_components(chosen))
            if len(cycles) == 1:
                return True
            for cycle in cycles:
                leaving = [number for edge, number in variables.items() if len(edge & cycle) == 1]
                solver.append_formula([leaving, *([other for other in leaving if other != one] for one in leaving)])
    return False

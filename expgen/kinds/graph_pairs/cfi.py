"""CFI pairs, and their label: whether one node per base vertex can be chosen so that every base edge is present."""

from collections import defaultdict

from expgen.arrays import Array
from expgen.graphs.cfi import cfi_pair, cfi_size
from expgen.graphs.graph import Graph, neighbour_lists
from expgen.kinds.base_graphs import Construction
from expgen.sat.formula import Clauses

CFI = Construction(lambda base: cfi_pair(base)[:2], cfi_size)


def base_edges(graph: Graph, base_vertex: Array) -> set[tuple[int, int]]:
    return {(min(ends), max(ends)) for ends in base_vertex[graph.edges].tolist()}


def choice_clauses(graph: Graph, base_vertex: Array) -> Clauses:
    """Variable v + 1 says that node v is chosen."""
    owners, neighbours = base_vertex.tolist(), neighbour_lists(graph)
    members: dict[int, list[int]] = defaultdict(list)
    for node, owner in enumerate(owners):
        members[owner].append(node)
    clauses = [[node + 1 for node in nodes] for nodes in members.values()]
    for x, y in sorted(base_edges(graph, base_vertex)):
        clauses += [[-u - 1, -v - 1] for u in members[x] for v in members[y] if v not in neighbours[u]]
    return clauses

"""Two ways to count the copies of a pattern. A copy is a set of edges, however many ways it can be matched."""

from itertools import combinations

import numpy as np

from expgen.graphs.graph import Graph, adjacency_lists, degrees, edge_codes
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array, owners, ranges
from expgen.support.imports import igraph
from expgen.tasks.kinds.counts.patterns import Pattern

_BLOCK_ROWS = 100_000
_WHOLE_GRAPH_NODES = 200


def counts(graphs: GraphSet, pattern: Pattern, induced: bool, per_node: bool) -> Array:
    """Count the copies in which each node has the pattern's place, or else all the copies in each graph."""
    matches = _matches_from_each_node(graphs.union(), pattern, induced)
    if per_node:
        return matches // sum(image[0] == 0 for image in pattern.automorphisms)
    return np.asarray(np.add.reduceat(matches, graphs.node_bounds[:-1]) // len(pattern.automorphisms))


def _matches_from_each_node(graph: Graph, pattern: Pattern, induced: bool) -> Array:
    """Count the matches that start at each node.

    Partial matches are kept in an array, and grow by a vertex at a time.
    """
    (bounds, neighbours) = adjacency_lists(graph)
    degree = degrees(graph)
    codes = np.append(owners(degree) << 32 | neighbours, np.iinfo(np.int64).max)  # ascending
    joined = {(min(edge), max(edge)) for edge in pattern.edges}
    totals = np.zeros(graph.num_nodes, np.int64)
    pending = [np.arange(graph.num_nodes)[None]]
    while pending:
        matched = pending.pop()
        vertex = len(matched)
        if vertex == pattern.size:
            totals += np.bincount(matched[0], minlength=graph.num_nodes)
        elif matched.shape[1] > _BLOCK_ROWS:
            pending += np.array_split(matched, 2, axis=1)
        else:
            anchor = max(earlier for earlier in range(vertex) if (earlier, vertex) in joined)
            new = neighbours[ranges(bounds[matched[anchor]], degree[matched[anchor]])]
            matched = np.repeat(matched, degree[matched[anchor]], axis=1)
            fits = (matched != new).all(axis=0)
            for earlier in range(vertex):
                if earlier != anchor and (induced or (earlier, vertex) in joined):
                    wanted = matched[earlier] << 32 | new
                    fits &= (codes[np.searchsorted(codes, wanted)] == wanted) == ((earlier, vertex) in joined)
            pending.append(np.vstack([matched, new]).compress(fits, axis=1))
    return totals


def second_counts(graph: Graph, pattern: Pattern, induced: bool, per_node: bool) -> Array:
    """Count as `counts` does, with igraph's VF2. Copies are told apart by their edges, and not by dividing."""
    matches = np.array(_vf2_matches(graph, pattern), np.int64).reshape(-1, pattern.size)
    if induced:
        absent = np.array(
            [pair for pair in combinations(range(pattern.size), 2) if not {pair, pair[::-1]} & {*pattern.edges}], int
        )
        pairs = np.sort(matches[:, absent.reshape(-1, 2)], axis=2)
        matches = matches[~np.isin(pairs[..., 0] << 32 | pairs[..., 1], edge_codes(graph.edges)).any(axis=1)]
    ends = np.sort(matches[:, np.array(pattern.edges)], axis=2)
    edge_sets = np.sort(ends[..., 0] << 32 | ends[..., 1], axis=1)
    copies = set(zip(matches[:, 0].tolist(), map(bytes, edge_sets), strict=True))
    if per_node:
        return np.bincount(np.array([node for node, _ in copies], np.int64), minlength=graph.num_nodes)
    return np.array([len({edges for _, edges in copies})])


def _vf2_matches(graph: Graph, pattern: Pattern) -> list[list[int]]:
    """Find all matches. VF2 slows with the square of a graph's size, so a large graph is searched around each node."""
    host = igraph().Graph(graph.num_nodes, graph.edges.tolist())
    shape = igraph().Graph(pattern.edges)
    if graph.num_nodes <= _WHOLE_GRAPH_NODES:
        return list(host.get_subisomorphisms_vf2(shape))
    matches, roots = [], [1] + [0] * (pattern.size - 1)
    for root, near in enumerate(map(sorted, host.neighborhood(order=int(shape.eccentricity(0))))):
        found = host.induced_subgraph(near).get_subisomorphisms_vf2(shape, [int(node == root) for node in near], roots)
        matches += [[near[place] for place in match] for match in found]
    return matches

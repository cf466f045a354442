"""Checking that a stored `core_mask` is true."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from expgen.graphs.cores import core_masks
from expgen.graphs.graph import Graph, component_roots, degrees, subgraph, unchecked_graph
from expgen.graphs.isomorphism import canonical_key
from expgen.sat.encoding import CLAUSE, decode
from expgen.sat.solver import second_opinion
from expgen.support.arrays import Array


def _is_closed(graph: Graph, mask: Array) -> bool:
    return bool((mask[graph.edges[:, 0]] == mask[graph.edges[:, 1]]).all())


def have_same_padding(graphs: list[Graph], masks: list[Array]) -> bool:
    paddings = {canonical_key(subgraph(graph, mask == 0)) for graph, mask in zip(graphs, masks, strict=True)}
    return len(paddings) == 1 and all(map(_is_closed, graphs, masks))


def share_no_component(cores: list[Graph]) -> bool:
    return not any(component_roots(core).any() for core in cores) or all(mask.all() for mask in core_masks(*cores))


def is_corrupted_copy(graphs: list[Graph], masks: list[Array], core: Graph) -> bool:
    """Return whether the first graph is a corrupted copy of the second.

    The core of the second graph must be one unsatisfiable component. The first graph must equal the second, with the
    same marks, except for added literals that are each needed to satisfy the formula.
    """
    if not _is_closed(graphs[1], masks[1]) or component_roots(core).any() or second_opinion(decode(core).clauses):
        return False
    sat, unsat = (unchecked_graph(g.edges, g.colours + 2 * mask) for g, mask in zip(graphs, masks, strict=True))
    added = [
        edge for edge in _possibly_added(sat, unsat) if not second_opinion(decode(_without(graphs[0], [edge])).clauses)
    ]
    source = canonical_key(unsat)
    choices = combinations(added, max(0, sat.num_edges - unsat.num_edges))
    return any(canonical_key(_without(sat, list(edges))) == source for edges in choices)


def _possibly_added(sat: Graph, unsat: Graph) -> Iterator[int]:
    """Yield the edges of `sat` that corruption could have added.

    Such an edge is of a kind that `sat` has more of, and ends at a clause that is wider than the narrowest clause of
    that colour in `unsat`.
    """
    kinds = [[tuple(ends) for ends in np.sort(graph.colours[graph.edges]).tolist()] for graph in (sat, unsat)]
    surplus = Counter(kinds[0]) - Counter(kinds[1])
    widths = degrees(sat)
    source_widths = degrees(unsat)
    for edge, kind in enumerate(kinds[0]):
        for node in sat.edges[edge] if surplus[kind] else ():
            narrowest = source_widths[unsat.colours == sat.colours[node]].min(initial=sat.num_nodes)
            if sat.colours[node] % 2 == CLAUSE and widths[node] > narrowest:
                yield edge


def _without(graph: Graph, edges: list[int]) -> Graph:
    return unchecked_graph(np.delete(graph.edges, edges, axis=0), graph.colours)

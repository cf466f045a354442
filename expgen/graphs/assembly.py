"""Putting graphs together from flat lists of arcs and types, and giving several sets of graphs one legend."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from expgen.graphs import arcs as arc_rows
from expgen.graphs.arcs import Arcs
from expgen.graphs.colours import without_rounding
from expgen.graphs.columns import Column
from expgen.graphs.graph import Graph, distinct_edges, graph_of_sorted_arcs, ignoring
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import Legend, Types
from expgen.support.arrays import Array, offsets, owners
from expgen.support.errors import ExpgenError

NO_TYPES = Types()


def assembled(
    num_nodes: Array, colours: Array, rows: Arcs, undirected: Array | bool = False, merges: bool = False
) -> GraphSet:
    """Make graphs of arcs in any order. A row that `undirected` marks stands for an edge, which is two arcs.

    An arc that is given twice is refused, unless `merges` is set.
    """
    bounds, owner = offsets(num_nodes), owners(rows.counts)

    def where(graph: int) -> str:
        return f"in graph {graph}, " if len(num_nodes) > 1 else ""

    outside = (rows.rows[:, :2].min(axis=1) < 0) | (rows.rows[:, :2].max(axis=1) >= num_nodes[owner])
    for graph in owner[outside][:1].tolist():
        raise ExpgenError(f"{where(graph)}an edge names a node outside 0 to {num_nodes[graph] - 1}")
    arcs = rows.in_union(bounds)
    is_edge = np.broadcast_to(undirected, len(arcs))
    arcs = arc_rows.in_normal_order(np.concatenate([arcs[~is_edge], arc_rows.both_ways(arcs[is_edge])]))
    twice = arc_rows.repeated(arcs)
    for ends in () if merges else arcs[twice][:1, :2]:
        graph = int(np.searchsorted(bounds, ends[0], "right")) - 1
        one, other = ends - bounds[graph]
        raise ExpgenError(
            f"{where(graph)}nodes {one} and {other} are joined twice, and multi-edges need different types"
        )
    return GraphSet.cut(graph_of_sorted_arcs(arcs[~twice], colours), num_nodes)


def legend_of(graphs: GraphSet, nodes: Types = NO_TYPES, edges: Types = NO_TYPES) -> Legend:
    """Return the legend of graphs whose types have these names."""
    if not graphs.arcs:
        return Legend(nodes=nodes, edges=edges)
    arcs = graphs.arcs.in_union(graphs.node_bounds)
    return Legend(not arc_rows.is_symmetric(arcs), arc_rows.has_parallel(arcs), arc_rows.has_loops(arcs), nodes, edges)


def without(graphs: GraphSet, legend: Legend, edge_types: bool, directions: bool) -> tuple[GraphSet, Legend]:
    """Return the graphs and their legend without the edge types, or without the directions."""
    result = graphs.with_union(ignoring(graphs.union(), edge_types, directions))
    return result, legend_of(result, legend.nodes, NO_TYPES if edge_types else legend.edges)


def in_one_legend(parts: Sequence[tuple[GraphSet, Legend]]) -> tuple[list[GraphSet], Legend]:
    """Renumber the types of some sets of graphs, so that equal values have equal numbers in all of them."""
    legends = [legend for _, legend in parts]
    if len({(legend.nodes, legend.edges) for legend in legends}) == 1:
        sets, nodes, edges = [graphs for graphs, _ in parts], legends[0].nodes, legends[0].edges
    else:
        colours, nodes = _common([(graphs.colours, legend.nodes) for graphs, legend in parts], of_nodes=True)
        arcs = [graphs.all_arcs.in_union(graphs.node_bounds) for graphs, _ in parts]
        typed = [(own[:, 2], legend.edges) for own, legend in zip(arcs, legends, strict=True)]
        types, edges = _common(typed, of_nodes=False)
        sets = []
        for (graphs, _), own_colours, own_arcs, own_types in zip(parts, colours, arcs, types, strict=True):
            rows = arc_rows.in_normal_order(np.column_stack([own_arcs[:, :2], own_types]))
            sets.append(graphs.with_union(graph_of_sorted_arcs(rows, own_colours)))
    flags = (any(getattr(legend, name) for legend in legends) for name in ("directed", "multigraph", "loops"))
    directed, multigraph, loops = flags
    common = Legend(directed, multigraph, loops, nodes, edges)
    return [graphs.with_arcs() if common.has_arcs else graphs for graphs in sets], common


def _common(parts: list[tuple[Array, Types]], of_nodes: bool) -> tuple[list[Array], Types]:
    attributes = next((types.attributes for _, types in parts if types.attributes), ())
    named = [name for _, types in parts for name in types.names]
    if not named:
        return [numbers for numbers, _ in parts], Types(attributes)
    palette: list[Any] = []
    picks = []
    for numbers, types in parts:
        present, own = np.unique(numbers, return_inverse=True)
        picks.append(own + len(palette))
        palette += [types.value(number) if of_nodes or types.names else None for number in present.tolist()]
    values = without_rounding([*palette, *named])
    numbers, types = Column(values[: len(palette)], np.concatenate(picks)).as_types(attributes, values[len(palette) :])
    return np.split(numbers, offsets(np.array(list(map(len, picks))))[1:-1]), types


def uncoloured(graphs: GraphSet, legend: Legend) -> tuple[GraphSet, Legend]:
    return replace(graphs, colours=np.zeros_like(graphs.colours)), replace(legend, nodes=NO_TYPES)


def graph_of_arcs(num_nodes: int, arcs: Array, colours: Array | None = None) -> Graph:
    """Build a plain graph from a list that holds every edge in both directions, for a format that has no others."""
    graph = Graph.from_arcs(num_nodes, arcs, colours)
    if graph.arcs is None:
        return graph
    listed = set(map(tuple, arcs.tolist()))
    one, other = min(arc for arc in listed if arc[0] == arc[1] or arc[::-1] not in listed)
    fault = f"node {one} has a loop" if one == other else f"the edge {one}-{other} is listed one way only"
    raise ExpgenError(f"this format holds no directed graphs and no loops, and {fault}")


def graph_of_rows(num_nodes: int, rows: Array, colours: Array | None = None) -> Graph:
    """Build a plain graph from a list that holds every edge once, or every edge in both directions."""
    if len(distinct_edges(rows)) == len(rows):
        return Graph(num_nodes, rows, colours)
    return graph_of_arcs(num_nodes, rows, colours)

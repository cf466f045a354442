"""Two graphs with a common equitable partition, which is how every search of `make-task` holds a pair.

In an *equitable partition*, all nodes of a cell have one type, and equally many arcs of each type to and from each
cell. Two graphs that have the same cells and the same such numbers are 1-WL-equivalent, node by node. For `1-wl-in`,
only the incoming arcs have to agree.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from expgen.graphs import arcs as arc_rows
from expgen.graphs.graph import Graph, all_arcs, graph_of_sorted_arcs, unchecked_graph
from expgen.wl.refinement import node_colours

Edge = tuple[int, int, int]
"""(source, target, type) in a directed task, and otherwise (low, high, type)."""

Edges = frozenset[Edge]
Cell = tuple[int, ...]


class Space(NamedTuple):
    """The graphs among which a search moves."""

    directed: bool = False
    node_types: int = 1  # of which a new cell draws one
    edge_types: int = 1
    incoming_only: bool = False

    @property
    def is_plain(self) -> bool:
        return self == Space()

    def edge(self, source: int, target: int, kind: int) -> Edge:
        return (source, target, kind) if self.directed or source < target else (target, source, kind)

    def edges_of(self, graph: Graph) -> Edges:
        return frozenset((u, v, kind) for u, v, kind in all_arcs(graph).tolist() if self.directed or u <= v)


class Twins(NamedTuple):
    space: Space
    cells: tuple[Cell, ...] = ()
    colours: tuple[int, ...] = ()  # of the nodes
    one: Edges = frozenset()
    other: Edges = frozenset()
    most_nodes: int = 0  # up to which a move may add cells

    @classmethod
    def of_graph(cls, graph: Graph, space: Space) -> "Twins":
        """Return two copies of a graph, with its coarsest equitable partition."""
        cells: dict[int, list[int]] = {}
        for node, colour in enumerate(node_colours(graph, space.incoming_only).tolist()):
            cells.setdefault(colour, []).append(node)
        edges = space.edges_of(graph)
        return cls(space, tuple(map(tuple, cells.values())), tuple(graph.colours.tolist()), edges, edges)

    @property
    def nodes(self) -> int:
        return len(self.colours)

    @property
    def sides(self) -> tuple[Edges, Edges]:
        return self.one, self.other

    def with_sides(self, one: Edges, other: Edges) -> "Twins":
        return Twins(self.space, self.cells, self.colours, one, other, self.most_nodes)

    @property
    def room(self) -> int:
        """The size of the largest cell that may be added."""
        return self.most_nodes - len(self.colours)

    def cell_numbers(self) -> list[int]:
        numbers = [0] * self.nodes
        for number, cell in enumerate(self.cells):
            for node in cell:
                numbers[node] = number
        return numbers

    def new_cell(self, size: int) -> Cell:
        return tuple(range(self.nodes, self.nodes + size))

    def with_cell(self, cell: Cell, colour: int, edges: Iterable[Edge] = ()) -> "Twins":
        added = frozenset(edges)
        colours = self.colours + (colour,) * len(cell)
        return Twins(self.space, (*self.cells, cell), colours, self.one | added, self.other | added, self.most_nodes)

    def graph(self, edges: Edges) -> Graph:
        rows, colours = np.array(sorted(edges), np.int64).reshape(-1, 3), np.array(self.colours)
        if self.space.directed:
            return graph_of_sorted_arcs(rows, colours)
        if rows[:, 2].any() or arc_rows.has_loops(rows):
            return graph_of_sorted_arcs(arc_rows.in_normal_order(arc_rows.both_ways(rows)), colours)
        return unchecked_graph(rows[:, :2], colours)

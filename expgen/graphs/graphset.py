"""Many graphs in a few flat arrays, so that NumPy can work on a whole shard at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from expgen.graphs.arcs import NO_ARCS, Arcs
from expgen.graphs.graph import Graph, all_arcs, component_ids, component_roots, relabelled, unchecked_graph
from expgen.graphs.links import Links
from expgen.support.arrays import Array, offsets, owners, ranges
from expgen.support.randomness import counter_keys

ARCS, ORDERED_LINKS = "arcs", "ordered_links"


@dataclass(frozen=True, eq=False)
class GraphSet:
    """Graphs that are laid end to end. `edges` holds each graph's own node numbers, in the normal form of `Graph`.

    `edges` is the skeleton. Without `arcs`, all the graphs are plain.
    """

    num_nodes: Array
    num_edges: Array
    edges: Array
    colours: Array
    node_data: dict[str, Array] = field(default_factory=dict)
    graph_data: dict[str, Array] = field(default_factory=dict)
    links: Links | None = None
    arcs: Arcs | None = None

    @classmethod
    def of(cls, graphs: Sequence[Graph]) -> "GraphSet":
        arcs = None
        if any(graph.arcs is not None for graph in graphs):
            rows = list(map(all_arcs, graphs))
            arcs = Arcs(np.array(list(map(len, rows)), np.int64), np.concatenate([NO_ARCS, *rows]))
        return cls(
            np.array([graph.num_nodes for graph in graphs], np.int64),
            np.array([graph.num_edges for graph in graphs], np.int64),
            np.concatenate([np.zeros((0, 2), np.int64), *(graph.edges for graph in graphs)]),
            np.concatenate([np.zeros(0, np.int64), *(graph.colours for graph in graphs)]),
            arcs=arcs,
        )

    @classmethod
    def cut(cls, union: Graph, num_nodes: Array) -> "GraphSet":
        """Cut a graph into consecutive runs of nodes, between which it has no edges."""
        bounds = offsets(num_nodes)
        num_edges = np.diff(np.searchsorted(union.edges[:, 0], bounds))
        edges = union.edges - np.repeat(bounds[:-1], num_edges)[:, None]
        arcs = None if union.arcs is None else Arcs.cut(union.arcs, bounds)
        return cls(num_nodes, num_edges, edges, union.colours, arcs=arcs)

    @classmethod
    def joined(cls, sets: Sequence["GraphSet"]) -> "GraphSet":
        if not sets:
            return cls.of([])
        return cls(
            np.concatenate([part.num_nodes for part in sets]),
            np.concatenate([part.num_edges for part in sets]),
            np.concatenate([part.edges for part in sets]),
            np.concatenate([part.colours for part in sets]),
            {name: np.concatenate([part.node_data[name] for part in sets]) for name in sets[0].node_data},
            {name: np.concatenate([part.graph_data[name] for part in sets]) for name in sets[0].graph_data},
            sets[0].links and Links.joined([part.labelled_links for part in sets]),
            Arcs.joined([part.all_arcs for part in sets]) if any(part.arcs for part in sets) else None,
        )

    def __len__(self) -> int:
        return len(self.num_nodes)

    def __getitem__(self, index: int) -> Graph:
        edges = self.edges[self.edge_bounds[index] : self.edge_bounds[index + 1]]
        return unchecked_graph(edges, self.colours[self.nodes_of(index)], self.arcs.of(index) if self.arcs else None)

    def __iter__(self) -> Iterator[Graph]:
        return (self[index] for index in range(len(self)))

    @cached_property
    def node_bounds(self) -> Array:
        return offsets(self.num_nodes)

    @cached_property
    def edge_bounds(self) -> Array:
        return offsets(self.num_edges)

    def nodes_of(self, index: int) -> slice:
        return slice(self.node_bounds[index], self.node_bounds[index + 1])

    def union(self) -> Graph:
        """Return one graph that holds all the graphs side by side."""
        edges = self.edges.astype(np.int64)
        # Adding to the flat array is several times quicker than broadcasting over rows of two.
        edges += np.repeat(self.node_bounds[:-1], 2 * np.diff(self.edge_bounds)).reshape(-1, 2)
        return unchecked_graph(edges, self.colours, self.arcs.in_union(self.node_bounds) if self.arcs else None)

    @property
    def all_arcs(self) -> Arcs:
        """The arcs, also of plain graphs."""
        return self.arcs or Arcs.cut(all_arcs(self.union()), self.node_bounds)

    def with_arcs(self) -> "GraphSet":
        """List the arcs even if the graphs are plain, as every shard of a dataset with arcs does."""
        return replace(self, arcs=self.all_arcs)

    def with_union(self, union: Graph) -> "GraphSet":
        """Return these graphs with the edges, the arcs and the colours of another union of the same sizes."""
        graphs = GraphSet.cut(union, self.num_nodes)
        return replace(graphs, node_data=self.node_data, graph_data=self.graph_data, links=self.links)

    def component_counts(self) -> Array:
        roots = np.flatnonzero(component_roots(self.union()) == np.arange(len(self.colours)))
        return np.diff(np.searchsorted(roots, self.node_bounds))

    def with_data(self, *, nodes: dict[str, Array] | None = None, graphs: dict[str, Array] | None = None) -> "GraphSet":
        return replace(self, node_data=self.node_data | (nodes or {}), graph_data=self.graph_data | (graphs or {}))

    @property
    def labelled_links(self) -> Links:
        """The links, which are none at all unless this is a link task."""
        return self.links or Links(np.zeros(len(self), np.int64), np.zeros((0, 2), np.int64))

    def data_per(self, per: str) -> dict[str, Array]:
        """Return the arrays that have an entry for each "graph", each "node" or each "link"."""
        if per == "link":
            return self.labelled_links.data
        return self.node_data if per == "node" else self.graph_data

    def with_data_per(self, per: str, arrays: dict[str, Array]) -> "GraphSet":
        if per == "link":
            return replace(self, links=replace(self.labelled_links, data=self.labelled_links.data | arrays))
        return self.with_data(nodes=arrays) if per == "node" else self.with_data(graphs=arrays)

    def counts_per(self, per: str) -> Array:
        """Return how many entries each graph has in such an array."""
        if per == "link":
            return self.labelled_links.counts
        return self.num_nodes if per == "node" else np.ones(len(self), np.int64)

    @property
    def schema(self) -> dict[str, list[str]]:
        """The names of the arrays, as a manifest lists them."""
        names = {"node": list(self.node_data), "graph": list(self.graph_data)}
        if self.links:
            names["link"] = list(self.links.data)
        arrays = self.node_data | self.graph_data | self.data_per("link")
        real = [name for name, values in arrays.items() if values.dtype.kind == "f"]
        return extended_schema(names, real, bool(self.arcs), bool(self.links and self.links.ordered))

    def take(self, indices: Array | Sequence[int]) -> "GraphSet":
        picks = np.asarray(indices, np.int64)
        nodes = ranges(self.node_bounds[picks], self.num_nodes[picks])
        edges = ranges(self.edge_bounds[picks], self.num_edges[picks])
        return GraphSet(
            self.num_nodes[picks],
            self.num_edges[picks],
            self.edges.take(edges, axis=0),
            self.colours[nodes],
            {name: values[nodes] for name, values in self.node_data.items()},
            {name: values[picks] for name, values in self.graph_data.items()},
            self.links and self.links.take(picks),
            self.arcs and self.arcs.take(picks),
        )

    def run(self, start: int, stop: int) -> "GraphSet":
        """Return what `take(range(start, stop))` does, but as views, which is several times quicker."""
        rows, nodes = slice(start, stop), slice(self.node_bounds[start], self.node_bounds[stop])
        return GraphSet(
            self.num_nodes[rows],
            self.num_edges[rows],
            self.edges[self.edge_bounds[start] : self.edge_bounds[stop]],
            self.colours[nodes],
            {name: values[nodes] for name, values in self.node_data.items()},
            {name: values[rows] for name, values in self.graph_data.items()},
            self.links and self.links.take(np.arange(start, stop)),
            self.arcs and self.arcs.run(start, stop),
        )

    def single(self, index: int) -> "GraphSet":
        return self.run(index, index + 1)

    def shuffled(self, words: Array) -> "GraphSet":
        """Put each graph's nodes in the random order that its 64-bit word selects."""
        owner = owners(self.num_nodes)
        keys = counter_keys(words[owner], np.arange(len(owner)) - self.node_bounds[owner])
        return self.reordered(np.lexsort((keys, owner)))

    def reordered(self, order: Array) -> "GraphSet":
        """List the nodes in a new order, which must keep each node within its graph."""
        new_names = np.empty_like(order)
        new_names[order] = np.arange(len(order))
        graphs = GraphSet.cut(relabelled(self.union(), new_names), self.num_nodes)
        return replace(
            graphs,
            node_data={name: values[order] for name, values in self.node_data.items()},
            graph_data=self.graph_data,
            links=self.links and self.links.renamed(new_names, self.node_bounds),
            arcs=self.arcs and graphs.all_arcs,
        )


def extended_schema(
    names: dict[str, list[str]], real: Sequence[str], has_arcs: bool, has_ordered_links: bool
) -> dict[str, list[str]]:
    """Add what format version 4 brought to the names of a dataset's arrays, as far as the dataset needs it."""
    structure = [ARCS] * has_arcs + [ORDERED_LINKS] * has_ordered_links
    return names | {key: list(entries) for key, entries in (("real", real), ("structure", structure)) if entries}


def components(graph: Graph) -> GraphSet:
    """The connected components; `node_data["origin"]` gives each node's number in the graph."""
    ids = component_ids(graph)
    order = np.argsort(ids, kind="stable")
    union = relabelled(graph, np.argsort(order))
    return GraphSet.cut(union, np.bincount(ids)).with_data(nodes={"origin": order})

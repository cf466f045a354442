"""The one converter through which every graph of a user's enters.

It keeps what it is told to keep, and knows what it left out. Whoever only reads graphs says what that was, and whoever
stores them or makes a claim about them refuses until the user has named each such attribute.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from expgen.graphs import arcs as arc_rows
from expgen.graphs.arcs import Arcs
from expgen.graphs.assembly import NO_TYPES, assembled, legend_of, without
from expgen.graphs.colours import colour_numbers, is_whole
from expgen.graphs.columns import Column
from expgen.graphs.foreign import EXPGEN, NETWORKX, PYG, Source, is_networkx, source_of
from expgen.graphs.graph import Graph, all_arcs, graph_of_sorted_arcs, ignoring
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import EDGE_ATTRIBUTE, NODE_ATTRIBUTE, Legend, Types
from expgen.support.arrays import Array, offsets
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.options import listed, spelled

_COLOURS = (NODE_ATTRIBUTE, "color")
_USUAL_ON_NODES = {PYG: ("x", "node_type", *_COLOURS), NETWORKX: (*_COLOURS, "node_type"), EXPGEN: _COLOURS}
_USUAL_ON_EDGES = {PYG: ("edge_type", "edge_attr"), NETWORKX: (EDGE_ATTRIBUTE, "edge_type"), EXPGEN: (EDGE_ATTRIBUTE,)}
_NO_CONTENT = ("name", "id", "num_nodes")
_MOST_RELATIONS = 2**16


@dataclass(frozen=True)
class Keep:
    """Which attributes become types. Where none is named, the usual ones do."""

    node_attrs: tuple[str, ...] = ()
    edge_attrs: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()  # the attributes that the user has agreed to lose
    ignores_edge_attrs: bool = False
    ignores_directions: bool = False

    @classmethod
    def of(cls, node_attr: Any = None, edge_attr: Any = None, drop: Any = None, **ignored: bool) -> "Keep":
        """Take the options of the same names, each of which is one name or several."""
        nodes, edges, dropped = (
            tuple(dict.fromkeys(map(str, listed(names)))) for names in (node_attr, edge_attr, drop)
        )
        for name in {*nodes, *edges} & set(dropped):
            raise OptionError(f"the attribute {name!r} cannot be both kept and dropped")
        if edges and ignored.get("ignores_edge_attrs"):
            raise OptionError("edge_attr names an attribute that ignore_edge_attrs would ignore: give only one of them")
        return cls(nodes, edges, dropped, **ignored)


USUAL = Keep()


class LeftOut(NamedTuple):
    owner: str  # "node", "edge", or "" for the graph
    name: str
    varies: bool = True

    def __str__(self) -> str:
        return f"{self.owner} attribute {self.name}".strip()


class Converted(NamedTuple):
    graphs: GraphSet
    legend: Legend
    left_out: list[LeftOut]
    edge_types: Array  # of each row of each source's `ends`


def is_dropped(phrase: str, drop: Sequence[str]) -> bool:
    """Whether --drop names something that is left out: by its whole phrase, or an attribute or a column by its name."""
    return any(
        name in (phrase, phrase.partition(" (")[0]) or phrase.endswith((f"attribute {name}", f"column {name}"))
        for name in drop
    )


def require_all_named(left_out: Sequence[Any], drop: Sequence[str], holder: str) -> None:
    """Refuse graphs that would lose something which the user has not dropped, since a function might read it."""
    for phrase in map(str, left_out):
        if not is_dropped(phrase, drop):
            owner, _, name = phrase.replace("column", "attribute", 1).partition("attribute ")
            keeping = f"keep it with {spelled(f'{owner.strip()}_attr', name)}, or " if owner and name else ""
            raise OptionError(
                f"{holder} have the {phrase}, which would be lost, so that your functions could not read it: "
                f"{keeping}agree to that with {spelled('drop', name or phrase)}"
            )


def sources_of(graphs: Sequence[Any], keep: Keep = USUAL) -> list[Source]:
    sources = [source_of(graph, keep.node_attrs, keep.edge_attrs) for graph in graphs]
    if any(source.edges[EDGE_ATTRIBUTE].any() for source in sources if source.library == EXPGEN):
        return sources
    # The type 0 of a `Graph` is a type only beside others.
    return [source._replace(edges={}) if source.library == EXPGEN else source for source in sources]


def converted(sources: Sequence[Source], keep: Keep = USUAL) -> Converted:
    """Convert graphs together, so that values which differ only by rounding error become one type."""
    num_nodes = np.array([source.num_nodes for source in sources], np.int64)
    counts = np.array([len(source.ends) for source in sources], np.int64)
    nodes, edges = _Side(sources, keep, "node", num_nodes), _Side(sources, keep, "edge", counts)
    colours, node_types = nodes.node_types()
    types, edge_types = edges.edge_types()

    ends = np.concatenate([np.zeros((0, 2), np.int64), *(source.ends for source in sources)])
    if ends.dtype.kind != "i" and (ends % 1).any():
        raise ExpgenError("the ends of the edges must be whole numbers")
    rows = Arcs(counts, np.column_stack([ends.astype(np.int64), types]))
    undirected = np.repeat([source.is_undirected for source in sources], counts).astype(bool)
    # Edges that differ only in what is ignored or dropped become one edge.
    merges = keep.ignores_edge_attrs or any(name in keep.drop for source in sources for name in source.edges)
    graphs = assembled(num_nodes, colours, rows, undirected, merges)
    legend = legend_of(graphs, node_types, edge_types)
    if keep.ignores_directions:
        graphs, legend = without(graphs, legend, False, True)

    others = sorted({name for source in sources for name in source.others} - set(_NO_CONTENT))
    left_out = [*edges.left_out(), *nodes.left_out(), *(LeftOut("", name) for name in others)]
    return Converted(graphs.with_arcs() if legend.has_arcs else graphs, legend, left_out, types)


class _Side:
    """The attributes of the nodes of some graphs, or those of their edges."""

    def __init__(self, sources: Sequence[Source], keep: Keep, owner: str, counts: Array) -> None:
        self._owner, self._counts = owner, counts
        self._held = [source.nodes if owner == "node" else source.edges for source in sources]
        self._libraries = [source.library for source in sources]
        self._has_pyg = PYG in self._libraries
        self._is_heterogeneous = any(f"{owner}_type" in held for held in self._held)  # to_homogeneous pads with NaN
        self._named = keep.node_attrs if owner == "node" else keep.edge_attrs
        present = {name for held in self._held for name in held}
        for name in self._named if counts.any() else ():
            if name not in present:
                raise ExpgenError(f"no {owner} has the attribute {name!r}")

        # Each layer has one name for each graph, since the libraries name their usual attributes differently.
        self._layers: list[list[str]] = [[name] * len(sources) for name in self._named]
        if not self._named and not (owner == "edge" and keep.ignores_edge_attrs):
            chosen = {library: self._usual(library, keep.drop) for library in set(self._libraries)}
            for depth in range(max(map(len, chosen.values()), default=0)):
                self._layers.append(["".join(chosen[library][depth : depth + 1]) for library in self._libraries])
        self._unused = sorted(present - {name for layer in self._layers for name in layer})

    def _usual(self, library: str, drop: Sequence[str]) -> list[str]:
        names = (_USUAL_ON_NODES if self._owner == "node" else _USUAL_ON_EDGES)[library]
        if library == NETWORKX and self._has_pyg:  # PyG's converter keeps its own names
            names = ("x" if self._owner == "node" else "edge_attr", *names)
        present = {
            name for held, own in zip(self._held, self._libraries, strict=True) if own == library for name in held
        }
        found = [name for name in names if name in present and name not in drop]
        return [name for name in found if name not in _COLOURS] or found[:1] if library == PYG else found[:1]

    def _column(self, names: Sequence[str]) -> Column:
        parts = [held.get(name) for held, name in zip(self._held, names, strict=True)]
        return Column.gathered(max(names), parts, self._counts, self._has_pyg, self._is_heterogeneous)

    def _kept(self) -> tuple[Column, tuple[str, ...]]:
        """Return the types, and the attributes that they come from. Of the usual two, one often says it all."""
        columns = list(map(self._column, self._layers))
        attributes = tuple(map(max, self._layers))
        together = Column.combined(columns)
        for column, name in () if self._named else zip(columns, attributes, strict=True):
            if len(column.palette) == len(together.palette):
                return column, (name,)
        return together, attributes

    def node_types(self) -> tuple[Array, Types]:
        if self._layers:
            column, attributes = self._kept()
            if not self._says_nothing(column):
                # A graph without colours beside coloured ones has the colour 0 throughout.
                is_numbered = all(is_whole(value) for value in column.palette if value is not None)
                if is_numbered and not all(
                    name in held for held, name in zip(self._held, self._layers[0], strict=True)
                ):
                    column = column._replace(palette=[value or 0 for value in column.palette])
                is_usual = attributes == (NODE_ATTRIBUTE,) or (self._has_pyg and not self._named)
                return column.as_node_types(() if is_usual else attributes)
        return np.zeros(self._counts.sum(), np.int64), NO_TYPES

    def _says_nothing(self, column: Column) -> bool:
        """Whether each graph has one colour, and some graph has only what its library gives a graph without colours."""
        starts = offsets(self._counts)[:-1][self._counts > 0]
        if not np.array_equal(np.repeat(column.picks[starts], self._counts[self._counts > 0]), column.picks):
            return False
        is_mixed = len(set(self._libraries)) > 1
        libraries = np.array(self._libraries)[self._counts > 0]
        values = {
            (library, column.palette[pick]) for library, pick in zip(libraries, column.picks[starts], strict=True)
        }
        return any(value is None or (is_mixed and _is_placeholder(value, library)) for library, value in values)

    def edge_types(self) -> tuple[Array, Types]:
        if self._layers:
            column, attributes = self._kept()
            values = [value for value in column.palette if value is not None]
            lacks_some = any(None in held.get(name, ()) for held, name in self._of_networkx(self._layers[0]))
            if len(values) > 1 or lacks_some:
                is_usual = attributes == (EDGE_ATTRIBUTE,) or (self._has_pyg and not self._named)
                # A model reads PyG's edge_type as it is, so its numbers must stay, also where some never occur.
                are_numbers = attributes == ("edge_type",) and all(type(value) is int for value in column.palette)
                unused = (
                    range(max(values)) if are_numbers and min(values) >= 0 and max(values) < _MOST_RELATIONS else ()
                )
                return column.as_types(() if is_usual else attributes, unused)
            if values:  # one type on every edge says nothing, but a function may read it, or other graphs may differ
                own = () if self._has_pyg and not self._named else attributes
                return np.zeros(self._counts.sum(), np.int64), Types(own, tuple(values))
        return np.zeros(self._counts.sum(), np.int64), NO_TYPES

    def _of_networkx(self, names: Sequence[str]) -> list[tuple[dict[str, Any], str]]:
        rows = zip(self._held, names, self._libraries, strict=True)
        return [(held, name) for held, name, library in rows if library == NETWORKX]

    def left_out(self) -> list[LeftOut]:
        return [LeftOut(self._owner, name, self._varies(name)) for name in self._unused]

    def _varies(self, name: str) -> bool:
        parts = [held[name] for held in self._held if name in held]
        try:
            column = Column.gathered(name, parts, np.array(list(map(len, parts))), False, True)
        except (ExpgenError, TypeError):  # values that cannot even be compared
            return True
        return len(column.palette) > 1


def _is_placeholder(value: Any, library: str) -> bool:
    """Return whether this is the colour of a graph without colours, which is ones in PyG and 0 in expgen."""
    return set(value if isinstance(value, tuple) else [value]) == {1} if library == PYG else value == 0


def as_graphs(graphs: Sequence[Any], keep: Keep = USUAL, checks: bool = False) -> list[Graph]:
    """Convert graphs for a test. With `checks`, edges that differ in an attribute that is not kept are refused, and a
    warning names any such attribute of the nodes.
    """
    if all(isinstance(graph, Graph) for graph in graphs):
        return [ignoring(graph, keep.ignores_edge_attrs, keep.ignores_directions) for graph in graphs]
    # A `Graph` holds numbers in place of values, so networkx graphs beside it must get theirs in the same way.
    is_mixed = any(isinstance(graph, Graph) for graph in graphs) and not any(map(_is_pyg, graphs))
    result = converted(sources_of([one for one in graphs if not (is_mixed and isinstance(one, Graph))], keep), keep)
    varying = [entry for entry in result.left_out if entry.varies and checks]
    on_edges = [entry.name for entry in varying if entry.owner == "edge"]
    if on_edges and not keep.ignores_edge_attrs and not keep.edge_attrs:
        raise ExpgenError(
            f"the edges differ in {', '.join(map(repr, on_edges))}: pass edge_attr={on_edges[0]!r} to take an "
            "attribute for their type, or ignore_edge_attrs=True to test the graphs without their edge attributes"
        )
    _warn_of([entry for entry in varying if entry.owner == "node" or (entry.owner and keep.edge_attrs)])
    if not is_mixed:
        return list(result.graphs)
    others = (_numbered_by_value(graph, result.legend) for graph in result.graphs)
    return as_graphs([graph if isinstance(graph, Graph) else next(others) for graph in graphs], keep)


def _is_pyg(graph: Any) -> bool:
    return not isinstance(graph, Graph) and not is_networkx(graph)


def _warn_of(left_out: list[LeftOut]) -> None:
    if left_out:
        advice = "node_attr= and edge_attr= name the attributes that count"
        warnings.warn(f"expgen leaves out the {', '.join(map(str, left_out))}: {advice}", stacklevel=5)


def lone_graph(graph: Any, node_attr: str | None, edge_attr: str | None) -> Graph:
    """Convert one networkx graph, with numbers for its types that follow from their values alone."""
    if not is_networkx(graph):
        raise ExpgenError(f"expected a networkx graph, not {type(graph).__name__}")
    keep = Keep.of(node_attr, edge_attr)
    graphs, legend, left_out, _ = converted(sources_of([graph], keep), keep)
    _warn_of([entry for entry in left_out if entry.owner and entry.varies])
    return _numbered_by_value(graphs[0], legend)


def _numbered_by_value(graph: Graph, legend: Legend) -> Graph:
    colours, arcs = graph.colours, all_arcs(graph)
    if legend.nodes.names:
        colours = colour_numbers(legend.nodes.names)[colours]
    if legend.edges.names:
        arcs = arc_rows.in_normal_order(np.column_stack([arcs[:, :2], colour_numbers(legend.edges.names)[arcs[:, 2]]]))
    return graph_of_sorted_arcs(arcs, colours)

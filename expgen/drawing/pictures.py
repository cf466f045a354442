"""Drawing a pair side by side, or one graph with its node labels."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from expgen.drawing.alignment import matching, neighbourhood
from expgen.drawing.layout import grouped_positions, node_positions, pair_positions
from expgen.drawing.painting import (
    BLUE,
    GREY,
    ORANGE,
    PALE,
    RED,
    Lines,
    Marks,
    Painter,
    Style,
    Styles,
    node_styles,
    printable,
)
from expgen.graphs.colourful import one_copy
from expgen.graphs.cores import core_masks
from expgen.graphs.graph import Graph, adjacency_matrix, all_arcs, relabelled, skeleton, subgraph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import PLAIN, Types
from expgen.sat.encoding import CLAUSE, decode
from expgen.support.arrays import Array, offsets
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.files import save
from expgen.target import Target

FORMATS = ("png", "svg", "pdf")
MAX_NODES = 500

_MOST_LINK_NAMES = 9
_MOST_READABLE, _SHOWN_NODES = 70, 45  # of a pair with more nodes than the first number, only a part is drawn


def new_figure(width: float, height: float) -> Any:
    """Make a figure without pyplot, so that no window system or global state is involved."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def set_title(figure: Any, title: str | None) -> None:
    if title:
        figure.suptitle(printable(title), parse_math=False)


def picture_format(path: Path) -> str:
    kind = path.suffix.lower()[1:]
    if kind not in FORMATS:
        raise OptionError(f"cannot draw {path}: the name must end in .png, .svg or .pdf")
    return kind


def rendered(figure: Any, kind: str) -> bytes:
    from matplotlib import rc_context

    file = io.BytesIO()
    # Publishers reject the Type 3 fonts that matplotlib embeds by default.
    with warnings.catch_warnings(), rc_context({"pdf.fonttype": 42}):
        warnings.filterwarnings("ignore", "Glyph")  # a file name in a script that the font lacks
        figure.savefig(file, format=kind, dpi=130)
    return file.getvalue()


def save_figure(figure: Any, path: Path) -> None:
    save(path, rendered(figure, picture_format(path)))


def draw_pair(graphs: GraphSet, target: Target, rows: Sequence[int], title: str | None) -> Any:
    """Draw two graphs side by side.

    They share one layout where they can, so that the eye finds the edges that differ.
    """
    if target.motif:
        return _draw_copies(graphs, target, rows, title)
    if target.certified or target.per == "link":
        return _draw_certified(graphs, target, rows, title)
    one, other = (_drawable(graphs[row]) for row in rows)
    cores = core_masks(one, other)
    new_names = matching(one, other, cores)
    matched = None if new_names is None else relabelled(other, new_names)
    sides = [one, other if matched is None else matched]
    formulas = _is_formula(one, target) and _is_formula(other, target)
    faded_means, note = "shared components (faded)", ""
    if matched is None:
        layouts = [node_positions(skeleton(side)) for side in sides]
        changed = set()
    elif cores[0].sum() > _MOST_READABLE:
        shown, is_inner = neighbourhood(one, matched, _SHOWN_NODES)
        sides, cores = [subgraph(side, shown) for side in sides], (is_inner[shown], is_inner[shown])
        changed = _arc_set(sides[0]) ^ _arc_set(sides[1])
        layouts = pair_positions(list(map(skeleton, sides)), np.ones(shown.sum(), bool))
        which = "the" if len(changed) == len(_arc_set(one) ^ _arc_set(matched)) else "some of the"
        note = f"The picture shows {shown.sum()} of {one.num_nodes} nodes, around {which} edges that differ."
        faded_means = "nodes with further edges (faded)"
    else:
        changed, cores = _arc_set(one) ^ _arc_set(matched), (cores[0], cores[0])
        layouts = pair_positions(list(map(skeleton, sides)), cores[0])

    painter = Painter(sides, target.legend, _type_styles(sides, target, formulas))
    aspect = float(np.clip(np.ptp(layouts[0][:, 1]) / max(np.ptp(layouts[0][:, 0]), 1e-9), 0.45, 1.3))
    figure = new_figure(11, 5.3 * aspect + 1.2)
    panels = figure.subplots(1, 2, sharex=True, sharey=True, gridspec_kw={"wspace": 0.1})
    for axes, side, row, layout, core in zip(panels, sides, rows, layouts, cores, strict=True):
        painter.paint(axes, side, layout, side.colours, changed, ~core if core.any() else core)
        if title:
            label = _label_text(graphs.take([row]), target, formulas)
            axes.set_title(f"graph {row}" + (label and f": {label}"), fontsize=11, parse_math=False)

    marks = [("edge that the other graph lacks", RED)] if changed else []
    if cores[0].any() and not cores[0].all():
        marks.append((faded_means, PALE))
    if note:
        title = f"{title}. {note}" if title else note
    return _finished(figure, title, painter, marks)


def _label_text(graph: GraphSet, target: Target, is_formula: bool) -> str:
    if not target.arrays or target.per != "graph":
        return ""
    (label,) = target.labels(graph)
    if target.values:
        return printable(", ".join(f"{name} = {value:g}" for name, value in zip(target.values, label, strict=True)))
    meaning = {0: "unsatisfiable, ", 1: "satisfiable, "}.get(label, "") if is_formula else ""
    return f"{meaning}y = {label}" + printable(
        f", for the label {target.class_names[label]}" if target.class_names else ""
    )


def draw_graph(graphs: GraphSet, target: Target, row: int, title: str | None) -> Any:
    if target.motif:
        return _draw_copies(graphs, target, [row], title)
    if target.certified or target.per == "link":
        return _draw_certified(graphs, target, [row], title)
    graph = _drawable(graphs[row])
    marked: Marks = ()
    if target.arrays and target.per_node:
        values = target.labels(graphs.take([row])).reshape(graph.num_nodes, -1)[:, 0]
        styles = node_styles(values, target.values[0] if target.values else "label")
        marked = () if target.ranks else _triangles_behind(graph, values)
    else:
        values, styles = graph.colours, _type_styles([graph], target, _is_formula(graph, target))
        label = _label_text(graphs.take([row]), target, False)
        title = title and title + (label and f", {label}")
    painter = Painter([graph], target.legend, styles)
    figure = new_figure(6.5, 6.5)
    painter.paint(figure.subplots(), graph, node_positions(skeleton(graph)), values, marked)
    return _finished(figure, title, painter, [("edge of a triangle", RED)] if marked else [])


def _triangles_behind(graph: Graph, labels: Array) -> Marks:
    """Return the arcs of the triangles, if the nodes with a label other than 0 are exactly those in a triangle."""
    adjacency = adjacency_matrix(graph)
    in_triangle = adjacency * (adjacency @ adjacency) > 0
    if not np.array_equal(in_triangle.any(axis=0), labels != 0):
        return ()
    return {arc for arc in _arc_set(graph) if in_triangle[arc[:2]]}


def _draw_copies(graphs: GraphSet, target: Target, rows: Sequence[int], title: str | None) -> Any:
    """Draw each graph in the shape of the pattern, and mark one colourful copy if the graph has any."""
    figure = new_figure(5.5 * len(rows), 6.2)
    shown = [_drawable(graphs[row]) for row in rows]
    painter = Painter(shown, target.legend, node_styles(np.array(target.node_types), "colour"))
    for axes, row, graph in zip(figure.subplots(1, len(rows), squeeze=False)[0], rows, shown, strict=True):
        copy = one_copy(graph, target.motif)
        layout = grouped_positions(Graph(len(target.node_types), target.motif), graph.colours)
        marked = {arc for arc in _arc_set(graph) if arc[0] in copy and arc[1] in copy}
        painter.paint(axes, graph, layout, graph.colours, marked)
        if title:
            axes.set_title(f"graph {row}: {'has a copy' if copy else 'has no copy'}", fontsize=11)
    return _finished(figure, title, painter, [("edge of one colourful copy", RED)])


def _draw_certified(graphs: GraphSet, target: Target, rows: Sequence[int], title: str | None) -> Any:
    """Colour the nodes, or the certified links, by their labels. A certified node has a ring."""
    chosen = graphs.take(rows)
    shown = list(map(_drawable, chosen))
    has_labels = bool(target.arrays) and target.arrays[0] in chosen.data_per(target.per)
    labels = target.labels(chosen).reshape(-1, len(target.arrays))[:, 0] if has_labels else np.zeros(0, int)
    is_scored = target.scored(chosen) if has_labels else np.zeros(0, bool)
    names = Types(names=() if target.values else tuple(target.names_of_classes))
    styles = node_styles(labels if target.per_node else labels[is_scored], (*target.values, "label")[0], names)
    labels_nodes = has_labels and target.per_node
    painter = Painter(shown, target.legend, styles if labels_nodes else _type_styles(shown, target, False))
    # A grey link would pass for a plain edge.
    link_colours = {value: RED if style.colour == GREY else style.colour for value, style in styles.items()}

    figure = new_figure(5.5 * len(rows), 6)
    bounds = offsets(chosen.counts_per(target.per))
    layouts = _common_positions(*shown) if len(shown) == 2 else [node_positions(skeleton(shown[0]))]
    for place, axes in enumerate(figure.subplots(1, len(rows), squeeze=False)[0]):
        graph, layout, own = shown[place], layouts[place], slice(bounds[place], bounds[place + 1])
        painter.paint(axes, graph, layout, labels[own] if labels_nodes else graph.colours)
        if labels_nodes:
            axes.scatter(*layout[is_scored[own]].T, s=420, facecolors="none", edgecolors=RED, linewidths=2, zorder=5)
        elif has_labels:
            joined = {arc[:2] for arc in _arc_set(graph)}
            for ends, label in zip(
                chosen.labelled_links.ends[own][is_scored[own]], labels[own][is_scored[own]], strict=True
            ):
                look = {"color": link_colours[label], "lw": 2.8, "ls": "-" if tuple(ends) in joined else ":"}
                look["arrowstyle"] = "->" if chosen.labelled_links.ordered else "-"
                axes.annotate("", layout[ends[1]], layout[ends[0]], arrowprops=look, zorder=2)
        if title:
            axes.set_title(f"graph {rows[place]}", fontsize=11)

    if target.per_node:
        return _finished(figure, title, painter, [("ring of a certified node", RED)] if has_labels else [])
    marks = [(f"certified link, {styles[value].name}", colour) for value, colour in link_colours.items()]
    return _finished(figure, title, painter, marks[:: 1 + len(marks) // _MOST_LINK_NAMES])


def _common_positions(one: Graph, other: Graph) -> list[Array]:
    """Put the nodes that match in the same places, if the graphs have much in common."""
    cores = core_masks(one, other)
    new_names = matching(one, other, cores)
    if new_names is None:
        return [node_positions(skeleton(graph)) for graph in (one, other)]
    ours, theirs = pair_positions([skeleton(one), skeleton(relabelled(other, new_names))], cores[0])
    return [ours, theirs[new_names]]


def _drawable(graph: Graph) -> Graph:
    if not 0 < graph.num_nodes <= MAX_NODES:
        raise ExpgenError(f"draw takes graphs of 1 to {MAX_NODES} nodes, and this one has {graph.num_nodes:,}")
    return graph


def _arc_set(graph: Graph) -> set[tuple[int, int, int]]:
    return set(map(tuple, all_arcs(graph).tolist()))


def _is_formula(graph: Graph, target: Target) -> bool:
    try:
        return target.legend == PLAIN and graph.arcs is None and any(decode(graph).clauses)
    except ExpgenError:
        return False


def _type_styles(graphs: Sequence[Graph], target: Target, formulas: bool) -> Styles:
    colours = np.unique(np.concatenate([graph.colours for graph in graphs]))
    if formulas:
        clause, literal = Style("clause", "s", ORANGE), Style("literal", "o", BLUE)
        return {colour: clause if colour == CLAUSE else literal for colour in colours.tolist()}
    return node_styles(colours, "type", target.legend.nodes)


def _finished(figure: Any, title: str | None, painter: Painter, marks: Lines) -> Any:
    painter.add_legend(figure, marks)
    set_title(figure, title)
    return figure

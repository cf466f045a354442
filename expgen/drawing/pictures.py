"""Drawing a pair side by side, or one graph with its node labels."""

import io
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from expgen.drawing.alignment import aligned
from expgen.drawing.layout import grouped_positions, node_positions, pair_positions
from expgen.graphs.colourful import one_copy
from expgen.graphs.cores import core_masks
from expgen.graphs.graph import Graph, adjacency_matrix
from expgen.graphs.graphset import GraphSet
from expgen.sat.encoding import CLAUSE, decode
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.files import save
from expgen.target import Target

FORMATS = ("png", "svg", "pdf")
MAX_NODES = 500
BLUE, ORANGE, RED, GREY = "#0072b2", "#e69f00", "#d62728", "#8a8f98"

_PALETTE = (GREY, ORANGE, BLUE, "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_UNCOLOURED = ("type 0", "o", GREY)


def new_figure(width: float, height: float) -> Any:
    """Make a figure without pyplot, so that no window system or global state is involved."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else "?" for char in text)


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
    matched = aligned(one, other, cores)
    sides = [one, other if matched is None else matched]
    edge_sets = [set(map(tuple, side.edges.tolist())) for side in sides]
    if matched is None:
        layouts = [node_positions(side) for side in sides]
        changed = set()
    else:
        changed, cores = edge_sets[0] ^ edge_sets[1], (cores[0], cores[0])
        layouts = pair_positions(sides, cores[0])
    formulas = _is_formula(one) and _is_formula(other)
    styles = _styles(np.concatenate([one.colours, other.colours]), formulas, "type")
    aspect = float(np.clip(np.ptp(layouts[0][:, 1]) / max(np.ptp(layouts[0][:, 0]), 1e-9), 0.45, 1.3))
    figure = new_figure(11, 5.3 * aspect + 1.2)
    panels = figure.subplots(1, 2, sharex=True, sharey=True, gridspec_kw={"wspace": 0.1})
    labels = target.graph_classes(graphs)
    for axes, side, row, layout, core in zip(panels, sides, rows, layouts, cores, strict=True):
        marked = np.array([tuple(edge) in changed for edge in side.edges.tolist()], bool)
        _draw(axes, side, layout, side.colours, styles, marked, ~core if core.any() else core)
        label = None if labels is None else int(labels[row])
        meaning = {0: "unsatisfiable, ", 1: "satisfiable, "}.get(label or 0, "") if formulas else ""
        heading = f"graph {row}" + ("" if label is None else f": {meaning}y = {label}")
        if label is not None and target.class_names:
            heading += f", for the label {printable(str(target.class_names[label]))}"
        if title:
            axes.set_title(heading, fontsize=11, parse_math=False)
    extras = [("edge that the other graph lacks", RED)] if changed else []
    if cores[0].any() and not cores[0].all():
        extras.append(("shared components (faded)", "#d5d7db"))
    return _finished(figure, title, styles, extras)


def draw_graph(graphs: GraphSet, target: Target, row: int, title: str | None) -> Any:
    if target.motif:
        return _draw_copies(graphs, target, [row], title)
    if target.certified or target.per == "link":
        return _draw_certified(graphs, target, [row], title)
    graph = _drawable(graphs[row])
    values, noun = graph.colours, "type"
    labels = target.labels(graphs.take([row])) if target.arrays else None
    if labels is not None and target.per_node:
        values, noun = (labels[:, 0], f"{target.values[0]} count") if target.values else (labels, "label")
    elif labels is not None and title:
        named = ", ".join(f"{name}: {value}" for name, value in zip(target.values, labels.ravel(), strict=False))
        title += f" ({named})" if named else f", y = {labels[0]}"
    styles = _styles(values, noun == "type" and _is_formula(graph), noun)
    in_triangle = np.zeros(graph.num_edges, bool)
    if noun != "type" and not target.ranks:
        adjacency = adjacency_matrix(graph)
        on_edges = (adjacency @ adjacency)[tuple(graph.edges.T)] > 0
        if np.array_equal(np.unique(graph.edges[on_edges]), np.flatnonzero(values)):  # the label is about triangles
            in_triangle = on_edges
    figure = new_figure(6.5, 6.5)
    _draw(figure.subplots(), graph, node_positions(graph), values, styles, in_triangle, np.zeros(graph.num_nodes, bool))
    return _finished(figure, title, styles, [("edge of a triangle", RED)] if in_triangle.any() else [])


def _draw_copies(graphs: GraphSet, target: Target, rows: Sequence[int], title: str | None) -> Any:
    """Draw each graph in the shape of the pattern, and mark one colourful copy if the graph has any."""
    figure = new_figure(5.5 * len(rows), 6.2)
    styles = _styles(np.array(target.node_types), False, "colour")
    for axes, row in zip(figure.subplots(1, len(rows), squeeze=False)[0], rows, strict=True):
        graph = _drawable(graphs[row])
        copy = one_copy(graph, target.motif)
        layout = grouped_positions(Graph(len(target.node_types), target.motif), graph.colours)
        marked = np.isin(graph.edges, copy).sum(axis=1) == 2
        _draw(axes, graph, layout, graph.colours, styles, marked, np.zeros(graph.num_nodes, bool))
        if title:
            axes.set_title(f"graph {row}: {'has a copy' if copy else 'has no copy'}", fontsize=11)
    return _finished(figure, title, styles, [("edge of one colourful copy", RED)])


def _draw_certified(graphs: GraphSet, target: Target, rows: Sequence[int], title: str | None) -> Any:
    """Colour the nodes, or the certified links, by their labels. A certified node has a ring."""
    chosen = graphs.take(rows)
    has_labels = target.arrays and target.arrays[0] in chosen.data_per(target.per)
    shown = target.labels(chosen) if has_labels else np.zeros(0, int)
    shown = shown[target.scored(chosen)] if has_labels and target.per == "link" else shown
    styles = {
        number: (f"label {printable(str(target.names_of_classes[number]))}", marker, colour)
        for number, (_, marker, colour) in _styles(shown, False, "label").items()
    }
    if target.per == "link":  # a grey link would pass for a plain edge
        styles = {
            number: (name, marker, RED if colour == GREY else colour)
            for number, (name, marker, colour) in styles.items()
        }

    figure = new_figure(5.5 * len(rows), 6)
    for axes, place in zip(figure.subplots(1, len(rows), squeeze=False)[0], range(len(rows)), strict=True):
        one, graph = chosen.take([place]), _drawable(chosen[place])
        layout = node_positions(graph)
        blank = np.zeros(graph.num_nodes, bool)
        values, own = (target.labels(one), styles) if has_labels and target.per_node else (blank, {0: _UNCOLOURED})
        _draw(axes, graph, layout, values, own, np.zeros(graph.num_edges, bool), blank)
        if has_labels and target.per_node:
            axes.scatter(
                *layout[target.scored(one)].T, s=420, facecolors="none", edgecolors=RED, linewidths=2, zorder=5
            )
        elif has_labels:
            marked, edges = target.scored(one), graph.edges.tolist()
            for ends, label in zip(one.labelled_links.ends[marked].tolist(), target.labels(one)[marked], strict=True):
                axes.plot(*layout[ends].T, color=styles[label][2], lw=2.8, ls="-" if ends in edges else ":", zorder=2)
        if title:
            axes.set_title(f"graph {rows[place]}", fontsize=11)

    if target.per_node:
        return _finished(figure, title, styles, [("ring of a certified node", RED)] if has_labels else [])
    lines = [(f"certified link, {name}", colour) for name, _, colour in styles.values()]
    return _finished(figure, title, {0: _UNCOLOURED}, lines)


def _drawable(graph: Graph) -> Graph:
    if not 0 < graph.num_nodes <= MAX_NODES:
        raise ExpgenError(f"draw takes graphs of 1 to {MAX_NODES} nodes, and this one has {graph.num_nodes:,}")
    return graph


def _is_formula(graph: Graph) -> bool:
    try:
        return any(decode(graph).clauses)
    except ExpgenError:
        return False


def _styles(values: Array, formulas: bool, noun: str) -> dict[int, tuple[str, str, str]]:
    """The name, marker and colour for each node value."""
    present = np.unique(values).tolist()
    if formulas:
        return {value: ("clause", "s", ORANGE) if value == CLAUSE else ("literal", "o", BLUE) for value in present}
    if len(present) > len(_PALETTE):  # too many to name each, so they go by a scale
        from matplotlib import colormaps, colors

        scale = colormaps["viridis"](np.linspace(0, 1, len(present)))
        return {
            value: (f"{noun} {value}", "o", colors.to_hex(rgba)) for value, rgba in zip(present, scale, strict=True)
        }
    places = present if set(present) <= set(range(len(_PALETTE))) else range(len(present))
    return {value: (f"{noun} {value}", "o", _PALETTE[place]) for value, place in zip(present, places, strict=True)}


def _draw(
    axes: Any,
    graph: Graph,
    layout: Array,
    values: Array,
    styles: dict[int, tuple[str, str, str]],
    marked: Array,
    faded: Array,
) -> None:
    from matplotlib.collections import LineCollection

    edge_colours = np.where(marked, RED, np.where(faded[graph.edges].all(axis=1), "#d5d7db", "#555a63"))
    axes.add_collection(
        LineCollection(
            list(layout[graph.edges]), colors=edge_colours.tolist(), linewidths=np.where(marked, 2.8, 1.0).tolist()
        )
    )
    area = min(140, 3500 / graph.num_nodes)
    for value, (_, marker, colour) in styles.items():
        for pale in (False, True):
            points = layout[(values == value) & (faded == pale)].T
            size = area * (0.45 if pale else 1)
            axes.scatter(*points, s=size, marker=marker, c="white", linewidths=0, zorder=3)
            axes.scatter(*points, s=size, marker=marker, c=colour, linewidths=0, alpha=0.3 if pale else 1, zorder=4)
    axes.set_aspect("equal")
    axes.axis("off")


def _finished(
    figure: Any, title: str | None, styles: dict[int, tuple[str, str, str]], lines: list[tuple[str, str]]
) -> Any:
    from matplotlib.lines import Line2D

    handles = [
        Line2D([], [], ls="", marker=marker, color=colour, label=name) for name, marker, colour in styles.values()
    ]
    stride = max(1, math.ceil(len(handles) / len(_PALETTE)))
    handles = [] if list(styles.values()) == [_UNCOLOURED] else handles[::stride]
    handles += [Line2D([], [], lw=2.8, color=colour, label=name) for name, colour in lines]
    if handles:
        legend = figure.legend(handles=handles, loc="outside lower center", ncols=min(5, len(handles)), frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    set_title(figure, title)
    return figure

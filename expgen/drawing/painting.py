"""Painting one graph on given positions, and the legend that explains its colours."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from expgen.graphs.graph import Graph, all_arcs
from expgen.graphs.legend import ATOM_ATTRIBUTES, PLAIN, Legend, Types
from expgen.support.arrays import Array

BLUE, ORANGE, RED, GREY = "#0072b2", "#e69f00", "#d62728", "#8a8f98"
PALE = "#d5d7db"

_PALETTE = (GREY, ORANGE, BLUE, "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_LINE_PALETTE = ("#555a63", BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#8c564b", "#bcbd22")
_ELEMENTS = {"C": GREY, "N": BLUE, "O": "#d55e00", "S": ORANGE}
_LONGEST_NAME = 24
_BEND = 0.3  # between two lines that join the same nodes


class Style(NamedTuple):
    name: str
    marker: str
    colour: str
    text: str = ""  # which is written on the node


Styles = dict[int, Style]
Lines = list[tuple[str, str]]  # the name and the colour of each kind of line
Marks = Collection[tuple[int, int, int]]  # arcs

UNCOLOURED = Style("type 0", "o", GREY)


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else "?" for char in text)


def _colours(numbers: Sequence[int], palette: Sequence[str]) -> dict[int, str]:
    if len(numbers) > len(palette):  # too many to name each, so they go by a scale
        from matplotlib import colormaps, colors

        return dict(
            zip(numbers, map(colors.to_hex, colormaps["viridis"](np.linspace(0, 1, len(numbers)))), strict=True)
        )
    places = numbers if set(numbers) <= set(range(len(palette))) else range(len(numbers))
    return {number: palette[place] for number, place in zip(numbers, places, strict=True)}


def _name(types: Types, number: int, noun: str) -> str:
    return printable(f"{', '.join(types.attributes) or noun} {types.text(number)[:_LONGEST_NAME]}")


def node_styles(values: Array, noun: str, types: Types = PLAIN.nodes) -> Styles:
    present = np.unique(values).tolist()
    if types.attributes == ATOM_ATTRIBUTES:
        return {value: _atom_style(*types.value(value)) for value in present}
    return {value: Style(_name(types, value, noun), "o", own) for value, own in _colours(present, _PALETTE).items()}


def _atom_style(element: str, charge: int, hydrogens: int) -> Style:
    """As in a chemist's drawing, a neutral carbon goes without a letter."""
    text = element + "H" * bool(hydrogens) + f"{hydrogens}" * (hydrogens > 1) + "+" * charge + "-" * -charge
    return Style(element, "o", _ELEMENTS.get(element, "#009e73"), "" if element == "C" and not charge else text)


class Painter:
    """Paints some graphs, which share their styles and one legend."""

    def __init__(self, graphs: Sequence[Graph], legend: Legend, styles: Styles) -> None:
        self._legend = legend
        self._styles = styles
        present = sorted({kind for graph in graphs for kind in all_arcs(graph)[:, 2].tolist()})
        self._is_typed = legend.edge_types > 1 or any(present)
        self._line_colours = _colours(present, _LINE_PALETTE)
        self._has_halos = False
        self._is_directed = legend.directed or any(graph.is_directed for graph in graphs)

    def paint(
        self, axes: Any, graph: Graph, layout: Array, values: Array, marked: Marks = (), faded: Array | None = None
    ) -> None:
        """Paint a graph whose nodes have the styles of `values`. Marked arcs stand out, and faded nodes recede."""
        faded = np.zeros(graph.num_nodes, bool) if faded is None else faded
        area = min(140, 3500 / graph.num_nodes)
        self._paint_arcs(axes, graph, layout, marked, faded, math.sqrt(area) / 2 + 1)
        for value, style in self._styles.items():
            for pale in (False, True):
                points = layout[(values == value) & (faded == pale)]
                shape = {"s": area * (0.45 if pale else 1), "marker": style.marker, "linewidths": 0}
                axes.scatter(*points.T, c="white", zorder=3, **shape)
                axes.scatter(*points.T, c=style.colour, alpha=0.3 if pale or style.text else 1, zorder=4, **shape)
                for x, y in points if style.text else ():
                    axes.text(x, y, style.text, ha="center", va="center", fontsize=8, zorder=6, parse_math=False)
        axes.set_aspect("equal")
        axes.axis("off")

    def _paint_arcs(self, axes: Any, graph: Graph, layout: Array, marked: Marks, faded: Array, radius: float) -> None:
        from matplotlib.collections import LineCollection
        from matplotlib.patches import Circle, FancyArrowPatch

        between = defaultdict(list)
        for source, target, kind in all_arcs(graph).tolist():
            if self._is_directed or source <= target:
                between[min(source, target), max(source, target)].append((source, target, kind))

        straight = []
        for arcs in between.values():
            for place, (source, target, kind) in enumerate(arcs):
                colour = PALE if faded[source] and faded[target] else self._line_colours[kind]
                strokes = [(colour, 1.8 if self._is_typed else 1.0, 1.0)]
                if (source, target, kind) in marked:  # where colours mean types, a mark must not hide them
                    self._has_halos = self._is_typed
                    strokes = [(RED, 7.0, 0.35), *strokes] if self._is_typed else [(RED, 2.8, 1.0)]
                for colour, width, alpha in strokes:
                    look: dict[str, Any] = {"color": colour, "lw": width, "alpha": alpha}
                    if source == target:
                        size = 0.15 + 0.06 * place
                        axes.add_patch(Circle(layout[source] + (0, size), size, fill=False, **look))
                    elif self._is_directed or len(arcs) > 1:
                        bend = _BEND * (place - (len(arcs) - 1) / 2) * (1 if source < target else -1)
                        head = "-|>" if self._is_directed and alpha == 1 else "-"
                        look |= {"shrinkA": radius, "shrinkB": radius, "connectionstyle": f"arc3,rad={bend}"}
                        ends = layout[source], layout[target]
                        axes.add_patch(FancyArrowPatch(*ends, arrowstyle=head, mutation_scale=12, **look))
                    else:
                        straight.append((layout[[source, target]], colour, width, alpha))
        if straight:
            lines, colours, widths, alphas = map(list, zip(*straight, strict=True))
            axes.add_collection(LineCollection(lines, colors=colours, linewidths=widths, alpha=alphas))

    def add_legend(self, figure: Any, marks: Lines) -> None:
        from matplotlib.lines import Line2D

        named = {style.name: style for style in self._styles.values() if not style.text}
        nodes = [Line2D([], [], ls="", marker=s.marker, color=s.colour, label=s.name) for s in named.values()]
        edges = [
            Line2D([], [], lw=1.8, color=colour, label=_name(self._legend.edges, kind, "edge type"))
            for kind, colour in self._line_colours.items()
        ]
        handles = [] if list(named.values()) == [UNCOLOURED] else _thinned(nodes)
        handles += _thinned(edges) if self._is_typed else []
        for name, colour in marks:
            is_halo = self._has_halos and colour == RED
            handles.append(Line2D([], [], lw=7 if is_halo else 2.8, alpha=0.35 if is_halo else 1, c=colour, label=name))
        if handles:
            columns = min(len(handles), 5 if figure.get_figwidth() > 8 else 3)
            legend = figure.legend(handles=handles, loc="outside lower center", ncols=columns, frameon=False)
            for text in legend.get_texts():
                text.set_parse_math(False)


def _thinned(handles: list[Any]) -> list[Any]:
    return handles[:: max(1, math.ceil(len(handles) / len(_PALETTE)))]

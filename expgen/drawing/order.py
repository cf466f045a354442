"""The order of the tests as a diagram, with a model's result on each."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from expgen.drawing.painting import BLUE, GREY, ORANGE, printable
from expgen.drawing.pictures import new_figure, set_title
from expgen.tasks.kinds.motifs.patterns import MOTIF_PATTERNS
from expgen.wl.base import WLTest
from expgen.wl.local_tests import LOCAL
from expgen.wl.registry import named_test, refines, strongest, up_to_level

_WIDTH, _HEIGHT = 0.76, 0.62
_ALL, _SOME, _NONE, _UNTRIED = (BLUE, "white"), (ORANGE, "black"), ("white", "#555a63"), ("#e6e8eb", "black")

Positions = dict[str, tuple[float, float]]


class _Box(NamedTuple):
    text: str
    colours: tuple[str, str]  # of the box and of its text
    is_bold: bool = False


def _next_below(tests: Sequence[WLTest]) -> dict[str, list[str]]:
    """For each of these tests, return the strongest of the other tests that it refines."""
    below = {test: [other for other in tests if other != test and refines(test, other)] for test in tests}
    return {test.name: [other.name for other in strongest(weaker)] for test, weaker in below.items()}


def _positions(below: Mapping[str, Sequence[str]]) -> Positions:
    """Put each test to the right of all the tests that it refines, at their mean height."""
    columns: dict[str, int] = {}
    members = defaultdict(list)
    for name, weaker in below.items():
        columns[name] = max((columns[other] + 1 for other in weaker), default=0)
        members[columns[name]].append(name)
    positions: Positions = {}
    for column, names in sorted(members.items()):
        for place, name in enumerate(names):
            heights = [positions[other][1] for other in below[name]] or [0]
            positions[name] = column, sum(heights) / len(heights) + 0.9 * ((len(names) - 1) / 2 - place)
    return positions


def _draw(axes: Any, boxes: Mapping[str, _Box], below: Mapping[str, Sequence[str]], positions: Positions) -> None:
    from matplotlib.patches import FancyBboxPatch

    for name, (text, (fill, ink), is_bold) in boxes.items():
        x, y = positions[name]
        for start_x, start_y in map(positions.__getitem__, below.get(name, ())):
            # An arrow that skips a column runs level first, so that it passes clear of the boxes there.
            bend = (x - 1 + _WIDTH / 2, start_y)
            axes.plot([start_x + _WIDTH / 2, bend[0]], [start_y] * 2, color=GREY, lw=1, zorder=0)
            arrow = {"arrowstyle": "-|>", "color": GREY, "lw": 1, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 7}
            tip = x - _WIDTH / 2, y + 0.45 * _HEIGHT * math.tanh((start_y - y) / 1.5)
            axes.annotate("", tip, bend, arrowprops=arrow, zorder=1)
        width = _WIDTH * max(1, len(name) / 9)
        edge: dict[str, Any] = {"ec": "black", "lw": 2.2} if is_bold else {"ec": GREY, "lw": 0.8}
        corner = x - _WIDTH / 2, y - _HEIGHT / 2
        axes.add_patch(FancyBboxPatch(corner, width, _HEIGHT, "round,pad=0,rounding_size=0.08", fc=fill, **edge))
        axes.text(corner[0] + width / 2, y, text, ha="center", va="center", fontsize=7, color=ink)
    xs, ys = zip(*positions.values(), strict=True)
    axes.set(xlim=(-0.45, max(xs) + 0.45), ylim=(min(ys) - 0.4, max(ys) + 0.4))
    axes.axis("off")


def _legend(figure: Any, fills: Mapping[str, tuple[str, str]], bold: Sequence[str] = ()) -> None:
    from matplotlib.patches import Patch

    handles = [Patch(fc=fill, ec=GREY, lw=0.8, label=label) for label, (fill, _) in fills.items()]
    handles += [Patch(fc="white", ec="black", lw=2.2, label=label) for label in bold]
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False, fontsize=8)


def draw_order(panels: Mapping[str, tuple[Mapping[str, tuple[int, int]], str | None]], title: str | None) -> Any:
    """Draw the order of the tests once for each model.

    A model's entry has the pairs told apart and the pairs tried for each test, and the test that fits.
    """
    ladder = up_to_level(3)
    positions = _positions(_next_below(ladder))
    # The local tests get rows of their own, along which their arrows reach 2-FWL and 3-FWL without crossing a box.
    positions |= {f"cycles-{longest}": (longest - 2, -2.3) for longest in range(3, 8)}
    positions |= {"cycles-8": (6, -2.9), "graphlets-4": (3, -3.4), "i2": (positions["swl"][0] + 1, -1.5)}
    below = _next_below([*ladder, *LOCAL])

    figure = new_figure(7.6, 3.7 * len(panels) + (0.7 if title else 0.4))
    for axes, (model, (steps, fits)) in zip(
        figure.subplots(len(panels), squeeze=False)[:, 0], panels.items(), strict=True
    ):
        boxes = {name: _placed_box(name, *steps.get(name, (0, 0)), name == fits) for name in positions}
        _draw(axes, boxes, below, positions)
        _name_panel(axes, model)
    _legend(figure, {"all pairs told apart": _ALL, "some": _SOME, "none": _NONE}, ["the test that fits"])
    set_title(figure, title)
    return figure


def _placed_box(name: str, found: int, pairs: int, fits: bool) -> _Box:
    if not pairs:
        return _Box(name.upper(), _UNTRIED, fits)
    colours = {pairs: _ALL, 0: _NONE}.get(found, _SOME)
    return _Box(f"{name.upper()}\n{found} of {pairs}", colours, fits)


def _name_panel(axes: Any, model: str) -> None:
    title = textwrap.fill(printable(model), 36)  # a longer line would run into the top box
    axes.text(0, 0.95, title, va="top", fontsize=9, parse_math=False, transform=axes.transAxes)


def draw_motif_steps(results: Mapping[str, Mapping[str, tuple[float, str, bool]]]) -> Any:
    """Draw a panel for each model.

    A task's result is its accuracy, its verdict and whether the protocol was changed.
    """
    figure = new_figure(7.2, 0.4 + 1.85 * len(results))
    below = _next_below(list(map(named_test, MOTIF_PATTERNS)))
    positions = _positions(below)
    # The second task of the step sswl stands above the first.
    positions["sswl-only"], below["sswl-only"] = (positions["sswl"][0], positions["sswl"][1] + 0.75), below["sswl"]
    below["slfwl"] = [*below["slfwl"], "sswl-only"]
    fills = {"learned": _ALL, "separates": _SOME, "not separated": _NONE}
    for axes, (model, found) in zip(figure.subplots(len(results), squeeze=False)[:, 0], results.items(), strict=True):
        boxes = {name: _Box(name.upper(), _UNTRIED) for name in positions}
        for name, (accuracy, verdict, is_changed) in found.items():
            mark = "†" if is_changed else ""
            boxes[name] = _Box(f"{name.upper()}\n{accuracy:.1%}{mark}", fills.get(verdict, _UNTRIED))
        _draw(axes, boxes, below, positions)
        _name_panel(axes, model)
    _legend(
        figure,
        {"learned": _ALL, "separates, but did not learn": _SOME, "not seen to separate": _NONE, "not run": _UNTRIED},
    )
    return figure

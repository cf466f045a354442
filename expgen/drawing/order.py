"""The order of the tests as a diagram, with a model's result on each."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from expgen.drawing.pictures import BLUE, GREY, ORANGE, new_figure, set_title
from expgen.wl.local_tests import LOCAL
from expgen.wl.registry import up_to_level

_WIDTH, _HEIGHT = 0.76, 0.62
_FILLS = {"all pairs told apart": (BLUE, "white"), "some": (ORANGE, "black"), "none": ("white", "#555a63")}


def _positions() -> dict[str, tuple[float, float]]:
    """A test stands to the right of all that it refines, at their mean height."""
    columns: dict[str, int] = {}
    members = defaultdict(list)
    for test in up_to_level(3):
        columns[test.name] = max((columns[name] + 1 for name in test.refines), default=0)
        members[columns[test.name]].append(test)
    positions: dict[str, tuple[float, float]] = {}
    for column, tests in sorted(members.items()):
        for place, test in enumerate(tests):
            heights = [positions[name][1] for name in test.refines] or [0]
            positions[test.name] = column, sum(heights) / len(heights) + 0.9 * ((len(tests) - 1) / 2 - place)
    # The local tests lie beside the ladder, in rows of their own.
    positions |= {f"cycles-{longest}": (longest - 2, -2.0) for longest in range(3, 9)}
    return positions | {"graphlets-4": (3, -2.85), "i2": (8, -2.0)}


def draw_order(steps: Mapping[str, tuple[int, int]], fits: str | None, title: str | None) -> Any:
    from matplotlib.patches import FancyBboxPatch, Patch

    figure, positions = new_figure(7.6, 4.1 if title else 3.8), _positions()
    axes = figure.subplots()
    for test in (*up_to_level(3), *LOCAL):
        x, y = positions[test.name]
        weaker = [] if test.name == "i2" else test.refines  # its arrow from swl would cross the whole picture
        for start_x, start_y in map(positions.__getitem__, weaker):
            # An arrow that skips a column runs level first, so that it passes clear of the boxes there.
            bend = (x - 1 + _WIDTH / 2, start_y)
            axes.plot([start_x + _WIDTH / 2, bend[0]], [start_y] * 2, color=GREY, lw=1)
            arrow = {"arrowstyle": "-|>", "color": GREY, "lw": 1, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 7}
            axes.annotate(
                "", (x - _WIDTH / 2, y + min(0.25 * (start_y - y), 0.4 * _HEIGHT)), bend, arrowprops=arrow, zorder=1
            )
        text, (fill, ink) = test.name.upper(), ("#e6e8eb", "black")
        width = _WIDTH * max(1, len(text) / 8)
        if test.name in steps:
            found, pairs = steps[test.name]
            text += f"\n{found} of {pairs}"
            fill, ink = _FILLS["all pairs told apart" if found == pairs else "some" if found else "none"]
        edge: dict[str, Any] = {"ec": "black", "lw": 2.2} if test.name == fits else {"ec": GREY, "lw": 0.8}
        corner = x - _WIDTH / 2, y - _HEIGHT / 2
        axes.add_patch(FancyBboxPatch(corner, width, _HEIGHT, "round,pad=0,rounding_size=0.08", fc=fill, **edge))
        axes.text(corner[0] + width / 2, y, text, ha="center", va="center", fontsize=7, color=ink)
    axes.set(xlim=(-0.45, max(x for x, _ in positions.values()) + 0.45), ylim=(-3.25, 1.3))
    axes.axis("off")
    handles = [Patch(fc=fill, ec=GREY, lw=0.8, label=name) for name, (fill, _) in _FILLS.items()]
    handles.append(Patch(fc="white", ec="black", lw=2.2, label="the test that fits"))
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False, fontsize=8)
    set_title(figure, title)
    return figure

"""An audit as one HTML page that needs no network and runs no script."""

import base64
from collections.abc import Iterator
from html import escape
from typing import Any

from expgen.audit.tables import Section, statistic_groups, tables
from expgen.dataset import Dataset
from expgen.drawing import painting, pictures
from expgen.store.manifest import Json
from expgen.version import VERSION

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1f24; background: #fff; max-width: 60rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2rem; border-bottom: 1px solid #d5d7db }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .25rem 1.5rem .25rem 0; border-bottom: 1px solid #eceef1 }
th, thead + tbody td { white-space: nowrap }
p, footer { color: #555a63 }
img { max-width: 100%; break-inside: avoid }
"""
_EXAMPLES = 2


def html_page(found: Json, data: Dataset) -> bytes:
    title = escape(f"Audit of {found['name']}")
    sections = [_table(table) for table in tables(found)]
    sections += ["<h2>Plots</h2>", *(_image(*plot) for plot in _plots(found))]
    if examples := [_image(*example) for example in _examples(found, data)]:
        sections += ["<h2>Examples</h2>", *examples]
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title><link rel="icon" href="data:,"><style>{_STYLE}</style></head>
<body><h1>{title}</h1>
{"".join(sections)}
<footer>Computed by expgen {VERSION} from the graphs alone.</footer></body></html>
""".encode(errors="replace")


def _table(table: Section) -> str:
    head = "".join(f"<th>{escape(cell)}</th>" for cell in table.header)
    body = "".join(
        f"<tr>{f'<td>{escape(first)}</td>' if head else f'<th>{escape(first)}</th>'}"
        + "".join(f"<td>{escape(cell)}</td>" for cell in rest)
        + "</tr>"
        for first, *rest in table.rows
    )
    head = f"<thead><tr>{head}</tr></thead>" if head else ""
    note = f"<p>{escape(table.note)}</p>" if table.note else ""
    return f'<h2>{escape(table.title)}</h2><div class="scroll"><table>{head}<tbody>{body}</tbody></table></div>{note}\n'


def _image(description: str, figure: Any) -> str:
    data = base64.b64encode(pictures.rendered(figure, "png")).decode()
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{data}">\n'


def _plots(found: Json) -> Iterator[tuple[str, Any]]:
    figure = pictures.new_figure(10, 3.6)
    sizes, ladder = figure.subplots(1, 2)
    sizes.bar(list(map(int, found["sizes"])), list(found["sizes"].values()), color=painting.BLUE)
    sizes.set(title="Graph sizes", xlabel="nodes", ylabel="graphs")
    for axis in (sizes.xaxis, sizes.yaxis):
        axis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    tests = [test for test in reversed(found["tests"]) if test.get("pairs")]
    shares = [100 * test["separated"] / test["pairs"] for test in tests]
    ladder.bar_label(ladder.barh([test["test"] for test in tests], shares, color=painting.BLUE), fmt="%.1f", padding=3)
    ladder.set(title="Pairs separated", xlabel="%", xlim=(0, 118), xticks=range(0, 101, 25))
    yield "Graph sizes, and the share of pairs that each test separates", figure

    if found["shortcuts"]:
        check = next(iter(found["shortcuts"].values()))
        figure = pictures.new_figure(10, 6.4)
        panels = figure.subplots(2, 2).ravel()
        panels[-1].axis("off")
        for axes, (title, result) in zip(panels, statistic_groups(check).items(), strict=False):
            names = list(result["statistics"])[:10][::-1]
            colours = [painting.RED if name in result["leaking"] else painting.GREY for name in names]
            axes.barh(names, [100 * result["statistics"][name] - 50 for name in names], left=50, color=colours)
            axes.set(
                title=f"{title.capitalize()} statistics (red: leaks)", xlabel="% ordered the same way", xlim=(50, 100)
            )
        yield "The statistics that best order the two classes", figure


def _examples(found: Json, data: Dataset) -> Iterator[tuple[str, Any]]:
    sizes = data.graphs.num_nodes
    fits = (sizes > 0) & (sizes <= pictures.MAX_NODES // 2)
    if found["pairing"] == "neighbours":
        for pair in (fits[::2] & fits[1::2]).nonzero()[0][:_EXAMPLES].tolist():
            yield f"Pair {pair}", pictures.draw_pair(data.graphs, data.target, (2 * pair, 2 * pair + 1), f"Pair {pair}")
    else:
        for row in fits.nonzero()[0][:_EXAMPLES].tolist():
            yield f"Graph {row}", pictures.draw_graph(data.graphs, data.target, row, f"Graph {row}")

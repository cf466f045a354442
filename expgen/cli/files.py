"""The commands `audit`, `compare`, `draw` and `encode`, which also take other people's files."""

from pathlib import Path
from typing import Any

import click

from expgen.cli.command import (
    Command,
    file_options,
    file_path,
    json_option,
    no_title_option,
    opened,
    pairs_option,
    time_limit_option,
)
from expgen.cli.console import say, say_json, say_read, say_table, warn
from expgen.support.errors import OptionError, one_of, whole_number
from expgen.support.memory import cpus_available
from expgen.text.terminal import progress_bars


@click.command(cls=Command)
@click.argument("path")
@click.option("--html", type=file_path, help="Also write one self-contained page, with plots and examples.")
@click.option("--max-level", default=2, help="The highest FWL level to run.")
@click.option(
    "--test",
    "tests",
    multiple=True,
    metavar="NAME|FILE.py:FUNCTION",
    help="Also run this test, such as cycles-6, or a function of your own. Repeatable.",
)
@click.option(
    "--ignore", multiple=True, metavar="edge-types|directions", help="Audit the graphs without that. Repeatable."
)
@pairs_option
@file_options
@json_option
def audit(
    path: str,
    html: Path | None,
    max_level: int,
    tests: tuple[str, ...],
    ignore: tuple[str, ...],
    pairs: str,
    as_json: bool,
    **reading: Any,
) -> int:
    """Find what a dataset or graph file really tests, and what leaks.

    The exit status is 1 if a SAT label is wrong.
    """
    from expgen.audit.findings import findings, ignoring
    from expgen.audit.page import html_page
    from expgen.audit.tables import tables
    from expgen.support.files import save

    if html and html.resolve() == Path(path).resolve():
        raise OptionError("--html would overwrite the file that is audited")
    (data,) = opened(reading, path)
    data = ignoring(data, ignore)
    with progress_bars() as progress:
        found = findings(data, max_level, pairs, progress, parallel=cpus_available() > 1, tests=tests)
    say_read(data)
    if as_json:
        say_json(found)
    else:
        say(f"Audit of {found['name']}")
        for table in tables(found):
            say("", table.title)
            say_table(table.header, table.rows)
            if table.note:
                say(table.note)
    if html:
        save(html, html_page(found, data))
        if not as_json:
            say("", f"Wrote {html}")
    return 1 if found["formulas"] and found["formulas"]["wrong_labels"] else 0


@click.command(cls=Command)
@click.argument("a")
@click.argument("b", required=False)
@click.option("--max-level", default=3, help="The highest FWL level to run.")
@click.option(
    "--test",
    "tests",
    multiple=True,
    metavar="NAME",
    help="Also run this test, such as cycles-6, graphlets-4 or i2. Repeatable.",
)
@click.option("--pair", type=int, metavar="I", help="With one file: compare its graphs 2I and 2I+1.")
@time_limit_option
@file_options
@json_option
def compare(
    a: str,
    b: str | None,
    max_level: int,
    tests: tuple[str, ...],
    pair: int | None,
    time_limit: float,
    as_json: bool,
    **reading: Any,
) -> None:
    """Compare two graphs or formulas, from two files or from one."""
    from expgen.audit.comparison import comparison, two_graphs
    from expgen.audit.tables import edge_label_notes, percent
    from expgen.wl.registry import level_test

    if b is not None and pair is not None:
        raise OptionError("--pair goes with one file, not with two")
    datasets = opened(reading, a, b)
    result = comparison(*two_graphs(datasets, pair), max_level, time_limit, tests)
    result["edge_labels_left_out"] = sorted({item for data in datasets for item in data.edge_labels})
    say_read(*datasets)
    if as_json:
        return say_json(result)
    if result["level"]:
        when = "" if result["round"] is None else f", in round {result['round']}"
        verdict = f"at level {result['level']}, {result['level_name']}{when}"
    else:
        verdict = "at no level" if result["isomorphic"] else f"at no level up to {level_test(max_level).label}"
    rows = [[name, "{:,} and {:,}".format(*result[name])] for name in ("nodes", "edges")]
    rows += [["isomorphic", "yes" if result["isomorphic"] else "no"], ["separated", verdict]]
    if result["differs_only_in"]:
        rows.append(["differ only in", f"their {' and '.join(result['differs_only_in'])}"])
    if "satisfiable" in result:
        words = {True: "satisfiable", False: "unsatisfiable", None: "not solved in time"}
        rows.append(["formulas", " and ".join(words[answer] for answer in result["satisfiable"])])
    say_table([], rows)
    say(*edge_label_notes(result))
    if result["level"] or tests:
        verdicts = {True: "yes", False: "no", None: "not computed"}
        rows = [
            [
                entry["test"],
                verdicts[entry["separated"]] + ("" if entry["round"] is None else f", in round {entry['round']}"),
                percent(entry["best_accuracy"]),
                entry["bounds"],
            ]
            for entry in result["tests"]
        ]
        say("")
        say_table(["test", "separates", "best accuracy on the pair", "models that it bounds"], rows)


@click.command(cls=Command)
@click.argument("path")
@click.option("--out", required=True, type=file_path, help="A .png, .svg or .pdf file.")
@click.option("--pair", type=int, metavar="I", help="Draw graphs 2I and 2I+1.  [default: 0]")
@click.option("--graph", type=int, metavar="I", help="Draw one graph. For node tasks, graph 0 is the default.")
@click.option("--split", help="Count --pair and --graph within this split.")
@no_title_option
@file_options
def draw(
    path: str, out: Path, pair: int | None, graph: int | None, split: str | None, no_title: bool, **reading: Any
) -> None:
    """Draw a pair with its difference marked, or a graph with its labels."""
    from expgen.drawing import pictures

    pictures.picture_format(out)
    if pair is not None and graph is not None:
        raise OptionError("give --pair or --graph, not both")
    (data,) = opened(reading, path)
    graphs = data.graphs if split is None else data.graphs.take(data.splits[one_of("--split", split, data.splits)])
    title = None if no_title else data.name + (f", {split}" if split else "")
    paired = data.target.paired or not data.target.arrays
    if len(graphs) > 1 and (pair is not None or (graph is None and paired)):
        pair = whole_number("--pair", pair or 0, 0, len(graphs) // 2 - 1)
        figure = pictures.draw_pair(graphs, data.target, (2 * pair, 2 * pair + 1), title and f"{title}, pair {pair}")
    elif pair is not None:
        raise OptionError(f"--pair needs two graphs, and {path} holds one")
    else:
        graph = whole_number("--graph", graph or 0, 0, len(graphs) - 1)
        figure = pictures.draw_graph(graphs, data.target, graph, title and f"{title}, graph {graph}")
    pictures.save_figure(figure, out)
    say_read(data)
    say(f"Wrote {out}")


@click.command(cls=Command)
@click.argument("files", nargs=-1, required=True)
@click.option("--out", required=True, metavar="DATASET", help="The folder to write.")
@time_limit_option
@click.option("--force", is_flag=True, help="Replace the dataset in --out, once the new one is whole.")
@json_option
def encode(files: tuple[str, ...], out: str, time_limit: float, force: bool, as_json: bool) -> int:
    """Turn DIMACS files, or folders of them, into a labelled dataset.

    A formula that is not solved in time is named and left out, and the exit status is then 1.
    """
    from expgen.cli.make import report
    from expgen.engine.run import SearchRunner
    from expgen.engine.workers import Workers
    from expgen.tasks.kinds.formulas.kind import FORMULAS

    with progress_bars() as progress:
        dataset = FORMULAS.make(
            FORMULAS.plan({"files": files, "time_limit": time_limit}), out, SearchRunner(Workers(), progress), force
        )
    report(dataset, as_json)
    unsolved = dataset.manifest["splits"][0]["summary"]["unsolved"]
    for name in unsolved:
        warn(f"{name} was not solved within the time limit of {time_limit:g} s, and is left out")
    return 1 if unsolved else 0

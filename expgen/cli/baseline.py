"""The command `baseline`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from expgen.cli.command import Command, file_options, file_path, json_option, no_title_option, opened
from expgen.cli.console import say, say_json, say_read, say_table, warn
from expgen.cli.models import tabulate, training_options
from expgen.text.table import table_format

if TYPE_CHECKING:
    from expgen.evaluation.table import ResultsTable
    from expgen.training.scores import Comparison


@click.command(cls=Command)
@click.argument("dataset")
@training_options("data/BASELINE", default=["gcn"])
@click.option("--test-on", metavar="DATASET", help="Also test on all of a second dataset.")
@click.option("--plot", type=file_path, help="Draw the learning curves to a .png, .svg or .pdf file.")
@no_title_option
@file_options
@json_option
def baseline(
    dataset: str,
    models: tuple[str, ...],
    test_on: str | None,
    folds: int | None,
    no_title: bool,
    as_json: bool,
    **options: Any,
) -> int:
    """Train built-in models or your own, select on validation, and report on test.

    The exit status is 1 if a job failed. After a failure or Ctrl-C, the table has the models that were finished.
    """
    from expgen.data.view import View
    from expgen.drawing import pictures
    from expgen.evaluation.protocols.own_dataset import OwnDataset
    from expgen.training.curves import plot_curves
    from expgen.training.scores import Comparison

    if options["plot"]:
        pictures.picture_format(options["plot"])
    datasets = opened(options, dataset, test_on)
    benchmark = OwnDataset.alone(View.of(datasets[0]), folds, View.of(datasets[1]) if test_on else None)
    has_latex = any(table_format(path) == ".tex" for path in options["table"])

    def finish(table: "ResultsTable", plot: Path | None) -> "Comparison":
        missing = [*table.failures.values(), *table.unfinished.values()]
        comparison = Comparison([table.results[key] for key in table.cells], missing)
        say_read(*datasets)
        _show(comparison, as_json)
        if plot:
            figure = pictures.new_figure(8, 4)
            plot_curves(figure.subplots(), comparison.to_dict()["results"], None if no_title else datasets[0].name)
            pictures.save_figure(figure, plot)
        return replace(comparison, paper=table.grid())

    return tabulate(models, [benchmark], options, finish, as_json, with_ceilings=has_latex)


def _show(comparison: "Comparison", as_json: bool) -> None:
    for scores in comparison.results:
        for warning in scores.warnings:
            warn(warning)
    if as_json:
        say_json(comparison.to_dict())
        return
    grid = comparison.grid()
    costs = [
        [", ".join(str(run["best_epoch"]) for run in one.runs), f"{sum(run['seconds'] for run in one.runs):.0f}"]
        for one in comparison.results
        for _ in one.test
    ]
    say(grid.caption, "")
    say_table([*grid.header, "best epoch", "seconds"], [row + cost for row, cost in zip(grid.rows, costs, strict=True)])
    say(*grid.notes, *(f"Note: {note}." for scores in comparison.results for note in scores.remarks))

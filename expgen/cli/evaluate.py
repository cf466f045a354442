"""The command `evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from expgen.cli.command import Command, file_options, file_path, json_option
from expgen.cli.console import say, say_json, say_read, say_table
from expgen.cli.models import tabulate, training_options

if TYPE_CHECKING:
    from expgen.evaluation.table import ResultsTable


@click.command(cls=Command)
@training_options("data/EVALUATE", required=True)
@click.option(
    "--on",
    multiple=True,
    metavar="NAME|PATH,...",
    help="Benchmarks, or paths of datasets. Repeatable.  [default: exp,cexp,csl,sr25,brec,count,substructures]",
)
@click.option(
    "--stopping-loss", type=click.FloatRange(0, 1), help="On BREC, stop training a pair at this loss.  [default: 0.2]"
)
@click.option("--weight-decay", type=click.FloatRange(0, 1), help="On BREC, Adam's weight decay.  [default: 0.0001]")
@click.option("--quick", is_flag=True, help="Try the command on a little of the data. The scores are not comparable.")
@click.option("--plot", type=file_path, help="Draw the results on the motif suite to a .svg, .pdf or .png file.")
@file_options
@json_option
def evaluate(
    models: tuple[str, ...], on: tuple[str, ...], folds: int | None, quick: bool, as_json: bool, **options: Any
) -> int:
    """Make a paper's table of models against the published benchmarks and expgen's suites.

    The exit status is 1 if a job failed. After a failure or Ctrl-C, the table has the cells that were finished.
    """
    from expgen.data import READING_OPTIONS
    from expgen.evaluation.benchmarks import chosen_benchmarks
    from expgen.evaluation.run import USUAL
    from expgen.evaluation.table import require_motif_tasks

    benchmarks = chosen_benchmarks(on or USUAL, quick, folds, {name: options.pop(name) for name in READING_OPTIONS})
    if options["plot"]:
        require_motif_tasks(benchmarks, options["plot"])

    def finish(table: "ResultsTable", plot: Path | None) -> "ResultsTable":
        say_read(*(benchmark.data for benchmark in benchmarks))
        _show(table, as_json)
        if plot:
            table.plot(plot)
        return table

    return tabulate(models, benchmarks, options, finish, as_json, with_ceilings=True)


def _show(table: "ResultsTable", as_json: bool) -> None:
    if as_json:
        say_json(table.to_dict())
        return
    grid = table.grid()
    say(grid.caption, "")
    say_table(grid.header, [row for group in grid.groups for row in (*group, [])][:-1])
    say("", *grid.notes, *(f"Note: {remark}." for remark in table.remarks))

"""The command `evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from expgen.cli.command import Command, file_path, json_option
from expgen.cli.console import error, say, say_json, say_read, say_table
from expgen.cli.models import beside_earlier, running, say_devices, seeds_of, training_options, write_tables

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
@json_option
def evaluate(
    models: tuple[str, ...],
    on: tuple[str, ...],
    quick: bool,
    table: list[Path],
    plot: Path | None,
    as_json: bool,
    **options: Any,
) -> int:
    """Make a paper's table of models against the published benchmarks and expgen's suites.

    The exit status is 1 if a job failed. After a failure or Ctrl-C, the table has the cells that were finished.
    """
    from expgen.evaluation import run
    from expgen.models.jobs import Interrupted

    seeds = seeds_of(options)
    try:
        with running(options) as runner:
            result = run.evaluated(models, options, on or run.USUAL, seeds, quick, plot, runner)
    except Interrupted as interruption:
        if interruption.finished.cells:
            _show(interruption.finished, list(map(beside_earlier, table)), None, as_json)
        raise
    _show(result, table, plot, as_json)
    return 1 if result.failures else 0


def _show(result: "ResultsTable", tables: list[Path], plot: Path | None, as_json: bool) -> None:
    for failure in result.failures.values():
        error(failure)
    say_read(*(benchmark.data for benchmark in result.benchmarks))
    if as_json:
        say_json(result.to_dict())
    else:
        grid = result.grid()
        say(grid.caption, "")
        say_table(grid.header, [row for group in grid.groups for row in (*group, [])][:-1])
        say("", *grid.notes, *(f"Note: {remark}." for remark in result.remarks))
        say_devices(cell.device for cell in result.cells.values())
    write_tables(result, tables, plot, as_json)

"""The command `evaluate`."""

from pathlib import Path
from typing import Any

import click

from expgen.cli.command import Command, file_path, json_option
from expgen.cli.console import error, say, say_json, say_read, say_table
from expgen.cli.models import running, seeds_of, training_options, write_tables


@click.command(cls=Command)
@training_options("data/EVALUATE", required=True)
@click.option(
    "--on",
    multiple=True,
    metavar="NAME|PATH,...",
    help="Benchmarks, or paths of datasets. Repeatable.  [default: exp,cexp,csl,sr25,brec,count,substructures]",
)
@click.option("--quick", is_flag=True, help="Try the command on a little of the data. The scores are not comparable.")
@click.option("--plot", type=file_path, help="Draw the results on the motif suite to a .svg, .pdf or .png file.")
@json_option
def evaluate(models: tuple[str, ...], on: tuple[str, ...], table: list[Path], as_json: bool, **options: Any) -> int:
    """Make a paper's table of models against the published benchmarks and the motif suite.

    The exit status is 1 if a job failed.
    """
    from expgen.evaluation import run

    seeds = seeds_of(options)
    with running(options) as settings:
        result = run.evaluate(models, on or run.USUAL, seeds, **settings, **options)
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
    write_tables(result, table, options["plot"], as_json)
    return 1 if result.failures else 0

"""The command `baseline`."""

from pathlib import Path
from typing import Any

import click

from expgen.cli.command import Command, file_options, file_path, json_option, no_title_option, opened
from expgen.cli.console import error, say, say_json, say_read, say_table, warn
from expgen.cli.models import running, seeds_of, training_options, write_tables
from expgen.support.errors import ExpgenError, OptionError, share

_positive = click.IntRange(1)


@click.command(cls=Command)
@click.argument("dataset")
@training_options("data/BASELINE", default=["gcn"])
@click.option(
    "--rni",
    multiple=True,
    type=float,
    metavar="SHARE",
    help="For gcn and gin, the share of input dimensions that are random. Repeatable.",
)
@click.option("--ids", is_flag=True, help="For gcn and gin, add a run with unique node ids.")
@click.option(
    "--distribution", type=click.Choice(["normal", "uniform", "discrete"]), help="The random features' distribution."
)
@click.option("--width", type=_positive, help="The hidden width of the built-in models.  [default: by model and task]")
@click.option("--layers", type=_positive, help="The depth of the built-in models.  [default: by model and task]")
@click.option("--folds", type=click.IntRange(2), help="Cross-validate, instead of using the dataset's split.")
@click.option(
    "--time-budget",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Limit each model's training time. Results then depend on the machine.",
)
@click.option("--test-on", metavar="DATASET", help="Also test on all of a second dataset.")
@click.option("--plot", type=file_path, help="Draw the learning curves to a .png, .svg or .pdf file.")
@no_title_option
@file_options
@json_option
def baseline(
    dataset: str,
    models: tuple[str, ...],
    rni: tuple[float, ...],
    ids: bool,
    test_on: str | None,
    folds: int | None,
    table: list[Path],
    plot: Path | None,
    no_title: bool,
    as_json: bool,
    **options: Any,
) -> int:
    """Train built-in models or your own, select on validation, and report on test.

    The exit status is 1 if a job failed.
    """
    from expgen.drawing import pictures
    from expgen.models.jobs import JobRunner
    from expgen.models.networks.settings import MESSAGE_PASSING
    from expgen.models.request import ALL_OPTIONS, Request, requests
    from expgen.training.cross_validation import training
    from expgen.training.curves import plot_curves
    from expgen.training.scores import Comparison

    if plot:
        pictures.picture_format(plot)
    variants: list[dict[str, Any]] = [{"rni": share("--rni", value)} for value in dict.fromkeys(rni)] + [
        {"ids": True}
    ] * ids
    if variants and not set(MESSAGE_PASSING) & set(models):
        raise OptionError("--rni and --ids apply to --model gcn and gin only")
    datasets, seeds = opened(options, dataset, test_on), seeds_of(options)
    with running(options) as settings:
        entrants = [
            Request.of(request.source, request.options | variant, ALL_OPTIONS) if variant else request
            for request in requests(models, options)
            for variant in (variants if variants and request.source in MESSAGE_PASSING else [{}])
        ]
        experiments = [training(one, datasets[0], datasets[1] if test_on else None, folds, seeds) for one in entrants]
        results = JobRunner(**settings).run(experiments)
    failures = [result for result in results if isinstance(result, ExpgenError)]
    result = Comparison([result for result in results if result not in failures])
    for failure in failures:
        error(str(failure))
    if not result.results:
        return 1
    say_read(*datasets)
    for warning in (warning for scores in result.results for warning in scores.warnings):
        warn(warning)
    if as_json:
        say_json(result.to_dict() | {"failures": list(map(str, failures))})
    else:
        grid = result.grid()
        costs = [
            [", ".join(str(run["best_epoch"]) for run in one.runs), f"{sum(run['seconds'] for run in one.runs):.0f}"]
            for one in result.results
            for _ in one.test
        ]
        say(grid.caption, "")
        say_table(
            [*grid.header, "best epoch", "seconds"], [row + cost for row, cost in zip(grid.rows, costs, strict=True)]
        )
        say(*grid.notes, *(f"Note: {note}." for scores in result.results for note in scores.remarks))
    if plot:
        figure = pictures.new_figure(8, 4)
        plot_curves(figure.subplots(), result.to_dict()["results"], None if no_title else datasets[0].name)
        pictures.save_figure(figure, plot)
    write_tables(result, table, plot, as_json)
    return 1 if failures else 0

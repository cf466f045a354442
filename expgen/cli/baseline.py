"""The command `baseline`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from expgen.cli.command import Command, file_options, file_path, json_option, no_title_option, opened
from expgen.cli.console import error, say, say_json, say_read, say_table, warn
from expgen.cli.models import beside_earlier, running, say_devices, seeds_of, training_options, write_tables
from expgen.support.errors import ExpgenError, OptionError, share

if TYPE_CHECKING:
    from expgen.data.view import View
    from expgen.models.request import Request
    from expgen.training.scores import Comparison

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

    The exit status is 1 if a job failed. After a failure or Ctrl-C, the table has the models that were finished.
    """
    from expgen.data.view import View
    from expgen.drawing import pictures
    from expgen.models.jobs import Interrupted
    from expgen.training.cross_validation import training
    from expgen.training.curves import plot_curves
    from expgen.training.scores import Comparison

    if plot:
        pictures.picture_format(plot)
    entrants = _entrants(models, rni, ids, options)
    datasets = opened(options, dataset, test_on)
    seeds = seeds_of(options)
    view = View.of(datasets[0])
    second = View.of(datasets[1]) if test_on else None
    interruption = None
    try:
        with running(options) as runner:
            results = runner.run([training(request, view, second, folds, seeds) for request in entrants])
    except Interrupted as stop:
        interruption, results = stop, stop.finished

    failures = [str(result) for result in results if isinstance(result, ExpgenError)]
    comparison = Comparison([result for result in results if not isinstance(result, ExpgenError)], failures)
    if interruption and not comparison.results:
        raise interruption
    for failure in failures:
        error(failure)
    if comparison.results:
        say_read(*datasets)
        _show(comparison, as_json)
        if interruption:
            table, plot = list(map(beside_earlier, table)), plot and beside_earlier(plot)
        if plot:
            figure = pictures.new_figure(8, 4)
            plot_curves(figure.subplots(), comparison.to_dict()["results"], None if no_title else datasets[0].name)
            pictures.save_figure(figure, plot)
        if any(path.suffix.lower() == ".tex" for path in table):
            comparison = _for_a_paper(comparison, view)
        write_tables(comparison, table, plot, as_json)
    if interruption:
        raise interruption
    return 1 if failures else 0


def _for_a_paper(comparison: "Comparison", view: "View") -> "Comparison":
    from expgen.evaluation.ceilings import ceilings_by_column
    from expgen.wl.registry import level_test, named_test

    data, first = view.dataset, comparison.results[0]
    tests = dict.fromkeys([*map(named_test, data.target.claims.equivalent_under), level_test(1), level_test(2)])
    ceilings = {}
    for test in tests:
        with suppress(ExpgenError):  # such as graphs that are too large for the test
            ceilings[test.name] = ceilings_by_column(
                test, data, view.rows, first.folds, lambda split: split if split in first.test else None
            )
    return replace(comparison, ceilings=ceilings, task=data.about.task if data.about else "")


def _entrants(models: tuple[str, ...], rni: tuple[float, ...], ids: bool, options: dict[str, Any]) -> list["Request"]:
    """Return a request for each model, and for each way of giving GCN or GIN node identities."""
    from expgen.models.networks.settings import MESSAGE_PASSING
    from expgen.models.request import Request, requests, variant_name

    variants: list[dict[str, Any]] = [{"rni": share("--rni", value)} for value in dict.fromkeys(rni)]
    if ids:
        variants.append({"ids": True})
    plain = requests(models, options)
    if variants and not any(request.source in MESSAGE_PASSING for request in plain):
        raise OptionError("--rni and --ids apply to --model gcn and gin only")
    entrants = []
    for request in plain:
        if variants and request.source in MESSAGE_PASSING:
            for variant in variants:
                entrants.append(
                    Request.of(request.source, request.options | variant, request.name + variant_name(variant))
                )
        else:
            entrants.append(request)
    return entrants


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
    say_devices(scores.settings["device"] for scores in comparison.results)

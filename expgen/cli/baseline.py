"""baseline."""

import sys
from contextlib import redirect_stdout
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from expgen.cli import command
from expgen.cli.command import Command, file_options, file_path, json_option, no_title_option
from expgen.cli.console import say, say_json, say_table, warn
from expgen.errors import OptionError, share
from expgen.files import save
from expgen.terminal import progress_bars

_positive = click.IntRange(1)
_above_zero = click.FloatRange(0, min_open=True)


@click.command(cls=Command)
@click.argument("dataset")
@command.models_option(default=["gcn"])
@click.option(
    "--rni",
    multiple=True,
    type=float,
    metavar="SHARE",
    help="gcn, gin: the share of input dimensions that are random. Repeatable.",
)
@click.option("--ids", is_flag=True, help="gcn, gin: a run with unique node ids.")
@click.option("--distribution", type=click.Choice(["normal", "uniform", "discrete"]), help="Of the random features.")
@click.option("--width", type=_positive, help="Of our models.  [default: by model and task]")
@click.option("--layers", type=_positive, help="Of our models.  [default: by model and task]")
@click.option("--folds", type=click.IntRange(2), help="Cross-validate, instead of using the dataset's split.")
@click.option(
    "--time-budget",
    type=_above_zero,
    metavar="SECONDS",
    help="Training time for each model. Results then depend on the machine.",
)
@click.option("--no-node-labels", is_flag=True, help="Motif datasets: train on the graph labels alone.")
@click.option("--test-on", metavar="DATASET", help="Also test on all of a second dataset.")
@command.training_options
@command.model_options
@command.max_nodes_option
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
    time_budget: float | None,
    no_node_labels: bool,
    seed: int,
    seeds: int,
    max_nodes: int | None,
    table: tuple[Path, ...],
    device: str,
    plot: Path | None,
    no_title: bool,
    tags: str,
    input_format: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Train reference models or your own, select on validation, and report on test."""
    from expgen.drawing import pictures

    if plot:
        pictures.picture_format(plot)
    if (rni or ids) and not {"gcn", "gin"} & set(models):
        raise OptionError("--rni and --ids apply to --model gcn and gin only")
    variants: list[dict[str, Any]] = [{"rni": share("--rni", value)} for value in rni]
    if ids:
        variants.append({"ids": True})

    from expgen.baselines.reporting import plot_curves
    from expgen.baselines.settings import MESSAGE_PASSING, Settings
    from expgen.cli.user_code import model_settings, own_models
    from expgen.pyg.models.calling import Convention
    from expgen.pyg.training import scores
    from expgen.pyg.training.cross_validation import scored
    from expgen.pyg.training.task import Task

    writers = {path: scores.table_writer(path) for path in table}
    results = []
    with redirect_stdout(sys.stderr), progress_bars() as progress:  # whatever a model prints is no result
        own = own_models(models, options)
        if (options["width"] or options["layers"]) and own.keys() == set(models):
            raise OptionError("--width and --layers do not apply to your own model")
        settings, reading = model_settings(options), dict[str, Any](tags=tags, input_format=input_format)
        transforms = settings.pop("transform"), settings.pop("pre_transform")
        task = own_task = Task(dataset, test_on, None, None, max_nodes, **reading)
        if transforms != (None, None):
            own_task = Task(dataset, test_on, *transforms, max_nodes=max_nodes, **reading)
        plans = [
            Settings(model, **variant, **options).completed(task)
            for model in models
            for variant in (variants if variants and model in MESSAGE_PASSING else [{}])
        ]
        for plan in plans:
            recipe = plan.recipe(task, device=device, seconds=time_budget, node_loss=not no_node_labels)
            build, chosen = partial(plan.build, task), task
            if plan.model in own:
                build, chosen, recipe = (
                    own[plan.model],
                    own_task,
                    replace(recipe, convention=Convention(**settings)),
                )
            result = scored(chosen, build, recipe, folds, list(range(seed, seed + seeds)), plan.label, progress)
            results.append(result if plan.model in own else replace(result, settings=result.settings | asdict(plan)))

    for warning in (warning for result in results for warning in result.warnings):
        warn(warning)
    if as_json:
        say_json(scores.results_json(results))
    else:
        header, *rows = scores.table_rows(results)
        costs = [
            [
                ", ".join(str(run["best_epoch"]) for run in result.runs),
                f"{sum(run['seconds'] for run in result.runs):.0f}",
            ]
            for result in results
            for _ in result.test
        ]
        say(scores.caption(results[0]), "")
        say_table([*header, "best epoch", "seconds"], [row + cost for row, cost in zip(rows, costs, strict=True)])
        say(*(f"Note: {note}." for result in results for note in result.notes))
    for path, writer in writers.items():
        save(path, writer(results).encode())
    if plot:
        figure = pictures.new_figure(8, 4)
        plot_curves(figure.subplots(), list(map(asdict, results)), None if no_title else task.name)
        pictures.save_figure(figure, plot)
    if not as_json and (written := [*table, plot] if plot else table):
        say("", f"Wrote {', '.join(map(str, written))}")

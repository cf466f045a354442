"""baseline."""

from pathlib import Path
from typing import Any

import click

from expgen.cli.command import Command, file_path, input_format_option, json_option, tags_option
from expgen.cli.console import progress_bars, say, say_json, say_table
from expgen.errors import OptionError, share

_positive = click.IntRange(1)
_above_zero = click.FloatRange(0, min_open=True)


@click.command(cls=Command)
@click.argument("dataset")
@click.option(
    "--model",
    "models",
    multiple=True,
    default=["gcn"],
    type=click.Choice(["gcn", "gin", "3gnn", "ppgn"]),
    help="Repeatable.",
)
@click.option(
    "--rni",
    multiple=True,
    type=float,
    metavar="SHARE",
    help="gcn, gin: the share of input dimensions that are random. Repeatable.",
)
@click.option("--ids", is_flag=True, help="gcn, gin: a run with unique node ids.")
@click.option("--distribution", type=click.Choice(["normal", "uniform", "discrete"]), help="Of the random features.")
@click.option("--epochs", type=_positive, help="[default: by model and task, as for the next four]")
@click.option("--width", type=_positive)
@click.option("--layers", type=_positive)
@click.option("--batch-size", type=click.IntRange(2))
@click.option("--learning-rate", type=_above_zero)
@click.option("--folds", type=click.IntRange(2), help="Cross-validate, instead of using the dataset's split.")
@click.option("--time-budget", type=_above_zero, metavar="SECONDS", help="Training time for each model.")
@click.option("--test-on", metavar="DATASET", help="Also test on all of a second dataset.")
@click.option("--seed", default=0, type=click.IntRange(0))
@click.option("--device", default="cpu")
@click.option(
    "--plot",
    type=file_path,
    help="Draw the learning curves to a .png, .svg or .pdf file.",
)
@tags_option
@input_format_option
@json_option
def baseline(
    dataset: str,
    models: tuple[str, ...],
    rni: tuple[float, ...],
    ids: bool,
    test_on: str | None,
    plot: Path | None,
    tags: str,
    input_format: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Train reference models, select on validation, and report on test."""
    from expgen.drawing import pictures

    if plot:
        pictures.picture_format(plot)
    if (rni or ids) and not {"gcn", "gin"} & set(models):
        raise OptionError("--rni and --ids apply to --model gcn and gin only")
    variants: list[dict[str, Any]] = [{"rni": share("--rni", value)} for value in rni]
    if ids:
        variants.append({"ids": True})

    from expgen.baselines.reporting import plot_curves
    from expgen.baselines.settings import HIGHER_ORDER, Settings
    from expgen.baselines.task import load_task
    from expgen.baselines.training import run_baseline

    run_options = {name: options.pop(name) for name in ("seed", "folds", "time_budget", "device")}
    task = load_task(dataset, test_on, tags, input_format)
    plans = [
        Settings(model, **variant, **options).completed(task)
        for model in models
        for variant in ([{}] if model in HIGHER_ORDER else variants or [{}])
    ]
    with progress_bars() as progress:
        results = [run_baseline(task, settings, progress=progress, **run_options) for settings in plans]
    if as_json:
        say_json({"dataset": task.data.name, "digest": task.data.digest, "results": results})
    else:
        folds = run_options["folds"]
        say(
            f"{task.data.name}, seed {run_options['seed']}, "
            + (f"{folds} folds (mean ± sd)" if folds else "one split"),
            "",
        )
        _say_results(results)
    if plot:
        figure = pictures.new_figure(8, 4)
        plot_curves(figure.subplots(), results, task.data.name)
        pictures.save_figure(figure, plot)
        if not as_json:
            say("", f"Wrote {plot}")


def _say_results(results: list[dict[str, Any]]) -> None:
    from expgen.baselines.reporting import METRIC_NAMES, score_text

    metrics = [name for name in METRIC_NAMES if any(name in scores for r in results for scores in r["test"].values())]
    rows = [
        [
            result["model"],
            split,
            *(score_text(name, scores.get(name)) for name in metrics),
            ", ".join(str(run["best_epoch"]) for run in result["runs"]),
            f"{sum(run['seconds'] for run in result['runs']):.0f}",
        ]
        for result in results
        for split, scores in result["test"].items()
    ]
    say_table(["model", "tested on", *(METRIC_NAMES[name] for name in metrics), "best epoch", "seconds"], rows)

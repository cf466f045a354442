"""place."""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import click

from expgen.cli.command import Command, file_path, follow_batch_option, json_option, transform_option
from expgen.cli.console import progress_bars, say, say_json


@click.command(cls=Command)
@click.argument("model", metavar="FILE.py:FUNCTION")
@transform_option
@follow_batch_option
@click.option("--plot", type=file_path, help="Draw the result on the order of the tests: a .svg, .pdf or .png file.")
@click.option("--title", help="A title for the plot.  [default: none]")
@click.option("--layers", type=click.IntRange(0), help="The model's depth, which helps to explain a miss.")
@click.option("--seed", default=0, type=click.IntRange(0))
@json_option
def place(
    model: str,
    transform: str | None,
    follow_batch: tuple[str, ...],
    plot: Path | None,
    title: str | None,
    layers: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """Find where an untrained model stands between 1-WL and 3-FWL.

    FUNCTION builds the model, which takes a PyG batch with x of shape [N, 1] and gives one row for each graph.
    The name of a test, such as pswl, stands for our reference network.
    """
    from expgen.drawing.pictures import picture_format

    if plot:
        picture_format(plot)

    from expgen import pyg
    from expgen.baselines.reference import NETWORKS
    from expgen.cli.user_code import named_object, named_transform

    with redirect_stdout(sys.stderr), progress_bars() as progress:  # whatever the model prints is no result
        build = partial(NETWORKS[model], model, 1, 8) if model in NETWORKS else named_object(model)
        result = pyg.place(
            build, named_transform(transform), seed=seed, layers=layers, follow_batch=follow_batch, progress=progress
        )
    if as_json:
        say_json({"model": model, **result.to_dict()})
    else:
        say(*str(result).splitlines())
    if plot:
        result.plot(plot, title)
        if not as_json:
            say("", f"Wrote {plot}")

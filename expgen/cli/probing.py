"""The commands `place` and `probe`, which run a model without training it."""

from pathlib import Path
from typing import Any

import click

from expgen.cli.command import Command, file_options, file_path, json_option, opened, pairs_option
from expgen.cli.console import say, say_json, say_read
from expgen.cli.models import MODEL, calling_options
from expgen.support.errors import OptionError
from expgen.support.options import flag

_seed_option = click.option(
    "--seed", default=0, type=click.IntRange(0), help="The seed of the weights and the relabelling."
)


@click.command(cls=Command)
@click.argument("model", metavar=f"[{MODEL}]", required=False)
@click.option("--invariant", metavar="FILE.py:FUNCTION", help="Place a function of a networkx graph, and no model.")
@click.option("--step", "steps", multiple=True, metavar="TEST", help="Try only this test's pairs. Repeatable.")
@calling_options
@click.option("--plot", type=file_path, help="Draw the result on the order of the tests: a .svg, .pdf or .png file.")
@click.option("--title", help="A title for the plot.  [default: none]")
@click.option("--layers", type=click.IntRange(0), help="The model's depth, which helps to explain a miss.")
@_seed_option
@json_option
def place(
    model: str | None, invariant: str | None, plot: Path | None, title: str | None, as_json: bool, **options: Any
) -> None:
    """Find where an untrained model, or a function of your own, stands between 1-WL and 3-FWL.

    FUNCTION builds the model. NAME is a built-in model, such as gin, ppgn or pswl.
    """
    from expgen.drawing.pictures import picture_format
    from expgen.placing.invariant import place_invariant
    from expgen.placing.place import place as placed

    if plot:
        picture_format(plot)
    if (model is None) == (invariant is None):
        raise OptionError("give either a model, or a function as --invariant")
    if invariant and (given := [name for name, value in options.items() if value and name != "steps"]):
        raise OptionError(f"{flag(given[0])} applies to a model, and not to --invariant")
    result = place_invariant(invariant, options["steps"]) if invariant else placed(model, **options)
    if as_json:
        say_json({"model": model or invariant, **result.to_dict()})
    else:
        say(*str(result).splitlines())
    if plot:
        result.plot(plot, title)
        if not as_json:
            say("", f"Wrote {plot}")


@click.command(cls=Command)
@click.argument("model", metavar=MODEL)
@click.argument("dataset")
@click.option("--split", help="Probe this split alone.")
@pairs_option
@click.option("--copies", default=32, help="The number of relabelled copies of each graph.")
@click.option("--alpha", default=0.01, help="The highest chance of any false find.")
@click.option("--profiles", is_flag=True, help="Run 3-FWL on the pairs that 2-FWL does not separate. It can be slow.")
@calling_options
@_seed_option
@file_options
@json_option
def probe(model: str, dataset: str, profiles: bool, as_json: bool, **options: Any) -> None:
    """Count the pairs of a dataset that an untrained model tells apart.

    FUNCTION builds the model. NAME is a built-in model, such as gin, ppgn or pswl.
    """
    from expgen.placing.probe import probe as probed

    (data,) = opened(options, dataset)
    result = probed(model, data, **options)
    say_read(data)
    if as_json:
        say_json({"model": model, "dataset": data.name, **result.to_dict(profiles)})
    else:
        say(*result.report(profiles).splitlines())

"""The commands `place` and `probe`, which run a model without training it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from expgen.cli.command import Command, file_options, file_path, json_option, opened, pairs_option
from expgen.cli.console import say, say_json, say_read
from expgen.cli.models import MODEL, PRELOAD, calling_options
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.options import flag

if TYPE_CHECKING:
    from expgen.placing.verdict import Placement

_seed_option = click.option(
    "--seed", default=0, type=click.IntRange(0), help="The seed of the weights and the relabelling."
)


@click.command(cls=Command)
@click.argument("models", metavar=f"[{MODEL}]...", nargs=-1)
@click.option("--model", "more", multiple=True, metavar=MODEL, help="A model, as in baseline. Repeatable.")
@click.option("--invariant", metavar="FILE.py:FUNCTION", help="Place a function of a networkx graph, and no model.")
@click.option("--step", "steps", multiple=True, metavar="TEST", help="Try only this test's pairs. Repeatable.")
@calling_options
@click.option("--plot", type=file_path, help="Draw the result on the order of the tests: a .svg, .pdf or .png file.")
@click.option("--title", help="A title for the plot.  [default: none]")
@click.option("--layers", type=click.IntRange(0), help="The model's depth, which helps to explain a miss.")
@_seed_option
@json_option
def place(
    models: tuple[str, ...],
    more: tuple[str, ...],
    invariant: str | None,
    steps: tuple[str, ...],
    plot: Path | None,
    title: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find where untrained models, or a function of your own, stand between 1-WL and 3-FWL.

    FUNCTION builds a model. NAME is a built-in model, such as gin, ppgn or pswl. Ours=model.py:build names a model.
    """
    from expgen.drawing.pictures import picture_format
    from expgen.models.request import named
    from expgen.placing.invariant import place_invariant
    from expgen.placing.verdict import plot_placements

    if plot:
        picture_format(plot)
    if bool(models + more) == bool(invariant):
        raise OptionError("give either a model, or a function as --invariant")
    given = [name for name, value in options.items() if value]
    if invariant and given:
        raise OptionError(f"{flag(given[0])} applies to a model, and not to --invariant")
    results = {invariant: place_invariant(invariant, steps)} if invariant else _placed(models + more, steps, options)
    has_names = len(results) > 1 or any(named(model)[0] for model in models + more)

    if as_json:
        entries = [{"model": name, **result.to_dict()} for name, result in results.items()]
        say_json(entries if len(entries) > 1 else entries[0])
    else:
        reports = [f"{name}\n\n{result}" if has_names else str(result) for name, result in results.items()]
        say(*"\n\n".join(reports).splitlines())
    if plot:
        plot_placements(results if has_names else {"": next(iter(results.values()))}, plot, title)
        if not as_json:
            say("", f"Wrote {plot}")


def _placed(models: tuple[str, ...], steps: tuple[str, ...], options: dict[str, Any]) -> dict[str, "Placement"]:
    from expgen.models.jobs import JobRunner, named_error
    from expgen.models.request import named, requests
    from expgen.placing.place import ALPHA, placed

    seed, layers = options.pop("seed"), options.pop("layers")
    if layers is not None and len(models) > 1:
        raise OptionError("--layers gives the depth of one model, so it does not go with several")
    results = {}
    for model, request in zip(dict.fromkeys(models), requests(models, options), strict=True):
        name = named(model)[0] or model
        try:
            results[name] = placed(request, JobRunner(preload=PRELOAD), steps, seed, ALPHA, layers)
        except ExpgenError as error:
            raise named_error(name, error) if len(models) > 1 else error from None
    return results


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
    from expgen.models.jobs import JobRunner
    from expgen.models.request import Request
    from expgen.placing.probe import probed

    (data,) = opened(options, dataset)
    settings = {name: options[name] for name in ("split", "pairs", "copies", "alpha", "seed")}
    result = probed(Request.of(model, options), JobRunner(preload=PRELOAD), data, **settings)
    say_read(data)
    if as_json:
        say_json({"model": model, "dataset": data.name, **result.to_dict(profiles)})
    else:
        say(*result.report(profiles).splitlines())

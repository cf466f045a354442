"""The command `counterexample`."""

from pathlib import Path
from typing import Any

import click

from expgen.cli.command import Command, file_options, file_path, json_option, opened
from expgen.cli.console import say, say_json, say_read

_TEST = "NAME|FILE.py:FUNCTION"


@click.command(cls=Command)
@click.option(
    "--equivalent-under", multiple=True, required=True, metavar=_TEST, help="A test that must fail. Repeatable."
)
@click.option("--separated-by", metavar=_TEST, help="A test that must tell the two graphs apart.")
@click.option("--among", metavar="FILE", help="Search these graphs, in place of all small graphs.")
@click.option("--connected", is_flag=True, help="Search connected graphs only.")
@click.option("--min-nodes", default=2, help="Search only graphs with this many nodes or more.")
@click.option("--exhaustive", default=8, metavar="NODES", help="Try every graph of up to so many nodes; at most 9.")
@click.option("--plot", type=file_path, help="Draw the pair to a .svg, .pdf or .png file.")
@click.option("--pairs", type=int, metavar="N", help="Store the smallest N pairs in --out.  [default: 1]")
@click.option("--out", metavar="DIR", help="The folder of a dataset of the pairs.")
@click.option("--force", is_flag=True, help="Replace the dataset in --out, once the new one is whole.")
@file_options
@json_option
def counterexample(among: str | None, plot: Path | None, as_json: bool, **options: Any) -> int:
    """Find the smallest two graphs that a test, or a function of your own, cannot tell apart.

    The exit status is 1 if no pair is found.
    """
    from expgen.counterexamples.result import counterexample as search
    from expgen.drawing.pictures import picture_format

    if plot:
        picture_format(plot)
    datasets = opened(options, among)
    result = search(among=next(iter(datasets), None), **options)
    say_read(*datasets)
    if as_json:
        say_json(result.to_dict())
    else:
        say(*str(result).splitlines())
    if plot and result.pair:
        result.plot(plot)
    written = [str(path) for path in (plot, options["out"]) if path]
    if result.pair and written and not as_json:
        say("", f"Wrote {', '.join(written)}")
    return 0 if result.pair else 1

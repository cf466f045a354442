"""The make- commands, built from the functions of the same names."""

import inspect
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from expgen.cli.command import Command, json_option
from expgen.cli.console import say, say_json
from expgen.support.memory import cpus_available
from expgen.support.options import Option, declared, flag
from expgen.text.terminal import progress_bars

if TYPE_CHECKING:
    from expgen.engine.build import MadeDataset


def make_command(make: Callable[..., "MadeDataset"]) -> click.Command:
    options = declared(make)
    options["jobs"] = options["jobs"][0], cpus_available()

    @click.option("--dask", metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
    @json_option
    def run(dask: str | None, as_json: bool, **values: Any) -> None:
        arguments: dict[str, Any] = {}
        for name, value in values.items():
            option = options[name][0]
            if option.type is bool:
                arguments |= {name: not option.negated} if value else {}
            elif value != ():
                arguments[name] = value
        with ExitStack() as stack:
            if dask:
                from expgen.engine.cluster import dask_executor

                arguments["executor"], threads = stack.enter_context(dask_executor(dask))
                arguments["jobs"] = max(values["jobs"], threads)
            dataset = make(progress=stack.enter_context(progress_bars()), **arguments)
        report(dataset, as_json)

    flags = [_click_option(name, *entry) for name, entry in options.items()]
    summary = (inspect.getdoc(make) or "").partition("\n")[0]
    return click.command(make.__name__.replace("_", "-"), Command, params=flags, help=summary)(run)


def _click_option(name: str, option: Option, default: Any) -> click.Option:
    names = [flag(name, option.negated), name]
    if option.type is bool:
        return click.Option(names, is_flag=True, help=option.help)
    if option.repeatable:
        return click.Option(
            names, multiple=True, type=option.type, metavar=option.metavar, help=f"Repeatable. {option.help}"
        )
    if default is inspect.Parameter.empty:
        return click.Option(names, required=True, type=option.type, metavar=option.metavar, help=option.help)
    return click.Option(names, default=default, type=option.type, metavar=option.metavar, help=option.help)


def report(dataset: "MadeDataset", as_json: bool) -> None:
    from expgen.cli.describe import describe

    if as_json:
        state = {"path": str(dataset.path), "up_to_date": dataset.up_to_date}
        return say_json(state | dataset.manifest)
    name = dataset.name
    say(f"{dataset.path} is up to date: {name}" if dataset.up_to_date else f"Wrote {name} to {dataset.path}")
    describe(dataset.path, dataset.manifest)

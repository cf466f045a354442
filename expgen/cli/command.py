"""Commands that refuse an option given twice, and the options that several of them share."""

from collections import Counter
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from expgen.dataset import Dataset

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_tags_option = click.option(
    "--tags",
    type=click.Choice(["auto", "types", "labels"]),
    default="auto",
    help="Whether the tags of adjacency text and TU files are node types or node labels.",
)
_input_format_option = click.option(
    "--input-format", metavar="NAME", help="The format of a file that does not show it, such as edge-list."
)
time_limit_option = click.option(
    "--time-limit", default=60.0, type=click.FloatRange(0, min_open=True), help="The seconds allowed for each formula."
)
pairs_option = click.option(
    "--pairs", default="auto", metavar="auto|neighbours|all", help="Compare graphs 2i and 2i+1, or all against all."
)
no_title_option = click.option("--no-title", is_flag=True, help="Leave the titles out of the picture.")
file_path = click.Path(path_type=Path, dir_okay=False)


def together(*options: Any) -> Callable[[F], F]:
    return lambda command: reduce(lambda function, option: option(function), reversed(options), command)


file_options = together(
    _tags_option,
    _input_format_option,
    click.option("--target", multiple=True, metavar="COLUMN", help="A column or attribute of labels. Repeatable."),
    click.option("--node-attr", multiple=True, metavar="NAME", help="An attribute that holds node types. Repeatable."),
    click.option(
        "--edge-attr", multiple=True, metavar="NAME", help="An attribute or column of edge types. Repeatable."
    ),
)


def opened(options: dict[str, Any], *sources: str | None, **further: Any) -> list["Dataset"]:
    """Open the sources that were given, and take the values of `file_options` out of the command's options."""
    from expgen import data

    reading = {name: options.pop(name) for name in data.READING_OPTIONS}
    return [data.open(source, **reading, **further) for source in sources if source is not None]


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                raise click.UsageError(f"{option.opts[0]} takes one value, and is given {times} times")
        return super().parse_args(ctx, args)

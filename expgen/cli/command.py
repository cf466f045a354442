"""Commands that refuse an option given twice, and the options that several of them share."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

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
    "--time-limit", default=60.0, type=click.FloatRange(0, min_open=True), help="Seconds to solve each formula."
)
_model_options = (
    click.option("--transform", metavar="FILE.py:NAME", help="A PyG transform for your own model."),
    click.option(
        "--collate", metavar="FILE.py:NAME", help="Your model's own function from a list of graphs to a batch."
    ),
    click.option("--call", metavar="FILE.py:NAME", help="A function of your model and a batch, which calls the model."),
    click.option("--follow-batch", multiple=True, metavar="KEY", help="As in PyG's DataLoader. Repeatable."),
)
pre_transform_option = click.option(
    "--pre-transform", metavar="FILE.py:NAME", help="A transform that runs once for each graph, not in every epoch."
)
max_nodes_option = click.option("--max-nodes", type=click.IntRange(1), help="Leave out larger graphs.")
pairs_option = click.option(
    "--pairs", default="auto", metavar="auto|neighbours|all", help="Compare graphs 2i and 2i+1, or all against all."
)
no_title_option = click.option("--no-title", is_flag=True, help="Leave the titles out of the picture.")
file_path = click.Path(path_type=Path, dir_okay=False)


def file_options(command: F) -> F:
    return _tags_option(_input_format_option(command))


def model_options(command: F) -> F:
    """`user_code.model_settings` reads them."""
    for option in reversed(_model_options):
        command = option(command)
    return command


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                raise click.UsageError(f"{option.opts[0]} takes one value, and is given {times} times")
        return super().parse_args(ctx, args)

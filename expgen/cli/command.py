"""Commands that refuse an option given twice, and the options that several of them share."""

from collections import Counter
from collections.abc import Callable
from functools import reduce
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
max_nodes_option = click.option("--max-nodes", type=click.IntRange(1), help="Leave out larger graphs.")
pairs_option = click.option(
    "--pairs", default="auto", metavar="auto|neighbours|all", help="Compare graphs 2i and 2i+1, or all against all."
)
no_title_option = click.option("--no-title", is_flag=True, help="Leave the titles out of the picture.")
file_path = click.Path(path_type=Path, dir_okay=False)


def _together(*options: Any) -> Callable[[F], F]:
    return lambda command: reduce(lambda function, option: option(function), reversed(options), command)


file_options = _together(_tags_option, _input_format_option)
model_options = _together(
    click.option("--transform", metavar="FILE.py:NAME", help="A PyG transform for your own model."),
    click.option(
        "--collate", metavar="FILE.py:NAME", help="Your model's own function from a list of graphs to a batch."
    ),
    click.option("--call", metavar="FILE.py:NAME", help="A function of your model and a batch, which calls the model."),
    click.option("--follow-batch", multiple=True, metavar="KEY", help="As in PyG's DataLoader. Repeatable."),
)
training_options = _together(
    click.option("--epochs", type=click.IntRange(1), help="[default: by model and task]"),
    click.option("--batch-size", type=click.IntRange(2), help="[default: by model and task]"),
    click.option("--learning-rate", type=click.FloatRange(0, min_open=True), help="[default: by model and task]"),
    click.option("--seed", default=0, type=click.IntRange(0), help="For the weights and the training."),
    click.option("--seeds", default=1, type=click.IntRange(1), help="Train with this many seeds, counted from --seed."),
    click.option("--device", default="cpu", help="A torch device."),
    click.option(
        "--table",
        type=file_path,
        multiple=True,
        help="Write the scores to a .md, .tex, .csv or .json file. Repeatable.",
    ),
    click.option("--pre-transform", metavar="FILE.py:NAME", help="A transform that runs once for each graph."),
)


def models_option(**settings: Any) -> Callable[[F], F]:
    text = "gcn, gin, 3gnn, ppgn, a test from rwse to 2-fwl, or a function that builds your own. Repeatable."
    return click.option("--model", "models", multiple=True, metavar="NAME|FILE.py:FUNCTION", help=text, **settings)


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                raise click.UsageError(f"{option.opts[0]} takes one value, and is given {times} times")
        return super().parse_args(ctx, args)

"""evaluate."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from expgen.cli import command
from expgen.cli.console import say, say_json, say_table
from expgen.errors import OptionError
from expgen.files import save
from expgen.terminal import progress_bars


@click.command(cls=command.Command)
@command.models_option(required=True)
@click.option(
    "--on",
    multiple=True,
    default=["exp,cexp,csl,sr25,brec,count"],
    metavar="NAME|PATH,...",
    help="Also graph8c, triangle, and paths of datasets. Repeatable.",
)
@click.option("--quick", is_flag=True, help="A smoke run on a little of the data, which is not comparable.")
@command.training_options
@command.model_options
@click.option("--jobs", default=1, type=click.IntRange(1), help="Processes for BREC's pairs.")
@click.option(
    "--keep",
    default="data/EVALUATE",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="Where finished cells are kept.",
)
@command.json_option
def evaluate(
    models: tuple[str, ...],
    on: tuple[str, ...],
    table: tuple[Path, ...],
    seed: int,
    seeds: int,
    jobs: int,
    keep: Path,
    as_json: bool,
    **options: Any,
) -> int:
    """Make a paper's table of models against the published benchmarks.

    A killed run resumes. The exit status is 1 if a cell failed.
    """
    from expgen.cli.user_code import CODE_OPTIONS, model_settings, own_models
    from expgen.evaluation import run
    from expgen.evaluation.benchmarks import chosen_benchmarks
    from expgen.evaluation.entrants import Entrant, RunOptions
    from expgen.pyg.training.scores import table_format

    formats = {path: table_format(path) for path in table}
    names = [
        part.strip() for entry in on for part in ([entry] if Path(entry).exists() else entry.split(",")) if part.strip()
    ]
    if not names:
        raise OptionError("--on needs at least one name")
    with redirect_stdout(sys.stderr), progress_bars() as progress:  # whatever a model prints is no result
        builders, given = own_models(models, options), {name: options[name] for name in CODE_OPTIONS}
        shared = model_settings(options)
        entrants = [
            Entrant.own(name, builders[name], shared) if name in builders else Entrant(name)
            for name in dict.fromkeys(models)
        ]
        benchmarks = chosen_benchmarks(names, keep.expanduser())
        chosen = RunOptions(tuple(range(seed, seed + seeds)), **{k: v for k, v in options.items() if v is not None})
        result = run.evaluate(entrants, benchmarks, chosen, given, keep, jobs, progress)
    if as_json:
        say_json(result.to_dict())
    else:
        header, rows, ceilings = result.grid()
        say(result.caption, "")
        say_table(header, rows + ceilings)
        say("", *result.footnotes, *(f"Note: {remark}." for remark in result.remarks))
    for path, suffix in formats.items():
        save(path, result.written(suffix).encode())
    if table and not as_json:
        say("", f"Wrote {', '.join(map(str, table))}")
    return 1 if result.failures else 0

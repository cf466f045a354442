"""make-exp and make-triangle."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from expgen.cli.console import force_option, json_option, progress_bars, say, say_json

if TYPE_CHECKING:
    from expgen.engine.build import MadeDataset


def _run_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--seed", default=0, help="Up to 128 bits."),
        click.option(
            "--jobs",
            type=int,
            help="Worker processes; the content is the same for any number.  [default: all CPUs]",
        ),
        click.option("--dask", metavar="ADDRESS", help="Use the workers of this Dask scheduler."),
        force_option,
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command("make-exp")
@click.option("--pairs", default=600)
@click.option("--out", metavar="DIR", help="[default: data/EXP, data/CEXP, data/SEARCHED or data/TSEITIN]")
@click.option("--family", default="classic", metavar="classic|searched|tseitin")
@click.option("--min-nodes", type=int, help="Smallest graph.  [default: by family]")
@click.option("--max-nodes", type=int, help="Largest graph.  [default: by family]")
@click.option(
    "--extrapolate",
    multiple=True,
    metavar="MIN:MAX[xPAIRS]",
    help="Add a test split of larger graphs. Repeatable.",
)
@click.option("--exclude", multiple=True, metavar="DATASET", help="Repeat none of that dataset's pairs. Repeatable.")
@click.option("--corrupt", type=float, help="classic: the share of pairs that 1-WL separates; 0.5 gives CEXP.")
@click.option(
    "--level", type=int, metavar="2|3|4", help="tseitin: the level that first separates a pair.  [default: 3]"
)
@click.option("--width", type=int, metavar="2|3", help="searched: the widest clause.  [default: 2]")
@click.option("--distinct-cores", type=int, metavar="N", help="searched: deal N cores over the pairs, with padding.")
@click.option("--planar", is_flag=True, help="searched: planar graphs only.")
@click.option("--no-balance", is_flag=True, help="searched: do not balance the cheap statistics.")
@_run_options
def make_exp(planar: bool, no_balance: bool, **options: Any) -> None:
    """Make certified pairs of a satisfiable and an unsatisfiable formula graph."""
    from expgen import api

    _make(api.make_exp, planar=planar or None, balance=False if no_balance else None, **options)


@click.command("make-triangle")
@click.option("--graphs", default=1000, help="Graphs in each split.")
@click.option("--nodes", default=20, help="Nodes in train, valid and test graphs.")
@click.option("--out", default="data/TRIANGLE", metavar="DIR")
@click.option(
    "--extrapolate",
    multiple=True,
    metavar="NODES[xGRAPHS]",
    help="A test split of another size, or 'none'. Repeatable.  [default: 100]",
)
@click.option("--task", default="triangle", metavar="triangle|lcc|mds")
@click.option("--degree", default=3)
@click.option(
    "--positive-rate",
    type=float,
    metavar="R",
    help="triangle: hold every split's share of positive nodes at R.",
)
@_run_options
def make_triangle(extrapolate: tuple[str, ...], **options: Any) -> None:
    """Make a node-classification dataset on random regular graphs."""
    from expgen import api

    _make(api.make_triangle, extrapolate=extrapolate or None, **options)


def _make(
    make: Callable[..., "MadeDataset"], jobs: int | None, dask: str | None, as_json: bool, **options: Any
) -> None:
    if jobs is None:
        jobs = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with ExitStack() as stack:
        if dask:
            from expgen.engine.cluster import dask_executor

            options["executor"], threads = stack.enter_context(dask_executor(dask))
            jobs = max(jobs, threads)
        dataset = make(jobs=jobs, progress=stack.enter_context(progress_bars()), **options)
    report(dataset, as_json)


def report(dataset: "MadeDataset", as_json: bool) -> None:
    from expgen.cli.describe import describe

    if as_json:
        return say_json({"path": str(dataset.path), "up_to_date": dataset.up_to_date, **dataset.manifest})
    name = dataset.manifest["name"]
    say(f"{dataset.path} is up to date: {name}" if dataset.up_to_date else f"Wrote {name} to {dataset.path}")
    describe(dataset.path, dataset.manifest)

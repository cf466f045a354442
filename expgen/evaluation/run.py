"""Filling in a table of models against benchmarks."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from expgen.data.published import files_of, published_name
from expgen.evaluation.benchmarks import chosen_benchmarks
from expgen.evaluation.table import ResultsTable, require_motif_tasks
from expgen.models.facts import file_digests, versions
from expgen.models.jobs import JobRunner
from expgen.models.networks.settings import UnfitNetworkError
from expgen.models.request import requests
from expgen.support.errors import ExpgenError, OptionError, TooLargeError
from expgen.support.files import PathLike
from expgen.support.options import listed
from expgen.text.terminal import Progress
from expgen.training.cross_validation import seed_list
from expgen.wl.registry import level_test

USUAL = ("exp", "cexp", "csl", "sr25", "brec", "count", "substructures")


def evaluate(
    models: Any,
    on: Any = USUAL,
    seeds: int | Sequence[int] = 1,
    *,
    quick: bool = False,
    plot: PathLike | None = None,
    jobs: int = 1,
    executor: Executor | None = None,
    resume: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> ResultsTable:
    """Score each model on each benchmark under its published protocol, and return the table that the command prints.

    `models` is a list of models, or a dict that names them. `on` lists the names of benchmarks, or paths of datasets.
    docs/calling.md describes the models, their `options`, `jobs` and `resume`, and docs/evaluate.md the benchmarks.
    A cell whose job fails says so, and the table's `failures` has the cause. `plot` draws the motif suite to a file.
    """
    entrants, seeds, benchmarks = requests(models, options), seed_list(seeds), chosen_benchmarks(listed(on), quick)
    if not entrants or not benchmarks:
        raise OptionError("a table needs at least one model and one benchmark")
    if plot:
        require_motif_tasks(benchmarks, Path(plot))
    given = {name: value for name, value in options.items() if isinstance(value, int | float | str)}
    files = {b.heading: {file.address: file.sha256 for file in files_of(published_name(b.source))} for b in benchmarks}
    record = {
        "versions": versions(),
        "options": {"seeds": seeds, "quick": quick} | given,
        "data": {b.heading: {"digest": b.data.digest, "files": files[b.heading]} for b in benchmarks},
        "sources": {request.name: file_digests(request) for request in entrants if not request.is_built_in},
    }
    table, experiments = ResultsTable([request.name for request in entrants], benchmarks, seeds, quick, record), []
    for benchmark, request in ((benchmark, request) for benchmark in benchmarks for request in entrants):
        try:
            experiments.append(
                (benchmark, benchmark.experiment(request, seeds, f"{request.name} on {benchmark.heading}"))
            )
        except UnfitNetworkError as error:
            table.absent[request.name, benchmark.heading] = str(error)
    results = JobRunner(jobs, executor, resume, progress).run([experiment for _, experiment in experiments])
    for (benchmark, experiment), result in zip(experiments, results, strict=True):
        if isinstance(result, ExpgenError):
            table.failures[experiment.request.name, benchmark.heading] = str(result)
        else:
            cell = benchmark.cell(result, experiment.name)
            table.cells[experiment.request.name, benchmark.heading] = cell
    for test, benchmark in ((level_test(level), benchmark) for level in (1, 2) for benchmark in benchmarks):
        try:
            found = benchmark.ceiling(test)
        except TooLargeError as error:
            found, table.absent[f"{test.name} ceiling", benchmark.heading] = {}, str(error)
        table.ceilings.setdefault(test.name, {})[benchmark.heading] = found
    if plot:
        table.plot(plot)
    return table

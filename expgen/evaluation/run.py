"""Filling in a table of models against benchmarks."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from expgen.data.published import files_of, published_name
from expgen.evaluation.benchmarks import chosen_benchmarks
from expgen.evaluation.protocols.base import Benchmark
from expgen.evaluation.table import ResultsTable, require_motif_tasks
from expgen.models.experiment import Experiment
from expgen.models.facts import file_digests, versions
from expgen.models.jobs import Interrupted, JobRunner, named_error
from expgen.models.networks.settings import UnfitNetworkError
from expgen.models.request import Request, requests
from expgen.store.manifest import Json
from expgen.support.errors import ExpgenError, OptionError, whole_number
from expgen.support.files import PathLike
from expgen.support.options import naming_keywords
from expgen.text.terminal import Progress
from expgen.wl.base import WLTest
from expgen.wl.registry import level_test

USUAL = ("exp", "cexp", "csl", "sr25", "brec", "count", "substructures")


@naming_keywords
def evaluate(
    models: Any,
    on: Any = USUAL,
    seeds: int | Sequence[int] = 1,
    *,
    folds: int | None = None,
    quick: bool = False,
    plot: PathLike | None = None,
    jobs: int = 1,
    executor: Executor | None = None,
    resume: PathLike | None = None,
    progress: Progress | None = None,
    pre_transform: Any = None,
    transform: Any = None,
    collate: Any = None,
    call: Any = None,
    follow_batch: str | Sequence[str] = (),
    max_nodes: int | None = None,
    device: Any = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    optimiser: str | None = None,
    ranking_loss: bool | None = None,
    node_labels: bool | None = None,
    stop_early: bool | None = None,
    time_budget: float | None = None,
    stopping_loss: float | None = None,
    weight_decay: float | None = None,
    width: int | None = None,
    layers: int | None = None,
    rni: float | None = None,
    ids: bool | None = None,
    distribution: str | None = None,
) -> ResultsTable:
    """Score each model on each benchmark under its published protocol, and return the table that the command prints.

    `models` is a list of models, or a dict that names them. `on` lists the names of benchmarks, the paths of datasets,
    or datasets in memory. Your own datasets keep their splits, unless you give `folds`.

    A cell whose job fails says so, and the table's `failures` has the cause. After Ctrl-C, the
    `KeyboardInterrupt` has the table of what had finished as its `finished`. `plot` draws the motif suite to a file.

    docs/calling.md describes the models, `jobs`, `resume` and the keywords from `pre_transform` to `device`.
    docs/training.md describes the further keywords, and docs/evaluate.md the benchmarks.
    """
    options = {
        "pre_transform": pre_transform,
        "transform": transform,
        "collate": collate,
        "call": call,
        "follow_batch": follow_batch,
        "max_nodes": max_nodes,
        "device": device,
        "epochs": epochs,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "optimiser": optimiser,
        "ranking_loss": ranking_loss,
        "node_labels": node_labels,
        "stop_early": stop_early,
        "time_budget": time_budget,
        "stopping_loss": stopping_loss,
        "weight_decay": weight_decay,
        "width": width,
        "layers": layers,
        "rni": rni,
        "ids": ids,
        "distribution": distribution,
    }
    entrants, benchmarks = requests(models, options), chosen_benchmarks(on, quick, folds, {})
    if plot:
        require_motif_tasks(benchmarks, Path(plot))
    table = filled(entrants, benchmarks, seed_list(seeds), JobRunner(jobs, executor, resume, progress), options)
    add_ceilings(table)
    if plot:
        table.plot(plot)
    return table


def seed_list(seeds: int | Sequence[int]) -> list[int]:
    listed = list(seeds) if isinstance(seeds, Sequence) else list(range(whole_number("seeds", seeds, 1)))
    if not listed or len({whole_number("a seed", seed, 0) for seed in listed}) < len(listed):
        raise OptionError("seeds must be a number of seeds, or a list of different ones")
    return list(map(int, listed))


def filled(
    entrants: list[Request],
    benchmarks: list[Benchmark],
    seeds: list[int],
    runner: JobRunner,
    options: Json | None = None,
) -> ResultsTable:
    """Run every model on every benchmark. The table records the `options` from which the entrants were made."""
    if not entrants or not benchmarks:
        raise OptionError("a table needs at least one model and one benchmark")
    quick = benchmarks[0].quick
    record = _record(entrants, benchmarks, {"seeds": seeds, "quick": quick, **(options or {})})
    table = ResultsTable([request.name for request in entrants], benchmarks, seeds, quick, record)

    experiments = _experiments(table, entrants)
    try:
        results = runner.run([experiment for _, experiment in experiments])
    except Interrupted as interruption:
        _enter(table, experiments, interruption.finished)
        raise Interrupted(table) from None
    _enter(table, experiments, results)
    return table


def _record(entrants: list[Request], benchmarks: list[Benchmark], options: Json) -> Json:
    data = {}
    for one in benchmarks:
        files = {file.address: file.sha256 for file in files_of(published_name(one.source))}
        data[one.heading] = {"digest": one.data.digest, "files": files}
    return {
        "versions": versions(),
        "options": {key: value for key, value in options.items() if isinstance(value, int | float | str | list)},
        "data": data,
        "sources": {request.name: file_digests(request) for request in entrants if not request.is_built_in},
    }


def _experiments(table: ResultsTable, entrants: list[Request]) -> list[tuple[Benchmark, Experiment]]:
    experiments = []
    for benchmark in table.benchmarks:
        for request in entrants:
            name = request.name if benchmark.is_alone else f"{request.name} on {benchmark.heading}"
            try:
                experiments.append((benchmark, benchmark.experiment(request, table.seeds, name)))
            except ExpgenError as error:
                if benchmark.is_alone:
                    raise
                if not isinstance(error, UnfitNetworkError):
                    raise named_error(name, error) from None
                table.absent[request.name, benchmark.heading] = str(error)
    return experiments


def _enter(table: ResultsTable, experiments: list[tuple[Benchmark, Experiment]], results: list[Any]) -> None:
    for (benchmark, experiment), result in zip(experiments, results, strict=True):
        key = experiment.request.name, benchmark.heading
        table.results[key] = result
        if not isinstance(result, ExpgenError):
            table.cells[key] = benchmark.cell(result, experiment.name)


def add_ceilings(table: ResultsTable) -> None:
    claimed = [test for benchmark in table.benchmarks for test in benchmark.claimed_tests]
    try:
        for test in dict.fromkeys([level_test(1), *claimed, level_test(2)]):
            _add_ceilings_of(test, table)
    except KeyboardInterrupt:
        raise Interrupted(table) from None


def _add_ceilings_of(test: WLTest, table: ResultsTable) -> None:
    found = {}
    for benchmark in table.benchmarks:
        try:
            found[benchmark.heading] = benchmark.ceiling(test)
        except ExpgenError as error:  # such as graphs that are too large for the test
            found[benchmark.heading] = {}
            table.absent[f"{test.name} ceiling", benchmark.heading] = str(error)
    table.ceilings[test.name] = found

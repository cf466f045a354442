"""Filling in a table, cell by cell."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from expgen.errors import ExpgenError, OptionError, TooLargeError
from expgen.evaluation.benchmarks import file_hashes
from expgen.evaluation.entrants import Entrant, RunOptions
from expgen.evaluation.protocols import Benchmark, Cell, Work
from expgen.evaluation.table import Table
from expgen.pyg.models.building import require_device
from expgen.pyg.models.guarding import called
from expgen.pyg.models.resuming import VERSIONS, KeptResults, source_hashes
from expgen.pyg.models.user_files import imported_files
from expgen.store.manifest import Json
from expgen.terminal import Progress
from expgen.wl.registry import level_test

log = logging.getLogger("expgen")


def evaluate(
    entrants: Sequence[Entrant],
    benchmarks: Sequence[Benchmark],
    options: RunOptions,
    shared: Json,
    folder: Path,
    jobs: int,
    progress: Progress,
) -> Table:
    """`shared` has the options that name the user's code, as they were given. Finished cells are kept in `folder`."""
    require_device(options.device)
    data = {b.heading: {"digest": b.dataset().digest, "files": file_hashes(b.source)} for b in benchmarks}
    work, reasons = _first_calls(entrants, benchmarks, options, progress)
    sources = {entrant.name: _sources(entrant, shared) for entrant in entrants if entrant.make_model}
    record = {"versions": VERSIONS, "options": asdict(options) | shared, "data": data, "sources": sources}
    table = Table([entrant.label for entrant in entrants], benchmarks, options, record, absent=reasons)
    for benchmark in benchmarks:
        identity = {"data": data[benchmark.heading], "benchmark": asdict(benchmark)}
        kept = KeptResults(folder, identity | {"quick": options.quick})
        for test in map(level_test, (1, 2)):
            try:
                found = kept.get(test.name) or kept.put(test.name, benchmark.ceiling(test, options))
            except TooLargeError as error:
                found, table.absent[f"{test.name} ceiling", benchmark.heading] = {}, str(error)
            table.ceilings.setdefault(test.name, {})[benchmark.heading] = found
        for entrant in (entrant for entrant in entrants if (entrant.label, benchmark.heading) in work):
            key = entrant.label, benchmark.heading
            code = {"sources": sources[entrant.name], "shared": shared} if entrant.make_model else {}
            model = {"model": entrant.name, "fingerprint": work[key].fingerprint, "options": asdict(options)}
            kept = KeptResults(folder, identity | code | model)
            try:
                cell = kept.get("cell") or kept.put("cell", called("training", work[key].run, kept, jobs, progress))
                table.cells[key] = Cell(*cell)
            except (ExpgenError, MemoryError) as error:
                table.failures[key] = str(error) or "out of memory"
                log.warning("%s on %s failed: %s", *key, table.failures[key])
    return table


def _first_calls(
    entrants: Sequence[Entrant], benchmarks: Sequence[Benchmark], options: RunOptions, progress: Progress
) -> tuple[dict[tuple[str, str], Work], dict[tuple[str, str], str]]:
    """Also why a model of ours does not apply. A mistake in a user's model stops the run before it has begun."""
    work, reasons = {}, {}
    for number, (benchmark, entrant) in enumerate(((b, e) for b in benchmarks for e in entrants), 1):
        key = entrant.label, benchmark.heading
        try:
            work[key] = benchmark.prepared(entrant, options)
        except ExpgenError as error:
            if entrant.make_model or not isinstance(error, OptionError):
                raise ExpgenError("{} on {}: {}".format(*key, error)) from error.__cause__
            reasons[key] = str(error)
        progress("first calls", number, len(benchmarks) * len(entrants))
    return work, reasons


def _sources(entrant: Entrant, shared: Json) -> dict[str, str]:
    """The file of another model is left out, so that adding one keeps the finished cells."""
    references = [entrant.name, *(value for value in shared.values() if isinstance(value, str))]
    own = {Path(reference.rpartition(":")[0]).expanduser().resolve() for reference in references}
    return source_hashes([name for name, path in imported_files().items() if path not in own])

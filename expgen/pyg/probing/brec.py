"""Running BREC's protocol on its published pairs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from pathlib import Path
from typing import Any

import cloudpickle
import torch

from expgen.engine.workers import local_pool
from expgen.errors import ExpgenError, one_of, whole_number
from expgen.files import PathLike
from expgen.memory import cpus_available
from expgen.options import listed
from expgen.pyg.datasets.dataset import Transform
from expgen.pyg.datasets.named import load_published
from expgen.pyg.models.building import EMBEDDING_WIDTH, require_builder, require_device, trainable
from expgen.pyg.models.calling import Call, Collate, Convention
from expgen.pyg.models.guarding import called, private_randomness
from expgen.pyg.models.relabelling import Origin
from expgen.pyg.models.resuming import KeptResults, source_hashes
from expgen.pyg.models.user_files import imported, imported_files
from expgen.pyg.probing.brec_pair import EPOCHS, PairResult, Protocol
from expgen.pyg.probing.brec_result import PARTS, BrecResult
from expgen.pyg.probing.ready import ready
from expgen.terminal import Progress, progress_bars

_PART_OF = {file: part for part, files in PARTS.items() for file in files}


def brec(
    make_model: Callable[..., Any],
    transform: Transform = None,
    parts: Sequence[str] | None = None,
    seed: int = 100,
    *,
    collate: Collate = None,
    call: Call = None,
    follow_batch: Sequence[str] = (),
    jobs: int = 1,
    device: str = "cpu",
    resume: PathLike | None = None,
    progress: Progress | None = None,
) -> BrecResult:
    """Run the protocol of BREC (Wang and Zhang 2024), which trains a fresh model on each of its 400 pairs.

    The model needs 16 outputs for each graph; docs/calling.md says how it is built and called. `parts` chooses among
    "basic", "regular", "extension" and "cfi", and also takes "str", "4vtx" and "dr", which lie within "regular".
    `jobs` is the number of processes. `resume` names a folder that keeps each finished pair, for as long as the
    model, its source files and the options stay the same.
    """
    require_builder(make_model)
    run = BrecRun(make_model, [transform], Convention(follow_batch, collate, call), parts)
    kept = KeptResults(None if resume is None else Path(resume), {"sources": source_hashes()})
    with progress_bars(progress) as progress:
        return run(whole_number("seed", seed, 0), kept, jobs, device, progress)


class BrecRun:
    """Making one calls the model once. With `sample`, it takes only the first so many pairs of each file."""

    def __init__(
        self,
        make_model: Callable[..., Any],
        transforms: list[Transform],
        convention: Convention,
        parts: Sequence[str] | None = None,
        sample: int | None = None,
    ) -> None:
        wanted = {one_of("a part", str(part).lower(), PARTS | _PART_OF) for part in listed(parts)} or set(PARTS)
        data = load_published("brec")
        chosen = {file: rows for file, rows in data._splits.items() if wanted & {file, _PART_OF[file]}}
        self._parts = {row // 2: _PART_OF[file] for file, rows in chosen.items() for row in rows[::2][:sample].tolist()}
        rows = [2 * number + side for number in self._parts for side in (0, 1)]
        self._origins = {row: Origin(data._untransformed(row), transforms, True) for row in rows}
        self._graphs, self._convention = data._graphs(), convention
        with private_randomness(0):
            self.ready = ready(make_model, convention, list(self._origins.values()))
        trainable(self.ready.model.module)
        if self.ready.outputs != EMBEDDING_WIDTH:
            raise ExpgenError(
                f"BREC's threshold is for {EMBEDDING_WIDTH} outputs, and the model gives {self.ready.outputs}: "
                "a builder that takes out_channels is given that number"
            )

    def __call__(
        self, seed: int, kept: KeptResults, jobs: int, device: str, progress: Progress, epochs: int = EPOCHS
    ) -> BrecResult:
        protocol = Protocol(self.ready.build, self._convention, seed, require_device(device), epochs)
        identity = {"model": self.ready.fingerprint, "seed": seed, "device": device, "epochs": epochs}
        kept = kept._replace(identity=kept.identity | identity)
        found = {number: kept.get(f"pair {number}") for number in self._parts}
        missing = [number for number, result in found.items() if result is None]
        results = self._results(protocol, missing, min(whole_number("jobs", jobs, 1), len(missing)))
        for done, result in enumerate(results, len(found) - len(missing) + 1):
            found[result.number] = kept.put(f"pair {result.number}", result)
            progress("BREC pairs", done, len(found))
        graphs = tuple((self._graphs[2 * number], self._graphs[2 * number + 1]) for number in found)
        pairs = tuple(PairResult(*values) for values in found.values())
        return BrecResult(pairs, seed, tuple(self.ready.model.notes), tuple(self._parts.values()), graphs)

    def _results(self, protocol: Protocol, numbers: list[int], jobs: int) -> Iterator[PairResult]:
        tasks = [(number, self._origins[2 * number], self._origins[2 * number + 1]) for number in numbers]
        if jobs <= 1:
            yield from (protocol(*task) for task in tasks)
            return
        with local_pool(jobs, fresh=True) as pool:
            setting = set(imported_files().values()), max(1, cpus_available() // jobs)
            packed = (called("sending the model to a worker", cloudpickle.dumps, (protocol, t)) for t in tasks)
            try:
                yield from (
                    future.result() for future in as_completed([pool.submit(_work, *setting, p) for p in packed])
                )
            except BrokenExecutor:
                raise ExpgenError("a worker died, perhaps for lack of memory: use fewer jobs") from None


def _work(files: set[Path], threads: int, packed: bytes) -> PairResult:
    """The user's files must be imported before anything from them is unpacked."""
    torch.set_num_threads(threads)
    for path in files:
        imported(path)
    protocol, task = cloudpickle.loads(packed)
    result: PairResult = protocol(*task)
    return result

"""Running BREC's protocol on its published pairs."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from expgen.data.published import read_published
from expgen.data.view import View
from expgen.dataset import Dataset
from expgen.models.experiment import Experiment, Worker
from expgen.models.facts import data_facts
from expgen.models.jobs import JobRunner
from expgen.models.request import Request
from expgen.placing.brec_result import PARTS, BrecResult, PairResult
from expgen.store.manifest import Json
from expgen.support.errors import one_of, whole_number
from expgen.support.files import PathLike
from expgen.support.options import listed, naming_keywords
from expgen.text.terminal import Progress

_PART_OF = {file: part for part, files in PARTS.items() for file in files}
_PAIRS_A_JOB = 5


@naming_keywords
def brec(
    make_model: Any,
    transform: Any = None,
    parts: Sequence[str] | None = None,
    seed: int = 100,
    *,
    jobs: int = 1,
    resume: PathLike | None = None,
    progress: Progress | None = None,
    pre_transform: Any = None,
    collate: Any = None,
    call: Any = None,
    follow_batch: str | Sequence[str] = (),
    max_nodes: int | None = None,
    device: Any = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    stopping_loss: float | None = None,
    weight_decay: float | None = None,
    width: int | None = None,
    layers: int | None = None,
    rni: float | None = None,
    ids: bool | None = None,
    distribution: str | None = None,
) -> BrecResult:
    """Run the protocol of BREC (Wang and Zhang 2024), which trains a fresh model on each of its 400 pairs.

    The model needs 16 outputs for each graph. docs/calling.md describes `make_model`, its keywords, `jobs` and
    `resume`. `parts` chooses among "basic", "regular", "extension" and "cfi", and also takes "str", "4vtx" and "dr",
    which lie within "regular".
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
        "stopping_loss": stopping_loss,
        "weight_decay": weight_decay,
        "width": width,
        "layers": layers,
        "rni": rni,
        "ids": ids,
        "distribution": distribution,
    }
    request = Request.of(make_model, options)
    results: list[BrecResult] = JobRunner(jobs, None, resume, progress).one(on_brec(request, [seed], parts))
    return results[0]


def on_brec(
    request: Request,
    seeds: Sequence[int],
    parts: Sequence[str] | None = None,
    first: int | None = None,
    name: str = "",
) -> Experiment:
    """Return an experiment that gives a `BrecResult` for each seed.

    `first` limits the pairs that are run in each file.
    """
    wanted = {one_of("a part", str(part).lower(), PARTS | _PART_OF) for part in listed(parts)} or set(PARTS)
    data = read_published("brec")
    seeds = [whole_number("seed", seed, 0) for seed in seeds]
    chosen = {file: rows for file, rows in data.splits.items() if wanted & {file, _PART_OF[file]}}
    part_of = {row // 2: _PART_OF[file] for file, rows in chosen.items() for row in rows[::2][:first].tolist()}
    numbers, graphs = list(part_of), data.graphs
    request.require_fit(data.target, max(graphs[2 * number].num_nodes for number in numbers))
    chunks = [numbers[start : start + _PAIRS_A_JOB] for start in range(0, len(numbers), _PAIRS_A_JOB)]

    def result(seed: int, jobs: list[Json]) -> BrecResult:
        pairs = tuple(PairResult(*values) for job in jobs if job["seed"] == seed for values in job["pairs"])
        both = tuple((graphs[2 * pair.number], graphs[2 * pair.number + 1]) for pair in pairs)
        names = tuple(part_of[pair.number] for pair in pairs)
        return BrecResult(
            pairs, seed, jobs[0]["settings"], tuple(jobs[0]["notes"]), len(numbers) - len(pairs), names, both
        )

    return Experiment(
        name or request.name,
        request,
        partial(_job, request, data, numbers),
        {f", seed {seed}, pairs {chunk[0]} to {chunk[-1]}": (seed, chunk) for seed in seeds for chunk in chunks},
        lambda jobs: [result(seed, jobs) for seed in seeds],
        data_facts(View.of(data), "the data"),
    )


def _job(request: Request, data: Dataset, numbers: list[int]) -> Worker:
    from expgen.placing.brec_pair import BrecJob

    return BrecJob(request, data, numbers)

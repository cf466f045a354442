"""Running the work on some models as jobs: in this process, in processes of their own, or on Dask."""

import json
import logging
import threading
from collections.abc import Callable, Collection, Generator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import lru_cache, partial
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

from expgen.engine.cluster import DaskExecutor
from expgen.models.clock import Clock
from expgen.models.experiment import Experiment, Job, Worker
from expgen.models.facts import model_facts, versions
from expgen.models.kept_jobs import Keep, KeptJobs, Record
from expgen.models.processes import Parcel, in_own_process, job_threads, using_threads
from expgen.models.request import Request
from expgen.support.errors import ExpgenError, called, whole_number
from expgen.support.user_modules import file_digest, user_modules
from expgen.text.terminal import Progress, Report, progress_bars
from expgen.version import code_digest

T = TypeVar("T")

log = logging.getLogger("expgen")


class Outcome(NamedTuple):
    job: Job
    result: Any  # or the job's `ExpgenError`
    files: dict[str, str]  # the SHA-256 of each of the user's modules that the job had imported


class UnfinishedError(ExpgenError):
    """The result of an experiment that was interrupted."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `finished` has what the run would have returned, as far as its jobs had come."""

    def __init__(self, finished: Any) -> None:
        super().__init__()
        self.finished = finished


class JobRunner:
    def __init__(
        self,
        jobs: int = 1,
        executor: Executor | None = None,
        resume: Any = None,
        progress: Progress | None = None,
        preload: str | None = None,
    ) -> None:
        """A model runs in the caller's process only if it is a Python function and one job runs at a time.

        With `preload`, every job gets a process of its own, from a server that has imported the module of that name.
        Such a server would run a user's script again, so only the command line asks for one.
        """
        self._jobs = whole_number("jobs", jobs, 1)
        self._executor = executor
        self._keep = Keep.of(resume)
        self._progress = progress
        self._preload = preload

        self._stopped = threading.Event()
        self._free_slots: SimpleQueue[int] = SimpleQueue()
        for slot in range(self._jobs):
            self._free_slots.put(slot)
        self._first_digests: dict[str, str] = {}
        self._worker_of = lru_cache(1)(lambda experiment: experiment.start())

    def alone(self, request: Request, work: Callable[[Report], T]) -> T:
        """Run some work on a model that is a single job, and is not kept."""
        with progress_bars(self._progress) as report:
            result: T = self._called(request, work, report)[0]
        return result

    def one(self, experiment: Experiment) -> Any:
        (result,) = self.run([experiment])
        if isinstance(result, ExpgenError):
            raise result
        return result

    def run(self, experiments: Sequence[Experiment]) -> list[Any]:
        """Return each experiment's result, or the error of its first failed job."""
        jobs = [Job(one.name + end, one, arguments) for one in experiments for end, arguments in one.jobs.items()]
        with progress_bars(self._progress) as report:
            kept = self._kept_jobs(self._tried(experiments, report), jobs)
            results = self._reused(jobs, kept)
            try:
                self._run_the_rest(jobs, results, kept, report)
            except KeyboardInterrupt:
                raise Interrupted([_result_of(experiment, results) for experiment in experiments]) from None

        if not any(isinstance(result, ExpgenError) for result in results.values()):
            for folder in kept.values():
                folder.finish()
        return [_result_of(experiment, results) for experiment in experiments]

    def _tried(self, experiments: Sequence[Experiment], report: Report) -> list[Outcome]:
        """Call each model once, so that a mistake in a model shows in seconds, before the run has begun."""
        tried = []
        for outcome in self._outcomes([Job(one.name, one, None) for one in experiments], report):
            if isinstance(outcome.result, ExpgenError):
                raise named_error(outcome.job.name, outcome.result)
            tried.append(outcome)
        return tried

    def _kept_jobs(self, tried: list[Outcome], jobs: list[Job]) -> dict[Experiment, KeptJobs]:
        if self._keep is None:
            return {}
        shared = {f"the version of {name}": version for name, version in versions().items()}
        shared |= {"the code of expgen": code_digest(), "OMP_NUM_THREADS": str(job_threads())}
        wanted: list[tuple[Record, Collection[str]]] = []
        for trial, fingerprint, files in tried:
            one = trial.experiment
            facts = json.loads(json.dumps(model_facts(one.request) | one.facts | shared))
            keys = [job.key for job in jobs if job.experiment is one]
            wanted.append((Record(one.name, facts, fingerprint, files), keys))
        return dict(zip((outcome.job.experiment for outcome in tried), self._keep.open(wanted), strict=True))

    def _reused(self, jobs: list[Job], kept: dict[Experiment, KeptJobs]) -> dict[str, Any]:
        if self._keep is None or not self._keep.resume:
            return {}
        done = [job for job in jobs if job.key in kept[job.experiment].results]
        log.warning("resuming: %d of %d jobs are reused", len(done), len(jobs), extra={"plain": True})
        return {job.name: kept[job.experiment].results[job.key] for job in done}

    def _run_the_rest(
        self, jobs: list[Job], results: dict[str, Any], kept: dict[Experiment, KeptJobs], report: Report
    ) -> None:
        with closing(self._outcomes([job for job in jobs if job.name not in results], report)) as outcomes:
            for job, result, files in outcomes:
                if isinstance(result, ExpgenError):
                    results[job.name] = result
                    continue
                # A fresh result takes the form of a kept one, so that resuming changes nothing.
                results[job.name] = json.loads(json.dumps(result))
                if kept:
                    kept[job.experiment].add(job.key, result, files)

    def _outcomes(self, jobs: list[Job], report: Report) -> Generator[Outcome, None, None]:
        """Yield each job's outcome as soon as the job ends."""
        clock = Clock(len(jobs), report)
        calls = [partial(self._outcome, job, clock.report_of(job.name, number)) for number, job in enumerate(jobs, 1)]
        if self._jobs == 1:
            yield from (call() for call in calls)
            return
        self._stopped = threading.Event()
        threads = ThreadPoolExecutor(self._jobs)  # which only wait for processes
        try:
            yield from (future.result() for future in as_completed(map(threads.submit, calls)))
        finally:
            self._stopped.set()
            threads.shutdown(wait=False, cancel_futures=True)

    def _outcome(self, job: Job, report: Report) -> Outcome:
        experiment = job.experiment
        if not self._needs_a_process(experiment.request):
            start: Callable[[], Worker] = partial(self._worker_of, experiment)
        elif job.arguments is None:
            start = experiment.start_on_few or experiment.start
        else:
            start = experiment.start
        try:
            work = partial(_work, start, job.arguments, self._keep is not None)
            return Outcome(job, *self._called(experiment.request, work, report))
        except ExpgenError as error:
            return Outcome(job, error, {})
        except MemoryError:
            return Outcome(job, ExpgenError("out of memory"), {})
        except BrokenExecutor as error:
            return Outcome(job, ExpgenError(str(error)), {})

    def _needs_a_process(self, request: Request) -> bool:
        return bool(self._preload or request.files or self._jobs > 1 or self._executor)

    def _called(self, request: Request, work: Callable[[Report], Any], report: Report) -> tuple[Any, dict[str, str]]:
        if not self._needs_a_process(request):
            with using_threads(job_threads()):
                return called("the job", work, report), dict(user_modules().values())
        slot = self._free_slots.get()
        try:
            parcel = Parcel.of(work, request.files, slot, self._preload)
            if isinstance(self._executor, DaskExecutor):
                result, files = self._executor.submit(in_own_process, parcel, self._executor.relay(report)).result()
            else:
                result, files = in_own_process(parcel, report, self._stopped.is_set)
        finally:
            self._free_slots.put(slot)
        self._require_unchanged(files)
        return result, files

    def _require_unchanged(self, files: dict[str, str]) -> None:
        for path, digest in files.items():
            if path not in self._first_digests:
                on_this_machine = file_digest(path) if self._executor else None
                self._first_digests[path] = on_this_machine or digest
            if self._first_digests[path] != digest:
                where = ", or differs on a worker" if self._executor else ""
                raise ExpgenError(f"{path} has changed since the run began{where}, so this job ran another model")


def _work(start: Callable[[], Worker], arguments: tuple[int, Any] | None, is_kept: bool, report: Report) -> Any:
    worker = start()
    if arguments is None:
        return worker.fingerprint() if is_kept else None
    return worker.run(report, *arguments)


def _result_of(experiment: Experiment, results: dict[str, Any]) -> Any:
    names = [experiment.name + end for end in experiment.jobs]
    for name in names:
        if isinstance(results.get(name), ExpgenError):
            return named_error(name, results[name])
    if missing := set(names) - results.keys():
        return UnfinishedError(f"{experiment.name}: {len(missing)} of its {len(names)} jobs were not finished")
    try:
        return called("adding up the jobs", experiment.result, [results[name] for name in names])
    except ExpgenError as error:
        return named_error(experiment.name, error)


def named_error(name: str, error: ExpgenError) -> ExpgenError:
    named = type(error)(f"{name}: {error}")
    named.__cause__ = error.__cause__
    return named

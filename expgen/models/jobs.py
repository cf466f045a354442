"""Running the work on some models as jobs: in this process, in processes of their own, or on Dask."""

import json
import logging
import threading
import time
from collections.abc import Callable, Collection, Generator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

from expgen.engine.cluster import DaskExecutor
from expgen.models.facts import model_facts, versions
from expgen.models.kept_jobs import Keep, KeptJobs, Record
from expgen.models.processes import Parcel, in_own_process, job_threads, using_threads
from expgen.models.request import Request
from expgen.support import options
from expgen.support.errors import ExpgenError, called, whole_number
from expgen.support.user_modules import file_digest, user_modules
from expgen.text.terminal import Progress, Report, duration, progress_bars
from expgen.version import code_digest

log = logging.getLogger("expgen")


@dataclass(frozen=True, eq=False)
class Experiment:
    """One model on one dataset, in jobs whose results depend on nothing but their arguments.

    `worker` names a class as MODULE:CLASS, so that only the process that runs the model imports torch. Its constructor
    takes the request and `arguments`, and calls the model once. The instance is then called for each job.
    Where jobs are kept, its `fingerprint` method is called once too.
    """

    name: str
    request: Request
    worker: str
    arguments: dict[str, Any]
    jobs: dict[str, tuple[Any, ...]]  # by the end of the job's name: its arguments, which a `Report` follows
    result: Callable[[list[Any]], Any]  # from what the jobs returned
    facts: dict[str, Any] = field(default_factory=dict)  # what the results depend on, beside the request
    quick: dict[str, Any] = field(default_factory=dict)  # arguments that spare time where the model is only tried


class Job(NamedTuple):
    name: str
    experiment: Experiment
    arguments: tuple[Any, ...] | None  # None only tries the model

    @property
    def key(self) -> str:
        return json.dumps(self.arguments)


class Outcome(NamedTuple):
    job: Job
    result: Any  # or the job's `ExpgenError`
    files: dict[str, str]  # the SHA-256 of each of the user's modules that the job had imported


def _work(prepared: Any, arguments: Any, with_fingerprint: bool, report: Report) -> Any:
    if arguments is None:
        return prepared.fingerprint() if with_fingerprint else None
    return prepared(*arguments, report)


def _in_new_process(
    worker: str, request: Request, setting: Any, arguments: Any, with_fingerprint: bool, report: Report
) -> Any:
    return _work(resolve_name(worker)(request, **setting), arguments, with_fingerprint, report)


class JobRunner:
    """Runs jobs. A model runs in the caller's process only if it is a Python function and one job runs at a time."""

    def __init__(
        self, jobs: int = 1, executor: Executor | None = None, resume: Any = None, progress: Progress | None = None
    ) -> None:
        self._jobs = whole_number("jobs", jobs, 1)
        self._executor = executor
        self._progress = progress
        self._keep = Keep.of(resume)
        self._stopped = threading.Event()
        self._first_digests: dict[str, str] = {}
        self._prepared = lru_cache(1)(lambda one: resolve_name(one.worker)(one.request, **one.arguments))

    def alone(self, request: Request, worker: str, **arguments: Any) -> Any:
        """The result of an experiment that is a single job."""
        experiment = Experiment(request.name, request, worker, arguments, {}, list)
        with progress_bars(self._progress) as report:
            return self._outcome(Job(request.name, experiment, ()), report).result

    def one(self, experiment: Experiment) -> Any:
        if isinstance(result := self.run([experiment])[0], ExpgenError):
            raise result
        return result

    def run(self, experiments: Sequence[Experiment]) -> list[Any]:
        """Return each experiment's result, or the error of its first failed job.

        Every model is called once beforehand.
        """
        jobs = [Job(one.name + end, one, arguments) for one in experiments for end, arguments in one.jobs.items()]
        with progress_bars(self._progress) as report:
            kept = self._kept_jobs(self._tried(experiments, report), jobs)
            results = {
                job.name: kept[job.experiment].results[job.key]
                for job in jobs
                if kept and job.key in kept[job.experiment].results
            }
            if self._keep and self._keep.resume:
                log.warning("resuming: %d of %d jobs are reused", len(results), len(jobs), extra={"plain": True})

            with closing(self._outcomes([job for job in jobs if job.name not in results], report)) as outcomes:
                for job, result, files in outcomes:
                    if isinstance(result, ExpgenError):
                        results[job.name] = result
                        continue
                    # A fresh result takes the form of a kept one, so that resuming changes nothing.
                    results[job.name] = json.loads(json.dumps(result))
                    if kept:
                        kept[job.experiment].add(job.key, result, files)

        if not any(isinstance(result, ExpgenError) for result in results.values()):
            for folder in kept.values():
                folder.finish()
        return [_result_of(experiment, results) for experiment in experiments]

    def _tried(self, experiments: Sequence[Experiment], report: Report) -> list[Outcome]:
        """Call each model once, so that a mistake in a model shows in seconds, before the run has begun."""
        tried = []
        for outcome in self._outcomes([Job(one.name, one, None) for one in experiments], report):
            if isinstance(outcome.result, ExpgenError):
                raise _named(outcome.job.name, outcome.result) if len(experiments) > 1 else outcome.result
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

    def _outcomes(self, jobs: list[Job], report: Report) -> Generator[Outcome, None, None]:
        """Yield each job's outcome as soon as the job ends."""
        clock = _Clock(len(jobs), report)
        if self._jobs == 1:
            yield from (self._guarded(job, number, clock) for number, job in enumerate(jobs, 1))
            return
        self._stopped, threads = threading.Event(), ThreadPoolExecutor(self._jobs)  # which only wait for processes
        try:
            futures = [threads.submit(self._guarded, job, number, clock) for number, job in enumerate(jobs, 1)]
            yield from (future.result() for future in as_completed(futures))
        finally:
            self._stopped.set()
            threads.shutdown(wait=False, cancel_futures=True)

    def _guarded(self, job: Job, number: int, clock: "_Clock") -> Outcome:
        try:
            return self._outcome(job, clock.report_of(f"{job.name} (job {number} of {clock.jobs})"))
        except ExpgenError as error:
            return Outcome(job, error, {})
        except MemoryError:
            return Outcome(job, ExpgenError("out of memory"), {})
        except BrokenExecutor as error:
            return Outcome(job, ExpgenError(str(error)), {})

    def _outcome(self, job: Job, report: Report) -> Outcome:
        one = job.experiment
        with_fingerprint = self._keep is not None
        if not (options.on_command_line or one.request.files or self._jobs > 1 or self._executor):
            with using_threads(job_threads()):
                prepared = called("the job", self._prepared, one)
                result = called("the job", _work, prepared, job.arguments, with_fingerprint, report)
            return Outcome(job, result, dict(user_modules().values()))

        setting = one.arguments | (one.quick if job.arguments is None else {})
        parcel = Parcel.of(partial(_in_new_process, one.worker, one.request, setting, job.arguments, with_fingerprint))
        if isinstance(self._executor, DaskExecutor):
            result, files = self._executor.submit(in_own_process, parcel, self._executor.relay(report)).result()
        else:
            result, files = in_own_process(parcel, report, self._stopped.is_set)
        self._require_unchanged(files)
        return Outcome(job, result, files)

    def _require_unchanged(self, files: dict[str, str]) -> None:
        for path, digest in files.items():
            if path not in self._first_digests:
                on_this_machine = file_digest(path) if self._executor else None
                self._first_digests[path] = on_this_machine or digest
            if self._first_digests[path] != digest:
                where = ", or differs on a worker" if self._executor else ""
                raise ExpgenError(f"{path} has changed since the run began{where}, so this job ran another model")


def _result_of(experiment: Experiment, results: dict[str, Any]) -> Any:
    names = [experiment.name + end for end in experiment.jobs]
    for name in names:
        if isinstance(results[name], ExpgenError):
            return _named(name, results[name])
    return experiment.result([results[name] for name in names])


def _named(job: str, error: ExpgenError) -> ExpgenError:
    named = type(error)(f"{job}: {error}")
    named.__cause__ = error.__cause__
    return named


class _Clock:
    """Adds the time that is left to the jobs' reports, supposing that all jobs take equally long."""

    def __init__(self, jobs: int, report: Report) -> None:
        self.jobs, self._report, self._started = jobs, report, time.monotonic()
        self._shares, self._lock = dict[str, float](), threading.Lock()

    def report_of(self, job: str) -> Report:
        def report(step: str, done: float, total: int, detail: str = "") -> None:
            with self._lock:
                self._shares[job] = done / total
                left = (time.monotonic() - self._started) * (self.jobs / sum(self._shares.values()) - 1)
                parts = [f"{step} {done:,} of {total:,}", detail, f"about {duration(left)} left in all"]
                self._report(job, done, total, ", ".join(filter(None, parts)))

        return report

"""Running the work on some models as jobs: in this process, in processes of their own, or on Dask."""

import json
import logging
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

from expgen import options
from expgen.engine.cluster import DaskExecutor
from expgen.errors import ExpgenError, called, whole_number
from expgen.models.journal import Journal, facts_of
from expgen.models.processes import Parcel, in_own_process, job_threads, using_threads
from expgen.models.request import Request
from expgen.terminal import Progress, Report, duration, progress_bars

log = logging.getLogger("expgen")


@dataclass(frozen=True, eq=False)
class Experiment:
    """One model on one dataset, in jobs whose results depend on nothing but their arguments.

    `worker` names a class as MODULE:CLASS, so that only the process that runs the model imports torch. Its constructor
    takes the request and `arguments`, and calls the model once. The instance is then called for each job.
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


def _in_new_process(worker: str, request: Request, setting: Any, arguments: Any, report: Report) -> Any:
    prepared = resolve_name(worker)(request, **setting)
    return None if arguments is None else prepared(*arguments, report)


class Runner:
    """Runs jobs. A model runs in the caller's process only if it is a Python function and one job runs at a time."""

    def __init__(
        self, jobs: int = 1, executor: Executor | None = None, resume: Any = None, progress: Progress | None = None
    ) -> None:
        self._jobs, self._executor, self._progress = whole_number("jobs", jobs, 1), executor, progress
        self._journal, self._stopped, self._helper_files = Journal.of(resume), threading.Event(), dict[str, str]()
        self._prepared = lru_cache(1)(lambda one: resolve_name(one.worker)(one.request, **one.arguments))

    def alone(self, request: Request, worker: str, **arguments: Any) -> Any:
        """The result of an experiment that is a single job."""
        experiment = Experiment(request.name, request, worker, arguments, {}, list)
        with progress_bars(self._progress) as report:
            return self._result(Job(request.name, experiment, ()), report)

    def one(self, experiment: Experiment) -> Any:
        if isinstance(result := self.run([experiment])[0], ExpgenError):
            raise result
        return result

    def run(self, experiments: Sequence[Experiment]) -> list[Any]:
        """Return each experiment's result, or the error of its first failed job.

        Every model is called once beforehand.
        """
        facts = {"the models or datasets": [one.name for one in experiments], "OMP_NUM_THREADS": job_threads()}
        for one in experiments if self._journal else ():
            facts |= facts_of(one.request) | one.facts
        kept = self._journal.open(facts) if self._journal else None
        jobs = [Job(one.name + end, one, arguments) for one in experiments for end, arguments in one.jobs.items()]
        with progress_bars(self._progress) as report:
            for job, error in self._results([Job(one.name, one, None) for one in experiments], report):
                if error is not None:  # a mistake in a model shows in seconds, and stops the run before it has begun
                    raise type(error)(f"{job.name}: {error}") if len(experiments) > 1 else error from error.__cause__
            results = kept.begin(self._journal.resume) if kept and self._journal else {}
            if self._journal and self._journal.resume:
                log.warning("resuming: %d of %d jobs are reused", len(results), len(jobs), extra={"plain": True})
            with closing(self._results([job for job in jobs if job.name not in results], report)) as finished:
                for job, result in finished:
                    # A fresh result takes the form of a kept one, so that resuming changes nothing.
                    results[job.name] = result if isinstance(result, ExpgenError) else json.loads(json.dumps(result))
                    if kept and not isinstance(result, ExpgenError):
                        kept.add(job.name, result)
        if kept and not any(isinstance(result, ExpgenError) for result in results.values()):
            kept.finish()
        found = []
        for one in experiments:
            own = {one.name + end: results[one.name + end] for end in one.jobs}
            errors = [(name, error) for name, error in own.items() if isinstance(error, ExpgenError)]
            found.append(_named(*errors[0]) if errors else one.result(list(own.values())))
        return found

    def _results(self, jobs: list[Job], report: Report) -> Generator[tuple[Job, Any], None, None]:
        """Yield each job with its result or its error, as soon as the job ends."""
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

    def _guarded(self, job: Job, number: int, clock: "_Clock") -> tuple[Job, Any]:
        try:
            return job, self._result(job, clock.report_of(f"{job.name} (job {number} of {clock.jobs})"))
        except (ExpgenError, MemoryError) as error:
            return job, error if isinstance(error, ExpgenError) else ExpgenError("out of memory")
        except BrokenExecutor as error:
            return job, ExpgenError(str(error))

    def _result(self, job: Job, report: Report) -> Any:
        one = job.experiment
        if not (options.on_command_line or one.request.files or self._jobs > 1 or self._executor):
            with using_threads(job_threads()):
                prepared = called("the job", self._prepared, one)
                return None if job.arguments is None else called("the job", prepared, *job.arguments, report)
        setting = one.arguments | (one.quick if job.arguments is None else {})
        parcel = Parcel.of(partial(_in_new_process, one.worker, one.request, setting, job.arguments))
        if isinstance(self._executor, DaskExecutor):
            result, files = self._executor.submit(in_own_process, parcel, self._executor.relay(report)).result()
        else:
            result, files = in_own_process(parcel, report, self._stopped.is_set)
        for path in (path for path, digest in files.items() if self._helper_files.setdefault(path, digest) != digest):
            raise ExpgenError(f"{path} has changed since the run began, so this job ran another model than the others")
        return result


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

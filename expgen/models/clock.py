"""Estimating the time that is left in a run of jobs."""

import threading
import time

from expgen.text.terminal import Report, duration


class Clock:
    """Adds the time that is left to the jobs' reports, supposing that all jobs take equally long."""

    def __init__(self, jobs: int, report: Report) -> None:
        self._jobs = jobs
        self._report = report
        self._started = time.monotonic()
        self._shares: dict[str, float] = {}
        self._lock = threading.Lock()

    def report_of(self, name: str, number: int) -> Report:
        job = f"{name} (job {number} of {self._jobs})"

        def report(step: str, done: float, total: int, detail: str = "") -> None:
            with self._lock:
                self._shares[job] = done / total
                left = (time.monotonic() - self._started) * (self._jobs / sum(self._shares.values()) - 1)
                parts = [f"{step} {done:,} of {total:,}", detail, f"about {duration(left)} left in all"]
                self._report(job, done, total, ", ".join(filter(None, parts)))

        return report

"""Timing a command, and the peak memory of all its processes together."""

import contextlib
import platform
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def two_digits(value):
    return f"{float(f'{value:.2g}'):,g}" if value < 1e5 else f"{float(f'{value:.2g}'):,.0f}"


def cpu_name():
    with contextlib.suppress(OSError, TypeError):
        return re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    return platform.processor()


def measured(command, status=0, **options):
    """Memory is the summed proportional set size, in which a page that processes share counts once."""
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, **options)
        sampled_at = 0.0
        while process.poll() is None:
            if time.perf_counter() - sampled_at > 0.2:  # a sample takes CPU time from the command
                with contextlib.suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_full_info().pss for member in family))
                sampled_at = time.perf_counter()
            time.sleep(0.01)
        seconds = time.perf_counter() - started
        if process.returncode != status:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Cost(seconds, peak / 1e6, output.read())

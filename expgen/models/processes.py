"""Running one job in a process of its own, which keeps models apart and lets one job die without the others."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import cloudpickle

from expgen.engine.workers import local_pool
from expgen.support import options
from expgen.support.errors import ExpgenError, called
from expgen.support.user_files import Reference
from expgen.support.user_modules import user_modules
from expgen.text.terminal import Report

# Importing the jobs' code starts a GPU's driver, which then fails in every process that is forked.
_GPU_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")


class Parcel(NamedTuple):
    """A job, with what another process must know to run the job in the same way."""

    job: bytes  # a pickled function of a `Report`
    files: list[Reference]  # the model's own
    slot: int  # which of the jobs that run at once this is
    preload: str | None  # a module for a server to import, from which each job's process is forked
    folder: str
    threads: int
    on_command_line: bool  # for the wording of messages

    @classmethod
    def of(cls, job: Callable[[Report], Any], files: list[Reference], slot: int, preload: str | None) -> "Parcel":
        packed = called("sending the model to another process", cloudpickle.dumps, job)
        return cls(packed, files, slot, preload, os.getcwd(), job_threads(), options.on_command_line)


def job_threads() -> int:
    """Return the threads for each job.

    Sums depend on that number, so it must not depend on how many jobs run at once.
    """
    return int(os.environ.get("OMP_NUM_THREADS", "1").partition(",")[0] or 1)


@contextmanager
def using_threads(threads: int) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def in_own_process(parcel: Parcel, report: Report, stopped: Callable[[], bool] = bool) -> tuple[Any, dict[str, str]]:
    """The job's result, and the SHA-256 of each of the user's modules that the job imported."""
    multiprocessing.current_process().daemon = False  # a Dask worker is a daemon, which may start no process
    start_method = "loky"
    if parcel.preload and sys.platform == "linux" and not any(map(os.path.exists, _GPU_DRIVERS)):
        start_method = "forkserver"
        multiprocessing.set_forkserver_preload([parcel.preload])
    receiver, sender = multiprocessing.Pipe(duplex=False)
    with receiver, sender, local_pool(1, start_method) as pool:
        future = pool.submit(_unpack_and_run, parcel, sender)
        while not stopped() and (receiver.poll(0.02) or not future.done()):
            if receiver.poll():
                report(*receiver.recv())
        try:
            return future.result(timeout=0)
        except BrokenExecutor:
            raise ExpgenError("the model's process died, by a crash or for lack of memory") from None


def _unpack_and_run(parcel: Parcel, sender: Connection) -> tuple[Any, dict[str, str]]:
    # PyG asks for CUDA as it is imported. Asked in the usual way, CUDA would read CUDA_VISIBLE_DEVICES for good.
    os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
    options.on_command_line = parcel.on_command_line
    with suppress(OSError):  # another machine may lack the folder
        os.chdir(parcel.folder)
    os.dup2(sys.__stderr__.fileno(), 1)  # type: ignore[union-attr]  # whatever a model prints is no result
    sys.stdout = sys.stderr
    sys.argv = sys.argv[:1]  # a builder may parse its arguments

    def report(*message: Any) -> None:
        sender.send(message)

    def run() -> Any:
        from expgen.models.devices import take_turn_on_gpus
        from expgen.models.randomness import seed_generators

        # The files run before anything starts CUDA, since they may set CUDA_VISIBLE_DEVICES.
        seed_generators(0, accelerators=True)
        for reference in parcel.files:
            reference.load()
        take_turn_on_gpus(parcel.slot)
        return cloudpickle.loads(parcel.job)(report)

    with using_threads(parcel.threads):
        result = called("the job", run)
    return result, dict(user_modules().values())

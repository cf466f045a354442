"""Running a search's source: in this process, in a local pool, or on the user's executor."""

import gc
import logging
import math
import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from expgen.engine.search import Candidates, Search
from expgen.support.errors import ExpgenError
from expgen.support.memory import bytes_available

# Less work than this is finished before a pool has repaid its start.
_WORTH_A_POOL_SECONDS = 1.0
# Where tasks are longer, starting a new pool is quicker than waiting for the tasks that a search leaves behind.
_SHORT_TASK_SECONDS = 0.2

log = logging.getLogger("expgen")


class Workers:
    """The workers of one dataset. A local pool serves one search after another, until `close` is called."""

    def __init__(self, jobs: int = 1, executor: Executor | None = None) -> None:
        self.jobs, self.executor = jobs, executor
        self._pools: dict[int, Executor] = {}  # by size. There is one at most
        self._stack = ExitStack()

    def close(self) -> None:
        self._pools.clear()
        self._stack.close()

    def batches(
        self, search: Search, start: int, still_needed: Callable[[], float]
    ) -> Generator[Candidates, None, None]:
        """Yield batches in the order of their candidates, without end.

        `still_needed` estimates how many candidates remain.
        """
        chunk = search.schedule.chunk
        if self.executor:
            yield from self._from_executor(self.executor, search, start, still_needed)
            return
        size = self._pool_size(search, still_needed())
        if size > 1:
            if size not in self._pools:
                self.close()
                self._pools[size] = self._stack.enter_context(local_pool(size))
            try:
                yield from _in_order(self._pools[size], size, search, start, still_needed, cancel=False)
            finally:
                if chunk * search.schedule.seconds > _SHORT_TASK_SECONDS:
                    self.close()
        else:
            self.close()
            with threadpool_limits(1):  # the matrices are small, and BLAS threads only get in the way
                while True:
                    stop = start + min(chunk, math.ceil(still_needed()))
                    yield search.source(*search.arguments(start, stop))
                    start = stop

    def _from_executor(
        self, executor: Executor, search: Search, start: int, still_needed: Callable[[], float]
    ) -> Iterator[Candidates]:
        from expgen.engine.remote import ModuleCheck, RemoteTask  # which most runs need not import

        check = ModuleCheck()
        remote = replace(search, source=RemoteTask(search.source, search.has_user_code))
        # An executor does not say how many workers it has, so err towards keeping many busy.
        with closing(_in_order(executor, max(self.jobs, 32), remote, start, still_needed, cancel=True)) as answers:
            for batch, modules in answers:
                check.require_same(modules)
                yield batch

    def _pool_size(self, search: Search, candidates: float) -> int:
        if self.jobs == 1 or candidates * search.schedule.seconds < _WORTH_A_POOL_SECONDS:
            return 1
        try:
            pickle.dumps(search.source)
        except (pickle.PicklingError, AttributeError, TypeError):
            log.warning("using one process: only a family defined at the top of a module can go to workers")
            return 1
        fitting = bytes_available() // search.schedule.memory if search.schedule.memory else self.jobs
        return min(self.jobs, fitting, math.ceil(candidates / search.schedule.chunk), 61 if os.name == "nt" else 1024)


def _in_order(
    executor: Executor, workers: int, search: Search, start: int, still_needed: Callable[[], float], cancel: bool
) -> Generator[Any, None, None]:
    """Keep the executor's workers busy, and yield their batches in order.

    `cancel` is for a user's executor, which goes on afterwards. In our own pool, cancelling would race with the
    shutdown.
    """
    pending: deque[Future[Any]] = deque()
    chunk = search.schedule.chunk
    try:
        while True:
            while len(pending) < max(1, min(3 * workers, math.ceil(still_needed() / chunk))):
                pending.append(executor.submit(search.source, *search.arguments(start, start + chunk)))
                start += chunk
            yield pending.popleft().result()
    except (BrokenExecutor, CancelledError) as error:
        cause = str(error) if type(error) is BrokenExecutor else "a worker died"
        raise BrokenExecutor(cause) from None
    finally:
        for future in pending if cancel else ():
            future.cancel()


@contextmanager
def local_pool(size: int, start_method: str | None = None) -> Iterator[Executor]:
    """Yield a pool of processes that stops at once, since a task that is no longer needed may run for minutes.

    loky's pool can do that, and the standard pool cannot. `start_method` is one of multiprocessing's methods, or
    "loky", which starts afresh and does not run the main script again. That is the default wherever processes are not
    forked, since a script without a `__main__` guard would otherwise make its dataset in every worker.
    """
    import loky

    from expgen.engine.result_files import ResultsInFiles

    # Asking for the start method in the plain way would fix it for the user's program.
    usual = multiprocessing.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]
    start_method = start_method or ("fork" if usual == "fork" else "loky")
    context = None if start_method == "loky" else multiprocessing.get_context(start_method)
    try:
        pool = loky.ProcessPoolExecutor(size, context=context, initializer=_start_worker, initargs=(os.getpid(),))
    except OSError as error:
        raise ExpgenError(f"cannot start worker processes ({error.strerror}): use --jobs 1") from None
    with tempfile.TemporaryDirectory(prefix="expgen-") as folder:
        try:
            yield ResultsInFiles(pool, folder)
        finally:
            pool.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threadpool_limits(1)
    gc.freeze()  # or loky's collections would copy every page that a forked worker shares with its parent
    threading.Thread(target=_exit_with_parent, args=[parent], daemon=True).start()


def _exit_with_parent(pid: int) -> None:
    """End this worker when its parent dies. Only some start methods give a process a handle on its parent."""
    parent = multiprocessing.parent_process()
    if parent and parent.sentinel is not None:
        parent.join()
    else:
        while os.getppid() == pid:
            time.sleep(0.5)
    os._exit(1)

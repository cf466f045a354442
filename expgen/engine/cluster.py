"""A Dask scheduler as an executor. Work and results travel over its connections, so no disk is shared."""

import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from functools import partial
from typing import Any

from expgen.engine.remote import OTHER_CODE
from expgen.support.errors import ExpgenError
from expgen.version import code_digest

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 30


@contextmanager
def dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """Yields the executor, and how many tasks the cluster can run at once."""
    try:
        import distributed
    except ImportError:
        raise ExpgenError('--dask needs the dask extra: run pip install ".[dask]" in expgen\'s folder') from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError):
        raise ExpgenError(f"--dask: no scheduler answers at {address}") from None
    try:
        try:
            client.wait_for_workers(1, timeout=NO_WORKER_SECONDS)
        except (TimeoutError, distributed.TimeoutError):
            raise ExpgenError(f"--dask: the scheduler at {address} has no workers") from None
        _require_same_code(client)
        yield DaskExecutor(client), sum(client.nthreads().values())
    finally:
        client.close(timeout=2)


def _require_same_code(client: Any) -> None:
    digest = code_digest()

    def has_our_code() -> bool:  # it is sent whole, so that a worker with any release of expgen, or none, can run it
        from expgen.engine.remote import has_code

        return has_code(digest)

    for worker, found in client.run(has_our_code, on_error="return").items():
        if found is not True and not isinstance(found, OSError):  # a worker that has just gone is no fault
            raise ExpgenError(f"--dask: the worker {worker} {OTHER_CODE}")


class DaskExecutor(Executor):
    """An executor that fails when the cluster is lost.

    Dask's own executor waits for ever once the last worker has gone.
    """

    def __init__(self, client: Any) -> None:
        self._client = client

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        if self._client.status != "running":
            raise BrokenExecutor("the Dask scheduler was lost")
        return _Watched(self._client, self._client.submit(fn, *args, pure=False, **kwargs))

    def relay(self, receive: Callable[..., None]) -> Callable[..., None]:
        """Return a function for tasks to call. Its arguments are passed to `receive` on this machine."""
        topic = uuid.uuid4().hex
        self._client.subscribe_topic(topic, lambda event: receive(*event[1]))
        return partial(_send, topic)


def _send(topic: str, *message: Any) -> None:
    import distributed

    worker = distributed.get_worker()
    if worker.state.tasks[worker.get_current_task()].state == "cancelled":  # Dask cannot stop a running task itself
        raise ExpgenError("the command that asked for this task has ended")
    worker.log_event(topic, message)


class _Watched(Future[Any]):
    def __init__(self, client: Any, task: Any) -> None:
        super().__init__()
        self._client, self._task = client, task

    def cancel(self) -> bool:
        self._task.release()
        return True

    def result(self, timeout: float | None = None) -> Any:
        import distributed

        worker_seen = time.monotonic()
        while time.monotonic() - worker_seen < NO_WORKER_SECONDS:
            try:
                return self._task.result(timeout=1)
            except distributed.KilledWorker:
                raise BrokenExecutor("a task killed several Dask workers, perhaps for lack of memory") from None
            except (TimeoutError, distributed.TimeoutError):
                if self._has_workers():
                    worker_seen = time.monotonic()
            except (OSError, distributed.CancelledError):
                raise BrokenExecutor("the Dask scheduler was lost") from None
        raise BrokenExecutor(f"the Dask cluster has had no workers for {NO_WORKER_SECONDS} s")

    def _has_workers(self) -> bool:
        try:
            return self._client.status == "running" and bool(self._client.nthreads())
        except OSError:
            return False

"""Tasks for a user's executor, whose workers may outlive an edit, or have other files than this machine."""

import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cloudpickle

from expgen.support.errors import ExpgenError, called
from expgen.support.user_files import forget_scripts
from expgen.support.user_modules import SCRIPT_NAMES, SourceFile, file_digest, forget, user_modules
from expgen.version import code_digest, code_on_disk

OTHER_CODE = "has other code of expgen than this machine: install the same code there, and start the worker again"
_runs_seen: set[str] = set()
_lock = threading.Lock()

Answer = tuple[Any, dict[str, SourceFile]]
"""A task's result, and the user's modules in the worker that computed it."""


def has_code(digest: str) -> bool:
    """Return whether this process runs expgen's code with that digest, also in the modules that it imports later."""
    return code_digest() == code_on_disk() == digest


@dataclass(frozen=True)
class RemoteTask:
    """A function that makes sure, when it has been sent to another process, that it runs the sender's code there."""

    function: Callable[..., Any]
    has_user_code: bool
    run: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __call__(self, *arguments: Any) -> Answer:
        return self.function(*arguments), user_modules() if self.has_user_code else {}

    def __reduce__(self) -> tuple[Any, ...]:
        # The function is unpacked only after the worker has forgotten its modules, since unpacking imports them.
        _runs_seen.add(self.run)  # a worker that is a thread of this process has the right modules already
        return _ReceivedTask, (cloudpickle.dumps(self.function), self.has_user_code, self.run, code_digest())


@dataclass(frozen=True)
class _ReceivedTask:
    packed: bytes
    has_user_code: bool
    run: str
    code: str

    def __call__(self, *arguments: Any) -> Answer:
        with _lock:
            if self.run not in _runs_seen:
                self._prepare_worker()
                _runs_seen.add(self.run)
            function = called("loading the work in a worker", cloudpickle.loads, self.packed)
        return RemoteTask(function, self.has_user_code)(*arguments)

    def _prepare_worker(self) -> None:
        if not has_code(self.code):
            raise ExpgenError(f"a worker {OTHER_CODE}")
        if self.has_user_code:
            forget_scripts()
            forget(user_modules())


class ModuleCheck:
    """Refuses a worker's result if one of the user's modules differs there from here, or from another worker."""

    def __init__(self) -> None:
        self._digests = {name: file.sha256 for name, file in user_modules().items()}

    def require_same(self, modules: dict[str, SourceFile]) -> None:
        for name, file in modules.items():
            if name not in self._digests:
                self._digests[name] = file_digest(file.path) or file.sha256
            if name not in SCRIPT_NAMES and self._digests[name] != file.sha256:
                raise ExpgenError(
                    f"a worker's module {name} ({file.path}) differs from the one that this run began with: "
                    "give every machine the same file, and import the module again if you have edited it"
                )

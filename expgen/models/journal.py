"""Keeping a run's finished jobs, so that the user can resume the run.

Jobs are reused only on request, because no program can know every file that a model reads.
"""

import hashlib
import inspect
import json
import logging
import sys
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from types import CodeType
from typing import Any

from expgen import options
from expgen.errors import ExpgenError, OptionError
from expgen.files import save
from expgen.models.request import Request
from expgen.store.manifest import Json
from expgen.user_files import Reference
from expgen.version import VERSION

_RUN_FILE, _FINISHED_FILE, _JOB_FILES = "run.json", "finished", "job-*.json"

log = logging.getLogger("expgen")


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("torch", "torch_geometric", "numpy")}
    return {"expgen": VERSION, "python": sys.version.split()[0], **libraries}


@dataclass(frozen=True)
class Journal:
    """A folder that holds a subfolder for each different run."""

    folder: Path
    resume: bool = False
    force: bool = False

    @classmethod
    def of(cls, resume: Any) -> "Journal | None":
        """Make the journal that the `resume=` of a Python function asks for."""
        if isinstance(resume, bool):
            raise OptionError("resume= takes the folder in which the finished jobs are kept")
        return resume if resume is None or isinstance(resume, cls) else cls(Path(resume).expanduser(), resume=True)

    def open(self, facts: dict[str, Any]) -> "KeptJobs":
        """Open the folder of one run.

        `facts` holds all that the results are known to depend on, under names for messages.
        """
        facts = json.loads(json.dumps(facts | {f"the version of {name}": v for name, v in versions().items()}))
        kept = KeptJobs(self.folder / _digest(facts)[:16], facts)
        if self.resume and not kept.folder.exists():
            others = [json.loads(path.read_bytes()) for path in self.folder.glob(f"*/{_RUN_FILE}")]
            changes = [[name for name in facts | other if facts.get(name) != other.get(name)] for other in others]
            if changes:
                way = "leave out --resume" if options.on_command_line else "give resume= another folder"
                differences = "; ".join(min(changes, key=len)[:4])
                raise ExpgenError(f"cannot resume the run in {self.folder}, which differs in {differences}: {way}")
        jobs = len(list(kept.folder.glob(_JOB_FILES)))
        if jobs and not (self.resume or self.force or (kept.folder / _FINISHED_FILE).exists()):
            raise ExpgenError(
                f"{kept.folder} holds {jobs} finished job{'s' * (jobs > 1)} of an unfinished run of this command: add "
                "--resume to go on with that run, if the files that the models read are the same, "
                "or --force to start again"
            )
        return kept


@dataclass
class KeptJobs:
    folder: Path
    facts: Json
    writable: bool = True

    def begin(self, resume: bool) -> dict[str, Any]:
        """Start or resume the run, and return the results to reuse by the names of their jobs."""
        for path in () if resume else (*self.folder.glob(_JOB_FILES), *self.folder.glob(_FINISHED_FILE)):
            path.unlink(missing_ok=True)
        self._save(_RUN_FILE, self.facts)
        return dict(json.loads(path.read_bytes()) for path in self.folder.glob(_JOB_FILES))

    def add(self, job: str, result: Any) -> None:
        self._save(_JOB_FILES.replace("*", _digest(job)[:16]), [job, result])

    def finish(self) -> None:
        self._save(_FINISHED_FILE, True)

    def _save(self, name: str, value: Any) -> None:
        try:
            if self.writable:
                save(self.folder / name, json.dumps(value).encode())
        except ExpgenError as error:  # the scores matter more than the means to resume
            self.writable = False
            log.warning("%s, so the jobs from here on are not kept", error)


def facts_of(request: Request) -> dict[str, Any]:
    facts = {f"the builder of {request.name}": _described(request.source)}
    facts |= {f"the {name} of {request.name}": _described(value) for name, value in request.options.items()}
    return facts | {f"the file {path}": digest for path, digest in file_digests(request).items()}


def data_facts(source: Any, role: str) -> dict[str, Any]:
    """Return what identifies a `Dataset`, or one of our PyG datasets with its subset and its transforms."""
    data = getattr(source, "_data", source)
    facts = {f"the graphs of {role} ({data.name})": data.digest, f"the splits of {data.name}": data.splits_digest}
    if source is not data:
        own = [source._view_positions(), source.pre_transform, source.transform, source.pre_filter]
        facts[f"the subset or the transforms of {data.name}"] = _described(own)
    return facts


def file_digests(request: Request) -> dict[str, str]:
    """The SHA-256 of each file that the request names, and of the file that defines a Python builder."""
    sources = {reference.path: reference.source for reference in request.files}
    module = inspect.getmodule(getattr(request.source, "func", request.source)) if callable(request.source) else None
    if (path := Path(getattr(module, "__file__", None) or "")).is_file():
        sources[path] = path.read_bytes()
    return {str(path): hashlib.sha256(source).hexdigest() for path, source in sources.items()}


def _described(value: Any, depth: int = 8) -> Any:
    """An option's value as JSON. A function or a transform is known by its code and its settings."""
    inner = partial(_described, depth=depth - 1)
    if value is None or isinstance(value, bool | int | float | str) or not depth:
        return value if depth else None
    if isinstance(value, Reference):
        return f"{value.path}:{value.name}"
    if isinstance(value, list | tuple | dict):
        return list(map(inner, value.items() if isinstance(value, dict) else value))
    if isinstance(value, partial):
        return inner([value.func, value.args, value.keywords, vars(value)])
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, inner(value.co_consts)]
    if inspect.isfunction(value):
        # A list or dict that a function closes over tends to be a log or a cache.
        held = [cell for cell in inspect.getclosurevars(value).nonlocals.values() if not isinstance(cell, list | dict)]
        return inner([value.__code__, value.__defaults__, value.__kwdefaults__, vars(value), *held])
    if isinstance(value, type):
        return value.__qualname__
    state = _digest(value.tolist()) if hasattr(value, "tolist") else inner(getattr(value, "__dict__", None))
    return [type(value).__qualname__, getattr(value, "__name__", None), state]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()

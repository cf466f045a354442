"""Keeping finished jobs, so that the user can resume a run.

Each run of one model on one dataset has a subfolder, with a record of what ran and a file for each finished job. Jobs
are reused only on request, because no program can know every file that a model reads.
"""

import hashlib
import json
import logging
import time
import uuid
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from expgen.models.fingerprint import Fingerprint, differing
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.files import save
from expgen.support.user_modules import file_digest

_RECORD_FILE = "run.json"
_SUBFOLDERS = "[0-9a-f]" * 16

log = logging.getLogger("expgen")


class Record(msgspec.Struct, forbid_unknown_fields=True):
    """What ran: one model on one dataset."""

    name: str
    facts: dict[str, Any]
    fingerprint: Fingerprint
    files: dict[str, str]  # the SHA-256 of each of the user's modules that a job imported
    started: int = msgspec.field(default_factory=time.time_ns)
    finished: bool = False

    def differences(self, current: "Record") -> list[str]:
        changed = [path for path, was in self.files.items() if was != (current.files.get(path) or file_digest(path))]
        return [
            *differing(self.facts, current.facts),
            *(f"the file {path}" for path in changed),
            *self.fingerprint.differences(current.fingerprint),
        ]


@dataclass
class KeptJobs:
    """The subfolder of one run. A job is known by its key, which is its arguments as JSON."""

    folder: Path
    record: Record
    results: dict[str, Any] = field(default_factory=dict)
    replaces: list["KeptJobs"] = field(default_factory=list)  # earlier runs of the same model
    is_writable: bool = True

    @classmethod
    def read(cls, folder: Path) -> "KeptJobs | None":
        """Read a subfolder, without any damaged jobs. Return None if the subfolder is not one of ours."""
        try:
            kept = cls(folder, msgspec.json.decode((folder / _RECORD_FILE).read_bytes(), type=Record))
        except (OSError, msgspec.DecodeError):
            return None
        for path in folder.glob("job-*.json"):
            with suppress(OSError, ValueError, TypeError, AttributeError):
                key, result = json.loads(path.read_bytes())
                if path.name == _job_file(key):
                    kept.results[key] = result
        return kept

    def add(self, key: str, result: Any, files: dict[str, str]) -> None:
        self.results[key] = result
        self.record.files |= files
        self.record.finished = False
        self._save(_RECORD_FILE, msgspec.json.encode(self.record))
        self._save(_job_file(key), json.dumps([key, result]).encode())

    def finish(self) -> None:
        """Mark the run as finished, and only now delete the earlier runs whose jobs it has all done again."""
        self.record.finished = True
        self._save(_RECORD_FILE, msgspec.json.encode(self.record))
        for earlier in self.replaces:
            if self.is_writable and earlier.results.keys() <= self.results.keys():
                earlier._delete()

    def _delete(self) -> None:
        with suppress(OSError):
            for name in (_RECORD_FILE, *map(_job_file, self.results)):
                (self.folder / name).unlink()
            self.folder.rmdir()

    def _save(self, name: str, content: bytes) -> None:
        try:
            if self.is_writable:
                save(self.folder / name, content)
        except ExpgenError as error:  # the scores matter more than the means to resume
            self.is_writable = False
            log.warning("%s, so the jobs of %s from here on are not kept", error, self.record.name)


def _job_file(key: str) -> str:
    return f"job-{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"


@dataclass(frozen=True)
class Keep:
    """The folder in which jobs are kept, and whether the jobs that it holds are to be reused."""

    folder: Path
    resume: bool = False
    force: bool = False

    @classmethod
    def of(cls, resume: Any) -> "Keep | None":
        """Return what the `resume=` of a Python function asks for."""
        if isinstance(resume, bool):
            raise OptionError("resume= takes the folder in which the finished jobs are kept")
        return resume if resume is None or isinstance(resume, cls) else cls(Path(resume).expanduser(), resume=True)

    def open(self, wanted: list[tuple[Record, Collection[str]]]) -> list[KeptJobs]:
        """Return a subfolder for each model's record and job keys. When resuming, it holds the jobs to reuse."""
        runs = [kept for kept in map(KeptJobs.read, self.folder.glob(_SUBFOLDERS)) if kept]
        runs.sort(key=lambda kept: kept.record.started, reverse=True)

        opened = []
        unfinished = 0
        for record, keys in wanted:
            same = [kept for kept in runs if not kept.record.differences(record)]
            latest = next((kept for kept in same if kept.results.keys() & set(keys)), None)
            if latest and self.resume:
                latest.replaces = [kept for kept in same if kept is not latest]
                opened.append(latest)
                continue
            if latest and not latest.record.finished:
                unfinished += len(latest.results)
            if self.resume and not same:
                _say_why_not_reused(record, runs)
            opened.append(KeptJobs(self.folder / uuid.uuid4().hex[:16], record, replaces=same))

        if unfinished and not self.force:
            jobs = "1 finished job" if unfinished == 1 else f"{unfinished} finished jobs"
            raise ExpgenError(
                f"{self.folder} holds {jobs} of an unfinished run of this command: add --resume to go on with that "
                "run, if the files that the models read are the same, or --force to start again"
            )
        return opened


def _say_why_not_reused(record: Record, runs: list[KeptJobs]) -> None:
    changes = [kept.record.differences(record) for kept in runs if kept.record.name == record.name]
    if changes:
        fewest = "; ".join(min(changes, key=len)[:4])
        log.warning("%s starts afresh, because its kept jobs differ in %s", record.name, fewest)

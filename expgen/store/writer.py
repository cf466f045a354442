"""Writing a dataset so that a crash at any moment loses nothing.

Shards are named by their content, so a new dataset's shards can sit beside an old one's. One atomic rename
of the manifest switches from old to new. Until then a journal in .partial records the progress.
"""

import hashlib
import io
import json
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from expgen.graphs.graphset import GraphSet
from expgen.store import manifest as manifest_format
from expgen.store import shard as shard_format
from expgen.store.manifest import FILE_NAME, SHARD_PATH, Json
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.support.files import write_atomically, writing_to

LOCK_NAME = ".expgen.lock"

_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep", ".gitignore", "lost+found"}

log = logging.getLogger("expgen")


class Writer:
    """Writes one dataset's shards, journal and manifest. Get a writer from `locked`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.partial = root / ".partial"
        self._journal = self.partial / "journal.json"

    def begin(self, request: Json, resume: bool = True) -> Json:
        """The progress that an interrupted run of the same request saved, or nothing."""
        self._request = request
        progress = self._saved_progress() if resume else None
        if progress is None:
            shutil.rmtree(self.partial, ignore_errors=True)
        with writing_to(self.root):
            self.partial.mkdir(exist_ok=True)
            (self.root / "shards").mkdir(exist_ok=True)
        self._files: dict[str, str] = progress["files"] if progress else {}
        return progress["progress"] if progress else {}

    def _saved_progress(self) -> Json | None:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            journal: Json = json.loads(self._journal.read_bytes())
            intact = journal["checksum"] == manifest_format.checksum(journal) and all(
                hashlib.sha256((self.root / name).read_bytes()).hexdigest() == checksum
                for name, checksum in journal["files"].items()
            )
            if intact and journal["request"] == self._request:
                return journal
        return None

    def _add_file(self, folder: str, data: bytes) -> Json:
        checksum = hashlib.sha256(data).hexdigest()
        name = f"{folder}/{checksum[:20]}.npz"
        with writing_to(self.root):
            write_atomically(self.root / name, data, self.partial)
        self._files[name] = checksum
        return {"file": name, "bytes": len(data), "sha256": checksum}

    def add_shard(self, graphs: GraphSet) -> Json:
        return self._add_file("shards", shard_format.to_bytes(graphs, self._request["arrays"])) | {
            "graphs": len(graphs)
        }

    def add_notes(self, notes: dict[str, Array]) -> str:
        """Keep arrays that only a resumed run needs."""
        return str(self._add_file(self.partial.name, shard_format.npz_bytes(notes))["file"])

    def read_notes(self, name: str) -> dict[str, Array]:
        return dict(np.load(io.BytesIO((self.root / name).read_bytes())))

    def save_progress(self, progress: Json) -> None:
        journal: Json = {"request": self._request, "files": self._files, "progress": progress}
        journal["checksum"] = manifest_format.checksum(journal)
        with writing_to(self.root):
            write_atomically(self._journal, json.dumps(journal).encode())

    def commit(self, manifest: Json) -> None:
        with writing_to(self.root):
            write_atomically(self.root / FILE_NAME, manifest_format.to_bytes(manifest), self.partial)
        with suppress(OSError):  # the old dataset's pre_transform results
            for path in (self.root / "cache").glob("[0-9a-f]" * 32 + ".*"):
                path.unlink()
        self.sweep()

    def sweep_if_empty(self) -> None:
        """Clear up after a failure, but keep the journal if it holds progress."""
        if not self._journal.exists():
            self.sweep()

    def sweep_if_finished(self, request: Json) -> None:
        """Clear up after a run of this request that was killed. Another request's progress stays."""
        self._request = request
        if self._saved_progress() is not None or not self._journal.exists():
            self.sweep()

    def sweep(self) -> None:
        """Remove the journal, and the shards that the manifest does not list."""
        listed = set()
        if (self.root / FILE_NAME).exists():
            try:
                splits = manifest_format.read_manifest(self.root)["splits"]
            except ExpgenError:  # a damaged manifest cannot say which shards are spare
                return
            listed = {shard["file"] for split in splits for shard in split["shards"]}
        with suppress(OSError):
            for path in (self.root / "shards").iterdir():
                name = f"shards/{path.name}"
                if SHARD_PATH.fullmatch(name) and name not in listed:
                    path.unlink()
        shutil.rmtree(self.partial, ignore_errors=True)
        if not listed:
            with suppress(OSError):
                (self.root / "shards").rmdir()


def require_ours(root: Path) -> None:
    """Refuse a folder that is neither empty nor a dataset of ours, whole, unfinished or damaged."""
    with writing_to(root):
        names = {path.name for path in root.iterdir()} - _CLUTTER if root.exists() else set()
    with suppress(OSError):
        shards = [f"shards/{path.name}" for path in (root / "shards").iterdir()]
        if any(map(SHARD_PATH.fullmatch, shards)):
            return
        names -= set() if shards else {"shards"}
    if names <= {LOCK_NAME, ".partial"}:
        return
    with suppress(OSError):
        if b'"format": "expgen"' in (root / FILE_NAME).read_bytes():
            return
    raise ExpgenError(
        f"{root} holds files that expgen did not write, and even --force leaves them alone: choose another --out"
    )


@contextmanager
def locked(root: Path) -> Iterator[Writer]:
    """Hold a dataset's folder against other processes. A folder made here and left empty is removed again."""
    created = not root.exists()
    with ExitStack() as stack:
        with writing_to(root):
            root.mkdir(parents=True, exist_ok=True)
            lock = FileLock(root / LOCK_NAME)
            try:
                stack.enter_context(lock.acquire(timeout=1))
            except Timeout:
                log.warning("waiting for another process that is writing to %s", root)
                while not lock.is_locked:
                    root.mkdir(parents=True, exist_ok=True)  # the holder removes it if its run is refused
                    with suppress(Timeout, FileNotFoundError):
                        stack.enter_context(lock.acquire(timeout=1))
        try:
            yield Writer(root)
        finally:
            with suppress(OSError):
                if not (root / FILE_NAME).exists() and not (root / ".partial").exists():
                    if os.name == "nt":  # which cannot delete a file that is open
                        stack.close()
                    (root / LOCK_NAME).unlink(missing_ok=True)
                    if created:
                        root.rmdir()

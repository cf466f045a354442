"""Putting a published folder and its key in place, so that a kill or a full disk at any moment loses nothing.

The new folder is finished beside the old folder, and then two renames exchange them. A rerun undoes a lone rename.
The key is written just before the renames. A key is never replaced: a rerun takes the key's secret, and so writes a
folder that the same key scores.
"""

import hashlib
import logging
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from expgen.publishing.blinding import Key, decoded_key
from expgen.publishing.card import PICTURE_FILE
from expgen.store.reader import UPLOAD_INDEX
from expgen.store.upload import Index
from expgen.store.writer import locked
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.files import write_atomically, writing_to

_DOCUMENTS = ("README.md", "croissant.json", PICTURE_FILE)


def require_free(out: Path, key: Path | None, force: bool) -> None:
    with writing_to(out):
        taken = out.exists() and any(not path.name.startswith(".") for path in out.iterdir())
    if taken and not (out / UPLOAD_INDEX).is_file():
        raise ExpgenError(f"{out} holds other files, which would be uploaded too: choose an empty --out")
    if taken and not force:
        raise ExpgenError(f"{out} holds a published dataset: use --force to replace it, or another --out")
    changed = _not_ours(out, _DOCUMENTS) if taken else []
    if changed:
        raise _would_lose(out, changed)
    if key is not None and key.resolve().is_relative_to(out.resolve()):
        raise OptionError("--key must lie outside --out, or the labels would be uploaded")


def _written(out: Path) -> dict[str, str]:
    """The SHA-256 of each file that the last run wrote, by its name. An older index lists only the tables."""
    with suppress(OSError, msgspec.DecodeError):
        index = msgspec.json.decode((out / UPLOAD_INDEX).read_bytes(), type=Index)
        names = {
            path.relative_to(out).as_posix() for path in (*out.glob("*"), *out.glob("data/*"), *out.glob("code/*"))
        }
        listed = {table.file: table.sha256 for table in index.tables} | index.files
        return {name: digest for name, digest in listed.items() if name in names}
    return {}


def _not_ours(out: Path, wanted: Iterable[str]) -> list[str]:
    """The files that a run would replace or delete, and that expgen did not write as they are now."""
    written = _written(out)
    touched = [name for name in sorted({*wanted, *written} - {UPLOAD_INDEX}) if (out / name).is_file()]
    return [name for name in touched if hashlib.sha256((out / name).read_bytes()).hexdigest() != written.get(name)]


def _would_lose(out: Path, names: list[str]) -> ExpgenError:
    return ExpgenError(
        f"--force replaces only what expgen wrote, and these files in {out} may hold your own work: "
        f"{', '.join(names)}. Move them out of the folder, or choose another --out"
    )


def earlier_key(path: Path, digest: str, splits: list[str]) -> Key | None:
    """Return the key that is there already, if any. A key for other graphs is refused."""
    if not path.exists():
        return None
    with suppress(msgspec.DecodeError):
        key = decoded_key(path.read_bytes())
        if key.secret and (key.digest, list(key.splits)) == (digest, splits):
            return key
    raise ExpgenError(f"{path} exists, and may be the only key to an earlier upload: move it, or choose another --key")


def put_in_place(out: Path, files: Mapping[str, bytes], key: tuple[Path, Key] | None, force: bool) -> None:
    folder = out.resolve()
    workspace = folder.with_name(f".{folder.name}.publishing")
    is_current = folder == Path.cwd()
    new, old = workspace / "new", workspace / "old"
    with locked(workspace), writing_to(out):
        try:
            _clear(new, old, folder)
            require_free(out, None, force)  # another run may have finished meanwhile
            if changed := _not_ours(out, files):
                raise _would_lose(out, changed)
            _stage(new, folder, files)
            if key:
                _create_key(*key)
            if folder.exists():
                folder.rename(old)
            new.rename(folder)
        finally:
            _clear(new, old, folder)
    with suppress(OSError):
        workspace.rmdir()
    if is_current:
        logging.getLogger("expgen").warning("the current folder was replaced: enter it again to see the new files")


def _create_key(path: Path, key: Key) -> None:
    """Write a new key under a lock, so that the second of two runs with one --key finds the key of the first."""
    lock = path.with_name(f".{path.name}.lock")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            if path.exists():
                raise ExpgenError(f"another run has just written {path}: choose another --key")
            write_atomically(path, msgspec.json.encode(key), mode=0o600)
    with suppress(OSError):  # from here on, the key itself keeps every other run out
        lock.unlink()


def _clear(new: Path, old: Path, folder: Path) -> None:
    if old.exists() and not folder.exists():  # stopped between the two renames
        old.rename(folder)
    for path in (new, old):
        shutil.rmtree(path, ignore_errors=True)


def _stage(new: Path, folder: Path, files: Mapping[str, bytes]) -> None:
    """Write the new folder, with the author's own files, such as .git.

    Old tables may show what is now blind, so they go.
    """
    if folder.exists():
        shutil.copytree(folder, new, symlinks=True, copy_function=_linked)
    for stale in _written(folder):
        (new / stale).unlink()
    for name, content in files.items():
        (new / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(new / name, content)


def _linked(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy2(source, destination)

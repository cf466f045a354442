"""Writing files so that a crash never leaves half of one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from expgen.support.errors import ExpgenError

PathLike = str | os.PathLike[str]


def write_atomically(path: Path, data: bytes, scratch: Path | None = None, mode: int = 0o666) -> None:
    """Write a file in one step. `scratch` is a folder on the same file system, and by default the file's own folder."""
    temporary = (scratch or path.parent) / f".{uuid.uuid4().hex}.tmp"
    try:
        with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Report a file-system failure in one line that names the destination."""
    try:
        yield
    except (FileExistsError, NotADirectoryError):
        raise ExpgenError(f"cannot write to {path}: a file stands where a folder is needed") from None
    except OSError as error:
        raise ExpgenError(f"cannot write to {path}: {error.strerror or error}") from None


def save(path: Path, data: bytes) -> None:
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)

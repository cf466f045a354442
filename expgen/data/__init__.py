"""Opening any source of graphs as a `Dataset`. Nothing here imports torch."""

import os
from pathlib import Path
from typing import Any

from expgen.data.files import read_files
from expgen.data.in_memory import read_in_memory
from expgen.data.published import published_name, read_published
from expgen.data.stored import read_stored
from expgen.dataset import Dataset
from expgen.store.reader import holds_dataset


def open(source: Any, *, tags: str = "auto", input_format: str | None = None, with_blind: bool = False) -> Dataset:
    """Open a stored dataset, an upload, `published:NAME`, someone else's file or folder, or graphs in memory.

    `tags` and `input_format` apply to someone else's files. A caller that uses an upload's blind splits passes
    `with_blind`. Otherwise the user is told that the blind splits are skipped.
    """
    if isinstance(source, Dataset):
        return source
    if not isinstance(source, str | os.PathLike):
        return read_in_memory(source)
    if name := published_name(source):
        return read_published(name)
    path = Path(source).expanduser()
    return read_stored(path, with_blind) if holds_dataset(path) else read_files(path, tags, input_format)

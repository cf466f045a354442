"""Opening any source of graphs as a `Dataset`. Nothing here imports torch."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from expgen.data.files import read_files
from expgen.data.in_memory import read_in_memory
from expgen.data.published import published_name, read_published
from expgen.data.stored import read_stored
from expgen.dataset import Dataset
from expgen.formats.base import Reading
from expgen.graphs.convert import Keep
from expgen.store.reader import holds_dataset
from expgen.support.errors import OptionError
from expgen.support.options import listed


def open(
    source: Any,
    *,
    tags: str = "auto",
    input_format: str | None = None,
    target: str | Sequence[str] | None = None,
    node_attr: str | Sequence[str] | None = None,
    edge_attr: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None = None,
    with_blind: bool = False,
) -> Dataset:
    """Open a stored dataset, an upload, `published:NAME`, someone else's file or folder, or graphs in memory.

    `tags` and `input_format` apply to someone else's files. `target` names the columns or attributes that hold their
    labels, and `node_attr` and `edge_attr` those that hold their types. `drop` names attributes that are not to become
    types. A caller that uses an upload's blind splits passes `with_blind`. Otherwise the user is told that the blind
    splits are skipped.
    """
    reading = Reading(Keep.of(node_attr, edge_attr, drop), tuple(dict.fromkeys(listed(target))))
    if not isinstance(source, str | os.PathLike | Dataset):
        return read_in_memory(source, reading)
    name = None if isinstance(source, Dataset) else published_name(source)
    path = None if isinstance(source, Dataset) or name else Path(source).expanduser()
    if path and not holds_dataset(path):
        return read_files(path, tags, input_format, reading)
    for option in reading.options:
        raise OptionError(f"{option} applies to other people's graphs, and this dataset describes itself")
    if isinstance(source, Dataset):
        return source
    return read_stored(path, with_blind) if path else read_published(str(name))


READING_OPTIONS = ("tags", "input_format", "target", "node_attr", "edge_attr")

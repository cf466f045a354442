"""What a file format provides, and what the writers share."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from expgen.arrays import Array
from expgen.formats.collection import Collection, stored_counts
from expgen.formats.source import naming, plain_name, read_bytes
from expgen.graphs.graphset import GraphSet

SPLITS_FILE = "splits.json"


@dataclass
class Export:
    files: dict[str, bytes]  # by path, relative to the destination
    advice: str
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Format:
    """A format reads files, reads folders or writes, in any combination."""

    name: str  # for --format and --input-format
    label: str
    suffixes: tuple[str, ...] = ()
    parse: Callable[[bytes], GraphSet] | None = None
    recognises: Callable[[bytes], bool] = lambda start: False  # given the start of a file
    binary: bool = False
    has_tags: bool = False  # whether its node numbers may be types or labels
    # Given a folder's files: the graphs and the files used, or None if the folder is not in this format.
    read_folder: Callable[[list[Path]], tuple[GraphSet, list[Path]] | None] = lambda files: None
    write: Callable[[Collection, str, Path], Export] | None = None  # given the data, a name and the destination


def read_file_named(
    name: str, parse: Callable[[bytes], GraphSet], files: list[Path]
) -> tuple[GraphSet, list[Path]] | None:
    for path in files:
        if plain_name(path).lower() == name:
            with naming(path):
                return parse(read_bytes(path)), [path]
    return None


def splits_file(splits: dict[str, Array]) -> bytes:
    return json.dumps({name: rows.tolist() for name, rows in splits.items()}).encode()


def per_split(data: Collection) -> dict[str, GraphSet]:
    return {re.sub(r"[^\w.-]+", "_", name): data.graphs.take(rows) for name, rows in data.splits.items()}


def lines_of(values: Array) -> bytes:
    return "".join(f"{value}\n" for value in values.tolist()).encode()


def rank_warnings(data: Collection) -> list[str]:
    if "rank" in data.graphs.node_data:
        return ["the node ranks, on which the mds labels depend, are lost: --format tu keeps them"]
    return []


def count_lines(graphs: GraphSet) -> bytes:
    """A line for each node or graph, and a column for each pattern."""
    return "".join(", ".join(map(str, row)) + "\n" for row in stored_counts(graphs)[1].tolist()).encode()


def count_files(data: Collection, name: str) -> dict[str, bytes]:
    """For formats that cannot hold counts themselves."""
    if not (patterns := stored_counts(data.graphs)[0]):
        return {}
    header = ", ".join(patterns).encode() + b"\n"
    return {f"{name}_{split}.counts": header + count_lines(graphs) for split, graphs in per_split(data).items()}

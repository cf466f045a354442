"""What a file format provides, and what the writers share."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from expgen.dataset import Dataset
from expgen.formats.labels import Labels
from expgen.formats.source import naming, plain_name, read_bytes
from expgen.graphs.convert import USUAL, Keep
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import PLAIN, Legend
from expgen.support.arrays import Array
from expgen.target import Target

NAMING_OPTIONS = ("--node-attr", "--edge-attr", "--target")  # of the formats whose attributes have names

SPLITS_FILE = "splits.json"


@dataclass
class Export:
    """Where an export goes, and what its writer has to tell the user."""

    name: str
    out: Path
    advice: str = ""
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)


Pieces = Iterator[tuple[str, bytes]]
"""Pieces of an export. Each is a path within the destination, and the bytes to append to that file."""


class Reading(NamedTuple):
    """What the user has said about someone else's graphs."""

    keep: Keep = USUAL
    targets: tuple[str, ...] = ()  # the columns or attributes that hold the labels

    @property
    def options(self) -> list[str]:
        given = {"--node-attr": self.keep.node_attrs, "--edge-attr": self.keep.edge_attrs, "--target": self.targets}
        return [option for option, names in given.items() if names]


class Parsed(NamedTuple):
    graphs: GraphSet
    left_out: Sequence[str] = ()  # what else the file holds. A phrase for what the edges carry starts with "edge"
    legend: Legend = PLAIN
    labels: Labels | None = None  # unless they are among the graphs' arrays
    label_fault: str = ""  # why labels that are there pose no task
    origins: Sequence[str] = ()


Parser = Callable[[bytes, Reading], Parsed]


def whole(parse: Callable[[bytes], GraphSet]) -> Parser:
    """Wrap the reader of a format from which nothing is ever left out."""
    return lambda data, reading: Parsed(parse(data))


def without_options(parse: Callable[[bytes], Parsed]) -> Parser:
    return lambda data, reading: parse(data)


@dataclass(frozen=True)
class Format:
    """A format reads files, reads folders or writes, in any combination."""

    name: str  # for --format and --input-format
    label: str
    suffixes: tuple[str, ...] = ()
    parse: Parser | None = None
    recognises: Callable[[bytes], bool] = lambda start: False  # given the start of a file
    binary: bool = False
    has_banner: bool = True  # or else `recognises` goes by the shape of the rows, and an extension comes first
    has_tags: bool = False  # whether its node numbers may be types or labels
    # Given a folder's files: the graphs and the files used, or None if the folder is not in this format.
    read_folder: Callable[[list[Path], Reading], tuple[Parsed, list[Path]] | None] = lambda files, reading: None
    options: tuple[str, ...] = ()  # those of `Reading` that mean something in this format
    write: Callable[[Dataset, Export], Pieces] | None = None
    holds_arcs: bool = False  # whether it can be written with directions, edge types and loops


def has_banner(pattern: bytes) -> Callable[[bytes], bool]:
    return lambda text: re.search(pattern, text, re.MULTILINE | re.IGNORECASE) is not None


def read_file_named(name: str, parse: Parser, files: list[Path], reading: Reading) -> tuple[Parsed, list[Path]] | None:
    for path in files:
        if plain_name(path).lower() == name:
            with naming(path):
                return parse(read_bytes(path), reading), [path]
    return None


def splits_file(data: Dataset, folder: str, names: Iterable[str]) -> Pieces:
    """Yield the pieces of a JSON file that lists each split's graphs by position."""
    path, opening = folder + SPLITS_FILE, "{"
    for name in names:
        before = f"{opening}{json.dumps(name)}: ["
        for rows in np.array_split(data.splits[name], len(data.splits[name]) // 100_000 + 1):
            yield path, (before + ", ".join(map(str, rows.tolist()))).encode()
            before = ", "
        opening = "], "
    yield path, b"]}"


def per_split(data: Dataset, export: Export) -> Iterator[tuple[str, int, GraphSet]]:
    """Yield runs of graphs that belong to one split, each with the start of that split's file name and a size.

    The size is the split's for its first run, and 0 for later runs.
    """
    sizes = {name: len(rows) for name, rows in data.splits.items()}
    for chunk in data.chunks():
        for name, rows in chunk.splits.items():
            yield export.name + "_" + re.sub(r"[^\w.-]+", "_", name), sizes.pop(name, 0), chunk.graphs.take(rows)


def lines_of(values: Array) -> bytes:
    return "".join(f"{value}\n" for value in values.tolist()).encode()


def warn_of_lost_ranks(target: Target, export: Export) -> None:
    if target.ranks:
        export.warn("the node ranks, on which the mds labels depend, are lost: --format tu keeps them")


def value_lines(graphs: GraphSet, target: Target) -> bytes:
    """Return text with a line for each node or graph, and a column for each value."""
    return "".join(", ".join(map(str, row)) + "\n" for row in target.labels(graphs).tolist()).encode()


def count_file(graphs: GraphSet, target: Target, stem: str, is_first: bool) -> Pieces:
    """Yield a separate file of counts, for a format that can hold only classes."""
    if target.values:
        header = ", ".join(target.values).encode() + b"\n" if is_first else b""
        yield f"{stem}.counts", header + value_lines(graphs, target)


def tags_and_classes(graphs: GraphSet, target: Target) -> tuple[Array, Array]:
    """Return a number for each node and a number for each graph. Node labels take the place of node types."""
    tags = target.node_classes(graphs)
    classes = target.graph_classes(graphs)
    return graphs.colours if tags is None else tags, np.zeros(len(graphs), int) if classes is None else classes

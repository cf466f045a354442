"""Reading any supported file or folder. Content decides the format, and the name settles what it leaves open."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from expgen.arrays import Array, offsets
from expgen.errors import ExpgenError, one_of
from expgen.formats import adjacency_text, dimacs, edge_list, graph6, graphsat, tu
from expgen.formats.collection import Collection, from_store
from expgen.formats.source import FormatError, clean_text, read_bytes
from expgen.graphs.graph import degrees
from expgen.graphs.graphset import GraphSet
from expgen.sat.encoding import encode_all
from expgen.sat.formula import Formula
from expgen.store.reader import PathLike, Store, holds_dataset

TAGS = ("auto", "types", "labels")
SPLITS_FILE = "splits.json"
LABELS_FILE = "labels.csv"

_SNIFFED_BYTES = 2**20


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    parse: Callable[[bytes], GraphSet]
    recognises: Callable[[bytes], bool]  # given the start of the file
    binary: bool = False
    has_tags: bool = False


DIMACS = Format("DIMACS CNF", (".cnf", ".dimacs"), lambda data: encode_all([dimacs.parse(data)]), dimacs.looks_like)
EDGE_LIST = Format("edge list", (".edges", ".edgelist", ".el", ".csv", ".tsv"), edge_list.parse, lambda _: False)
FORMATS = (
    Format(
        "graph6 in .npy",
        (".npy",),
        graph6.parse_npy,
        lambda data: data.startswith(graph6.NPY_MAGIC),
        binary=True,
    ),
    Format("GRAPHSAT pickle", (".pkl", ".pickle"), graphsat.parse, graphsat.looks_like, binary=True),
    DIMACS,
    Format("adjacency text", (), adjacency_text.parse, adjacency_text.looks_like, has_tags=True),
    Format("graph6", (".g6", ".s6", ".graph6", ".sparse6"), graph6.parse, graph6.looks_like),
    EDGE_LIST,
)


def read_graphs(path: PathLike, *, tags: str = "auto") -> Collection:
    """Read one of our datasets, a file, a TU folder, or a folder of files, each of which is then a split.

    `tags` says whether the per-node numbers of adjacency text and TU are node "types" or "labels". With "auto"
    they are labels when the graphs are all regular and all have the same graph label, as in TRIANGLE.
    """
    one_of("--tags", tags, TAGS)
    location = Path(path).expanduser()
    if holds_dataset(location):
        return from_store(Store(location))
    if location.is_dir():
        collection = _read_folder(location, tags)
    elif re.fullmatch(r".+_A\.txt", plain_name(location), re.IGNORECASE) and _tu_files(location.parent):
        collection = _read_folder(location.parent, tags)
    else:
        collection = _read_file(location, tags)
    if not len(collection.graphs):
        raise ExpgenError(f"{location} holds no graphs")
    return collection


def read_formula(path: PathLike) -> Formula:
    with _naming(Path(path)):
        return dimacs.parse(read_bytes(Path(path).expanduser()))


def plain_name(path: Path) -> str:
    return re.sub(r"\.gz$", "", path.name, flags=re.IGNORECASE)


def suffix(path: Path) -> str:
    return Path(plain_name(path)).suffix.lower()


def files_in(folder: Path) -> list[Path]:
    """Its visible files, with numbers in their names sorted by value."""
    try:
        files = [path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")]
    except OSError as error:
        raise ExpgenError(f"cannot read {folder}: {error.strerror}") from None
    return sorted(files, key=lambda path: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name), path.name))


def formula_files(folder: Path) -> list[Path]:
    return [path for path in files_in(folder) if suffix(path) in DIMACS.suffixes]


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise ExpgenError(f"{path}: {error}") from None


def _read_file(path: Path, tags: str) -> Collection:
    data = read_bytes(path)
    start = data[:_SNIFFED_BYTES]
    text = clean_text(start)
    by_content = (entry for entry in FORMATS if entry.recognises(start if entry.binary else text))
    by_name = (entry for entry in FORMATS if suffix(path) in entry.suffixes)
    chosen = next(by_content, None) or next(by_name, EDGE_LIST)
    with _naming(path):
        graphs = chosen.parse(data)
    return Collection(path.name, chosen.name, _with_tags_as(graphs, tags) if chosen.has_tags else graphs)


def _with_tags_as(graphs: GraphSet, tags: str) -> GraphSet:
    if tags == "auto":
        unlabelled = len(np.unique(graphs.graph_data.get("y", np.zeros(1)))) == 1
        varied = len(np.unique(graphs.colours)) > 1
        tags = (
            "labels" if unlabelled and varied and len(graphs) > 2 and np.ptp(degrees(graphs.union())) == 0 else "types"
        )
    if tags == "types":
        return graphs
    return replace(graphs, colours=np.zeros_like(graphs.colours), node_data={"label": graphs.colours}, graph_data={})


def _tu_files(folder: Path) -> dict[str, Path]:
    names = {plain_name(path).lower(): path for path in files_in(folder)}
    prefixes = [name.removesuffix("a.txt") for name in names if name.endswith("_a.txt")]
    if len(prefixes) != 1 or not any(name.startswith(prefixes[0] + "graph_") for name in names):
        return {}
    return {part: names[name] for part in tu.PARTS if (name := f"{prefixes[0]}{part.lower()}.txt") in names}


def _read_folder(folder: Path, tags: str) -> Collection:
    name = folder.resolve().name
    nested = [inner / "raw" for inner in folder.iterdir() if (inner / "raw").is_dir()]
    for place in (folder, folder / "raw", *nested[: len(nested) == 1]):
        if not place.is_dir():
            continue
        if parts := _tu_files(place):
            with _naming(place):
                graphs = _with_tags_as(tu.parse({part: read_bytes(path) for part, path in parts.items()}), tags)
            return Collection(name, "TU", graphs, _recorded_splits(place, len(graphs)))
        for wanted in ("graphsat.pkl", "graphsat.txt"):
            if found := [path for path in files_in(place) if plain_name(path).lower() == wanted]:
                collection = _read_file(found[0], tags)
                return replace(collection, splits=_recorded_splits(place, len(collection.graphs)))
    if formulas := formula_files(folder):
        graphs = encode_all([read_formula(path) for path in formulas]).with_data(graphs=_recorded_labels(formulas))
        return Collection(name, DIMACS.name, graphs, _recorded_splits(folder, len(graphs)))
    return _read_split_files(folder, name, tags)


def _read_split_files(folder: Path, name: str, tags: str) -> Collection:
    known = {".txt", *(ending for entry in FORMATS for ending in entry.suffixes)}
    paths = [
        path
        for path in files_in(folder)
        if suffix(path) in known and path.name != LABELS_FILE and not path.name.lower().startswith(("readme", "licen"))
    ]
    if not paths:
        raise ExpgenError(f"{folder} is not an expgen dataset, and holds no graph files")
    parts = [_read_file(path, "types") for path in paths]
    if len({part.format for part in parts}) > 1:
        raise ExpgenError(f"{folder} holds files of different formats: name one of them")
    stems = [Path(plain_name(path)).stem for path in paths]
    prefix = stems[0].partition("_")[0] + "_"
    names = [stem.removeprefix(prefix) for stem in stems] if all(s.startswith(prefix) for s in stems) else stems
    names = names if len(set(names)) == len(names) else [path.name for path in paths]
    graphs = GraphSet.joined([part.graphs for part in parts])
    bounds = offsets(np.array([len(part.graphs) for part in parts]))
    splits = {split: np.arange(bounds[index], bounds[index + 1]) for index, split in enumerate(names)}
    splits = {split: splits[split] for split in sorted(splits, key=lambda s: (s != "train", s != "valid", s != "test"))}
    return Collection(
        name, parts[0].format, _with_tags_as(graphs, tags) if "y" in graphs.graph_data else graphs, splits
    )


def _recorded_splits(folder: Path, total: int) -> dict[str, Array]:
    """The splits that `export` wrote beside the graphs."""
    path = folder / SPLITS_FILE
    if not path.is_file():
        return {}
    try:
        splits = {name: np.array(rows, np.int64) for name, rows in json.loads(read_bytes(path)).items() if rows}
        if np.array_equal(np.sort(np.concatenate(list(splits.values()))), np.arange(total)):
            return splits
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        pass
    raise ExpgenError(f"{path} must put each of the {total} graphs in one split, by its position")


def _recorded_labels(paths: list[Path]) -> dict[str, Array]:
    table = paths[0].parent / LABELS_FILE
    if not table.is_file():
        return {}
    text = clean_text(read_bytes(table)).decode(errors="replace")
    labels = dict(re.findall(r'^"?(.+?)"?[,;\t] *"?([01])\b', text, re.MULTILINE))
    for path in paths:
        if path.name not in labels:
            raise ExpgenError(f"{table} has no row 'file,label' with a label of 0 or 1 for {path.name}")
    return {"y": np.array([int(labels[path.name]) for path in paths])}

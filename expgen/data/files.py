"""Reading any supported file or folder. A format is known by --input-format, a banner or an extension."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from expgen.dataset import Dataset
from expgen.formats import FORMATS, edge_list, source
from expgen.formats.base import SPLITS_FILE, Format, Parsed, Reading
from expgen.formats.labels import labelled
from expgen.formats.source import at_line, clean_text, files_in, integers, naming, plain_name, read_bytes, suffix
from expgen.graphs.assembly import in_one_legend
from expgen.graphs.graph import degrees
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import consecutive_rows
from expgen.store.shard import content_digest
from expgen.store.summary import shortened
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError, OptionError, one_of
from expgen.text.words import counted

TAGS = ("auto", "types", "labels")

_SNIFFED_BYTES = 2**20
_USUAL = Reading()
_HUB_SHARD = re.compile(r"-\d{5}-of-\d{5}(-\w+)?$")


class _Found(NamedTuple):
    name: str
    format: Format
    parsed: Parsed
    splits: dict[str, Array]


def read_files(
    location: Path, tags: str = "auto", input_format: str | None = None, reading: Reading = _USUAL
) -> Dataset:
    """Read a file, a folder in one of the formats, or a folder of files, each of which is then a split.

    `tags` says whether the per-node numbers of adjacency text and TU are node "types" or "labels". With "auto"
    they are labels when the graphs are all regular and all have the same graph label, as in TRIANGLE.
    """
    one_of("--tags", tags, TAGS)
    named = None if input_format is None else FORMATS[one_of("--input-format", input_format, FORMATS)]
    is_part_of_folder = re.fullmatch(r".+_A\.txt", plain_name(location), re.IGNORECASE) and location.is_file()
    if location.is_dir():
        found = _read_folder(location, named, reading) or _read_split_files(location, named, reading)
    elif is_part_of_folder:
        found = _read_folder(location.parent, named, reading, location) or _read_file(location, named, reading)
    else:
        found = _read_file(location, named, reading)
    parsed = found.parsed
    if not len(parsed.graphs):
        raise ExpgenError(f"{location} holds no graphs")
    for option in set(reading.options) - set(found.format.options):
        raise OptionError(f"{location} is read as {found.format.label}, in which {option} has nothing to name")

    graphs, legend = parsed.graphs, parsed.legend
    if found.format.has_tags and not legend.nodes.names and not (tags == "auto" and parsed.labels):
        graphs = _with_tags_as(graphs, tags)
    labels = None if "label" in graphs.node_data else parsed.labels
    data = labelled(found.name, found.format.label, graphs, legend, found.splits, labels)
    return replace(
        data,
        digest=content_digest("graphs", [("all", [data.graphs if labels else graphs])], data.target.legend),
        left_out=[name for name in parsed.left_out if "title line" not in name],
        reading=_what_was_read(data, parsed),
        untrainable=parsed.label_fault,
        origins=parsed.origins,
    )


def _what_was_read(data: Dataset, parsed: Parsed) -> str:
    graphs, target, legend = data.graphs, data.target, data.target.legend
    counts = [counted(len(graphs), "directed graph" if legend.directed else "graph")]
    counts.append(counted(graphs.num_nodes.sum(), "node"))
    if legend.nodes.names:
        counts[-1] += f" of {counted(len(legend.nodes.names), 'type')}"
    sources, targets, _ = graphs.all_arcs.rows.T
    counts.append(counted(len(sources), "arc") if legend.directed else counted((sources <= targets).sum(), "edge"))
    if legend.edge_types > 1:
        counts[-1] += f" of {legend.edge_types:,} types"
    text = (
        f"Read {data.name} as {data.format}: {', '.join(counts)}. Left out: {', '.join(parsed.left_out) or 'nothing'}."
    )
    if target.class_names:
        text += f" The classes, counted from 0, are the labels {shortened(list(map(str, target.class_names)))}."
    elif target.values:
        text += f" The labels are numbers to predict: {shortened(list(target.values))}."
    return text + (f" The labels cannot be used, because {parsed.label_fault}." if parsed.label_fault else "")


def _read_file(path: Path, named: Format | None, reading: Reading) -> _Found:
    data = read_bytes(path)
    chosen = named or _format_of(path, data[:_SNIFFED_BYTES])
    if chosen.parse is None:
        raise ExpgenError(f"{path} is a file, and --input-format {chosen.name} reads a folder")
    with naming(path):
        parsed = chosen.parse(data, reading)
    table = _labels_file(path)
    if not parsed.graphs.graph_data and not parsed.labels and table.is_file():
        parsed = parsed._replace(graphs=_with_labels(parsed.graphs, table))
    return _Found(path.name, chosen, parsed, {})


def _format_of(path: Path, start: bytes) -> Format:
    text = clean_text(start)
    if not text.strip():
        raise ExpgenError(f"{path} holds no graphs")
    by_content = [entry for entry in FORMATS.values() if entry.recognises(start if entry.binary else text)]
    by_name = [entry for entry in FORMATS.values() if suffix(path) in entry.suffixes]
    return [*(entry for entry in by_content if entry.has_banner), *by_name, *by_content, edge_list.UNNAMED][0]


def _labels_file(path: Path) -> Path:
    return path.with_name(Path(plain_name(path)).stem + ".labels")


def _with_labels(graphs: GraphSet, table: Path) -> GraphSet:
    """Add the labels from a file that has a line for each graph, with the graph's label or its nodes' labels."""
    lines = enumerate(clean_text(read_bytes(table)).split(b"\n"), 1)
    with naming(table):
        rows = [(number, integers(line.split(), number)) for number, line in lines if line.strip()]
        if len(rows) != len(graphs):
            raise ExpgenError(f"{table} has {len(rows):,} lines of labels for {len(graphs):,} graphs")
        labels = np.array([label for _, row in rows for label in row], np.int64)
        if len(labels) == len(graphs):
            return graphs.with_data(graphs={"y": labels})
        for (number, row), size in zip(rows, graphs.num_nodes.tolist(), strict=True):
            if len(row) != size:
                raise at_line(number, f"expected a label for each of the graph's {size} nodes, not {len(row)}")
    return graphs.with_data(nodes={"label": labels})


def _with_tags_as(graphs: GraphSet, tags: str) -> GraphSet:
    if tags == "auto":
        unlabelled = len(np.unique(graphs.graph_data.get("y", np.zeros(1)))) == 1
        varied = len(np.unique(graphs.colours)) > 1
        if unlabelled and varied and len(graphs) > 2 and np.ptp(degrees(graphs.union())) == 0:
            tags = "labels"
    if tags != "labels":
        return graphs
    return replace(graphs, colours=np.zeros_like(graphs.colours), node_data={"label": graphs.colours}, graph_data={})


def _read_folder(folder: Path, named: Format | None, reading: Reading, member: Path | None = None) -> _Found | None:
    """Read a folder in one of the formats, also where its files lie in raw/ or NAME/raw/, as PyG keeps them.

    If `member` is given, then only a dataset that includes this file is read.
    """
    nested = [inner / "raw" for inner in folder.iterdir() if (inner / "raw").is_dir()]
    places = [folder, folder / "raw", *(nested if len(nested) == 1 else [])]
    for place in filter(Path.is_dir, places):
        for entry in [named] if named else FORMATS.values():
            found = entry.read_folder(files_in(place), reading)
            if found and member in (None, *found[1]):
                parsed, used = found
                source.warn_of_skipped(place, [*used, place / SPLITS_FILE])
                unread = (
                    re.search(r"_(edge|node|graph)_(labels|attributes)\.txt", path.name)
                    for path in files_in(place)
                    if path not in used
                )
                left_out = [*parsed.left_out, *(" ".join(part.groups()) for part in unread if part)]
                splits = _recorded_splits(place, len(parsed.graphs))
                return _Found(folder.resolve().name, entry, parsed._replace(left_out=left_out), splits)
    return None


def _read_split_files(folder: Path, named: Format | None, reading: Reading) -> _Found:
    known = {ending for entry in (*FORMATS.values(), edge_list.UNNAMED) for ending in entry.suffixes}
    paths = [path for path in files_in(folder) if suffix(path) in known or (named and suffix(path) != ".labels")]
    paths = [path for path in paths if not path.name.lower().startswith(("readme", "licen", "labels."))]
    paths = [path for path in paths if not path.name.endswith((".nodes.csv", ".links.csv"))]  # as `export` writes them
    if not paths:
        raise ExpgenError(f"{folder} is not an expgen dataset, and holds no graph files")
    found = [_read_file(path, named, reading) for path in paths]
    if len({(one.format.name, *_label_form(one.parsed)) for one in found}) > 1:
        raise ExpgenError(f"{folder} holds files of different formats, or labels for only some: name one of them")
    source.warn_of_skipped(folder, [*paths, *(_labels_file(path) for path in paths)])
    stems = [Path(plain_name(path)).stem for path in paths]
    prefix = stems[0].partition("_")[0] + "_"
    names = [stem.removeprefix(prefix) for stem in stems] if all(s.startswith(prefix) for s in stems) else stems
    names = names if len(set(names)) == len(names) else [path.name for path in paths]
    splits: dict[str, Array] = {}
    for name, rows in consecutive_rows(
        {name: one.parsed.graphs for name, one in zip(names, found, strict=True)}
    ).items():
        split = _HUB_SHARD.sub("", name)
        split = "valid" if split in ("val", "validation") and "valid" not in names else split
        splits[split] = np.concatenate([splits.get(split, rows[:0]), rows])
    splits = {split: splits[split] for split in sorted(splits, key=lambda s: (s != "train", s != "valid", s != "test"))}
    return _Found(folder.resolve().name, found[0].format, _joined(found), splits)


def _label_form(parsed: Parsed) -> tuple[Any, ...]:
    labels = parsed.labels and (parsed.labels.per, parsed.labels.table.shape[1:], parsed.labels.table.dtype.kind == "U")
    return *parsed.graphs.graph_data, labels, *parsed.graphs.node_data


def _joined(found: list[_Found]) -> Parsed:
    parts = [one.parsed for one in found]
    sets, legend = in_one_legend([(part.graphs, part.legend) for part in parts])
    labels = [part.labels for part in parts if part.labels]
    if any(one.links for one in labels):
        raise ExpgenError(f"{found[0].name} has labelled links, which cannot be read from several files")
    return Parsed(
        GraphSet.joined(sets),
        sorted({phrase for part in parts for phrase in part.left_out}),
        legend,
        labels[0]._replace(table=np.concatenate([one.table for one in labels]), certified=None) if labels else None,
        next((part.label_fault for part in parts if part.label_fault), ""),
        [f"{one.name}, {origin}" for one in found for origin in one.parsed.origins],
    )


def _recorded_splits(folder: Path, total: int) -> dict[str, Array]:
    """The splits that `export` wrote beside the graphs."""
    path = folder / SPLITS_FILE
    if not path.is_file():
        return {}
    rule = f"{path} must put each of the {total} graphs in one split, by its position"
    try:
        splits = msgspec.json.decode(clean_text(read_bytes(path)), type=dict[str, list[int]])
    except msgspec.DecodeError:
        raise ExpgenError(rule) from None
    if sorted(row for rows in splits.values() for row in rows) != list(range(total)):
        raise ExpgenError(rule)
    return {name: np.array(rows, np.int64) for name, rows in splits.items() if rows}

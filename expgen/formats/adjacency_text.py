"""Adjacency text, the format of the published EXP and TRIANGLE files.

The first line has the number of graphs. Each graph has a line `nodes label`, and then a line `tag degree neighbours...`
for each node. Every such line may end in the same number of attributes, which are left out.
"""

import re
from collections import defaultdict
from functools import partial

import numpy as np

from expgen.dataset import Dataset, are_opposite
from expgen.formats import base
from expgen.formats.base import (
    Export,
    Format,
    Parsed,
    Pieces,
    per_split,
    read_file_named,
    tags_and_classes,
    without_options,
)
from expgen.formats.source import FormatError, at_line, clean_text, integers, quoted, require_node_count
from expgen.graphs.assembly import graph_of_arcs
from expgen.graphs.graph import neighbour_lists
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array, owners
from expgen.support.errors import ExpgenError
from expgen.target import Target

_COMMENT = re.compile(rb"#.*")
_ATTRIBUTE = re.compile(rb"[+-]?((\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?|nan|inf)", re.IGNORECASE)
_NODE_ROW = "expected 'tag degree neighbours...', with as many neighbours as the degree"


def looks_like(text: bytes) -> bool:
    """Return whether the text starts with a lone number, then two numbers, and then a node's row.

    An edge list under a count of nodes has no such third line.
    """
    lines = _COMMENT.sub(b"", text).split(b"\n", 200)[:200]
    rows = [line.split() for line in lines if line.strip()]
    if len(rows) < 2 or len(rows[0]) != 1 or len(rows[1]) != 2 or not rows[0][0].isdigit():
        return False
    return len(rows) == 2 or any(len(row) > 2 or row[1:] == [b"0"] for row in rows[2:])


def parse(data: bytes) -> Parsed:
    """Read the graphs, with the tags as node colours. The caller may take the tags for labels instead."""
    lines = _COMMENT.sub(b"", clean_text(data)).split(b"\n")
    rows = ((number, line.split()) for number, line in enumerate(lines, 1) if line.strip())

    def next_row(expected: str) -> tuple[int, list[bytes]]:
        row = next(rows, None)
        if row is None:
            raise FormatError(f"it ends where {expected} should follow, so the file may be cut short")
        return row

    line, words = next_row("the number of graphs")
    total, *rest = integers(words, line)
    if rest or not 0 <= total <= len(lines):
        raise at_line(line, f"expected the number of graphs, at most one for each of the {len(lines):,} lines")
    graphs, labels = [], []
    attributes = None  # of each node, as the first node shows
    for index in range(total):
        first, words = next_row(f"graph {index + 1} of {total}")
        if len(words) != 2:
            raise at_line(first, "expected a graph's 'nodes label'")
        size, label = integers(words, first)
        require_node_count(size, first)
        tags = []
        counts = []
        neighbours = []
        for _ in range(size):
            line, words = next_row(f"a node of graph {index + 1}")
            values, surplus = _node_row(words, line)
            attributes = surplus if attributes is None else attributes
            if surplus != attributes:
                raise at_line(line, f"{_NODE_ROW}, and then {attributes} attributes as the first node has")
            if values[1] and not 0 <= min(values[2:]) <= max(values[2:]) < size:
                raise at_line(line, f"a neighbour is outside 0 to {size - 1}")
            tags.append(values[0])
            counts.append(values[1])
            neighbours += values[2:]
        arcs = np.stack([np.repeat(np.arange(size), np.array(counts, np.int64)), np.array(neighbours, np.int64)], 1)
        try:
            graphs.append(graph_of_arcs(size, arcs, np.array(tags)))
        except ExpgenError as error:
            raise at_line(first, f"in the graph that starts here, {error}") from None
        labels.append(label)
    if further := next(rows, None):
        raise at_line(further[0], f"there is more after the {total} graphs that the first line promises")
    labelled = GraphSet.of(graphs).with_data(graphs={"y": np.array(labels, np.int64)})
    return Parsed(labelled, ["node attributes"] if attributes else [])


def _node_row(words: list[bytes], line: int) -> tuple[list[int], int]:
    """Return a node's tag, degree and neighbours, and the number of attributes that follow them."""
    start = integers(words[:2], line)
    if len(start) < 2 or not 0 <= start[1] <= len(words) - 2:
        raise at_line(line, _NODE_ROW)
    neighbours, attributes = words[2 : 2 + start[1]], words[2 + start[1] :]
    for word in attributes:
        if not _ATTRIBUTE.fullmatch(word):
            raise at_line(line, f"{quoted(word)} is not a number")
    return start + integers(neighbours, line), len(attributes)


def to_bytes(graphs: GraphSet, target: Target, total: int | None = None) -> bytes:
    """Write the graphs as adjacency text. A `total` of 0 leaves out the first line, to continue a file."""
    tags, labels = tags_and_classes(graphs, target)
    lines = [] if total == 0 else [str(total or len(graphs))]
    for index, graph in enumerate(graphs):
        lines.append(f"{graph.num_nodes} {labels[index]}")
        for tag, around in zip(tags[graphs.nodes_of(index)].tolist(), neighbour_lists(graph), strict=True):
            lines.append(" ".join(map(str, (tag, len(around), *around))))
    return "\n".join([*lines, ""]).encode()


def meeting_labels_in_order(graphs: GraphSet, target: Target) -> GraphSet:
    """Reorder graphs and nodes, so that a reader that numbers labels and tags by first appearance gets them right.

    No order achieves that if a value is absent, or if it only ever occurs beside a higher value.
    """
    (tags, labels) = tags_and_classes(graphs, target)
    order = np.arange(len(graphs))
    if are_opposite(labels):
        order = np.argsort(order // 2 * 2 + labels)  # pairs stay together, all the same way round
    else:
        order = _leaders_first(order, [[label] for label in labels.tolist()])
    if target.per_node:
        order = _leaders_first(order, [np.unique(tags[graphs.nodes_of(index)]).tolist() for index in order.tolist()])
    graphs = graphs.take(order)

    # Within each graph, move the nodes that show a tag for the first time to the front, in order.
    tags, _ = tags_and_classes(graphs, target)
    values, firsts = np.unique(tags, return_index=True)
    priority = np.full(len(tags), len(values))
    priority[firsts] = np.arange(len(values))
    return graphs.reordered(np.lexsort((priority, owners(graphs.num_nodes))))


def _leaders_first(order: Array, values: list[list[int]]) -> Array:
    """Move some graphs to the front, so that the values first appear in ascending order."""
    unseen = sorted({value for held in values for value in held})
    leaders: list[int] = []
    while unseen:
        news = ((place, [value for value in held if value >= unseen[0]]) for place, held in enumerate(values))
        leader = next(((place, new) for place, new in news if new and new == unseen[: len(new)]), None)
        if leader is None:
            break
        leaders.append(leader[0])
        unseen = unseen[len(leader[1]) :]
    return np.concatenate([order[leaders], np.delete(order, leaders)])


def write(data: Dataset, export: Export) -> Pieces:
    export.advice, target = "Each split is a file of adjacency text.", data.target
    met: dict[tuple[str, int], dict[int, None]] = defaultdict(dict)  # each file's tags, and its labels, in order
    for stem, size, graphs in per_split(data, export):
        if target.certified or target.per == "link":
            pass  # the table of certified items refers to the graphs and nodes in their stored order
        elif target.arrays and not target.values:
            graphs = meeting_labels_in_order(graphs, target)
        else:
            export.warn("the format needs a class for each graph, so all are written as 0; any counts are in .counts")
        for place, column in enumerate(tags_and_classes(graphs, target)):
            met[stem, place] |= dict.fromkeys(column.tolist())
        yield f"{stem}.txt", to_bytes(graphs, target, size)
        yield from base.count_file(graphs, target, stem, size > 0)
    base.warn_of_lost_ranks(target, export)
    for (stem, _), values in met.items():
        if list(values) != list(range(len(values))):
            export.warn(f"{stem} cannot meet its labels as 0, 1, 2..., so Sato's code will renumber them")


FORMAT = Format(
    "text",
    "adjacency text",
    (),
    without_options(parse),
    looks_like,
    has_banner=False,
    has_tags=True,
    read_folder=partial(read_file_named, "graphsat.txt", without_options(parse)),
    write=write,
)

"""graph6 and sparse6, as lines of text or inside a .npy array.

The reader is our own, because that of networkx accepts invalid bytes.
"""

import io
import math
import re
import tokenize
import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from expgen.dataset import Dataset
from expgen.formats.base import Export, Format, Pieces, count_file, lines_of, per_split, warn_of_lost_ranks, whole
from expgen.formats.source import FormatError, at_line, clean_text, quoted, require_node_count
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array, first_of_each
from expgen.support.errors import ExpgenError
from expgen.target import Target
from expgen.wl.refinement import class_hashes
from expgen.wl.separation import is_certified, lost_without_colours

_HEADER = re.compile(rb"^>>(graph|sparse)6<<")


def looks_like(text: bytes) -> bool:
    """Return whether the text is graph6.

    Many words use only its characters, but few have the length that it demands.
    """
    if re.search(rb"\S[ \t]+\S", text):
        return False
    try:
        return len(_parse_lines(text.split(maxsplit=2)[:2])) > 0
    except FormatError:
        return text.lstrip().startswith((b">>", b":", b"~"))  # a header, or a line longer than the sample


def parse(data: bytes) -> GraphSet:
    return _parse_lines(clean_text(data).split(b"\n"))


def parse_npy(data: bytes) -> GraphSet:
    """Read an array of graph6 strings of any shape, in flattened order. Messages call entry i line i + 1."""
    file = io.BytesIO(data)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            old = np.lib.format.read_magic(file) == (1, 0)
            shape, by_column, dtype = (
                np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
            )(file)
        if dtype.kind not in "SU":
            raise ValueError(f"it holds {dtype}, not graph6 strings")
        entries = np.frombuffer(data, dtype, math.prod(shape), file.tell()).reshape(
            shape, order="F" if by_column else "C"
        )
        if dtype.kind == "U" and np.frombuffer(entries.tobytes(), dtype.byteorder + "u4").max(initial=0) > 127:
            raise ValueError("it holds characters that are not ASCII")
        lines = entries.astype("S").ravel().tolist()
    except (ValueError, TypeError, SyntaxError, OverflowError, tokenize.TokenError) as error:
        raise FormatError(f"the .npy array cannot be read: {str(error).splitlines()[0][:100]}") from None
    return _parse_lines(lines)


def _parse_lines(lines: Iterable[bytes]) -> GraphSet:
    graphs, nodes = [], 0
    for number, line in enumerate(lines, 1):
        if code := _HEADER.sub(b"", line.strip()):
            graphs.append(_parse_line(code, number, nodes))
            nodes += graphs[-1].num_nodes
    return GraphSet.of(graphs)


def _parse_line(code: bytes, number: int, nodes_so_far: int) -> Graph:
    if code.startswith(b"&"):
        raise at_line(number, "directed graphs (digraph6) are not supported")
    sparse = code.startswith(b":")
    if bad := re.search(rb"[^?-~]", code[sparse:]):
        raise at_line(number, f"{quoted(bad[0])} is not a graph6 character")
    digits = np.frombuffer(code[sparse:], np.uint8) - np.uint8(63)
    marks = 2 if code[sparse:].startswith(b"~~") else int(code[sparse:].startswith(b"~"))
    length = (1, 4, 8)[marks]
    if len(digits) < length:
        raise at_line(number, "it is cut short")
    size = sum(digit << 6 * place for place, digit in enumerate(reversed(digits[marks:length].tolist())))
    require_node_count(nodes_so_far + size, number)
    bits = np.unpackbits(digits[length:, None], axis=1)[:, 2:].ravel()
    needed = (math.comb(size, 2) + 5) // 6  # a character holds six pairs of nodes
    if not sparse and len(digits) - length != needed:
        problem = "cut short" if len(digits) - length < needed else "too long"
        raise at_line(number, f"it is {problem}: {size} nodes need {length + needed} characters, not {len(digits)}")
    try:
        return Graph(size, _sparse_edges(bits, size) if sparse else _dense_edges(bits, size))
    except ExpgenError as error:
        raise at_line(number, str(error)) from None


def _dense_edges(bits: Array, size: int) -> Array:
    cells = np.flatnonzero(bits[: math.comb(size, 2)])
    column_starts = np.arange(size) * np.arange(-1, size - 1) // 2
    high = np.searchsorted(column_starts, cells, side="right") - 1
    return np.stack([cells - column_starts[high], high], axis=1)


def _sparse_edges(bits: Array, size: int) -> list[tuple[int, int]]:
    width = max(1, (size - 1).bit_length())
    records = bits[: len(bits) - len(bits) % (width + 1)].reshape(-1, width + 1)
    targets = records[:, 1:] @ (1 << np.arange(width - 1, -1, -1))
    edges, current = [], 0
    for advance, target in zip(records[:, 0].tolist(), targets.tolist(), strict=True):
        current += advance
        if max(current, target) >= size:  # the padding
            break
        if target > current:
            current = target
        else:
            edges.append((target, current))
    return edges


def to_bytes(graphs: GraphSet) -> bytes:
    return b"".join(_line(graph) + b"\n" for graph in graphs)


def _line(graph: Graph) -> bytes:
    size = graph.num_nodes
    if size > 20_000:
        raise ExpgenError(f"graph6 is a dense format, unfit for a graph of {size:,} nodes: use --format tu or text")
    bits = np.zeros(-(-math.comb(size, 2) // 6) * 6, np.uint8)
    low, high = graph.edges.T
    bits[high * (high - 1) // 2 + low] = 1
    head = [size] if size < 63 else [63, size >> 12, size >> 6 & 63, size & 63]
    return bytes(digit + 63 for digit in head) + ((np.packbits(bits.reshape(-1, 6), axis=1) >> 2) + 63).tobytes()


def write(data: Dataset, export: Export) -> Pieces:
    export.advice = "Each split is a .g6 file; any labels are in a .labels or .counts file beside it."
    for stem, size, graphs in per_split(data, export):
        if graphs.colours.any():
            _require_levels(data, graphs, stem)
            export.warn("the node types are left out, and the labels may depend on them")
        yield f"{stem}.g6", to_bytes(graphs)
        yield from count_file(graphs, data.target, stem, size > 0)
        labels = data.target.node_classes(graphs)
        if labels is not None:
            rows = (labels[graphs.nodes_of(index)].tolist() for index in range(len(graphs)))
            yield f"{stem}.labels", "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()
        else:
            classes = data.target.graph_classes(graphs)
            if classes is not None:
                yield f"{stem}.labels", lines_of(classes)
        warn_of_lost_ranks(data.target, export)


def _require_levels(data: Dataset, graphs: GraphSet, stem: str) -> None:
    """Refuse an export in which a separated pair would become equivalent, because graph6 drops the colours."""
    named = data.target.claims.separated_by
    for row in _pairs_to_check(graphs, data.target) if "level" in graphs.graph_data and data.target.paired else ():
        stored = {name: int(values[row]) for name, values in graphs.graph_data.items()}
        test = lost_without_colours(graphs[row], graphs[row + 1], stored, named) if is_certified(graphs, row) else None
        if test:
            raise ExpgenError(
                f"graph6 cannot hold node types, and without them {test} no longer separates a pair of {stem}: "
                "use --format tu or text, which keep the types"
            )


def _pairs_to_check(graphs: GraphSet, target: Target) -> list[int]:
    """Return the first rows of the pairs whose verdicts without colours are not settled more cheaply."""
    rows, stored = np.arange(0, len(graphs), 2), graphs.graph_data
    low, high = rows[stored["level"][rows] == 1], rows[stored["level"][rows] != 1]
    plain = graphs.take(np.stack([low, low + 1], axis=1).ravel())
    hashes = class_hashes(replace(plain, colours=np.zeros_like(plain.colours)))
    if target.groups and "rounds" not in stored:  # from level 2 up, the core alone decides
        high = high[first_of_each(stored[target.groups][high])]
    return [*low[hashes[::2] == hashes[1::2]].tolist(), *high.tolist()]


FORMAT = Format(
    "graph6", "graph6", (".g6", ".s6", ".graph6", ".sparse6"), whole(parse), looks_like, has_banner=False, write=write
)
NPY_FORMAT = Format(
    "npy", "graph6 in .npy", (".npy",), whole(parse_npy), lambda data: data[:6] == b"\x93NUMPY", binary=True
)

"""A shard: some graphs as an uncompressed .npz of numbers. No pickle is written or read."""

import hashlib
import io
import json
import math
import mmap
import struct
import zipfile
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from expgen.graphs.arcs import Arcs
from expgen.graphs.graphset import ARCS, ORDERED_LINKS, GraphSet
from expgen.graphs.legend import PLAIN, Legend
from expgen.graphs.links import Links
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError


def named_arrays(graphs: GraphSet) -> dict[str, Array]:
    fixed = {"num_nodes": graphs.num_nodes, "num_edges": graphs.num_edges, "edges": graphs.edges}
    if graphs.arcs:
        fixed |= {"num_arcs": graphs.arcs.counts, "arcs": graphs.arcs.rows}
    if graphs.links:
        fixed |= {"num_links": graphs.links.counts, "links": graphs.links.ends, **graphs.links.data}
    return {**fixed, "node_type": graphs.colours, **graphs.node_data, **graphs.graph_data}


def npz_bytes(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def to_bytes(graphs: GraphSet, schema: Json) -> bytes:
    """Write the graphs with the arrays that a dataset of this schema has in every shard."""
    arrays = named_arrays(graphs.with_arcs() if ARCS in schema.get("structure", ()) else graphs)
    return npz_bytes(
        {
            name: np.ascontiguousarray(values, "<f8") if name in schema.get("real", ()) else _narrowed(name, values)
            for name, values in arrays.items()
        }
    )


def _narrowed(name: str, values: Array) -> Array:
    low = values.min(initial=0).item()
    high = values.max(initial=0).item()
    if (values.dtype.kind not in "iub" and (values != values.round()).any()) or low < -(2**31) or high >= 2**31:
        raise ExpgenError(f"a dataset stores whole numbers of up to 32 bits, and {name} holds other values")
    if low < 0 or high >= 2**16:
        return np.ascontiguousarray(values, "<i4")
    return np.ascontiguousarray(values, "u1" if high < 2**8 else "<u2")


def from_bytes(data: bytes | mmap.mmap, schema: Json) -> GraphSet:
    """Return graphs whose arrays are views into `data`.

    Malformed data raises ValueError, or one of zipfile's errors.
    """
    arrays, structure = _views(data, schema.get("real", ())), schema.get("structure", ())
    listed = {"num_nodes", "num_edges", "edges", "node_type", *schema["node"], *schema["graph"]}
    if "link" in schema:
        listed |= {"num_links", "links", *schema["link"]}
    if ARCS in structure:
        listed |= {"num_arcs", "arcs"}
    if missing := listed - arrays.keys():
        raise ValueError(f"it has no array {min(missing)}")
    if unlisted := arrays.keys() - listed:  # which the digest would not cover
        raise ValueError(f"it has the array {min(unlisted)}, which the manifest does not list")
    num_nodes = arrays["num_nodes"].astype(np.int64)
    num_edges = arrays["num_edges"].astype(np.int64)
    shapes: dict[str, tuple[int, ...]] = {"edges": (int(num_edges.sum()), 2)}
    shapes |= dict.fromkeys(["node_type", *schema["node"]], (int(num_nodes.sum()),))
    shapes |= dict.fromkeys(["num_nodes", "num_edges", *schema["graph"]], (num_nodes.size,))
    links = None
    if "link" in schema:
        counts = arrays["num_links"].astype(np.int64)
        links = Links(
            counts, arrays["links"], {name: arrays[name] for name in schema["link"]}, ORDERED_LINKS in structure
        )
        shapes |= {"num_links": (num_nodes.size,), "links": (int(counts.sum()), 2)}
        shapes |= dict.fromkeys(schema["link"], (int(counts.sum()),))
    arcs = None
    if ARCS in structure:
        arcs = Arcs(arrays["num_arcs"].astype(np.int64), arrays["arcs"])
        shapes |= {"num_arcs": (num_nodes.size,), "arcs": (int(arcs.counts.sum()), 3)}
    for name, shape in shapes.items():
        if arrays[name].shape != shape:
            raise ValueError(f"its array {name} has the wrong shape")
    if min(num_nodes.min(initial=0), num_edges.min(initial=0), arcs.counts.min(initial=0) if arcs else 0) < 0:
        raise ValueError("it holds a negative count")
    return GraphSet(
        num_nodes,
        num_edges,
        arrays["edges"],
        arrays["node_type"],
        {name: arrays[name] for name in schema["node"]},
        {name: arrays[name] for name in schema["graph"]},
        links,
        arcs,
    )


def require_edges_in_range(graphs: GraphSet) -> None:
    links = graphs.labelled_links
    lists = [("an edge", graphs.edges, graphs.num_edges), ("a link", links.ends, links.counts)]
    if graphs.arcs:
        lists.append(("an arc", graphs.arcs.rows[:, :2], graphs.arcs.counts))
    for noun, ends, counts in lists:
        limits = np.repeat(graphs.num_nodes.astype(np.int32), counts)
        if ends.min(initial=0) < 0 or (np.maximum(*ends.T) >= limits).any():
            raise ValueError(f"{noun} names a node that its graph does not have")


def _views(data: bytes | mmap.mmap, real: Collection[str]) -> dict[str, Array]:
    """Read the arrays without copying them, which np.load cannot do for the members of an archive."""
    file: Any = io.BytesIO(data) if isinstance(data, bytes) else data
    arrays = {}
    for member in zipfile.ZipFile(file).infolist():
        if member.compress_type != zipfile.ZIP_STORED:
            raise ValueError("it is compressed")
        name_length, extra_length = struct.unpack_from("<HH", data, member.header_offset + 26)
        file.seek(member.header_offset + 30 + name_length + extra_length)
        np.lib.format.read_magic(file)
        shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
        is_real = member.filename.removesuffix(".npy") in real
        if dtype != "<f8" if is_real else not np.can_cast(dtype, np.int32):
            wanted = "numbers of 64 bits" if is_real else "integers of up to 32 bits"
            raise ValueError(f"its array {member.filename} does not hold {wanted}")
        flat = np.frombuffer(data, dtype, math.prod(shape), file.tell())
        arrays[member.filename.removesuffix(".npy")] = flat.reshape(shape, order="F" if by_column else "C")
    return arrays


def content_digest(kind: str, splits: Iterable[tuple[str, Iterable[GraphSet]]], legend: Legend = PLAIN) -> str:
    """SHA-256 of the values alone: shard boundaries and storage widths do not enter."""
    lines = [kind]
    if legend.nodes.names or legend.edges.names:
        storable = legend.with_storable_names()
        lines.append(json.dumps([storable.nodes.names, storable.edges.names], separators=(",", ":")))
    for split, shards in splits:
        hashes: dict[str, Any] = {}
        for shard in shards:
            for name, values in named_arrays(shard).items():
                words = np.ascontiguousarray(values, "<f8" if values.dtype.kind == "f" else "<i4")
                hashes.setdefault(name, hashlib.sha256()).update(words.ravel())
        lines += [f"{split} {name} {hashes[name].hexdigest()}" for name in sorted(hashes)]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()

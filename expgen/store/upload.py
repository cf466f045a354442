"""An upload, which is the folder that `publish` writes, read as a store."""

import hashlib
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.store import parquet
from expgen.store.manifest import Json, checked_manifest
from expgen.store.reader import UPLOAD_INDEX, Split, Store
from expgen.store.shard import require_edges_in_range
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError

EXTRA_COLUMNS = ("pair_id",)


class SplitFile(msgspec.Struct):
    """One Parquet file. Unless the table is blind, its ids have the form STORED_SPLIT-POSITION."""

    split: str
    file: Annotated[str, msgspec.Meta(pattern=r"\Adata/\w+\.parquet\Z")]
    sha256: str
    graphs: int
    blind: bool
    arrays: dict[str, list[str]]


class Index(msgspec.Struct):
    """The index of an upload. If any table is blind, `manifest` has nothing that would make the dataset again."""

    format: str
    manifest: Json
    tables: list[SplitFile]
    files: dict[str, str] = {}  # the SHA-256 of every other file that was written, by its name


class _HeldSplit(Split):
    def __init__(self, root: Path, entry: Json, graphs: GraphSet) -> None:
        super().__init__(root, entry, {})
        self._graphs, self.is_mapped = graphs, False

    def read_shard(self, number: int) -> GraphSet:
        bounds = [0, *accumulate(shard["graphs"] for shard in self.entry["shards"])]
        return self._graphs.take(np.arange(bounds[number], bounds[number + 1]))


class Upload(Store):
    """An upload, read as a store. It has the original splits, or if a table is blind, a split for each other table."""

    def __init__(self, root: Path, *, check_checksum: bool = True) -> None:
        path = root / UPLOAD_INDEX
        try:
            index = msgspec.json.decode(path.read_bytes(), type=Index)
        except (OSError, msgspec.DecodeError) as error:
            raise ExpgenError(f"{path} is damaged: {error}") from None
        super().__init__(root, checked_manifest(index.manifest, path, check_checksum))
        self.tables = {table.split: (table, *self._read(table)) for table in index.tables}
        self.blind = [table.split for table in index.tables if table.blind]
        held: dict[str, list[tuple[GraphSet, Array]]] = {}
        for table, graphs, ids in self.tables.values():
            if not table.blind:
                source, positions = origin(ids)
                held.setdefault(table.split if self.blind else source, []).append((graphs, positions))
        self.splits = {}
        for entry in self.manifest["splits"]:
            if entry["name"] not in self.blind:
                parts = held.pop(entry["name"], [])
                positions = np.concatenate([np.zeros(0, int), *(positions for _, positions in parts)])
                if len(np.unique(positions)) != entry["graphs"] or len(positions) != entry["graphs"]:
                    raise ExpgenError(
                        f"{path} is damaged: the tables do not hold the {entry['graphs']} graphs of {entry['name']}"
                    )
                graphs = GraphSet.joined([graphs for graphs, _ in parts]).take(np.argsort(positions))
                stored = {name: values for name, values in graphs.graph_data.items() if name not in EXTRA_COLUMNS}
                self.splits[entry["name"]] = _HeldSplit(root, entry, replace(graphs, graph_data=stored))
        if held:
            raise ExpgenError(
                f"{path} is damaged: a table holds graphs of {min(held)}, which the manifest does not list"
            )

    def _read(self, table: SplitFile) -> tuple[GraphSet, list[str]]:
        path = self.path / table.file
        try:
            data = path.read_bytes()
            if hashlib.sha256(data).hexdigest() != table.sha256:
                raise ValueError("its checksum does not match")
            graphs, ids = parquet.from_bytes(data, table.arrays)
            require_edges_in_range(graphs)
            if not len(graphs) == len(set(ids)) == table.graphs:
                raise ValueError(f"it does not hold {table.graphs} graphs with different ids")
            if not table.blind:
                origin(ids)
        except OSError as error:
            raise ExpgenError(f"cannot read {path}: {error.strerror}") from None
        except (ValueError, KeyError) as error:
            raise ExpgenError(f"{path} is damaged: {error}") from None
        return graphs, ids


def origin(ids: list[str]) -> tuple[str, Array]:
    """The stored split that a table's graphs come from, and their positions there."""
    (source,) = {name.rpartition("-")[0] for name in ids}
    return source, np.array([int(name.rpartition("-")[2]) for name in ids])

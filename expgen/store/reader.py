"""Opening a stored dataset. Every shard is checked against its checksum before it is used."""

import hashlib
import mmap
import os
import struct
import tokenize
import zipfile
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from expgen.errors import ExpgenError
from expgen.files import PathLike
from expgen.graphs.graphset import GraphSet
from expgen.store import shard as shard_format
from expgen.store.manifest import FILE_NAME, Json, public_name, read_manifest

PUBLISHED_INDEX = "expgen.json"

# A larger split is mapped from disk a shard at a time, so that it need not fit in memory.
IN_MEMORY_BYTES = 2**28
_OPEN_SHARDS = 128


class Split:
    """The graphs of one named split."""

    def __init__(self, root: Path, entry: Json, schema: Json) -> None:
        self.root, self.entry, self.schema = root, entry, schema
        self.name: str = entry["name"]
        self._bounds = [0, *accumulate(shard["graphs"] for shard in entry["shards"])]
        self._lazy = sum(shard["bytes"] for shard in entry["shards"]) > IN_MEMORY_BYTES
        self._open: dict[int, GraphSet] = {}
        self._checked: set[tuple[int, ...]] = set()

    def __len__(self) -> int:
        return int(self._bounds[-1])

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_open": {}}

    def preload(self) -> None:
        """Find damage now and not mid-epoch: read a small split whole, and check a large one's file sizes."""
        for number, shard in enumerate(self.entry["shards"]):
            path = self.root / shard["file"]
            if not self._lazy or not path.is_file() or path.stat().st_size != shard["bytes"]:
                self._cached(number)

    def locate(self, index: int) -> tuple[GraphSet, int]:
        """The shard that holds a graph, and its position there."""
        number = bisect_right(self._bounds, index) - 1
        return self._cached(number), index - self._bounds[number]

    def shards(self) -> Iterator[GraphSet]:
        for number in range(len(self.entry["shards"])):
            yield self._open.get(number) or self.read_shard(number)

    def whole(self) -> GraphSet:
        return GraphSet.joined(list(self.shards()))

    def _cached(self, number: int) -> GraphSet:
        graphs = self._open.get(number)
        if graphs is None:
            if self._lazy and len(self._open) >= _OPEN_SHARDS:  # each mapping holds a file descriptor
                self._open.pop(next(iter(self._open)), None)
            graphs = self._open[number] = self.read_shard(number)
        return graphs

    def read_shard(self, number: int) -> GraphSet:
        entry = self.entry["shards"][number]
        path = self.root / entry["file"]
        if not path.resolve().is_relative_to(self.root.resolve()):
            raise ExpgenError(f"{path} is a link that leads outside the dataset's folder")
        try:
            with path.open("rb") as file:
                status = os.fstat(file.fileno())
                mapped = self._lazy and status.st_size
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mapped else file.read()
            identity = (number, status.st_ino, status.st_size, status.st_mtime_ns)
            fresh = identity not in self._checked
            if fresh and (len(data), hashlib.sha256(data).hexdigest()) != (entry["bytes"], entry["sha256"]):
                cut = f"it is cut off at {len(data):,} of {entry['bytes']:,} bytes"
                raise ValueError(cut if len(data) < entry["bytes"] else "its checksum does not match")
            graphs = shard_format.from_bytes(data, self.schema)
            if len(graphs) != entry["graphs"]:
                raise ValueError(f"it holds {len(graphs)} graphs, not {entry['graphs']}")
            if fresh:
                shard_format.require_edges_in_range(graphs)
        except OSError as error:
            raise ExpgenError(f"cannot read the shard {path}: {error.strerror}") from None
        except (ValueError, zipfile.BadZipFile, struct.error, tokenize.TokenError) as error:
            raise ExpgenError(f"the shard {path} is damaged: {error}") from None
        self._checked.add(identity)
        return graphs


class Store:
    """A stored dataset: its manifest and its splits, by name."""

    def __init__(self, root: PathLike, manifest: Json | None = None, *, check_checksum: bool = True) -> None:
        path = Path(root).expanduser()
        self.path = path.parent if path.name == FILE_NAME else path
        self.manifest = manifest or read_manifest(self.path, check_checksum=check_checksum)
        self.kind: str = self.manifest["kind"]
        self.name = public_name(self.manifest)
        self.blind: list[str] = []  # published without labels, and so not among `splits`
        self.splits = {
            entry["name"]: Split(self.path.absolute(), entry, self.manifest["arrays"])
            for entry in self.manifest["splits"]
        }

    def computed_digest(self) -> str:
        return shard_format.content_digest(self.kind, ((name, split.shards()) for name, split in self.splits.items()))


def holds_dataset(path: Path) -> bool:
    return path.name == FILE_NAME or any((path / name).exists() for name in (FILE_NAME, PUBLISHED_INDEX, ".partial"))

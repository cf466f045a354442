"""Opening a stored dataset. Every shard is checked against its checksum before it is used."""

import hashlib
import mmap
import os
import struct
import tokenize
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from expgen.graphs.graphset import GraphSet
from expgen.store import shard as shard_format
from expgen.store.manifest import FILE_NAME, Json, public_name, read_manifest, stored_legend
from expgen.support.errors import ExpgenError
from expgen.support.files import PathLike

UPLOAD_INDEX = "expgen.json"

# A larger split is mapped from disk a shard at a time, so that it need not fit in memory.
IN_MEMORY_BYTES = 2**28


class Split:
    """The graphs of one named split."""

    def __init__(self, root: Path, entry: Json, schema: Json) -> None:
        self.root, self.entry, self.schema = root, entry, schema
        self.name: str = entry["name"]
        self.is_mapped = sum(shard["bytes"] for shard in entry["shards"]) > IN_MEMORY_BYTES
        self._checked: set[tuple[int, ...]] = set()

    def __len__(self) -> int:
        return int(self.entry["graphs"])

    def shards(self) -> Iterator[GraphSet]:
        return map(self.read_shard, range(len(self.entry["shards"])))

    def whole(self) -> GraphSet:
        return GraphSet.joined(list(self.shards()))

    def read_shard(self, number: int) -> GraphSet:
        entry = self.entry["shards"][number]
        path = self.root / entry["file"]
        if not path.resolve().is_relative_to(self.root.resolve()):
            raise ExpgenError(f"{path} is a link that leads outside the dataset's folder")
        try:
            with path.open("rb") as file:
                status = os.fstat(file.fileno())
                mapped = self.is_mapped and status.st_size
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


@dataclass(frozen=True)
class Shard:
    """One file of a split, which has not been read."""

    split: Split
    number: int

    def __len__(self) -> int:
        return int(self.split.entry["shards"][self.number]["graphs"])

    @property
    def is_mapped(self) -> bool:
        return self.split.is_mapped

    @property
    def has_its_size(self) -> bool:
        entry = self.split.entry["shards"][self.number]
        path = self.split.root / str(entry["file"])
        return path.is_file() and path.stat().st_size == int(entry["bytes"])

    def read(self) -> GraphSet:
        return self.split.read_shard(self.number)


class Store:
    """A stored dataset: its manifest and its splits, by name."""

    def __init__(self, root: PathLike, manifest: Json | None = None, *, check_checksum: bool = True) -> None:
        path = Path(root).expanduser()
        self.path = path.parent if path.name == FILE_NAME else path
        self.manifest = manifest or read_manifest(self.path, check_checksum=check_checksum)
        self.kind: str = self.manifest["kind"]
        self.name = public_name(self.manifest)
        self.blind: list[str] = []  # uploaded without labels, and so not among `splits`
        self.splits = {
            entry["name"]: Split(self.path.absolute(), entry, self.manifest["arrays"])
            for entry in self.manifest["splits"]
        }

    def computed_digest(self) -> str:
        splits = ((name, split.shards()) for name, split in self.splits.items())
        return shard_format.content_digest(self.kind, splits, stored_legend(self.manifest))


def holds_dataset(path: Path) -> bool:
    return path.name == FILE_NAME or any((path / name).exists() for name in (FILE_NAME, UPLOAD_INDEX, ".partial"))

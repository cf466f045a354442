"""The manifest: what a dataset is, and which files hold it. docs/format.md describes each field."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from expgen.errors import ExpgenError

Json = dict[str, Any]

FILE_NAME = "manifest.json"
FORMAT_VERSION = 1
PAIRS, NODE_TASK, GRAPHS = "pairs", "node-task", "graphs"
SHARD_PATH = re.compile(r"shards/[0-9a-f]{20}\.npz")

_MAX_BYTES = 2**28
_SHAPE: Json = {
    "kind": str,
    "name": str,
    "recipe": {"name": str, "version": int},
    "options": dict,
    "arrays": {"node": [str], "graph": [str]},
    "digest": str,
    "checksum": str,
    "summary": dict,
    "splits": [
        {
            "name": str,
            "graphs": int,
            "summary": dict,
            "shards": [{"file": str, "graphs": int, "bytes": int, "sha256": str}],
        }
    ],
}
_REQUIRED_ARRAYS = {
    PAIRS: {"core_mask", "y", "core_id", "level", "corrupted", "planar", "connected"},
    NODE_TASK: {"label"},
    GRAPHS: {"y"},
}


class NewerFormatError(ExpgenError):
    """The dataset was written by a later release."""


def checksum(manifest: Json) -> str:
    body = {key: value for key, value in manifest.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(body, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def to_bytes(manifest: Json) -> bytes:
    sealed = {"format": "expgen", "format_version": FORMAT_VERSION, **manifest}
    return json.dumps(sealed | {"checksum": checksum(sealed)}, indent=1).encode() + b"\n"


def read_manifest(root: Path, *, check_checksum: bool = True) -> Json:
    path = root / FILE_NAME
    if not path.is_file():
        if (root / ".partial").is_dir():
            raise ExpgenError(f"{root} holds an unfinished run: repeat the command that began it, to resume")
        problem = f"it has no {FILE_NAME}" if root.exists() else "it does not exist"
        raise ExpgenError(f"{root} is not an expgen dataset: {problem}")
    try:
        with path.open("rb") as file:
            manifest = json.loads(file.read(_MAX_BYTES))
    except OSError as error:
        raise ExpgenError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise ExpgenError(f"{path} is damaged: it is not valid JSON") from None
    if not isinstance(manifest, dict) or manifest.get("format") != "expgen":
        raise ExpgenError(f"{path} is not an expgen manifest")
    version = manifest.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{path} has format version {version}, newer than this expgen reads ({FORMAT_VERSION}): upgrade expgen"
        )
    fault = _shape_fault(manifest, _SHAPE | {"format_version": int}, "") or _content_fault(manifest)
    if not fault and check_checksum and manifest["checksum"] != checksum(manifest):
        fault = "its checksum does not match"
    if fault:
        raise ExpgenError(f"{path} is damaged: {fault}")
    return manifest


def _shape_fault(value: Any, shape: Any, where: str) -> str | None:
    expected: Any = shape if isinstance(shape, type) else type(shape)
    if not isinstance(value, expected):
        return f"the field {where.lstrip('.')} is missing or has the wrong type"
    children = []
    if isinstance(shape, dict):
        children = [(value.get(key), inner, f"{where}.{key}") for key, inner in shape.items()]
    elif isinstance(shape, list):
        children = [(item, shape[0], f"{where}[{index}]") for index, item in enumerate(value)]
    return next(filter(None, (_shape_fault(*child) for child in children)), None)


def _content_fault(manifest: Json) -> str | None:
    if manifest["kind"] not in _REQUIRED_ARRAYS:
        return f"the kind {manifest['kind']!r} is unknown"
    missing = _REQUIRED_ARRAYS[manifest["kind"]] - {*manifest["arrays"]["node"], *manifest["arrays"]["graph"]}
    if missing or not manifest["splits"]:
        return f"it lists no {min(missing, default='splits')}"
    for split in manifest["splits"]:
        if not re.fullmatch(r"[a-z0-9-]+", split["name"]):  # exports name files after splits
            return f"{split['name']!r} is not a valid split name"
        for shard in split["shards"]:
            if not SHARD_PATH.fullmatch(shard["file"]):
                return f"{shard['file']!r} is not a shard inside the dataset's folder"
            if shard["graphs"] < 1 or (manifest["kind"] == PAIRS and shard["graphs"] % 2):
                return f"{shard['file']} cannot hold {shard['graphs']} graphs"
        if not 0 < split["graphs"] == sum(shard["graphs"] for shard in split["shards"]):
            return f"the shards of split {split['name']} do not add up to its {split['graphs']} graphs"
    return None

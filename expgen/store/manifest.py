"""The manifest: what a dataset is, and which files hold it. docs/format.md describes each field."""

import hashlib
import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from expgen.graphs.legend import PLAIN, Legend
from expgen.support.errors import ExpgenError
from expgen.target import Target

Json = dict[str, Any]

FILE_NAME = "manifest.json"
FORMAT_VERSION = 4  # the newest; a dataset is written in the oldest that can hold it
SHARD_PATH = re.compile(r"shards/[0-9a-f]{20}\.npz")

_MAX_BYTES = 2**28
_LONGEST_SHOWN_SEED = 5  # digits

_Count = Annotated[int, msgspec.Meta(ge=1)]


class _Shard(msgspec.Struct):
    file: str
    graphs: _Count
    bytes: int
    sha256: str


class _Split(msgspec.Struct):
    name: Annotated[str, msgspec.Meta(pattern=r"\A[a-z0-9-]+\Z")]  # exports name files after splits
    graphs: _Count
    summary: Json
    shards: list[_Shard]


class _Recipe(msgspec.Struct):
    name: str
    version: int


class _Arrays(msgspec.Struct):
    node: list[str]
    graph: list[str]
    link: list[str] = []
    real: list[str] = []  # those that hold real numbers
    structure: list[Literal["arcs", "ordered_links"]] = []


class About(msgspec.Struct, frozen=True):
    """What a dataset's card says that does not follow from the graphs."""

    task: str  # in a sentence or two
    credits: list[str] = []  # the works that the dataset rests on
    columns: dict[str, str] = {}  # the meaning of each array that is neither an input nor the label


class _Manifest(msgspec.Struct):
    format_version: _Count
    kind: str
    name: str
    recipe: _Recipe
    options: Json
    arrays: _Arrays
    digest: str
    checksum: str
    summary: Json
    splits: Annotated[list[_Split], msgspec.Meta(min_length=1)]
    target: Target | None = None  # which only the manifests of earlier releases lack
    about: About | None = None


class NewerFormatError(ExpgenError):
    """The dataset was written by a later release."""


def public_name(manifest: Json) -> str:
    """Return the dataset's name without a seed that may be secret, as a long seed is, or any seed with --exclude."""
    seed = str(manifest["options"].get("seed"))
    name = str(manifest["name"])
    secret = len(seed) > _LONGEST_SHOWN_SEED or manifest["options"].get("exclude")
    return name.removesuffix(f"-s{seed}") if secret else name


def as_json(record: Target | About) -> Json:
    """Return a record as a manifest holds it. What version 4 brought is left out where it says nothing."""
    fields = dict(msgspec.json.decode(msgspec.json.encode(record)))
    if isinstance(record, Target) and record.legend == PLAIN:
        fields.pop("legend", None)
    if isinstance(record, Target) and not record.claims.min_gap:
        fields["claims"].pop("min_gap", None)
    return fields


def stored_legend(manifest: Json) -> Legend:
    return msgspec.convert(manifest.get("target", {}).get("legend", {}), Legend)


def version_for(target: Target, schema: Json) -> int:
    """Return the oldest format version that can hold a dataset which only its target describes."""
    return 3 if target.legend == PLAIN and not schema.keys() & {"real", "structure"} else 4


def checksum(manifest: Json) -> str:
    body = {key: value for key, value in manifest.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(body, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def to_bytes(manifest: Json) -> bytes:
    body = {"format": "expgen", "format_version": 1, **manifest}
    return json.dumps(body | {"checksum": checksum(body)}, indent=1).encode() + b"\n"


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
    return checked_manifest(manifest, path, check_checksum)


def checked_manifest(manifest: Any, path: Path, check_checksum: bool) -> Json:
    if not isinstance(manifest, dict) or manifest.get("format") != "expgen":
        raise ExpgenError(f"{path} is not an expgen manifest")
    version = manifest.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{path} has format version {version}, newer than this expgen reads ({FORMAT_VERSION}): upgrade expgen"
        )
    try:
        fault = _content_fault(msgspec.convert(manifest, _Manifest))
    except msgspec.ValidationError as error:
        fault = str(error)
    if not fault and check_checksum and manifest["checksum"] != checksum(manifest):
        fault = "its checksum does not match"
    if fault:
        raise ExpgenError(f"{path} is damaged: {fault}")
    return manifest


def _content_fault(manifest: _Manifest) -> str | None:
    if len({split.name for split in manifest.splits}) < len(manifest.splits):
        return "two splits have one name"
    for split in manifest.splits:
        for shard in split.shards:
            if not SHARD_PATH.fullmatch(shard.file):
                return f"{shard.file!r} is not a shard inside the dataset's folder"
        if split.graphs != sum(shard.graphs for shard in split.shards):
            return f"the shards of split {split.name} do not add up to its {split.graphs} graphs"
    return None

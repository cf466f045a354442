"""Writing the folder that an author uploads."""

import hashlib
import json
import logging
import secrets
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from expgen.audit.findings import MAX_NODES, WORTH_A_POOL, findings
from expgen.data import open as open_data
from expgen.data.importing import stored_copy
from expgen.data.migration import migrated
from expgen.data.verify import Verification, verify
from expgen.dataset import Dataset
from expgen.drawing import pictures
from expgen.engine.workers import local_pool
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import MAIN, STANDARD
from expgen.publishing import destination
from expgen.publishing.additions import Additions
from expgen.publishing.attribution import Attribution
from expgen.publishing.blinding import KEY_FORMAT, Answer, Key, blinded
from expgen.publishing.card import PICTURE_FILE, card
from expgen.publishing.croissant import croissant
from expgen.publishing.publication import Publication, hub_name
from expgen.publishing.secrets import (
    has_secret_seed,
    require_unguessable,
    with_groups_renumbered,
    without_paths,
    without_secrets,
)
from expgen.store import parquet
from expgen.store.manifest import Json, public_name
from expgen.store.reader import UPLOAD_INDEX, Store
from expgen.store.upload import Index, SplitFile, Upload, origin
from expgen.support.errors import ExpgenError, OptionError, one_of
from expgen.support.files import PathLike
from expgen.support.memory import cpus_available
from expgen.support.options import listed, naming_keywords
from expgen.target import Target
from expgen.tasks.kinds.any_label.kind import ANY_LABEL
from expgen.text.terminal import Progress

log = logging.getLogger("expgen")


@dataclass(frozen=True)
class Published:
    """The result of `publish`. It can be used wherever its path is expected."""

    path: Path
    name: str
    files: list[SplitFile]

    def __fspath__(self) -> str:
        return str(self.path)


@naming_keywords
def publish(
    source: Any,
    out: PathLike,
    *,
    name: str | None = None,
    license: str | None = None,
    license_name: str | None = None,
    license_url: str | None = None,
    url: str | None = None,
    creator: str | Sequence[str] = (),
    citation: PathLike | None = None,
    results: PathLike | Sequence[PathLike] = (),
    notes: PathLike | None = None,
    include: PathLike | Sequence[PathLike] = (),
    blind: str | Sequence[str] = (),
    key: PathLike | None = None,
    target: str | Sequence[str] = (),
    node_attr: str | Sequence[str] = (),
    edge_attr: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    force: bool = False,
    progress: Progress | None = None,
) -> Published:
    """Write a folder to upload, with Parquet files, a dataset card and Croissant metadata. Nothing is uploaded.

    `source` is one of our datasets, someone else's files, or a list or dataset of PyG or networkx graphs. The keywords
    are the options of the command, which docs/publish.md explains. Nothing is written until the dataset has passed
    `verify` and every file is ready.
    """
    attribution = Attribution(license, license_url, url, listed(creator), license_name)
    folder = Path(out).expanduser()
    key_path = None if key is None else Path(key).expanduser()
    if bool(blind) != (key is not None):
        raise OptionError("--blind and --key go together: the key holds the labels that are left out")
    if name is not None and not name.strip():
        raise OptionError("--name takes the dataset's name")
    data = open_data(source, target=target, node_attr=node_attr, edge_attr=edge_attr, drop=drop, with_blind=True)
    if isinstance(data.store, Upload):
        raise ExpgenError(f"{data.store.path} is an upload already: publish from the dataset itself")
    if data.store and drop:
        raise OptionError(f"{data.name} loses nothing when it is published, so leave out --drop")
    destination.require_free(folder, key_path, force)
    additions = Additions.read(citation, listed(results), notes, listed(include), str(data.digest))
    _require_definition(data, additions)
    if key_path and any(Path(path).expanduser().resolve() == key_path.resolve() for path in listed(include)):
        raise OptionError("--include names the key, which must stay private")
    if not all(map(find_spec, ("pyarrow", "huggingface_hub"))):
        raise ExpgenError('publish needs the publish extra: run pip install ".[publish]" in expgen\'s folder')

    with tempfile.TemporaryDirectory() as scratch:
        if data.store is None:
            data = stored_copy(data, Path(scratch), listed(drop))
        store = data.store
        assert store is not None
        hidden = _hidden_splits(data, store, listed(blind))
        earlier = key_path and destination.earlier_key(key_path, store.manifest["digest"], hidden)
        secret = earlier.secret if earlier else secrets.token_hex(16)
        audit = _verified_audit(data, store, progress)
        tables = _Tables(data, store, hidden, secret)
    if earlier and earlier.splits != tables.answers:
        raise ExpgenError(f"{key} does not fit the graphs that it names: move it, or choose another --key")

    manifest = whole = without_paths(store.manifest)
    if hidden:
        manifest = without_secrets(migrated(manifest), data.target, tables.parts, hidden)
    picture = _picture(tables.parts, hidden, data.target)
    publication = Publication(
        name=name or public_name(manifest),
        data=data,
        manifest=whole,
        attribution=attribution,
        additions=additions,
        files=tables.files,
        parts=tables.parts,
        audit=audit,
        has_picture=picture is not None,
    )
    new_key = None
    if key_path and not earlier:
        identity = KEY_FORMAT, name or store.name, store.manifest["digest"], store.manifest.get("command")
        starts = data.target.starts(data.graphs)
        by_split = {split: starts[data.splits[split]][::2].tolist() for split in hidden if starts.min() >= 0}
        new_key = key_path, Key(*identity, data.target, tables.answers, secret, by_split)
    destination.put_in_place(folder, tables.contents | _documents(publication, manifest, picture), new_key, force)

    if not hidden and has_secret_seed(manifest):
        log.warning("the folder gives the seed, from which anyone can make the labels: --blind keeps it out")
    for warning in attribution.warnings():
        log.warning("%s", warning)
    return Published(folder, publication.name, tables.files)


def _require_definition(data: Dataset, additions: Additions) -> None:
    options = data.store.manifest["options"] if data.store and data.store.kind == ANY_LABEL.name else {}
    if isinstance(options.get("label"), dict) and not options.get("definition") and not additions.notes:
        raise OptionError(
            f"the card could not define the task, because {options['label']['name']} had no docstring: give it one and "
            "make the dataset again, or define the label in a file for --notes"
        )


def _hidden_splits(data: Dataset, store: Store, blind: list[str]) -> list[str]:
    names = {one_of("--blind", name, dict.fromkeys([*data.splits, *store.splits])) for name in blind}
    hidden = [name for name in data.splits if name in names or (name in STANDARD and MAIN in names)]
    if hidden and not data.target.arrays:
        raise ExpgenError(f"{store.name} has no labels, so there is nothing to hide")
    if hidden:
        require_unguessable(store.manifest, store.path)
    return hidden


class _Tables:
    """The Parquet file of each split, and the answers of the blind splits."""

    def __init__(self, data: Dataset, store: Store, hidden: list[str], secret: str) -> None:
        self.parts: dict[str, GraphSet] = {}
        self.files: list[SplitFile] = []
        self.contents: dict[str, bytes] = {}
        self.answers: dict[str, dict[str, Answer]] = {}

        graphs, target = data.graphs, data.target
        if hidden:
            shown = [rows for name, rows in data.splits.items() if name not in hidden]
            graphs = with_groups_renumbered(graphs, target, shown)
        ids = np.array([f"{name}-{position}" for name, split in store.splits.items() for position in range(len(split))])
        for name, rows in data.splits.items():
            self.parts[name] = part = graphs.take(rows)
            row_ids = ids[rows].tolist()
            if name in hidden:
                part, self.answers[name] = blinded(part, target, f"{secret}/{name}")
                self.parts[name] = part
                row_ids = list(self.answers[name])
            elif target.paired:
                part = part.with_data(graphs={"pair_id": origin(row_ids)[1] // 2})
            file = f"data/{hub_name(name)}.parquet"
            self.contents[file] = parquet.to_bytes(part, row_ids)
            digest = hashlib.sha256(self.contents[file]).hexdigest()
            self.files.append(SplitFile(name, file, digest, len(part), name in hidden, part.schema))


def _documents(publication: Publication, manifest: Json, picture: bytes | None) -> dict[str, bytes]:
    """Return the card, its picture, the Croissant file, and the index of the upload."""
    documents = publication.additions.files | ({PICTURE_FILE: picture} if picture else {})
    documents["README.md"] = card(publication).encode()
    documents["croissant.json"] = json.dumps(croissant(publication), indent=1).encode()
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in documents.items()}
    index = Index("expgen-published", manifest, publication.files, digests)
    return documents | {UPLOAD_INDEX: msgspec.json.format(msgspec.json.encode(index))}


def _verified_audit(data: Dataset, store: Store, progress: Progress | None) -> Json | None:
    """Verify and audit the dataset. With a second CPU, another process verifies while this process audits."""
    parallel = cpus_available() > 1 and len(data.graphs) >= WORTH_A_POOL
    verified: Callable[[], Verification] = partial(verify, store.path, progress=progress)
    with ExitStack() as stack:
        if parallel:
            with suppress(ExpgenError):  # where no process can be started
                verified = stack.enter_context(local_pool(1)).submit(verify, store.path).result
        try:
            small = data.graphs.num_nodes.max() <= MAX_NODES
            return findings(data, 2, "auto", progress, parallel) if small else None
        finally:  # a false claim also explains an error in the audit
            result = verified()
            if not result:
                first = "{where}: {claim}: {detail}".format(**result.failures[0])
                raise ExpgenError(". ".join([f"{store.path} is not fit to publish: {first}", *result.advice]))


def _picture(parts: dict[str, GraphSet], hidden: list[str], target: Target) -> bytes | None:
    """Draw the smallest item of the first split that is not blind."""
    name = next((name for name in parts if name not in hidden), hidden[0] if hidden else "")
    graphs = parts[name]
    row = int(graphs.num_nodes.argmin())
    if not 0 < graphs.num_nodes[row] <= pictures.MAX_NODES:
        return None
    shown = replace(target, arrays=(), paired=False, motif=(), certified=None) if name in hidden else target
    if shown.paired:
        return pictures.rendered(pictures.draw_pair(graphs, shown, (row & ~1, row | 1), f"A pair from {name}"), "png")
    return pictures.rendered(pictures.draw_graph(graphs, shown, row, f"A graph from {name}"), "png")

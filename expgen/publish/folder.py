"""Writing the folder that an author uploads."""

import hashlib
import json
import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from expgen.arrays import Array, dense_ids
from expgen.audit.findings import MAX_NODES, findings
from expgen.audit.inputs import as_collection
from expgen.drawing import pictures
from expgen.engine.run import Progress
from expgen.errors import ExpgenError, OptionError, one_of
from expgen.files import PathLike, save, writing_to
from expgen.formats.collection import has_node_labels
from expgen.graphs.graphset import GraphSet
from expgen.kinds import KINDS
from expgen.kinds.loading import open_dataset, read_graphs
from expgen.kinds.summary import size_summary
from expgen.kinds.verify import verify
from expgen.publish.blinding import KEY_FORMAT, Answer, Key, blinded, label_rows
from expgen.publish.card import PICTURE_FILE, Publication, card, hub_name
from expgen.publish.croissant import croissant
from expgen.store import manifest as manifest_format
from expgen.store import parquet
from expgen.store.manifest import Json, public_name
from expgen.store.published import Index, PublishedStore, Table, origin
from expgen.store.reader import PUBLISHED_INDEX, Store
from expgen.store.shard import content_digest
from expgen.store.splits import MAIN, STANDARD

_SECRET_OPTIONS = ("seed", "sample_digest", "files")
_GUESSABLE_SEEDS = 2**64

log = logging.getLogger("expgen")


def publish(
    dataset: PathLike,
    out: Path,
    *,
    blind: Sequence[str] = (),
    key: Path | None = None,
    licence: str | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Publication:
    """Nothing is written until the dataset has passed `verify` and every file is ready."""
    store = open_dataset(dataset)
    if isinstance(store, PublishedStore):
        raise ExpgenError(f"{dataset} is a published folder: publish from the dataset itself")
    if licence is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.+-]*", licence):
        raise OptionError(f"--license takes an identifier such as cc-by-4.0 or mit, not {licence!r}")
    if bool(blind) != (key is not None):
        raise OptionError("--blind and --key go together: the key holds the labels that are left out")
    _require_free(out, key, force)
    data, per_item = read_graphs(dataset), KINDS[store.kind].graphs_per_item
    names = {one_of("--blind", name, dict.fromkeys([*data.splits, *store.splits])) for name in blind}
    hidden = [name for name in data.splits if name in names or (name in STANDARD and MAIN in names)]
    if hidden and label_rows(data.graphs) is None:
        raise ExpgenError(f"{store.name} has no labels, so there is nothing to hide")
    parquet.to_bytes(data.graphs.take([0]), ["first"])  # fails now if pyarrow is missing
    if failures := verify(dataset, progress)["failures"]:
        raise ExpgenError("{} is not fit to publish: {where}: {claim}: {detail}".format(dataset, **failures[0]))

    ids = np.array([f"{name}-{position}" for name, split in store.splits.items() for position in range(len(split))])
    graphs = _with_cores_renumbered(
        data.graphs, [data.splits[name] for name in data.splits if name not in hidden], hidden
    )
    files: dict[str, bytes] = {}
    tables, parts, answers = [], {}, {}
    for name, rows in data.splits.items():
        parts[name] = part = graphs.take(rows)
        row_ids = ids[rows].tolist()
        if name in hidden:
            part, answers[name] = blinded(part, per_item)
            parts[name], row_ids = part, list(answers[name])
        elif per_item == 2:
            part = part.with_data(graphs={"pair_id": origin(row_ids)[1] // 2})
        file = f"data/{hub_name(name)}.parquet"
        files[file] = parquet.to_bytes(part, row_ids)
        arrays = {"node": list(part.node_data), "graph": list(part.graph_data)}
        tables.append(Table(name, file, hashlib.sha256(files[file]).hexdigest(), len(part), name in hidden, arrays))

    manifest = _without_secrets(store, parts, hidden) if hidden else store.manifest
    audit = findings(as_collection(dataset), 2, "auto", progress) if graphs.num_nodes.max() <= MAX_NODES else None
    picture = _picture(parts, hidden, per_item)
    publication = Publication(store.manifest, public_name(manifest), licence, tables, parts, audit, picture is not None)
    files |= {PICTURE_FILE: picture} if picture else {}
    files["README.md"] = card(publication).encode()
    files["croissant.json"] = json.dumps(croissant(publication), indent=1).encode()
    files[PUBLISHED_INDEX] = msgspec.json.format(msgspec.json.encode(Index("expgen-published", manifest, tables)))
    if key is not None:
        _save_key(key, store, graphs, answers)
    with writing_to(out):
        for stale in [*out.glob("data/*.parquet"), *out.glob(PICTURE_FILE)]:  # they may show what is now blind
            stale.unlink()
    for name, content in files.items():
        save(out / name, content)
    if hidden and store.manifest["options"].get("seed", _GUESSABLE_SEEDS) < _GUESSABLE_SEEDS:
        log.warning("the seed is small enough to guess, and then the labels can be made again: use a 128-bit seed")
    if not hidden and manifest["options"].get("seed", 0) >= _GUESSABLE_SEEDS:
        log.warning("the folder gives the seed, from which anyone can make the labels: --blind keeps it out")
    if licence is None:
        log.warning("no licence is named, so others may not reuse the data: give --license, such as cc-by-4.0")
    return publication


def _require_free(out: Path, key: Path | None, force: bool) -> None:
    with writing_to(out):
        taken = out.exists() and any(not path.name.startswith(".") for path in out.iterdir())
    if taken and not (out / PUBLISHED_INDEX).is_file():
        raise ExpgenError(f"{out} holds other files, which would be uploaded too: choose an empty --out")
    if taken and not force:
        raise ExpgenError(f"{out} holds a published dataset: use --force to replace it, or another --out")
    if key is not None and key.resolve().is_relative_to(out.resolve()):
        raise OptionError("--key must lie outside --out, or the labels would be uploaded")
    if key is not None and key.exists():
        raise ExpgenError(
            f"{key} exists, and may be the only key to an earlier upload: move it, or choose another --key"
        )


def _with_cores_renumbered(graphs: GraphSet, shown: list[Array], hidden: list[str]) -> GraphSet:
    """Gaps in the numbers would tell of the blind pairs, and `verify` expects the order of first appearance."""
    if not hidden or not shown or "core_id" not in graphs.graph_data:
        return graphs
    rows, numbers = np.concatenate(shown), np.zeros(len(graphs), np.int64)
    _, firsts, picks = np.unique(graphs.graph_data["core_id"][rows], return_index=True, return_inverse=True)
    numbers[rows] = dense_ids(firsts)[picks]
    return graphs.with_data(graphs={"core_id": numbers})


def _without_secrets(store: Store, parts: dict[str, GraphSet], hidden: list[str]) -> Json:
    """A manifest of the tables, with no seed, command, shard checksum or count of a blind split's labels."""
    original, kind = store.manifest, KINDS[store.kind]
    splits = [
        {
            "name": name,
            "graphs": len(part),
            "summary": {"nodes": size_summary(part.num_nodes)} if name in hidden else kind.counts([part]),
            "shards": [{"file": f"shards/{'0' * 20}.npz", "graphs": len(part), "bytes": 0, "sha256": ""}],
        }
        for name, part in parts.items()
    ]
    manifest: Json = {
        key: original[key]
        for key in ("format", "format_version", "kind", "recipe", "arrays", "classes")
        if key in original
    }
    manifest |= {
        "name": re.sub(r"-s\d+$", "", original["name"]),
        "options": {name: value for name, value in original["options"].items() if name not in _SECRET_OPTIONS},
        "splits": splits,
        "summary": {"graphs": sum(map(len, parts.values()))},
        "digest": content_digest(store.kind, ((name, [part]) for name, part in parts.items() if name not in hidden)),
    }
    return manifest | {"checksum": manifest_format.checksum(manifest)}


def _picture(parts: dict[str, GraphSet], hidden: list[str], per_item: int) -> bytes | None:
    """The smallest item of the first split that is not blind."""
    name = next((name for name in parts if name not in hidden), hidden[0] if hidden else "")
    graphs = parts[name]
    row = int(graphs.num_nodes.argmin())
    if not 0 < graphs.num_nodes[row] <= pictures.MAX_NODES:
        return None
    if per_item == 2 and name not in hidden:
        return pictures.rendered(pictures.draw_pair(graphs, (row - row % 2, row | 1), f"A pair from {name}"), "png")
    return pictures.rendered(pictures.draw_graph(graphs, row, f"A graph from {name}"), "png")


def _save_key(path: Path, store: Store, graphs: GraphSet, answers: dict[str, dict[str, Answer]]) -> None:
    manifest = store.manifest
    deviations = {name: entry["std"] for name, entry in manifest["splits"][0]["summary"].get("counts", {}).items()}
    paired, classes = KINDS[store.kind].graphs_per_item == 2, manifest.get("classes", 2)
    key = Key(
        KEY_FORMAT,
        store.name,
        manifest["digest"],
        manifest.get("command"),
        paired,
        has_node_labels(graphs),
        classes,
        deviations,
        answers,
    )
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(msgspec.json.encode(key))

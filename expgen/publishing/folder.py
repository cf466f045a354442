"""Writing the folder that an author uploads."""

import hashlib
import json
import logging
import re
import secrets
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import msgspec
import numpy as np

from expgen.audit.findings import MAX_NODES, WORTH_A_POOL, findings
from expgen.data import open as open_data
from expgen.data.verify import verify
from expgen.dataset import Dataset
from expgen.drawing import pictures
from expgen.engine.workers import local_pool
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import MAIN, STANDARD
from expgen.publishing import destination
from expgen.publishing.attribution import Attribution
from expgen.publishing.blinding import KEY_FORMAT, Key, blinded
from expgen.publishing.card import PICTURE_FILE, Publication, card, hub_name
from expgen.publishing.croissant import croissant
from expgen.store import manifest as manifest_format
from expgen.store import parquet
from expgen.store.manifest import Json, public_name
from expgen.store.reader import UPLOAD_INDEX, Store
from expgen.store.shard import content_digest
from expgen.store.upload import Index, SplitFile, Upload, origin
from expgen.support.arrays import Array, dense_ids
from expgen.support.errors import ExpgenError, OptionError, one_of
from expgen.support.files import PathLike
from expgen.support.memory import cpus_available
from expgen.target import Target
from expgen.tasks import KINDS
from expgen.tasks.summary import size_summary
from expgen.tasks.versions import command_of
from expgen.text.terminal import Progress

_SECRET_OPTIONS = ("seed", "sample_digest", "files")
_GUESSABLE_SEEDS = 2**64

log = logging.getLogger("expgen")


def publish(
    dataset: PathLike,
    out: Path,
    attribution: Attribution,
    *,
    blind: Sequence[str] = (),
    key: Path | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Publication:
    """Write the folder to upload. Nothing is written until the dataset has passed `verify` and every file is ready."""
    data = open_data(dataset, with_blind=True)
    if (store := data.store) is None:
        raise ExpgenError(f"{dataset} is not a dataset that expgen made, so it has no claims to publish")
    if isinstance(store, Upload):
        raise ExpgenError(f"{dataset} is an upload already: publish from the dataset itself")
    if bool(blind) != (key is not None):
        raise OptionError("--blind and --key go together: the key holds the labels that are left out")
    destination.require_free(out, key, force)
    target = data.target
    names = {one_of("--blind", name, dict.fromkeys([*data.splits, *store.splits])) for name in blind}
    hidden = [name for name in data.splits if name in names or (name in STANDARD and MAIN in names)]
    if hidden and not target.arrays:
        raise ExpgenError(f"{store.name} has no labels, so there is nothing to hide")
    if hidden and store.manifest["options"].get("seed", _GUESSABLE_SEEDS) < _GUESSABLE_SEEDS:
        command = re.sub(r"--seed \d+", "--seed random", store.manifest.get("command") or "give the seed 'random'")
        raise ExpgenError(
            f"the seed of {dataset} can be guessed, and then anyone can make the hidden labels again. "
            f"Make the dataset with a secret seed, and publish that: {command} --out DIR"
        )
    earlier = key and destination.earlier_key(key, store.manifest["digest"], hidden)
    secret = earlier.secret if earlier else secrets.token_hex(16)
    if not all(map(find_spec, ("pyarrow", "huggingface_hub"))):
        raise ExpgenError('publish needs the publish extra: run pip install ".[publish]" in expgen\'s folder')
    audit = _verified_audit(dataset, data, progress)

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
            part, answers[name] = blinded(part, target, f"{secret}/{name}")
            parts[name], row_ids = part, list(answers[name])
        elif target.paired:
            part = part.with_data(graphs={"pair_id": origin(row_ids)[1] // 2})
        file = f"data/{hub_name(name)}.parquet"
        files[file] = parquet.to_bytes(part, row_ids)
        arrays = {"node": list(part.node_data), "graph": list(part.graph_data)}
        tables.append(SplitFile(name, file, hashlib.sha256(files[file]).hexdigest(), len(part), name in hidden, arrays))

    manifest = _without_secrets(store, target, parts, hidden) if hidden else store.manifest
    picture = _picture(parts, hidden, target)
    publication = Publication(
        store.manifest, public_name(manifest), attribution, tables, parts, audit, picture is not None
    )
    files |= {PICTURE_FILE: picture} if picture else {}
    files["README.md"] = card(publication).encode()
    files["croissant.json"] = json.dumps(croissant(publication), indent=1).encode()
    written = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    files[UPLOAD_INDEX] = msgspec.json.format(msgspec.json.encode(Index("expgen-published", manifest, tables, written)))
    deviations = {name: target.statistics[name]["std"] for name in target.values}
    identity = KEY_FORMAT, store.name, store.manifest["digest"], command_of(store.manifest)
    new_key = Key(*identity, target.paired, target.per_node, target.classes, deviations, answers, secret)
    if earlier and earlier.splits != answers:
        raise ExpgenError(f"{key} does not fit the graphs that it names: move it, or choose another --key")
    destination.put_in_place(out, files, (key, new_key) if key and not earlier else None, force)
    if not hidden and manifest["options"].get("seed", 0) >= _GUESSABLE_SEEDS:
        log.warning("the folder gives the seed, from which anyone can make the labels: --blind keeps it out")
    for warning in attribution.warnings():
        log.warning("%s", warning)
    return publication


def _verified_audit(dataset: PathLike, data: Dataset, progress: Progress | None) -> Json | None:
    """Verify and audit the dataset. With a second CPU, another process verifies while this process audits."""
    parallel = cpus_available() > 1 and len(data.graphs) >= WORTH_A_POOL
    verified: Callable[[], Json] = partial(verify, dataset, progress)
    with ExitStack() as stack:
        if parallel:
            with suppress(ExpgenError):  # where no process can be started
                verified = stack.enter_context(local_pool(1)).submit(verify, dataset).result
        try:
            small = data.graphs.num_nodes.max() <= MAX_NODES
            return findings(data, 2, "auto", progress, parallel) if small else None
        finally:  # a false claim also explains an error in the audit
            if failures := (result := verified())["failures"]:
                problem = "{} is not fit to publish: {where}: {claim}: {detail}".format(dataset, **failures[0])
                raise ExpgenError(". ".join([problem, *result["advice"]]))


def _with_cores_renumbered(graphs: GraphSet, shown: list[Array], hidden: list[str]) -> GraphSet:
    """Renumber the cores of the shown pairs in order of appearance, since gaps would tell of the blind pairs."""
    if not hidden or not shown or "core_id" not in graphs.graph_data:
        return graphs
    rows, numbers = np.concatenate(shown), np.zeros(len(graphs), np.int64)
    _, firsts, picks = np.unique(graphs.graph_data["core_id"][rows], return_index=True, return_inverse=True)
    numbers[rows] = dense_ids(firsts)[picks]
    return graphs.with_data(graphs={"core_id": numbers})


def _without_secrets(store: Store, target: Target, parts: dict[str, GraphSet], hidden: list[str]) -> Json:
    """A manifest of the tables, with no seed, command, shard checksum or count of a blind split's labels."""
    original, kind = store.manifest, KINDS[store.kind]
    splits = [
        {
            "name": name,
            "graphs": len(part),
            "summary": {"nodes": size_summary(part.num_nodes)} if name in hidden else kind.counts([part], target),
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


def _picture(parts: dict[str, GraphSet], hidden: list[str], target: Target) -> bytes | None:
    """Draw the smallest item of the first split that is not blind."""
    name = next((name for name in parts if name not in hidden), hidden[0] if hidden else "")
    graphs = parts[name]
    row = int(graphs.num_nodes.argmin())
    if not 0 < graphs.num_nodes[row] <= pictures.MAX_NODES:
        return None
    shown = replace(target, arrays=(), paired=False, motif=()) if name in hidden else target
    if shown.paired:
        return pictures.rendered(pictures.draw_pair(graphs, shown, (row & ~1, row | 1), f"A pair from {name}"), "png")
    return pictures.rendered(pictures.draw_graph(graphs, shown, row, f"A graph from {name}"), "png")

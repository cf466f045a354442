"""Keeping out of an upload whatever would give away its blind splits."""

import re

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.store import manifest as manifest_format
from expgen.store.manifest import Json
from expgen.store.shard import content_digest
from expgen.store.summary import size_summary, split_summary
from expgen.support.arrays import Array, dense_ids
from expgen.support.errors import ExpgenError
from expgen.support.options import without_folders
from expgen.target import Target

_SECRET_OPTIONS = ("seed", "sample_digest", "files")
_SHARED_FIELDS = ("format", "format_version", "kind", "recipe", "arrays", "classes", "target", "about")
_GUESSABLE_SEEDS = 2**64


def has_secret_seed(manifest: Json) -> bool:
    return bool(manifest["options"].get("seed", 0) >= _GUESSABLE_SEEDS)


def require_unguessable(manifest: Json, name: object) -> None:
    if "seed" in manifest["options"] and not has_secret_seed(manifest):
        command = re.sub(r"--seed \d+", "--seed random", manifest.get("command") or "give the seed 'random'")
        raise ExpgenError(
            f"the seed of {name} can be guessed, and then anyone can make the hidden labels again. "
            f"Make the dataset with a secret seed, and publish that: {command} --out DIR"
        )


def with_groups_renumbered(graphs: GraphSet, target: Target, shown: list[Array]) -> GraphSet:
    """Renumber the groups of the shown pairs in order of appearance, since gaps would tell of the blind pairs."""
    if not shown or not target.groups:
        return graphs
    rows = np.concatenate(shown)
    _, firsts, picks = np.unique(graphs.graph_data[target.groups][rows], return_index=True, return_inverse=True)
    numbers = np.zeros(len(graphs), np.int64)
    numbers[rows] = dense_ids(firsts)[picks]
    return graphs.with_data(graphs={target.groups: numbers})


def without_paths(original: Json) -> Json:
    """Return a manifest whose command names the author's files, and not the folders in which they lie."""
    if not original.get("command"):
        return original
    manifest = original | {"command": without_folders(original["command"])}
    return manifest | {"checksum": manifest_format.checksum(manifest)}


def without_secrets(original: Json, target: Target, parts: dict[str, GraphSet], hidden: list[str]) -> Json:
    """Return a manifest of the files, with no seed, command, shard checksum or count of a blind split's labels."""
    splits = [
        {
            "name": name,
            "graphs": len(part),
            "summary": {"nodes": size_summary(part.num_nodes)} if name in hidden else split_summary([part], target),
            "shards": [{"file": f"shards/{'0' * 20}.npz", "graphs": len(part), "bytes": 0, "sha256": ""}],
        }
        for name, part in parts.items()
    ]
    shown = [(name, [part]) for name, part in parts.items() if name not in hidden]
    manifest: Json = {key: original[key] for key in _SHARED_FIELDS if key in original}
    manifest |= {
        "name": re.sub(r"-s\d+$", "", original["name"]),
        "options": {name: value for name, value in original["options"].items() if name not in _SECRET_OPTIONS},
        "splits": splits,
        "summary": {"graphs": sum(map(len, parts.values()))},
        "digest": content_digest(original["kind"], shown, target.legend),
    }
    return manifest | {"checksum": manifest_format.checksum(manifest)}

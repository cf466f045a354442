import hashlib
import shutil
import sys
from itertools import combinations
from pathlib import Path

import numpy as np

from expgen.store import manifest as manifest_format
from expgen.store import shard as shard_format
from expgen.store.reader import Store

EXPGEN = [sys.executable, "-m", "expgen"]


def stored(dataset, split="main"):
    return Store(dataset).splits[split].whole()


def pairs_of(graphs):
    return [(graphs[index], graphs[index + 1]) for index in range(0, len(graphs), 2)]


def copy_of(dataset, tmp_path):
    return Path(shutil.copytree(dataset, tmp_path / "copy"))


def snapshot(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def reseal(root, change):
    manifest = manifest_format.read_manifest(root)
    change(manifest)
    (root / "manifest.json").write_bytes(manifest_format.to_bytes(manifest))


def forge(root, change):
    """Alter the first shard's arrays, and recompute every checksum and the digest."""

    def rewrite(manifest):
        entry = manifest["splits"][0]["shards"][0]
        with np.load(root / entry["file"]) as file:
            arrays = {name: values.astype(np.int32) for name, values in file.items()}
        change(arrays)
        data = shard_format.npz_bytes(arrays)
        (root / entry["file"]).write_bytes(data)
        entry.update(bytes=len(data), sha256=hashlib.sha256(data).hexdigest())
        manifest["digest"] = Store(root, manifest).computed_digest()

    reseal(root, rewrite)


def pigeonhole(holes):
    """DIMACS text that no solver here refutes in reasonable time."""
    clauses = [[holes * pigeon + hole + 1 for hole in range(holes)] for pigeon in range(holes + 1)]
    clauses += [[-p[hole], -q[hole]] for p, q in combinations(clauses, 2) for hole in range(holes)]
    lines = "".join(" ".join(map(str, clause)) + " 0\n" for clause in clauses)
    return f"p cnf {holes * (holes + 1)} {len(clauses)}\n{lines}"

import json

import numpy as np
import pytest
from helpers import copy_of, reseal

from expgen import ExpgenError, Graph
from expgen.graphs.graphset import GraphSet
from expgen.pyg import ExpDataset
from expgen.store import shard as shard_format


def first_shard(root):
    return root / json.loads((root / "manifest.json").read_text())["splits"][0]["shards"][0]["file"]


def test_a_newer_format_is_refused_even_with_force(cli, made, tmp_path):
    root = copy_of(made(pairs=10), tmp_path)
    reseal(root, lambda manifest: manifest.update(format_version=5))
    for command in ("info", "verify", "audit", "make-exp --force --out"):
        assert cli(command, root).refused("format version 5", "upgrade")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:500]), "cut off"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1] + b"x"), "checksum"),
        (lambda path: path.unlink(), "cannot read"),
    ],
)
def test_a_damaged_shard_is_named_and_force_repairs_it(cli, made, tmp_path, damage, words):
    root = copy_of(made(pairs=10), tmp_path)
    shard = first_shard(root)
    damage(shard)
    with pytest.raises(ExpgenError, match=f"{words}.*{shard.name}|{shard.name}.*{words}"):
        ExpDataset(root)
    checked = cli("verify", root)
    assert checked.status == 1 and shard.name in checked.out
    assert cli("make-exp --pairs 10 --out", root).refused(shard.name, "--force")
    assert cli("make-exp --pairs 10 --force --out", root).status == cli("verify", root).status == 0


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text[:200],
        lambda text: "[]",
        lambda text: text.replace('"seed": 0', '"seed": 1'),
        lambda text: text.replace("shards", "x"),
    ],
)
def test_a_damaged_manifest_is_named(cli, made, tmp_path, edit):
    path = copy_of(made(pairs=10), tmp_path) / "manifest.json"
    path.write_text(edit(path.read_text()))
    assert cli("info", path.parent).refused("manifest.json")
    assert cli("make-exp --pairs 10 --force --out", path.parent).status == 0


def test_a_manifest_cannot_point_outside_its_folder(made, tmp_path):
    root = copy_of(made(pairs=10), tmp_path)
    shard = first_shard(root)
    outside = shard.rename(tmp_path / "outside.npz")
    shard.symlink_to(outside)
    with pytest.raises(ExpgenError, match="outside the dataset"):
        ExpDataset(root)
    original = (root / "manifest.json").read_bytes()
    for name in ("../outside.npz", str(outside), "shards/../../outside.npz"):
        (root / "manifest.json").write_bytes(original)
        reseal(root, lambda manifest, name=name: manifest["splits"][0]["shards"][0].update(file=name))
        with pytest.raises(ExpgenError, match="inside the dataset"):
            ExpDataset(root)


@pytest.mark.parametrize("value", [0.75, np.nan, np.inf, 2**31, -(2**31) - 1])
def test_a_shard_refuses_what_it_cannot_hold(value):
    graphs, schema = GraphSet.of([Graph(1)]), {"node": [], "graph": ["y"]}
    with pytest.raises(ExpgenError, match="whole numbers"):
        shard_format.to_bytes(graphs.with_data(graphs={"y": np.array([value])}), schema)
    for whole in (3.0, -1, 2**31 - 1):
        data = shard_format.to_bytes(graphs.with_data(graphs={"y": np.array([whole])}), schema)
        assert shard_format.from_bytes(data, schema).graph_data["y"].tolist() == [whole]

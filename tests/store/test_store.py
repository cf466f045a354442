import json
import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import copy_of, forge, reseal, snapshot

from expgen import ExpgenError
from expgen.pyg import ExpDataset


def first_shard(root):
    return root / json.loads((root / "manifest.json").read_text())["splits"][0]["shards"][0]["file"]


def test_make_rerun_refuse_and_force(cli, tmp_path):
    first = cli("make-exp --pairs 10")
    assert first.status == 0 and first.err == ""
    assert all(
        words in first.out for words in ("10/10", "3 distinct cores", "oblivious 3-WL", 'ExpDataset("data/EXP")')
    )
    root = tmp_path / "data" / "EXP"
    (root / "notes.txt").write_text("mine")
    before = snapshot(root)
    assert "up to date" in cli("make-exp --pairs 10 --jobs 1 --max-nodes 64").out
    assert cli("make-exp --pairs 11").refused("pairs is 10, not 11", "--force", status=1)
    assert cli("make-exp --pairs 5000 --max-nodes 23 --force").refused("ran dry")
    assert snapshot(root) == before
    assert cli("make-exp --pairs 11 --force").status == 0
    assert len(ExpDataset(root)) == 22 and (root / "notes.txt").read_text() == "mine"
    assert len(list((root / "shards").iterdir())) == 1


def test_each_family_has_its_own_default_folder(cli, tmp_path):
    for arguments in ("--corrupt 0.5", "--family searched --no-balance", "--family tseitin --level 2"):
        assert cli(f"make-exp --pairs 2 {arguments}").status == 0
    assert sorted(path.name for path in (tmp_path / "data").iterdir()) == ["CEXP", "SEARCHED", "TSEITIN"]


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json", "shards"])
def test_force_leaves_other_peoples_folders_alone(cli, tmp_path, name):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / name).write_text("{}")
    assert cli("make-exp --pairs 2 --out mine --force").refused("did not write")
    assert snapshot(tmp_path / "mine") == {name: b"{}"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--pairs 0", "--pairs"),
        ("--pairs -3", "--pairs"),
        ("--pairs many", "--pairs"),
        ("--jobs 0", "--jobs"),
        ("--seed -1", "--seed"),
        ("--max-nodes 10", "at least 22"),
        ("--min-nodes 60 --max-nodes 50", "above --max-nodes"),
        ("--corrupt 1.5", "--corrupt"),
        ("--corrupt nan", "--corrupt"),
        ("--level 3", "does not apply"),
        ("--no-balance", "--no-balance does not apply"),
        ("--family searched --corrupt 0.5", "does not apply"),
        ("--family tseitin --level 5", "--level"),
        ("--family best", "classic, searched, tseitin"),
        ("--extrapolate 100", "MIN:MAX"),
        ("--extrapolate 30:40", "larger"),
        ("--extrapolate 80:90x0", "PAIRS"),
        ("--colour", "--colour"),
    ],
)
def test_wrong_usage_gets_one_line(cli, tmp_path, arguments, words):
    assert cli(f"make-exp {arguments}").refused(words, status=2)
    assert not list(tmp_path.iterdir())


def test_an_unwritable_place_gets_one_line(cli, tmp_path):
    (tmp_path / "file").write_text("kept")
    assert cli("make-exp --out file/data").refused("cannot write", "file/data", status=1)
    assert cli("make-exp --out file --force").refused("cannot write")
    assert cli("info absent").refused("does not exist")


def test_a_newer_format_is_refused_even_with_force(cli, made, tmp_path):
    root = copy_of(made(pairs=10), tmp_path)
    reseal(root, lambda manifest: manifest.update(format_version=2))
    for command in ("info", "verify", "audit", "make-exp --force --out"):
        assert cli(command, root).refused("format version 2", "upgrade")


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


def move_an_edge(arrays):
    """In graph 6, move a clause's edge to another literal."""
    nodes, edges = arrays["num_nodes"][:6].sum(), arrays["num_edges"][:6].sum()
    types = arrays["node_type"][nodes : nodes + arrays["num_nodes"][6]]
    own = arrays["edges"][edges : edges + arrays["num_edges"][6]]
    row = next(row for row, (u, v) in enumerate(own) if types[u] == 0 and types[v] == 1)
    taken = own[(own == own[row, 0]).any(axis=1)]
    own[row, 1] = next(v for v in np.flatnonzero(types == 1)[::-1] if v not in taken)


def assign(name, rows, value):
    return lambda arrays: arrays[name].__setitem__(rows, value(arrays[name][rows]))


def repeat_first_item(arrays, per_item=2):
    """Overwrite the shard with copies of its first item."""
    copies = len(arrays["num_nodes"]) // per_item
    lengths = {len(arrays["node_type"]): arrays["num_nodes"][:per_item].sum(), len(arrays["num_nodes"]): per_item}
    edges = arrays["edges"][: arrays["num_edges"][:per_item].sum()]
    for name, values in arrays.items():
        arrays[name] = np.concatenate([edges if name == "edges" else values[: lengths[len(values)]]] * copies)


SEARCHED = {"family": "searched", "pairs": 150, "balance": False}


@pytest.mark.parametrize(
    ("options", "change", "expected"),
    [
        ({"pairs": 10}, assign("y", 7, lambda y: 1 - y), "pair 3: label"),
        ({"pairs": 10}, assign("y", [6, 7], lambda y: 1 - y), "pair 3: label"),
        ({"pairs": 10}, move_an_edge, "pair 3: level"),
        ({"pairs": 10}, assign("level", [6, 7], lambda level: level + 1), "pair 3: level"),
        ({"pairs": 10}, assign("corrupted", [6, 7], lambda flag: 1), "pair 3: level"),
        ({"pairs": 10}, assign("connected", [6, 7], lambda flag: 1), "pair 3: connected"),
        ({"pairs": 10}, assign("core_id", [18, 19], lambda core: 9), "pair 9: core_id"),
        ({"pairs": 10}, assign("core_id", [18, 19], lambda core: (core + 1) % 3), "pair 9: core_id"),
        ({"pairs": 10}, assign("core_mask", 0, lambda flag: 1 - flag), "pair 0: core"),
        ({"pairs": 10}, assign("node_type", 0, lambda kind: 1 - kind), "pair 0: well formed"),
        ({"pairs": 10}, repeat_first_item, "pair 1: no repeats"),
        (SEARCHED, assign("planar", slice(None), lambda flag: 1), "planar: a graph is not planar"),
        ({"kind": "triangle", "graphs": 10}, assign("label", 45, lambda y: 1 - y), "train graph 2: label: node 5"),
        ({"kind": "triangle", "graphs": 10}, assign("edges", (0, 0), lambda node: 19), "train graph 0: "),
        ({"kind": "triangle", "graphs": 10}, lambda arrays: repeat_first_item(arrays, 1), "train graph 1: no repeats"),
        ({"kind": "triangle", "graphs": 10, "task": "mds"}, assign("label", 0, lambda y: 1 - y), "graph 0: label"),
    ],
)
def test_verify_catches_a_planted_fault_under_valid_checksums(cli, made, tmp_path, options, change, expected):
    root = copy_of(made(**options), tmp_path)
    forge(root, change)
    outcome = cli("verify", root)
    assert outcome.status == 1 and expected in outcome.out and "checksum" not in outcome.out


def test_verify_passes_the_main_job_and_checks_the_manifest(cli, made, tmp_path):
    assert cli("verify --json", made()).json["checked"] == {"pairs": 600}
    assert cli("verify", made(corrupt=0.5)).status == 0
    root = copy_of(made(pairs=10), tmp_path)
    reseal(root, lambda manifest: (manifest.update(digest="0" * 64), manifest["summary"].update(distinct_cores=10)))
    assert [failure["claim"] for failure in cli("verify --json", root).json["failures"]] == ["digest", "counts"]


def test_generating_imports_nothing_heavy_and_ignores_the_hash_seed(made, tmp_path):
    script = (
        "import sys, expgen.cli\n"
        "assert 'numpy' not in sys.modules\n"
        "import expgen; print(expgen.make_exp(10, out=sys.argv[1]).digest)\n"
        "assert not {'torch', 'numba', 'sklearn', 'matplotlib', 'igraph'} & set(sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert output.decode().strip() == made(pairs=10).digest


def test_verify_recomputes_the_reported_bias(cli, made, tmp_path):
    root = copy_of(made(**SEARCHED), tmp_path)
    reseal(root, lambda manifest: manifest["splits"][0]["summary"]["bias"].update(worst_share=0.5))
    assert [failure["claim"] for failure in cli("verify --json", root).json["failures"]] == ["bias"]

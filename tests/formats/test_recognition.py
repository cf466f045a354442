import bz2
import lzma
import shutil

import pytest
import torch
from torch_geometric.datasets import TUDataset

from expgen.pyg import ExpDataset, TriangleDataset


def size(cli, *arguments):
    found = cli("audit --json", *arguments).json
    return found["nodes"]["max"], sum(int(degree) * count for degree, count in found["degrees"].items()) // 2


def test_the_user_can_name_the_format(cli, tmp_path):
    (tmp_path / "a.txt").write_text("0 1 5\n1 2 7\n")
    assert size(cli, "--input-format", "edge-list", "a.txt") == (3, 2)
    assert cli("audit a.txt --input-format dimacs").refused("p cnf")
    assert cli("audit a.txt --input-format tu").refused("folder")


def test_compressed_formulas_are_read_and_skipped_files_named(cli, inputs, tmp_path):
    folder, plain = tmp_path / "formulas", (inputs / "plain.cnf").read_bytes()
    (folder / "more").mkdir(parents=True)
    shutil.copy(inputs / "formula.cnf.xz", folder)
    (folder / "b.cnf.bz2").write_bytes(bz2.compress(plain))
    (folder / "c.cnf.lzma").write_bytes(lzma.compress(plain, lzma.FORMAT_ALONE))
    (folder / "d.cnf.gz").write_bytes(plain)  # as a browser leaves it
    (folder / "e.cnf.zip").write_bytes(b"PK")
    for command in ("encode formulas --out out", "audit formulas"):
        outcome = cli(command)
        assert outcome.status == 0 and "e.cnf.zip, more" in outcome.err
    assert [item.num_nodes for item in ExpDataset("out")] == [9] * 4


@pytest.mark.parametrize("more", [{}, {"A": "1, 1\n"}, {"node_labels": "0, 1\n0, 2\n0, 1\n1, 1\n"}])
def test_tu_folders_are_read_as_pyg_reads_them(cli, inputs, tmp_path, more):
    raw = shutil.copytree(inputs / "repeated-rows", tmp_path / "R" / "raw")
    for part, rows in more.items():
        with (raw / f"R_{part}.txt").open("a") as file:
            file.write(rows)
    found = cli("audit --json R").json
    theirs = TUDataset(str(tmp_path), "R")
    assert [(item.num_nodes, item.num_edges) for item in theirs] == [(2, 2)] * 2
    assert (found["sizes"], found["degrees"]) == ({"2": 2}, {"1": 4})
    assert found["distinct_graphs"] == (2 if "node_labels" in more else 1)


@pytest.mark.parametrize("options", [{"pairs": 20}, {"kind": "triangle", "graphs": 10}])
def test_the_labels_of_a_graph6_export_are_read(cli, made, tmp_path, options):
    cli("export --format graph6 --out out --name X", made(**options))
    original = cli("audit --json --max-level 1", made(**options)).json
    assert cli("audit --json --max-level 1 out").json["labels"] == original["labels"]
    assert cli("audit --json --max-level 1 out/X_test.g6").json["labels"] == original["splits"]["test"]["labels"]
    (tmp_path / "out" / "X_test.labels").write_text("1\n")
    assert cli("audit out").refused("X_test.labels", "1 lines")


def test_the_printed_tu_call_keeps_the_ranks(cli, made):
    dataset = made("triangle", graphs=10, task="mds")
    call = cli("export --format tu --out out", dataset).out.partition("torch_geometric.datasets.")[2]
    assert torch.allclose(eval(call)[0].x[:, :1], TriangleDataset(dataset)[0].x)


def test_a_last_graph_that_tudataset_loses_is_warned_of(cli, tmp_path):
    (tmp_path / "two.g6").write_text("Bw\nB?\n")
    assert "no edges" in cli("export two.g6 --format tu --out out").err
    assert cli("audit --json out").json["graphs"] == 2

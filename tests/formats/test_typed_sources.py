"""Sources with edge types, directions and numbers: reading them, storing them and writing them."""

import json

import networkx as nx
import numpy as np
import pyarrow.json
import pyarrow.parquet
import pytest
import torch
from torch_geometric.data import Data

import expgen
from expgen import ExpgenError, Graph
from expgen.data import open as open_data
from expgen.pyg import load

ARCS = [(0, 1, "cites"), (0, 1, "extends"), (1, 2, "cites"), (2, 2, "extends")]


def arcs_of(data, row=0, attribute="type"):
    return sorted(data.graphs[row].to_networkx(data.target.legend).edges(data=attribute))


def citations(number=0):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((node, {"colour": "ab"[node == 1]}) for node in range(3 + number))
    graph.add_edges_from((u, v, {"type": kind}) for u, v, kind in ARCS)
    graph.graph["y"] = 0.1 * number
    return graph


def test_directions_and_types_are_read_from_every_format_that_states_them(tmp_path):
    nx.write_graphml(citations(), tmp_path / "a.graphml")
    nx.write_gml(citations(), tmp_path / "a.gml")
    rows = "".join(f"{u},{v},{kind}\n" for u, v, kind in ARCS)
    (tmp_path / "a.csv").write_text("source,target,relation\n" + rows)
    assert arcs_of(open_data(tmp_path / "a.graphml")) == arcs_of(open_data(tmp_path / "a.gml")) == ARCS
    table = open_data(tmp_path / "a.csv", input_format="directed-edge-list", edge_attr="relation")
    assert arcs_of(table, attribute="relation") == ARCS


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "% asym unweighted\n1 2\n2 3\n"),
        ("a.txt", "# Directed graph: web\n0 1\n1 2\n"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n2 3\n"),
    ],
)
def test_a_banner_makes_a_file_directed(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert list(open_data(tmp_path / name).graphs) == [Graph.from_arcs(3, [(0, 1), (1, 2)])]


def test_the_hubs_columns_are_read_from_json_lines_and_from_parquet(inputs, tmp_path):
    pyarrow.parquet.write_table(pyarrow.json.read_json(inputs / "hub-graphs.jsonl"), tmp_path / "a.parquet")
    data, again = open_data(inputs / "hub-graphs.jsonl"), open_data(tmp_path / "a.parquet")
    assert data.graphs.num_nodes.tolist() == [2, 3, 4] and list(data.graphs) == list(again.graphs)
    assert len(set(data.graphs[2].arcs[:, 2])) == 2 and len(data.target.labels(data.graphs)) == 3


def test_molecules_are_read_with_their_numbers(cli, inputs):
    assert "column name" in cli("info --target value", inputs / "molecules.csv").err
    audit = cli("audit --json --target Value", inputs / "molecules.csv").json
    assert audit["graphs"] == 4 and audit["by_round"][-1]["lowest_mae"] == pytest.approx(0.25)


def test_a_line_that_rdkit_cannot_read_is_named_and_never_published(cli, inputs):
    assert len(open_data(inputs / "bad-smiles.smi")) == 2 and "line 2" in cli("info", inputs / "bad-smiles.smi").err
    assert cli("publish --license mit --out upload", inputs / "bad-smiles.smi").refused("line 2")


def test_mutag_has_the_published_classes_with_and_without_its_bonds(cli, reference):
    for options, distinct, classes in (
        ("", 188, [77, 107, 180, 183]),
        ("--ignore edge-types", 175, [77, 90, 167, 171]),
    ):
        rounds = cli(f"audit --json {options}", reference / "molecules" / "MUTAG").json["by_round"]
        assert [entry["classes"] for entry in rounds[:4]] == classes and rounds[-1]["classes"] == distinct
        assert [round(100 * entry["best_accuracy"], 2) for entry in rounds[:4]] == [93.09, 95.74, 99.47, 100]


def test_esol_has_the_published_lowest_errors(cli, reference):
    column = "measured log solubility in mols per litre"
    rounds = cli("audit --json --target", column, reference / "molecules" / "esol.csv").json["by_round"]
    assert [(entry["classes"], round(entry["lowest_mae"], 5)) for entry in rounds[:3]] == [
        (908, 0.05521),
        (1108, 0.00446),
        (1115, 0.00148),
    ]


def test_smiles_that_are_exported_are_the_same_molecules(cli, tmp_path):
    from rdkit import Chem

    molecules = ["c1cc[nH]c1", "CC(=O)[O-].[Na+]", "C[N+](=O)[O-]", "C#N", "[CH3]"]
    (tmp_path / "a.smi").write_text("\n".join(molecules))
    assert cli("export a.smi --format smiles --out out").status == 0
    (table,) = (tmp_path / "out").glob("*.csv")
    assert table.read_text().split()[1:] == list(map(Chem.CanonSmiles, molecules))


def test_arcs_types_and_numbers_survive_publishing_and_exporting(cli, tmp_path):
    graphs = [citations(number) for number in range(12)]
    expgen.publish(graphs, out="upload", license="mit", name="cites")
    assert cli("verify upload").status == 0 and cli("export upload --format tu --out tu").status == 0
    assert json.loads((tmp_path / "upload" / "expgen.json").read_text())["manifest"]["format_version"] == 4
    for source in ("upload", "tu"):
        data = open_data(source)
        order = np.argsort(data.graphs.num_nodes)
        assert data.target.labels(data.graphs)[order, 0].tolist() == [graph.graph["y"] for graph in graphs]
        assert arcs_of(data, order[0]) == ARCS

    items = load("upload", split="all")
    assert (items.node_type_names, items.edge_type_names) == (["a", "b"], ["cites", "extends"])
    item = items[0]
    names = [items.edge_type_names[kind] for kind in item.edge_type]
    assert sorted(zip(*item.edge_index.tolist(), names, strict=True)) == ARCS
    assert torch.equal(item.edge_attr.argmax(1), item.edge_type) and item.y.dtype == torch.float32
    for name in ("graph6", "text", "graphsat", "smiles"):
        assert cli(f"export upload --format {name} --out {name}").refused(f"--format {name}")


def test_the_digest_tells_types_directions_and_their_names_apart(tmp_path):
    renamed = citations()
    nx.set_edge_attributes(renamed, {(0, 1, 1): "follows", (2, 2, 0): "follows"}, "type")
    variants = [citations(), citations().reverse(), renamed]
    for number, graph in enumerate(variants):
        expgen.publish([graph], out=tmp_path / str(number), license="mit", name="one")
    assert len({open_data(tmp_path / str(number)).digest for number in range(3)}) == 3


def test_an_attribute_is_never_lost_in_silence(tmp_path):
    graph = nx.Graph([(0, 1, {"bond": 1}), (1, 2, {"bond": 2})])
    assert "edge attribute bond" in open_data([graph]).left_out
    with pytest.raises(ExpgenError, match="bond"):
        expgen.publish([graph], out=tmp_path / "upload", license="mit", name="one")
    assert open_data([graph], edge_attr="bond").target.legend.edges.names == (1, 2)


def test_rows_of_edge_attr_become_types():
    ends = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])
    rows = [[[0.5, 1.0]] * 4, [[0.5, 1.0]] * 2 + [[0.25, 1.0]] * 2]
    data = open_data([Data(edge_index=ends, edge_attr=torch.tensor(own), num_nodes=3) for own in rows])
    assert data.target.legend.edge_types == 2 and data.graphs[0] != data.graphs[1]

import pickle
from unittest.mock import Mock

import networkx as nx
import numpy as np
import pytest
from helpers import snapshot, stored
from torch_geometric.data import Data
from torch_geometric.datasets import TUDataset

import expgen
from expgen import ExpgenError
from expgen.data import open as open_data
from expgen.dataset import Dataset
from expgen.engine.schedule import Schedule
from expgen.formats import graph6
from expgen.formats.export import WRITERS, export
from expgen.graphs.convert import as_graphs
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.pyg import PlanarSATPairsDataset
from expgen.tasks.kinds.formula_pairs.families.classic import Classic

FOR_ANY_GRAPHS = [name for name in WRITERS if name != "smiles"]
PAIRS = {"pairs": 20, "extrapolate": ("70:80x2",)}


def contents(collection, plain=False):
    """Each split as a sorted list of (labelled graph up to isomorphism, label)."""

    def entry(index):
        graphs, graph = collection.graphs, collection.graphs[index]
        tags = graphs.node_data.get("label", graphs.colours)[graphs.nodes_of(index)]
        label = None if plain or "y" not in graphs.graph_data else int(graphs.graph_data["y"][index])
        return canonical_key(Graph(graph.num_nodes, graph.edges, None if plain else tags)), label

    return {name: sorted(map(entry, rows.tolist())) for name, rows in collection.splits.items()}


@pytest.mark.parametrize("name", FOR_ANY_GRAPHS)
def test_pairs_read_back_with_their_splits(cli, made, tmp_path, name):
    outcome = cli(f"export --format {name} --out out", made(**PAIRS))
    assert outcome.status == 0 and ("node types are left out" in outcome.err) == (name == "graph6")
    expected = contents(open_data(made(**PAIRS)), name == "graph6")
    if name == "graphsat":
        extra = contents(open_data(tmp_path / "out" / "extrapolation-70-80"))
        assert extra["all"] == expected.pop("extrapolation-70-80")
    assert contents(open_data(tmp_path / "out"), name == "graph6") == expected
    assert cli(f"export --format {name} --out out", made(**PAIRS)).status == 0


@pytest.mark.parametrize("name", ["tu", "text", "graph6"])
def test_node_tasks_read_back(cli, made, tmp_path, name):
    dataset = made("triangle", graphs=30)
    assert cli(f"export --format {name} --out out", dataset).status == 0
    assert contents(open_data(tmp_path / "out"), name == "graph6") == contents(open_data(dataset), name == "graph6")


def test_stock_tudataset_opens_it_and_a_stale_cache_never_stays(cli, made, tmp_path):
    assert "TUDataset('out', 'EXP')" in cli("export --format tu --out out --name EXP", made(pairs=10)).out
    dataset = TUDataset(str(tmp_path / "out"), "EXP")
    assert as_graphs(list(dataset)) == list(stored(made(pairs=10))) and dataset.y.tolist() == [1, 0] * 10
    before = snapshot(tmp_path / "out")
    assert cli("export --format tu --out out --name EXP", made(**PAIRS)).refused("--force")
    assert snapshot(tmp_path / "out") == before
    assert cli("export --format tu --out out --name EXP", made(pairs=10)).refused("processed", "--force")
    assert cli("export --format tu --out out --name EXP --force", made(**PAIRS)).status == 0
    assert len(TUDataset("out", "EXP")) == len(open_data(made(**PAIRS))) != 20


def test_graphsat_is_read_as_old_code_reads_it(cli, made, tmp_path):
    cli("export --format graphsat --out out", made(pairs=10))
    expected = list(stored(made(pairs=10)))
    items = pickle.loads((tmp_path / "out" / "raw" / "GRAPHSAT.pkl").read_bytes())
    for variant in (items, [Data(**item.__dict__) for item in items], list(PlanarSATPairsDataset(tmp_path / "out"))):
        assert as_graphs(variant) == expected and [int(item.y) for item in variant] == [1, 0] * 10
    assert list(open_data(tmp_path / "out" / "raw" / "GRAPHSAT.txt").graphs) == expected


def test_networkx_reads_our_graph6(cli, made, tmp_path):
    cli("export --format graph6 --out out --name X", made(**PAIRS))
    theirs = nx.read_graph6(tmp_path / "out" / "X_extrapolation-70-80.g6")
    assert [set(graph.edges) for graph in theirs] == [
        set(g.to_networkx().edges) for g in stored(made(**PAIRS), "extrapolation-70-80")
    ]


@pytest.mark.parametrize(
    "options", [PAIRS, {"kind": "triangle", "graphs": 30}, {"kind": "triangle", "graphs": 30, "task": "lcc"}]
)
def test_text_meets_labels_in_order(cli, made, tmp_path, options):
    cli("export --format text --out out", made(**options))
    for path in (tmp_path / "out").iterdir():
        graphs = open_data(path, tags="types").graphs
        for values in (graphs.colours, graphs.graph_data["y"]):
            assert list(dict.fromkeys(values.tolist())) == np.unique(values).tolist()


def test_what_a_format_cannot_hold_is_refused(cli, made):
    assert cli("export --format dimacs --out out", made("triangle", graphs=30)).refused("not a formula graph")
    assert cli("export --format graphsat --out out", made("triangle", graphs=30)).refused("label for each graph")
    assert cli("export --format csv --out out", made(pairs=10)).refused("--format")
    assert cli("export --format tu --out", made(pairs=10), made(pairs=10)).refused("own folder")


@pytest.mark.parametrize("name", FOR_ANY_GRAPHS)
def test_an_export_does_not_depend_on_the_shards(cli, made, tmp_path, monkeypatch, name):
    monkeypatch.setattr(Classic, "schedule", Schedule(chunk=3, shard=3))
    pieces = expgen.make_exp(out="pieces", **PAIRS)
    assert len(pieces.manifest["splits"][0]["shards"]) > 5
    for source, out in ((made(**PAIRS), "whole"), (pieces, "joined")):
        assert cli(f"export --format {name} --name X --out {out}", source).status == 0
    assert contents(open_data("joined")) == contents(open_data("whole"))
    assert name in ("graphsat", "text") or snapshot("joined") == snapshot("whole")


def test_graph6_is_refused_where_a_level_rests_on_the_node_types(tmp_path):
    """These two hexagons differ in their colours alone."""
    hexagon = list(nx.cycle_graph(6).edges)
    pair = [Graph(6, hexagon, colours) for colours in ([0, 0, 0, 1, 1, 1], [0, 1] * 3)]
    graphs = GraphSet.of(pair).with_data(graphs={"y": np.array([1, 0]), "level": np.array([1, 1])})
    with pytest.raises(ExpgenError, match="without them 1-wl no longer separates"):
        export(Dataset.foreign("pair", "graphs", graphs, {}), "graph6", tmp_path / "out", "X")
    assert not (tmp_path / "out").exists()


def test_graph6_checks_every_core_once_and_refuses_one_that_needs_its_colours(made, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(graph6, "lost_without_colours", check := Mock(return_value=None))
        export(open_data(made(pairs=20, corrupt=0.5)), "graph6", tmp_path / "cexp", "X")
    assert 3 <= check.call_count <= 9  # three cores, in three splits

    # Both graphs are a hexagon and two triangles, and only the colours say which of those is marked.
    edges = list(nx.disjoint_union_all(map(nx.cycle_graph, (6, 3, 3))).edges)
    fragile = [Graph(12, edges, colours) for colours in ([0] * 6 + [1] * 6, [1] * 6 + [0] * 6)]
    sound = [Graph(6, list(nx.cycle_graph(6).edges)), Graph(6, [(u - 6, v - 6) for u, v in edges[6:]])]
    stored = {"y": np.array([1, 0] * 3), "level": np.full(6, 2), "core_id": np.array([0, 0, 0, 0, 1, 1])}
    graphs = GraphSet.of([*sound, *sound, *fragile]).with_data(graphs=stored)
    with pytest.raises(ExpgenError, match="without them 2-fwl no longer separates"):
        export(Dataset.foreign("pairs", "graphs", graphs, {}), "graph6", tmp_path / "out", "X")

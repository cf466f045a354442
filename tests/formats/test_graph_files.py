"""GraphML, GML, Matrix Market, DIMACS and PACE, in the dialects that other tools write."""

import io
import shutil

import igraph
import networkx as nx
import pytest
import scipy.io
from xopen import xopen

from expgen import ExpgenError, Graph
from expgen.data import open as open_data


@pytest.fixture
def read(tmp_path):
    def read_as(name, text):
        (tmp_path / name).write_text(text)
        return list(open_data(tmp_path / name).graphs)

    return read_as


@pytest.mark.parametrize("name", ["five-cycle.col", "five-cycle.mtx", "five-cycle.gr", "lower-case.mtx"])
def test_an_isolated_node_is_kept(inputs, name):
    assert list(open_data(inputs / name).graphs) == [Graph(6, [(v, (v + 1) % 5) for v in range(5)])]


@pytest.mark.parametrize("seed", range(3))
def test_what_other_libraries_write_is_read(tmp_path, seed):
    source = nx.gnm_random_graph(12, 11, seed)
    theirs, matrix = igraph.Graph(12, list(source.edges)), nx.to_scipy_sparse_array(source)
    theirs.write_graphml(str(tmp_path / "a.graphml"))
    theirs.write_gml(str(tmp_path / "a.gml"))
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix, symmetry="general")
    scipy.io.mmwrite(tmp_path / "b.mtx", matrix.toarray() * 0.5)
    both_ways = [f"e {u + 1} {v + 1}\n" for u, v in source.to_directed().edges]
    (tmp_path / "a.col").write_text("".join(["p col 12 22\n", *both_ways]))
    for path in tmp_path.iterdir():
        assert list(open_data(path).graphs) == [Graph.from_networkx(source)], path.name


def test_colours_and_defaults_are_read_and_other_attributes_are_named(inputs, read):
    assert list(open_data(inputs / "coloured-path.dimacs").graphs) == [Graph(3, [(0, 1), (1, 2)], [1, 2, 1])]
    first, second, third = open_data(inputs / "default-colour.graphml").graphs.colours
    assert first == third != second
    data = open_data(inputs / "missing-value.gml")
    assert list(data.graphs) == [Graph(3, [(0, 1), (1, 2)])] and data.left_out == ["node attribute score"]
    text = 'graph [ node [ id 0 label "a NaN b" w 1e-05 ] node [ id 1 w -Inf ] edge [ source 0 target 1 ] ]'
    assert read("a.gml", text) == read("a.gr", "p ocr 1 1 1\nc two sides\n1 2\n") == [Graph(2, [(0, 1)])]


def test_edge_labels_are_named_in_every_format(tmp_path, inputs):
    source = nx.Graph([(0, 1, {"weight": 2})])
    nx.write_gml(source, tmp_path / "a.gml")
    nx.write_graphml(source, tmp_path / "a.graphml")
    scipy.io.mmwrite(tmp_path / "a.mtx", nx.to_scipy_sparse_array(source))
    (tmp_path / "a.col").write_text("p edge 2 1\ne 1 2 2\n")
    (shutil.copytree(inputs / "repeated-rows", tmp_path / "tu") / "R_edge_attributes.txt").write_text("0.5\n" * 6)
    assert [len(open_data(path).edge_labels) for path in tmp_path.iterdir()] == [1] * 5


def graphml(*graphs):
    writer, file = nx.GraphMLWriter(), io.BytesIO()
    writer.add_graphs(graphs)
    writer.dump(file)
    return file.getvalue().decode()


def test_graphml_keeps_every_graph_and_its_colours(read):
    coloured = Graph(3, [(0, 1)], [2, 2, 5])
    assert read("a.xml", graphml(coloured.to_networkx(), nx.path_graph(2))) == [coloured, Graph(2, [(0, 1)])]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.graphml", graphml(nx.MultiGraph([(0, 1), (0, 1)])), "multi-edges"),
        ("a.graphml", graphml(nx.path_graph(2)).replace('target="1"', 'target="7"'), "declare each node"),
        ("a.graphml", graphml(nx.path_graph(2))[:-20], "line"),
        ("a.gml", "graph [ node [ id 0 ] edge [ source 0 target 1 ] ]", "undefined target"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n3 2 1\n2 1\n", "square"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n", "[Tt]runcated"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n3 3 1\n2 1 0,5\n", "not a row of numbers"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n900000000 900000000 0\n", "limit"),
        ("a.col", "p edge 3 2\ne 1 2\n", "promises 2 edges and 1 follow"),
        ("a.col", "p edge 3 1\ne 1 4\n", "line 2"),
        ("a.gr", "p sp 2 1\na 1 2 7\n", "undirected"),
        ("a.col", "p edge 900000000 0\n", "limit"),
    ],
    ids=lambda value: value[:12],
)
def test_faulty_files_name_the_cause(read, name, text, words):
    with pytest.raises(ExpgenError, match=f"{name}.*{words}"):
        read(name, text)


def test_zstd_is_read(inputs, tmp_path):
    with xopen(tmp_path / "a.cnf.zst", "wb", threads=0) as file:
        file.write((inputs / "plain.cnf").read_bytes())
    assert list(open_data(tmp_path / "a.cnf.zst").graphs) == list(open_data(inputs / "plain.cnf").graphs)


def test_adjacency_text_may_have_node_attributes(inputs):
    data = open_data(inputs / "node-attributes.txt")
    assert data.graphs.num_edges.tolist() == [2, 3] and "Left out: node attributes" in data.reading


@pytest.mark.parametrize("between", ["", "\n", "\nGraph 2\n"])
@pytest.mark.parametrize("spacing", ["", " ", ","])
def test_adjacency_matrices_follow_each_other_with_or_without_separators(inputs, tmp_path, between, spacing):
    expected = list(open_data(inputs / "hexagon-triangles.g6").graphs)
    assert list(open_data(inputs / "matrices.txt").graphs) == expected
    matrices = [nx.to_numpy_array(graph.to_networkx(), dtype=int).astype(str) for graph in expected]
    text = between.join("".join(spacing.join(row) + "\n" for row in matrix) for matrix in matrices)
    (tmp_path / "a.txt").write_text(text)
    assert list(open_data(tmp_path / "a.txt").graphs) == expected
    (tmp_path / "a.txt").write_text("".join(text.splitlines(keepends=True)[:-1]))
    with pytest.raises(ExpgenError, match=r"a\.txt"):
        open_data(tmp_path / "a.txt")

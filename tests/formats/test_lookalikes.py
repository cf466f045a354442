"""Files that pass for edge lists and are something else, and the formats that such files often are."""

import io
import random

import igraph
import networkx as nx
import pytest
import scipy.io
from oracles import same_graph
from xopen import xopen

from expgen import ExpgenError, Graph
from expgen.data import open as open_data


@pytest.fixture
def read(tmp_path):
    def read_as(name, text):
        (tmp_path / name).write_text(text)
        return list(open_data(tmp_path / name).graphs)

    return read_as


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("row-names.csv", "line 2: .*row names"),
        ("size-line.txt", "line 1: .*numbers of nodes and edges"),
        ("colon-lists.txt", "line 1: '1:'"),
    ],
)
def test_the_known_lookalikes_are_refused(inputs, name, words):
    for input_format in (None, "edge-list"):
        with pytest.raises(ExpgenError, match=f"{name}.*{words}"):
            open_data(inputs / name, input_format=input_format)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\n".join(nx.generate_edgelist(nx.grid_2d_graph(2, 2))), "bracketed"),
        ("\n".join(nx.generate_edgelist(nx.grid_2d_graph(2, 3), data=False)), "bracketed"),
        ("[0, 1]\n[1, 2]\n[2, 0]\n", "bracketed"),
        ("a -- b\nb -- c\n", "no node name"),
        ("1 -> 2\n2 -> 3\n", "no node name"),
        ('"from" "to"\n"1" 11 12\n"2" 12 13\n"3" 13 11\n', "row names"),
        ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n', "beyond the second column"),
        ('"V1" "V2"\n"4" 11 12\n"7" 12 13\n"9" 13 11\n', "row names"),
        ("n,a,b\n1,11,12\n2,12,13\n3,13,11\n", "row names"),
        ("1 2 3\n2 3 4\n3 4 5\n4 5 1\n5 1 2\n", "row names"),
        ("5 4\n1 2\n2 3\n3 4\n4 1\n1 3\n", "numbers of nodes and edges"),
        ("9 2\n0 1\n1 0\n1 2\n2 1\n", "numbers of nodes and edges"),
        ("3 2\n1 2 0.5\n2 3 0.5\n", "numbers of nodes and edges"),
        ("0 1 2\n1 2\n", "lists of neighbours"),
        ("0 1 3\n1 2 0\n2 3 1\n3 0 2\n", "lists of neighbours"),
        ("0,1,2,3\n1,2,3,0\n", "all the sources"),
        ("ann knows bob\nbob likes cyd\n", "beyond the second column"),
        ("left,right\na,b\nb,c\n", "header"),
        ("left,right,score\na,b,1\nc,d,2\n", "header"),
    ],
)
def test_other_lookalikes_are_refused_whatever_the_file_is_called(read, text, words):
    with pytest.raises(ExpgenError, match=words):
        read("a.edges", text)


@pytest.mark.parametrize(
    "text",
    [
        "source target\n4 5\n1 2\n2 3\n3 4\n4 1\n1 3\n",
        '"","from","to"\n"1",4,5\n"2",1,2\n"3",2,3\n"4",3,4\n"5",4,1\n"6",1,3\n',
        "".join(f'"({u}, 0)" "({v}, 0)"\n' for u, v in ("45", "12", "23", "34", "41", "13")),
    ],
)
def test_the_advised_forms_are_read(read, text):
    assert same_graph(*read("a.csv", text), Graph(5, [(3, 4), (0, 1), (1, 2), (2, 3), (3, 0), (0, 2)]))


@pytest.mark.parametrize("weights", [None, (1, 1), (1, 4), (1, 99), (0.5, 2)])
def test_ordinary_edge_lists_still_read(read, weights):
    rng = random.Random(0)
    sources = [nx.gnm_random_graph(size, 2 * size, size) for size in range(6, 30)]
    sources += [kind(size) for size in range(5, 12) for kind in (nx.path_graph, nx.cycle_graph, nx.star_graph)]
    for source in sources:
        source.remove_nodes_from(list(nx.isolates(source)))
        draw = rng.uniform if weights == (0.5, 2) else rng.randint
        lines = [f"{u} {v} {draw(*weights) if weights else ''}\n" for u, v in source.edges]
        assert same_graph(*read("a.edges", "".join(lines)), Graph.from_networkx(source))


@pytest.mark.parametrize("name", ["five-cycle.col", "five-cycle.mtx"])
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
        ("a.graphml", graphml(nx.DiGraph([(0, 1)])), "directed"),
        ("a.graphml", graphml(nx.MultiGraph([(0, 1), (0, 1)])), "multi-edges"),
        ("a.graphml", graphml(nx.path_graph(2)).replace('target="1"', 'target="7"'), "declare each node"),
        ("a.graphml", graphml(nx.path_graph(2))[:-20], "line"),
        ("a.gml", "graph [ directed 1 node [ id 0 ] ]", "directed"),
        ("a.gml", "graph [ node [ id 0 ] edge [ source 0 target 1 ] ]", "undefined target"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n3 2 1\n2 1\n", "square"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n3 3 1\n2 1\n", "directed"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n2 2\n", "loop"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n", "[Tt]runcated"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n3 3 1\n2 1 0,5\n", "not a row of numbers"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n900000000 900000000 0\n", "limit"),
        ("a.col", "p edge 3 2\ne 1 2\n", "promises 2 edges and 1 follow"),
        ("a.col", "p edge 3 1\ne 1 4\n", "line 2"),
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

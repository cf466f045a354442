"""The grammar of an edge list: what a file declares is honoured, and nothing is guessed."""

import random

import networkx as nx
import pytest
from oracles import same_graph

from expgen import ExpgenError, Graph
from expgen.data import open as open_data

CYCLE = [(v, (v + 1) % 5) for v in range(5)]
PATH = Graph(3, [(0, 1), (1, 2)])


@pytest.fixture
def read(tmp_path):
    def read_as(name, text, **options):
        (tmp_path / name).write_text(text)
        return open_data(tmp_path / name, **options)

    return read_as


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("row-names.csv", Graph(5, CYCLE)),
        ("stated-size.txt", Graph(6, CYCLE)),
        ("hash-names.csv", Graph(5, CYCLE)),
        ("triangle.edges", Graph(3, [(0, 1), (0, 2), (1, 2)])),
        ("size-line.txt", "line 1: .*numbers of nodes and edges.*--input-format edge-list"),
        ("colon-lists.txt", "line 1: '1:'"),
        ("adjacency-list.txt", "line 2"),
        ("directed-table.csv", Graph.from_arcs(3, [(0, 1), (1, 2), (2, 0)])),
        ("pointer.csv", "never downloaded"),
    ],
)
def test_the_known_files(inputs, name, expected):
    if isinstance(expected, Graph):
        assert list(open_data(inputs / name).graphs) == [expected]
        return
    with pytest.raises(ExpgenError, match=f"{name}.*{expected}"):
        open_data(inputs / name)


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        ("0 1\n1 2\n", []),
        ("0\t1\n1 2\n", []),
        ("0, 1\n1, 2\n", []),
        ("0;1\n\n1;2\n;\n", []),
        ("0 1\n# a longer remark\n1 2  # and one more\n", []),
        ("0 1 0.5\n1 2 2\n", ["edge column 3"]),
        ("0 1 0,5\n1 2 1,5\n", ["edge column 3"]),
        ("0 1 1\n1 2 1\n", ["edge column 3"]),
        ("Ann Lee\tBo\nBo\tCy\n", []),
        ("kind|target|source\nx|a|b\ny|b|c\n", ["edge column kind"]),
        ("# weight source target\n5 0 1\n7 1 2\n", ["edge column weight"]),
        ('"from" "to"\n"7" 0 1\n"9" 1 2\n', []),
        ("numeric_id_1,numeric_id_2\n0,1\n1,2\n", []),
        ("0 1 {'w': 1, 'k': 2}\n1 2 {}\n", ["edge column k", "edge column w"]),
        ("Source,Target,Type,Label\n0,1,Undirected,\n1,2,Undirected,\n", []),
        ("Source,Target,Type\n0,1,Directed\n1,0,Directed\n1,2,Directed\n2,1,Directed\n", []),
        ("# Directed graph (each pair is saved both ways)\n# Nodes: 3 Edges: 4\n5 7\n7 5\n7 9\n9 7\n", []),
        ("% sym positive\n% 2 3 3\n1 2 4 1100\n2 3 9 1200\n", ["edge column 3", "edge column 4"]),
    ],
)
def test_dialects_of_a_path(read, text, left_out):
    data = read("a.txt", text)
    assert same_graph(*data.graphs, PATH) and list(data.left_out) == left_out


def test_konect_numbers_the_sides_of_a_bipartite_graph_separately(read):
    (graph,) = read("out.clubs", "% bip unweighted\n% 3 2 3\n1 1\n1 2\n2 2\n").graphs
    assert same_graph(graph, Graph(5, [(0, 1), (1, 2), (2, 3)]))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\n".join(nx.generate_edgelist(nx.grid_2d_graph(2, 3), data=False)), "no node name"),
        ("[0, 1]\n[1, 2]\n[2, 0]\n", "no node name"),
        ("a -- b\nb -- c\n", "no node name"),
        ("0 1 2\n1 2\n", "line 2: expected an edge in 3 columns"),
        ("0 1\n#1 2\n2 3\n", "line 2: this comment"),
        ("a b\n# end\n", "line 2: this comment"),
        ("#x,b\nb,c\nc,#x\n", "line 1: .*this comment may be an edge"),
        ("u v\nv w\nw u\n", "header, or an edge"),
        ("Id,Label\n0,Ann\n1,Bo\n", "names no source and target"),
        ("My graph\nleft right\n0 1\n1 2\n", "line 2: .*names no source and target"),
        ("left,right\n0,1\n1,2\n", "names no source and target"),
        (";a;b\na;0;1\nb;1;0\n", "names no source and target"),
        ("# Nodes: 2 Edges: 2\n1 2\n2 3\n", "declares 2 nodes"),
        ("# Nodes: 3 Edges: 3\n1 2\n2 3\n", "declares 3 edges"),
        ("# Nodes: 900000000 Edges: 1\n1 2\n", "limit"),
        ("1,2\n2,#N/A\n", "missing value"),
    ],
)
def test_these_are_refused_whatever_the_file_is_called(read, text, words):
    with pytest.raises(ExpgenError, match=words):
        read("a.edges", text)


@pytest.mark.parametrize(
    "text",
    [
        "5 4\n1 2\n2 3\n3 4\n4 1\n1 3\n",
        "0 1 3\n1 2 4\n2 3 5\n",
        "1 11 12\n2 12 13\n3 13 11\n",
        "hello world\ngood morning\n",
        "1 -2 0\n2 3 0\n",
    ],
)
def test_rows_with_another_meaning_are_edges_only_on_the_users_word(read, text):
    with pytest.raises(ExpgenError, match="--input-format edge-list"):
        read("a.txt", text)
    for data in (read("a.txt", text, input_format="edge-list"), read("a.edges", text)):
        assert data.graphs[0].num_edges == text.count("\n")


@pytest.mark.parametrize("weights", [None, (1, 4), (0.5, 2)])
def test_what_networkx_writes_is_read(read, weights):
    rng = random.Random(0)
    for source in [nx.gnm_random_graph(size, 2 * size, size) for size in range(6, 30)]:
        source.remove_nodes_from(list(nx.isolates(source)))
        draw = rng.uniform if weights == (0.5, 2) else rng.randint
        lines = [f"{u} {v} {draw(*weights) if weights else ''}\n" for u, v in source.edges]
        assert same_graph(*read("a.csv", "".join(lines)).graphs, Graph.from_networkx(source))


def test_commands_say_what_they_read_and_that_edge_labels_are_left_out(cli, tmp_path):
    for name, weight in (("a.csv", 1), ("b.csv", 2)):
        (tmp_path / name).write_text(f"source,target,bond\n0,1,1\n1,2,{weight}\n")
    for command in ("compare a.csv b.csv", "audit a.csv"):
        outcome = cli(command)
        assert "Read a.csv as edge list: 1 graph, 3 nodes, 2 edges. Left out: edge column bond." in outcome.err
        assert "edge labels were left out (edge column bond)" in outcome.out
        assert cli(f"{command} --json").json["edge_labels_left_out"] == ["edge column bond"]
    (tmp_path / "c.csv").write_text("0,1\n1,2\n")
    assert "edge labels" not in cli("audit c.csv").out

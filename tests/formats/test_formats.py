import gzip
import io
import os
import pickle
import random

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import pigeonhole, stored
from oracles import same_graph

from expgen import ExpgenError, Formula, Graph, decode
from expgen.data import open as open_data
from expgen.dataset import Dataset
from expgen.formats import FORMATS, adjacency_text, graph6, graphsat, source, tu
from expgen.formats.base import Export
from expgen.formats.dimacs import read_formula
from expgen.graphs.graph import all_arcs
from expgen.graphs.graphset import GraphSet
from expgen.sat.solver import is_satisfiable
from expgen.target import Target

PLAIN = Formula([[-1, 2], [1, -2, 3], [-2, -3]])
KITE = Graph(4, [(0, 1), (0, 2), (1, 2), (2, 3)])
LABELLED = GraphSet.of([Graph(3, [(0, 1)], [0, 1, 1]), KITE]).with_data(graphs={"y": np.array([1, 0])})
BY_GRAPH = Target(("y",))
PICKLE = b"".join(
    piece
    for name, piece in graphsat.write(Dataset.foreign("", "", LABELLED, {}), Export("", ""))
    if name.endswith(".pkl")
)


def npy_bytes(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def parquet_bytes(rows):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), file)
    return file.getvalue()


TEXT_SAMPLES = {
    "a.smi": b"smiles,name\nCCO,one\nc1ccccc1,two\n",
    "a.jsonl": b'{"edge_index": [[0, 1], [1, 0]], "edge_attr": [[1], [1]], "num_nodes": 3, "y": [1]}\n',
    "matrices.txt": b"011\n101\n110\n\n010\n101\n010\n",
    "a.cnf": b"c note\np cnf 3 3\n-1 2 0\n1 -2 3 0\n-2 -3 0\n",
    "a.g6": b"EhEG\nEwCW\n",
    "a.s6": b":Cd\n",
    "a.txt": adjacency_text.to_bytes(LABELLED, BY_GRAPH),
    "a.edges": b"0 1\n0 2\n1 2\n2 3\n",
    "a.graphml": "\n".join(nx.generate_graphml(nx.path_graph(3))).encode(),
    "a.gml": "\n".join(nx.generate_gml(nx.path_graph(3))).encode(),
    "a.mtx": b"%%MatrixMarket matrix coordinate pattern symmetric\n4 4 2\n2 1\n3 2\n",
    "a.col": b"c note\np edge 4 2\ne 1 2\ne 2 3\n",
}
SAMPLES = TEXT_SAMPLES | {"a.npy": npy_bytes(np.array(["EhEG", "EwCW"])), "a.pkl": PICKLE}
SAMPLES["a.parquet"] = parquet_bytes([{"edge_index": [[0, 1], [1, 0]], "num_nodes": 3}])


@pytest.fixture
def read(tmp_path):
    def read_as(name, data, **options):
        (tmp_path / name).write_bytes(data)
        return list(open_data(tmp_path / name, **options).graphs)

    return read_as


@pytest.mark.parametrize("name", ["plain", "percent-trailer", "wrapped", "no-final-zero", "windows"])
def test_dimacs_dialects(inputs, name):
    assert read_formula(inputs / f"{name}.cnf") == PLAIN
    (graph,) = open_data(inputs / f"{name}.cnf").graphs
    assert (graph.num_nodes, graph.num_edges) == (9, 10)


@pytest.mark.parametrize(("name", "sizes"), [("unused-variables.cnf", (13, 12)), ("isolated-last.s6", (4, 2))])
def test_unused_nodes_are_kept(inputs, name, sizes):
    (graph,) = open_data(inputs / name).graphs
    assert (graph.num_nodes, graph.num_edges) == sizes


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("too-few-clauses.cnf", ["promises 4 clauses and 3 follow", "cut short"]),
        ("variable-out-of-range.cnf", ["line 3", "variable 3"]),
        ("bad-byte.g6", ["line 1"]),
        ("truncated.g6", ["line 1", "cut short"]),
    ],
)
def test_faulty_files_are_refused(cli, inputs, name, words):
    assert cli("audit", inputs / name).refused(name, *words, status=1)


@pytest.mark.parametrize(("name", "level"), [("hexagon-triangles", 2), ("windows", 2), ("needs-many-rounds", 1)])
def test_graph6_pairs(cli, inputs, name, level):
    assert cli("compare --json", inputs / f"{name}.g6").json["level"] == level


@pytest.mark.parametrize(("body", "satisfiable"), [("1 0 0", False), ("1 1 0 -1 -1 0", False), ("1 -1 0 -1 0", True)])
def test_odd_clauses_keep_their_meaning(read, body, satisfiable):
    (graph,) = read("a.cnf", f"p cnf 1 2\n{body}\n".encode())
    assert is_satisfiable(decode(graph).clauses) == satisfiable


@pytest.mark.parametrize("name", TEXT_SAMPLES)
@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: data.replace(b" ", b"\t"),
        lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
        lambda data: data.rstrip(),
        lambda data: data.decode().encode("utf-16"),
    ],
)
def test_files_as_people_save_them(read, name, resave):
    assert read(name.upper(), resave(TEXT_SAMPLES[name])) == read(name, TEXT_SAMPLES[name])


@pytest.mark.parametrize("name", SAMPLES)
def test_content_decides_and_gzip_is_seen_through(read, name):
    expected = read(name, SAMPLES[name])
    assert read("unnamed", SAMPLES[name]) == read("wrong.txt", gzip.compress(SAMPLES[name])) == expected


@pytest.mark.parametrize(
    "text",
    [
        "source,target\n1,2\n1,3\n2,3\n3,4\n",
        "# a comment\nfrom;to;weight\n1;2;0,5\n1;3;1\n;;\n2;3;1\n3;4;2\n",
        "My graph\n\nfrom to\n1 2\n1 3\n2 3\n3 4\n",
        "Source,Target\nAnn Lee,Bo\nAnn Lee,Cy\nBo,Cy\nCy,Dü\n",
        'weight,target,source\n1,"a,b",c\n1,"a,b",d\n1,c,d\n2,d,e\n',
        "0.000e+00 1.000e+00\n0 2\n1 2\n2 3\n",
        "\u00e9 b\ne\u0301 c\nb c\nc d\n",
        "a b\nu v\na u\nb u\n",
        "0 1 {}\n0 2 {'weight': 1, 'k': 2}\n1 2 {}\n2 3 {}\n",
        "0 1\n1 0\n0 2\n2 0\n1 2\n2 1\n2 3\n3 2\n",
        ",source,target\n0,0.0,1.0\n1,0,2\n2,1,2\n3,2,3\n",
    ],
)
def test_edge_list_dialects(read, text):
    (graph,) = read("a.csv", text.encode())
    assert same_graph(graph, KITE)


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.edges", b"0 1\n0 1\n", "line 2: multi-edges"),
        ("a.edges", b"0 1\n1 2\n1 0\n", "line 2: this edge has no reverse"),
        ("a.edges", b"0 1\n1 2\n2\n", "line 3"),
        ("a.csv", b"0,1\nNaN,2\n", "line 2: 'NaN'"),
        ("a.csv", b"0,1\n#N/A,2\n", "line 2: '#N/A'"),
        ("a.edges", b"", "no graphs"),
        ("a.cnf", b"p cnf 1000000000 1\n1 0\n", "limit"),
        ("a.cnf", b"p cnf 1 1000000000\n1 0\n", "limit"),
        ("a.cnf", b"p cnf 1 1\n1 x 0\n", "line 2"),
        ("a.cnf", b"1 2 0\n", "p cnf"),
        ("a.txt", b"1\n1000000000 0\n0 1 1\n", "limit"),
        ("a.txt", b"1\n2 0\n0 1 1\n0 0\n", "directed"),
        ("a.txt", b"2\n2 0\n0 1 1\n0 1 0\n", "cut short"),
        ("a.s6", b":~~?zekg?\n", "limit"),
        ("a.g6", b"&DI?AO?\n", "directed"),
        ("a.npy", npy_bytes(np.array([{}], object)), "not graph6 strings"),
        ("a.gz", gzip.compress(b"EhEG\n" * 100, mtime=0)[:-12], "gzip"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0", "not a text file"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else None,
)
def test_bad_files_name_the_file_and_the_cause(read, name, data, words):
    with pytest.raises(ExpgenError, match=f"{name}.*{words}"):
        read(name, data)


def test_a_gzip_that_expands_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 2**20)
    with pytest.raises(ExpgenError, match="expands past the limit of 1 MiB"):
        read("a.g6.gz", gzip.compress(b"\n" * 2**22))


def test_graph6_and_sparse6_agree_with_networkx():
    for size in [*range(1, 20), 32, 62, 63, 64, 130]:
        for density in (0.1, 0.5):
            theirs = nx.gnp_random_graph(size, density, seed=size)
            ours = Graph.from_networkx(theirs)
            assert list(graph6.parse(nx.to_graph6_bytes(theirs) + nx.to_sparse6_bytes(theirs))) == [ours, ours]
            assert graph6.to_bytes(GraphSet.of([ours])) == nx.to_graph6_bytes(theirs, header=False)


def test_tags_can_be_types_or_labels(tmp_path):
    (tmp_path / "a.txt").write_bytes(SAMPLES["a.txt"])
    assert open_data(tmp_path / "a.txt").graphs.colours.tolist() == [0, 1, 1, 0, 0, 0, 0]
    labelled = open_data(tmp_path / "a.txt", tags="labels").graphs
    assert labelled.node_data["label"].tolist() == [0, 1, 1, 0, 0, 0, 0] and not labelled.colours.any()


class Payload:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


@pytest.mark.parametrize("nested", [False, True])
def test_a_pickle_that_names_another_callable_is_not_run(read, tmp_path, nested):
    from torch.storage import _load_from_bytes

    payload = Payload(os.mkdir, (str(tmp_path / "ran"),))
    payload = Payload(_load_from_bytes, (pickle.dumps(payload),)) if nested else payload
    with pytest.raises(ExpgenError, match=r"mkdir.*not run"):
        read("a.pkl", pickle.dumps([payload]))
    assert not (tmp_path / "ran").exists()


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        pieces = [
            b"",
            rng.randbytes(1),
            b"-",
            b"\n",
            b"0",
            b"~",
            b"9" * rng.randint(1, 25),
            bytes(data[: rng.randrange(20)]),
        ]
        data[at : at + rng.choice((0, 1, 1, 5, len(data)))] = rng.choice(pieces)
    return bytes(data)


@pytest.mark.parametrize("name", SAMPLES)
def test_mutated_bytes_give_a_result_or_our_own_error(read, name):
    rng, refused = random.Random(0), 0
    for _ in range(400):
        data = mutated(rng, SAMPLES[name])
        try:
            for graph in read(name, data):
                assert Graph.from_arcs(graph.num_nodes, all_arcs(graph), graph.colours) == graph
        except ExpgenError:
            refused += 1
    assert 0 < refused < 400


def test_every_format_has_a_sample_to_mutate(tmp_path):
    for name, data in SAMPLES.items():
        (tmp_path / name).write_bytes(data)
    assert {open_data(tmp_path / name).format for name in SAMPLES} == {
        entry.label for entry in FORMATS.values() if entry.parse
    }


def test_tu_files_written_as_decimals():
    files = tu.to_files(LABELLED, BY_GRAPH)
    assert list(tu.parse(files | {"node_labels": b"0.000e+00\n1.0\n1E+00\n0\n0\n0\n0\n"}).graphs) == list(LABELLED)
    with pytest.raises(ExpgenError, match=r"graph_labels, line 2: '0\.5'"):
        tu.parse(files | {"graph_labels": b"1\n0.5\n"})


def test_mutated_tu_files_give_a_result_or_our_own_error():
    rng, files, refused = random.Random(0), tu.to_files(LABELLED, BY_GRAPH), 0
    for _ in range(600):
        part = rng.choice(list(files))
        try:
            graphs = tu.parse(files | {part: mutated(rng, files[part])}).graphs
            assert graphs.num_nodes.sum() == len(graphs.colours)
        except ExpgenError:
            refused += 1
    assert 0 < refused < 600


def test_encode_labels_a_folder_and_reports_what_it_cannot_solve(cli, tmp_path):
    from expgen.pyg import ExpDataset

    folder = tmp_path / "formulas"
    folder.mkdir()
    (folder / "hard.cnf").write_text(pigeonhole(13))
    (folder / "f10.CNF").write_text("p cnf 1 2\n1 0\n-1 0\n")
    (folder / "f2.cnf.gz").write_bytes(gzip.compress(SAMPLES["a.cnf"]))
    outcome = cli("encode formulas --out mine --time-limit 0.3 --json")
    assert outcome.status == 1 and "hard.cnf was not solved" in outcome.err
    assert outcome.json["splits"][0]["summary"]["files"] == ["f2.cnf.gz", "f10.CNF"]
    assert [(item.num_nodes, int(item.y)) for item in ExpDataset(tmp_path / "mine")] == [(9, 1), (4, 0)]
    assert cli("verify mine").status == cli("info mine").status == 0 and len(stored(tmp_path / "mine")) == 2
    assert cli("encode formulas/hard.cnf --out none --time-limit 0.1").refused("--time-limit")
    assert cli("compare --json formulas/hard.cnf formulas/f10.CNF --time-limit 0.1").json["satisfiable"] == [
        None,
        False,
    ]

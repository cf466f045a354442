"""Published datasets by name."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import networkx as nx
import pytest
from helpers import pairs_of, stored

from expgen import ExpgenError
from expgen.data import downloads
from expgen.data import open as open_data
from expgen.data.published import PUBLISHED, files_of
from expgen.graphs.isomorphism import canonical_key
from expgen.pyg import Evaluator, load_published
from expgen.tasks.kinds.formula_pairs.excluded import excluded_classes


@pytest.fixture
def server(published, monkeypatch):
    """It answers every request with `body`, and announces the length of the true file."""
    content = (published / "misc" / "sr25.g6").read_bytes()
    state = {"body": content, "paths": []}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state["paths"].append(self.path)
            self.send_response(200 if state["body"] else 404)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(state["body"])

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("EXPGEN_DATA")
        yield state
        http.shutdown()


def test_a_file_is_downloaded_once_and_again_if_it_is_damaged(server, tmp_path):
    assert len(load_published("sr25")) == len(load_published("sr25")) == 15
    assert server["paths"] == [
        "/balcilar/gnn-matlang/0d90cb17056c1599bbd627f9c6cd994b160feadd/dataset/sr25/raw/sr251256.g6"
    ]
    (tmp_path / "cache" / "misc" / "sr25.g6").write_bytes(b"A_\n")
    assert len(load_published("sr25")) == 15 and len(server["paths"]) == 2


@pytest.mark.parametrize("spoil", [lambda body: body[::-1], lambda body: body[:20], lambda body: b""])
def test_a_wrong_or_cut_off_download_leaves_nothing(server, spoil, cli, tmp_path):
    server["body"] = spoil(server["body"])
    assert cli("info published:sr25").refused(downloads.HOST, "sr251256.g6", "EXPGEN_DATA", str(tmp_path / "cache"))
    assert list((tmp_path / "cache").rglob("*")) == []


def test_a_local_file_must_be_the_published_one(stand_ins, monkeypatch):
    monkeypatch.setenv("EXPGEN_DATA", str(stand_ins))
    with pytest.raises(ExpgenError, match=r"sr25.g6 is not the published file.*780 bytes"):
        load_published("sr25")
    with pytest.raises(ExpgenError, match="exp, cexp, csl"):
        load_published("zinc")


def test_the_real_files(reference, monkeypatch):
    monkeypatch.setenv("EXPGEN_DATA", str(reference))
    assert [len(load_published(name)) for name in ("exp", "sr25", "brec", "triangle")] == [1200, 15, 800, 1000]
    sizes = [len(load_published("brec", file.split)) // 2 for file in files_of("brec")]
    assert sizes == [60, 50, 50, 100, 100, 20, 20]
    shares = [load_published("triangle", file.split).y.double().mean() for file in files_of("triangle")]
    assert shares == pytest.approx([0.2095, 0.2176, 0.0407], abs=1e-4)


def test_csl_is_generated(made):
    assert list(open_data("published:csl").graphs) == list(stored(made("csl")))
    assert [len(part) for part in next(load_published("csl").folds())] == [90, 30, 30]
    item = load_published("csl")[3]
    assert nx.is_isomorphic(nx.Graph(item.edge_index.T.tolist()), nx.circulant_graph(41, [1, 5])) and item.y == 3


@pytest.mark.parametrize("name", PUBLISHED)
def test_every_command_takes_a_name(published, cli, name):
    commands = ["info", "verify", "compare --pair 0", "export --format graph6 --out out", "draw --graph 0 --out a.svg"]
    assert [command for command in commands if cli(command, f"published:{name}").status] == []


def test_names_serve_for_training_auditing_and_excluding(published, cli, made):
    scores = cli("baseline published:exp --test-on published:cexp --epochs 1 --layers 1 --json").json["results"][0]
    assert scores["test"]["test"]["accuracy"]["mean"] == scores["test"]["all of published:cexp"]["accuracy_exp"]["mean"]
    assert cli("baseline published:sr25 --folds 3").refused("no folds")
    assert cli("audit published:brec --json").json["tests"][-1]["separated"] == 7
    assert Evaluator("published:triangle").metric == "rocauc"
    assert cli("make-exp --pairs 3 --exclude published:exp --out new").status == 0
    old, new = ({canonical_key(one) for one, _ in pairs_of(stored(path))} for path in (made(pairs=20), "new"))
    assert old.isdisjoint(new)
    assert excluded_classes([open_data("published:exp")], True) == excluded_classes([open_data(made(pairs=20))], True)

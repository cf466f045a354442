"""Fixtures that stand in for the published files."""

import hashlib
import io
import pickle
import shutil

import networkx as nx
import numpy as np
import pytest

from expgen.data import open as open_data
from expgen.data import published as benchmarks
from expgen.formats.export import export

HEXAGON, TRIANGLES = nx.cycle_graph(6), nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
OCTAGON, SQUARES = nx.cycle_graph(8), nx.disjoint_union(nx.cycle_graph(4), nx.cycle_graph(4))
SMALL = [graph for graph in nx.graph_atlas_g() if len(graph) == 6 and nx.is_connected(graph)]


def graph6(graphs):
    return [nx.to_graph6_bytes(graph, header=False) for graph in graphs]


def write_exp_files(folder, made, pairs):
    for name, options, file in (("exp", {}, "pkl"), ("cexp", {"corrupt": 0.5}, "txt")):
        shutil.rmtree(folder / name, ignore_errors=True)
        export(open_data(made(pairs=pairs, **options)), "graphsat", folder / name, name)
        (folder / name / "raw" / f"GRAPHSAT.{file}").rename(folder / name / f"GRAPHSAT.{file}")


@pytest.fixture(scope="session")
def stand_ins(made, tmp_path_factory):
    """Small files of our own, laid out like the published ones."""
    folder = tmp_path_factory.mktemp("published")
    write_exp_files(folder, made, 20)
    export(open_data(made("triangle", graphs=20, extrapolate=["30x6"])), "text", folder / "triangle", "TRIANGLE")
    (folder / "triangle" / "TRIANGLE_extrapolation-30.txt").rename(folder / "triangle" / "TRIANGLE_EX_test.txt")
    for name in ("misc", "brec"):
        (folder / name).mkdir()
    (folder / "misc" / "sr25.g6").write_bytes(b"".join(graph6([HEXAGON, TRIANGLES, *SMALL[-13:]])))
    (folder / "misc" / "graph8c.g6").write_bytes(b"".join(graph6(SMALL)))
    for file in benchmarks.files_of("brec"):
        pair = (HEXAGON, TRIANGLES) if file.split in ("basic", "str") else (OCTAGON, SQUARES)
        np.save(folder / file.name, np.array([line.strip() for line in graph6(pair)]))
    (folder / "count").mkdir()
    matrices = np.array(
        [nx.to_numpy_array(nx.gnp_random_graph(6 + n % 3, 0.6, n), dtype=np.int8) for n in range(30)], object
    )
    parts = dict(zip(("test", "val", "train"), np.split(np.random.default_rng(0).permutation(30), 3), strict=True))
    header, body = io.BytesIO(), pickle.dumps(np.array([matrices, parts], object), 3)
    np.lib.format.write_array_header_1_0(header, {"descr": "|O", "fortran_order": False, "shape": (2,)})
    (folder / "count" / "graph.npy").write_bytes(header.getvalue() + body.replace(b"numpy._core", b"numpy.core"))
    return folder


def serve(folder, monkeypatch):
    monkeypatch.setenv("EXPGEN_DATA", str(folder))
    digests = {file: hashlib.sha256((folder / file.name).read_bytes()).hexdigest() for file in benchmarks.FILES}
    monkeypatch.setattr(benchmarks, "FILES", [file._replace(sha256=digest) for file, digest in digests.items()])
    return folder


@pytest.fixture
def published(stand_ins, monkeypatch):
    return serve(stand_ins, monkeypatch)


@pytest.fixture
def published_in_full(stand_ins, made, tmp_path, monkeypatch):
    """As `published`, with EXP and CEXP at their real size, so that a quick run has to cut them down."""
    folder = shutil.copytree(stand_ins, tmp_path / "published")
    write_exp_files(folder, made, 600)
    return serve(folder, monkeypatch)


@pytest.fixture(autouse=True)
def no_real_download(monkeypatch, tmp_path):
    monkeypatch.setattr("expgen.data.downloads.HOST", "nowhere:")
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.delenv("EXPGEN_DATA", raising=False)

"""An author's text stays as it was written, and an entry is read in the one way that it can be meant."""

import json
import shutil
import subprocess

import networkx as nx
import pytest
from helpers import SECRET

import expgen
from expgen import ExpgenError
from expgen.data import open as open_data
from expgen.pyg import load
from expgen.text import latex
from expgen.text.grid import Grid


def test_notes_and_citations_are_kept_and_the_hub_opens_unlabelled_graphs(tmp_path, inputs):
    datasets = pytest.importorskip("datasets")
    text = "10\u2076 graphs, \ufb01ne, \u22121, 5\u202fkm"
    (tmp_path / "notes.md").write_text(text)
    (tmp_path / "cite.bib").write_text(f"@misc{{key, title={{{text}}}}}")
    own = {"notes": tmp_path / "notes.md", "citation": tmp_path / "cite.bib", "name": text, "license": "eupl-1.2"}
    upload = expgen.publish(inputs / "hexagon-triangles.g6", tmp_path / "upload", **own).path
    card = (upload / "README.md").read_text()
    assert card.partition("\n---\n")[2].count(text) == 3 and "license: eupl-1.2" in card
    croissant = json.loads((upload / "croissant.json").read_text())
    assert text in croissant["citeAs"] and "http://mlcommons.org/croissant/RAI/1.0" in croissant["conformsTo"]
    ((split, rows),) = datasets.load_dataset(str(upload), cache_dir=str(tmp_path / "cache")).items()
    assert len(rows) == len(load(upload, split)) == 2


def test_names_that_differ_in_a_superscript_are_different_nodes(tmp_path):
    (tmp_path / "g.edges").write_text("x\u00b2 a\nx2 b\n")
    assert open_data(tmp_path / "g.edges").graphs.num_nodes.tolist() == [4]


def test_an_entry_of_labels_is_not_read_as_class_numbers(made, cli, tmp_path):
    dataset = made("task", label="diameter", pairs=60, seed=SECRET, extrapolate="none", balance=False)
    assert cli("publish --out out --blind test --key key", dataset).status == 0
    names = dataset.manifest["target"]["class_names"]
    values = {item.id: nx.diameter(nx.Graph(item.edge_index.T.tolist())) for item in load("out", "test")}

    def scored(header, predictions):
        (tmp_path / "entry.csv").write_text("\n".join([header, *map("{},{}".format, values, predictions)]))
        return cli("score key entry.csv --json")

    numbers = list(map(names.index, values.values()))
    for header, predictions in (("id,label_value", values.values()), ("id,class_number", numbers)):
        found = scored(header, predictions).json
        assert (found["splits"]["test"]["accuracy"]["mean"], found["read_as"]) == (1, header[3:])
    assert scored("id,prediction", [names[0]] * len(values)).refused("may be the numbers of the classes")
    assert scored("id,prediction", [names[-1]] * len(values)).json["read_as"] == "label_value"
    assert scored("id,prediction", [0] * len(values)).json["read_as"] == "class_number"
    assert scored("id,label_value", [0] * len(values)).refused("line 2", "does not fit")
    assert "id,class_number" in (tmp_path / "out" / "README.md").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no LaTeX")
def test_any_character_in_a_models_name_compiles(tmp_path):
    codes = [*range(0xA0, 0x460), *range(0x1E00, 0x1F00), *range(0x2000, 0x2300), 0x4E2D, 0x1F600]
    rows = [["".join(map(chr, codes[start : start + 40])), "1"] for start in range(0, len(codes), 40)]
    table = latex.table(Grid("\u0394 \u2264 10\u2076", ["model", "score"], [rows], []), "all")
    assert r"$\Delta$ $\leq$ 10\textsuperscript{6}" in table
    document = rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{table}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document)
    run = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True, timeout=100)
    assert run.returncode == 0, run.stdout[-600:]


def test_a_graph_of_another_library_is_refused():
    class DGLGraph:
        ndata, is_multigraph = None, False

    for source in ([DGLGraph()], DGLGraph()):
        with pytest.raises(ExpgenError, match="DGLGraph"):
            open_data(source)

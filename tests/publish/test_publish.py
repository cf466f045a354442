import hashlib
import json
import os

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import SECRET, assign, copy_of, forge, snapshot, stored
from huggingface_hub import DatasetCard
from oracles import naive_satisfiable
from scipy.stats import mannwhitneyu
from sklearn.metrics import roc_auc_score

import expgen
from expgen.graphs.convert import as_graphs
from expgen.graphs.graphset import GraphSet
from expgen.publishing import folder
from expgen.publishing.attribution import Attribution
from expgen.pyg import load
from expgen.tasks.kinds.counts.counting import counts
from expgen.tasks.kinds.counts.patterns import COUNTED_PATTERNS

PAIRS = {"pairs": 40, "corrupt": 0.5, "seed": SECRET, "extrapolate": ("70:72x2",)}
KINDS = {
    "pairs": {"pairs": 20, "extrapolate": ("70:80x2",)},
    "ladder": {"kind": "ladder", "pairs": 2, "step": ("rwse", "2-fwl"), "max_nodes": 40},
    "mds": {"kind": "triangle", "graphs": 10, "task": "mds"},
    "csl": {"kind": "csl", "copies": 5, "skip": (2, 3, 4)},
    "counts": {"kind": "count", "graphs": 12, "extrapolate": ("30x4",)},
    "graph counts": {"kind": "count", "graphs": 6, "extrapolate": (), "per": "graph", "pattern": "cycle-5"},
}
KINDS = {name: options | {"seed": SECRET} for name, options in KINDS.items()}


@pytest.fixture
def quick(monkeypatch):
    """Without the audit, which most of these tests do not look at."""
    monkeypatch.setattr(folder, "MAX_NODES", 0)


@pytest.fixture(scope="module")
def upload(made, tmp_path_factory):
    root = tmp_path_factory.mktemp("upload")
    attribution = {"license": "CC-BY-4.0", "url": "https://example.org/data", "creator": "The expgen authors"}
    expgen.publish(made(**PAIRS), root / "out", **attribution, blind="test", key=root / "key.json")
    return root


def solved(upload):
    return {item.id: int(naive_satisfiable(expgen.decode(item))) for item in load(upload / "out", "test")}


def test_the_real_clients_read_it(upload, tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, "HF_HUB_OFFLINE", "1")
    monkeypatch.setitem(os.environ, "HF_HOME", str(tmp_path))
    import datasets
    import mlcroissant

    shown = datasets.load_dataset(str(upload / "out"), cache_dir=str(tmp_path))
    assert {name: len(part) for name, part in shown.items()} == {"train": 64, "valid": 8, "extrapolation_70_72": 4}
    first = load(upload / "out", "train")[0]
    assert shown["train"][0]["edge_index"] == first.edge_index.tolist() and shown["train"]["y"][:2] == [1, 0]
    blind = datasets.load_dataset(str(upload / "out"), "blind", cache_dir=str(tmp_path))["test"]
    assert blind.column_names == ["id", "num_nodes", "edge_index", "node_type"]
    described = mlcroissant.Dataset(upload / "out" / "croissant.json")
    assert not described.metadata.issues.errors and not described.metadata.issues.warnings
    metadata = described.metadata
    assert (metadata.url, metadata.creators[0].name) == ("https://example.org/data", "The expgen authors")
    assert metadata.license == ["https://spdx.org/licenses/CC-BY-4.0.html"]
    records = list(described.records("train"))
    assert [record["train/y"] for record in records] == [1, 0] * 32
    assert (
        np.array_equal(records[0]["train/edge_index"], first.edge_index) and len(list(described.records("test"))) == 8
    )


def test_the_card_is_computed_and_no_file_gives_the_seed(upload, made, cli):
    text = (upload / "out" / "README.md").read_text()
    expected = [
        "license: cc-by-4.0",
        made(**PAIRS).digest,
        "| 1-wl | 21/42 | 63 | 75.0% |",
        "Statistics that leak: ",
        "Abboud",
        "SAT solver",
        "degree sequences",
    ]
    assert [words for words in expected if words not in text] == []
    files = snapshot(upload / "out")
    assert files["example.png"].startswith(b"\x89PNG") and "make-exp" in (upload / "key.json").read_text()
    assert not any(
        word in content for content in files.values() for word in (str(SECRET).encode(), b"make-exp", b"seed")
    )
    checked = cli("verify --json", upload / "out").json
    assert (checked["failures"], checked["blind"], checked["checked"]) == ([], ["test"], {"pairs": 38})
    assert "hidden" in cli("info", upload / "out").out


def test_nothing_published_predicts_the_label(made, cli, quick):
    assert cli("publish --out out --blind main --key key", made(pairs=200, seed=SECRET)).status == 0
    with open("key") as file:
        answers = json.load(file)["splits"]["train"]
    table = pq.read_table("out/data/train.parquet").to_pydict()
    labels, pairs = np.array([(answers[name][0][0][0], answers[name][1]) for name in table["id"]]).T
    rows = np.arange(len(labels))
    signals = {
        "position": rows,
        "parity": rows % 2,
        "previous label": np.roll(labels, 1),
        "id": [int(name[1:], 16) for name in table["id"]],
        "nodes": table["num_nodes"],
        "edges": [len(ends[0]) for ends in table["edge_index"]],
        "first node": [types[0] for types in table["node_type"]],
    }
    for name, values in signals.items():
        assert mannwhitneyu(*(np.array(values)[labels == label] for label in (0, 1))).pvalue > 1e-7, name
    assert mannwhitneyu(rows[::2] % 2, rows[1::2] % 2).pvalue < 1e-7  # the stored order would fail this test
    assert (pairs[1:] == pairs[:-1]).sum() < 15
    assert not set(as_graphs(list(load("out", "test")))) & set(stored(made(pairs=200, seed=SECRET)))


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_opens_again_and_verifies(made, cli, name, quick):
    dataset = made(**KINDS[name])
    assert cli("publish --out out --license mit", dataset).status == 0
    assert cli("verify --json out").json | {"name": ""} == cli("verify --json", dataset).json | {"name": ""}
    assert repr([item.to_dict() for item in load("out", digest=dataset.digest)]) == repr(
        [item.to_dict() for item in load(dataset)]
    )


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_scores_its_own_labels_as_perfect(made, cli, tmp_path, name, quick):
    split = "2-fwl" if name == "ladder" else "test"
    assert cli(f"publish --out out --blind {split} --key key", made(**KINDS[name])).status == 0
    assert cli("verify --json out").json["failures"] == []
    blind, key = load("out", split), json.loads((tmp_path / "key").read_text())
    assert blind[0].x.size(1) == load("out")[0].x.size(1) and blind[0].y is None
    header = next(
        line for line in (tmp_path / "out" / "README.md").read_text().splitlines() if line.startswith("    id,")
    )
    lines, per_node = [header.strip()], key["target"]["per"] == "node"
    for item in blind:
        labels = key["splits"][split][item.id][0]
        if "counts" in name:  # counted afresh, which shows that the labels followed the shuffled nodes
            graphs = GraphSet.of(as_graphs([item]))
            labels = np.array([counts(graphs, COUNTED_PATTERNS[p], False, per_node) for p in key["target"]["values"]]).T
        lines += [",".join(map(str, [item.id, *([node] if per_node else []), *row])) for node, row in enumerate(labels)]
    (tmp_path / "entry.csv").write_text("\n".join(lines))
    scores = cli("score key entry.csv --json").json["splits"][split]
    assert next(iter(scores.values()))["mean"] == (0 if "counts" in name else 1)


def test_node_scores_agree_with_scikit_learn(made, cli, tmp_path, quick):
    cli("publish --out out --blind test --key key", made("triangle", graphs=10, seed=SECRET))
    rng, truth, lines = np.random.default_rng(0), [], ["node;id;score"]
    for item in load("out", "test"):
        labels = counts(GraphSet.of(as_graphs([item])), COUNTED_PATTERNS["cycle-3"], False, True) > 0
        truth += [(label, round(label + rng.normal(), 2)) for label in labels]
        lines += [f"{node};{item.id};{score}".replace(".", ",") for node, (_, score) in enumerate(truth[-20:])]
    (tmp_path / "entry.csv").write_text("\n".join(lines))
    found = cli("score key entry.csv --json").json["splits"]["test"]["rocauc"]
    assert found["interval"][0] < found["mean"] == pytest.approx(roc_auc_score(*zip(*truth, strict=True)))


@pytest.mark.parametrize(
    ("header", "row", "encoding"),
    [
        ("id,prediction\n", "{id},{y}\n", "utf-8"),
        ("", "{id} {y}\n", "utf-8"),
        ("My entry\r\n\r\nID;Predicted label\r\n", "{ID};{y},0\r\n;\r\n", "utf-8-sig"),
        (",id,y_pred\n", '7,"{id}",{y}.0\n', "utf-8"),
        ("prediction\tconfidence\tid\n", "{word}\t0.9\t{id}\n", "utf-16"),
        ("id,score_1,score_0\n", "{id},{y}e-1,0.05\n", "utf-8"),
    ],
)
def test_entries_as_people_save_them(upload, cli, tmp_path, header, row, encoding):
    labels = solved(upload)
    labels[min(labels)] ^= 1
    rows = (row.format(id=name, ID=name.upper(), y=y, word=bool(y)) for name, y in sorted(labels.items()))
    (tmp_path / "entry.csv").write_bytes((header + "".join(rows)).encode(encoding))
    found = cli("score --json", upload / "key.json", "entry.csv").json["splits"]["test"]
    assert (found["accuracy"]["mean"], found["pair_accuracy"]["mean"]) == (7 / 8, 3 / 4)
    assert sorted(found[name]["mean"] for name in ("accuracy_exp", "accuracy_corrupted")) == [0.75, 1]


def test_a_faulty_entry_is_named_and_never_guessed(upload, cli, tmp_path):
    rows = [f"{name},{label}" for name, label in solved(upload).items()]
    name = rows[0].partition(",")[0]
    for lines, words in [
        (rows[1:], f"1 missing ({name})"),
        ([*rows, rows[0]], f"line 9: the id {name} is repeated from line 1"),
        ([*rows, "g000000000000,1"], "1 unknown, from line 9 on (g000000000000)"),
        (["typo,1", *rows], "line 1"),
        ([f"{name},0.7", *rows[1:]], "line 1: 0.7 is not a class"),
        ([f"{name},2", *rows[1:]], "line 1: 2 is not a class"),
        ([f"{name},", *rows[1:]], "line 1: '' is not plainly a number"),
        ([f"{row},0.5" for row in rows], "3 columns and no header"),
        (["id,a,b", *(f"{row},0.5" for row in rows)], "the columns id, a, b"),
        (["1,0"], "no row has an id"),
    ]:
        (tmp_path / "entry.csv").write_text("\n".join(lines))
        assert cli("score", upload / "key.json", "entry.csv").refused("entry.csv", words)
    assert cli("score entry.csv", upload / "key.json").refused("the key comes first")


def test_damage_and_false_labels_are_found(upload, cli, tmp_path):
    root = copy_of(upload / "out", tmp_path)
    path = root / "data" / "valid.parquet"
    table = pq.read_table(path)
    pq.write_table(table.set_column(table.column_names.index("y"), "y", [[0, 1] * 4]), path)
    assert cli("verify", root).refused("valid.parquet", "checksum")
    index = json.loads((root / "expgen.json").read_text())
    index["tables"][1]["sha256"] = hashlib.sha256(path.read_bytes()).hexdigest()
    (root / "expgen.json").write_text(json.dumps(index))
    assert "valid pair 0: label" in cli("verify", root).out


def test_what_would_leak_or_lose_something_is_refused(made, cli, tmp_path, quick):
    dataset = made(**KINDS["pairs"])
    assert cli("publish --out out --license mit", dataset).status == 0
    (tmp_path / "old-key").write_text("kept")
    before = snapshot(tmp_path)
    for arguments, words in [
        ("--out new --blind test", "--key"),
        ("--out new --blind test --key new/key", "outside --out"),
        ("--out new --blind test --key old-key --force", "earlier upload"),
        ("--out new --blind dev --key key", "train, valid, test"),
        ("--out new --license a/b", "--license"),
        ("--out out", "--force"),
        ("--out . --force", "other files"),
    ]:
        assert cli(f"publish {arguments}", dataset).refused(words)
    assert cli("publish --out new --blind train --key key", made("pairs", family="regular", pairs=2)).refused(
        "no labels"
    )
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("header", ["label,other,model_prediction", "y,prob_0,prob_1", "pred,score_0,y_pred"])
def test_no_column_is_guessed(upload, cli, tmp_path, header):
    rows = (f"{name},0,{1 - label},{label}" for name, label in solved(upload).items())
    (tmp_path / "entry.csv").write_text("\n".join([f"id,{header}", *rows]))
    assert cli("score", upload / "key.json", "entry.csv").refused(header.replace(",", ", "), "--column")
    first, second, third = header.split(",")
    for columns, accuracy in (([first], 0.5), ([third], 1), ([second, third], 1), ([third, second], 0)):
        arguments = f"score --column {' --column '.join(columns)}", upload / "key.json", "entry.csv"
        found = cli(*arguments, "--json").json
        assert (found["columns"], found["splits"]["test"]["accuracy"]["mean"]) == (columns, accuracy)
        assert f": {', '.join(columns)}\n" in cli(*arguments).out
    assert cli("score --column absent", upload / "key.json", "entry.csv").refused("absent", first)


@pytest.mark.parametrize(
    ("high", "other", "read"), [("1,125", "0,5", True), ("1,125", "0", False), ("1.125", "0,5", False)]
)
def test_the_other_cells_say_what_a_comma_means(upload, cli, tmp_path, high, other, read):
    rows = (f"{name};{high if label else other};1" for name, label in solved(upload).items())
    (tmp_path / "entry.csv").write_text("\n".join(["id;score_1;score_0", *rows]))
    outcome = cli("score", upload / "key.json", "entry.csv")
    assert "100.0%" in outcome.out and "score_0, score_1" in outcome.out if read else outcome.refused(high)


@pytest.mark.parametrize(
    ("options", "warnings"),
    [
        ({}, ["no licence", "url (--url), creator (--creator), license (--license)"]),
        (
            {"licence": "cc-by", "url": "https://example.org"},
            ["on neither the Hub's list nor SPDX's", ": creator (--creator), license (--li"],
        ),
        ({"licence": "gpl-3.0-only", "url": "https://example.org", "creators": ["A"]}, ["but not on the Hub's"]),
        ({"licence": "0bsd", "url": "https://example.org", "creators": ["A"]}, ["but not on the Hub's"]),
        ({"licence": "openrail", "url": "https://example.org", "creators": ["A"], "licence_url": "https://a.org"}, []),
        ({"licence": "odbl", "url": "https://example.org", "creators": ["A"]}, []),
    ],
)
def test_what_is_missing_from_the_metadata_is_named(options, warnings):
    found = list(Attribution(**options).warnings())
    assert len(found) == len(warnings) and all(words in text for words, text in zip(warnings, found, strict=True))


@pytest.mark.parametrize("least_graphs", [0, 10**9], ids=["beside the audit", "after it"])
def test_a_false_claim_is_not_published(made, cli, tmp_path, monkeypatch, least_graphs):
    monkeypatch.setattr(folder, "WORTH_A_POOL", least_graphs)
    forge(root := copy_of(made(pairs=2), tmp_path), assign("y", 0, lambda label: 0))
    assert (
        cli("publish --out upload", root).refused("not fit to publish", "label") and not (tmp_path / "upload").exists()
    )


def test_a_guessable_seed_is_refused_with_a_command_that_works(made, cli, tmp_path, quick):
    outcome = cli("publish --out out --blind test --key key", made(pairs=20))
    assert outcome.refused("can be guessed", "--seed random") and not list(tmp_path.iterdir())
    command = outcome.err.partition("expgen ")[2].replace("DIR", "{}")
    assert len({cli(command.format(name), "--json").json["digest"] for name in "ab"}) == 2
    assert cli("publish --out out --blind test --key key a").status == 0


def test_another_licence_has_a_name_in_the_card(made, cli, tmp_path, quick):
    cli("publish --out out --license other --license-name lab-1.0 --license-url https://example.org/l", made(pairs=2))
    found = DatasetCard.load(tmp_path / "out" / "README.md").data
    assert (found.license, found.license_name, found.license_link) == ("other", "lab-1.0", "https://example.org/l")

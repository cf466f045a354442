"""make-motif."""

import csv
import shlex
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import networkx as nx
import numpy as np
import pytest
from helpers import SECRET, assign, copy_of, forge, pairs_of, repeat_first_item, stored
from oracles import naive_round, wl_hash
from torch_geometric.datasets import TUDataset

import expgen
from expgen import Graph
from expgen.data import open as open_data
from expgen.evaluation.motif_suite import TASKS
from expgen.graphs import colourful
from expgen.graphs.cfi import cfi_pair
from expgen.graphs.cores import ComponentClasses
from expgen.pyg import load
from expgen.store.reader import Store
from expgen.tasks.kinds.motifs import pairs, task
from expgen.tasks.kinds.motifs.patterns import MOTIF_PATTERNS, motif_of
from expgen.tasks.mechanism.verifier import Item

SWL = {"kind": "motif", "step": "swl", "pairs": 48}
BLIND = SWL | {"pairs": 12, "extrapolate": "none", "seed": SECRET}
DIGESTS = {
    "rwse": "0e82d6b0380c0c91",
    "swl": "74f206836cf2ff3d",
    "pswl": "7c48901483e833ef",
    "gswl": "dc175abde0fbb264",
    "sswl": "65034a51b2d2f6a3",
    "lfwl": "14d862e2dfbedaab",
    "slfwl": "bc1c6f09f7cf099f",
    "2-fwl": "703efd8f42d2f7cc",
    "3-fwl": "d0204cf0890a46fb",
}


def naive_copies(graph, edges):
    source = graph.to_networkx()
    by_colour = [np.flatnonzero(graph.colours == colour).tolist() for colour in range(graph.colours.max() + 1)]
    return [nodes for nodes in product(*by_colour) if all(source.has_edge(nodes[a], nodes[b]) for a, b in edges)]


@pytest.mark.parametrize("step", MOTIF_PATTERNS)
def test_each_step_is_pinned_verifies_and_has_the_published_profile(made, cli, inputs, step):
    with (inputs / "motif-patterns.tsv").open() as file:
        row = next(row for row in csv.DictReader(file, delimiter="\t") if row["step"] == step)
    dataset = made("motif", step=step, pairs=6, extrapolate="none")
    assert (MOTIF_PATTERNS[step], motif_of(MOTIF_PATTERNS[step]).cfi_nodes) == (row["edges"], int(row["cfi_nodes"]))
    assert dataset.digest[:16] == DIGESTS[step] and cli("verify --json", dataset).json["failures"] == []
    assert {*load(dataset, "test").profile(0), "3-fwl"} == set(row["separated_by"].split())


@pytest.mark.parametrize("step", ["rwse", "swl"])
def test_labels_agree_with_trying_every_choice_of_nodes(made, step):
    dataset, edges = made(**SWL | {"step": step}), motif_of(MOTIF_PATTERNS[step]).edges
    for split in ("train", "test-random"):
        graphs = stored(dataset, split)
        for row in range(min(24, len(graphs))):
            copies = naive_copies(graphs[row], edges)
            assert graphs.graph_data["y"][row] == bool(copies) == (row % 2 == 0)
            marked = np.flatnonzero(graphs.node_data["node_y"][graphs.nodes_of(row)])
            assert set(marked) == {node for copy in copies for node in copy}
            assert tuple(colourful.one_copy(graphs[row], edges)) in (copies or [()])


def test_a_test_pair_is_on_its_step_by_the_naive_tests(made):
    graphs = min(pairs_of(stored(made(**SWL), "test")), key=lambda pair: pair[0].num_nodes)
    pair = [graph.to_networkx() for graph in graphs]
    assert naive_round(pair, "1-wl") is None and naive_round(pair, "swl") is not None


def test_no_1_wl_class_is_in_two_splits(made):
    splits = Store(made("motif", step="rwse", pairs=240)).splits
    classes = [{wl_hash(graph) for graph in split.whole()} for split in splits.values()]
    assert list(splits) == ["train", "valid", "test", "test-random", "extrapolation-19-24"]
    assert len(set().union(*classes)) == sum(map(len, classes)) and len(classes[2]) == 20


def test_the_command_workers_and_a_longer_run_give_the_same_graphs(made, cli):
    dataset = made(**SWL)
    assert cli("", *shlex.split(dataset.manifest["command"])[1:], "--json").json["digest"] == dataset.digest
    with ThreadPoolExecutor(2) as executor:
        assert expgen.make_motif(48, step="swl", out="threads", executor=executor).digest == dataset.digest
    for split in ("train", "valid", "test", "test-random"):
        short = list(stored(made("motif", step="swl", pairs=6, extrapolate="none"), split))
        assert short == list(stored(dataset, split))[: len(short)]


def test_an_item_and_the_training_mixture(made):
    train = load(made(**SWL), "train")
    item = train[0]
    assert item.x.shape == (item.num_nodes, 5) and item.y.tolist() == [1] and item.node_y.shape == (item.num_nodes,)
    assert made(**SWL).manifest["splits"][0]["summary"]["pairs_by_construction"].keys() == set(pairs.CONSTRUCTIONS)
    with pytest.raises(expgen.ExpgenError, match="no profile for this pair"):
        train.profile(0)


def test_a_users_pattern_gets_its_step(cli):
    outcome = cli("make-motif --pairs 6 --out own --pattern", "10-20, 20-30, 30 - 40, 40-10")
    assert "0-1 0-3 1-2 2-3, which is on the step rwse" in outcome.out and cli("verify own").status == 0
    square = expgen.make_motif(6, pattern=nx.cycle_graph(4).edges, out="python")
    assert square.digest == Store("own").manifest["digest"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "give --step"),
        ("--step spd-wl", "must be one of"),
        ("--pattern 0-1,1-2,1-3", "tree"),
        ("--pattern 0-1,1-2,0-2,3-4,4-5,3-5", "not connected"),
        ("--pattern 0-1,1-0,1-2,0-2", "each edge once"),
        ("--pattern a-b", "between numbers"),
        ("--pattern " + ",".join(f"{a}-{b}" for a, b in nx.complete_graph(9).edges), "too large"),
        ("--pattern " + ",".join(f"{a}-{b}" for a, b in nx.complete_graph(5).edges), "treewidth"),
        ("--pattern 0-1,1-2,0-2 --step swl", "on the step rwse"),
        ("--step swl --extrapolate 2", "FACTOR"),
    ],
)
def test_what_cannot_serve_is_refused(cli, arguments, words):
    assert cli(f"make-motif {arguments}").refused(words)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (assign("y", slice(0, 2), lambda labels: 1 - labels), "label"),
        (assign("node_y", 0, lambda label: 1 - label), "node 0 has node_y"),
        (assign("node_type", 0, lambda colour: (colour + 1) % 5), "shape"),
        (assign("construction", slice(0, 2), lambda number: 0), "step"),
        (assign("round_pswl", slice(4, 6), lambda rounds: rounds + 1), "round_pswl"),
        (repeat_first_item, "no repeats"),
    ],
)
def test_verify_catches_a_planted_fault(made, cli, tmp_path, change, expected):
    root = copy_of(made(**BLIND), tmp_path)
    forge(root, change)
    outcome = cli("verify", root)
    assert outcome.status == 1 and expected in outcome.out


def test_verify_catches_a_fault_in_the_code_that_made_the_labels(cli, monkeypatch):
    monkeypatch.setattr(task, "in_copies", lambda *given: colourful.in_copies(*given) * (given[0].colours > 0)[:, None])
    assert "node_y" in cli("verify", expgen.make_motif(6, step="rwse", out="wrong")).out


def test_every_command_takes_it(made, cli, tmp_path):
    dataset = made(**SWL)
    for command in ("info", "audit --max-level 1", "draw --out pair.svg", "draw --graph 1 --out graph.svg"):
        assert cli(command, dataset).status == 0, command
    assert "has a copy" in (tmp_path / "pair.svg").read_text()
    assert "node_y is left out" in cli("export --format text --out text", dataset).err
    assert cli("export --format tu --out tu --name M", dataset).status == 0
    first, labels = load(dataset, "train")[0], np.loadtxt("tu/M/raw/M_node_y.txt")
    assert TUDataset("tu", "M")[0].x.equal(first.x) and labels[: first.num_nodes].tolist() == first.node_y.tolist()


def test_a_blind_split_hides_the_node_labels_and_is_scored(made, cli, tmp_path):
    assert cli("publish --out upload --blind test --key key.json", made(**BLIND)).status == 0
    edges, rows = motif_of(MOTIF_PATTERNS["swl"]).edges, ["id,prediction"]
    for item in load("upload", "test"):
        assert set(item.keys()) == {"x", "edge_index", "id"}
        graph = expgen.Graph(item.num_nodes, [(a, b) for a, b in item.edge_index.T.tolist() if a < b], item.x.argmax(1))
        rows.append(f"{item.id},{int(bool(colourful.one_copy(graph, edges)))}")
    (tmp_path / "entry.csv").write_text("\n".join(rows))
    assert "100.0%" in cli("score key.json entry.csv").out and cli("verify upload").status == 0


def test_the_picture_of_a_blind_graph_marks_no_copy(made, cli, monkeypatch):
    monkeypatch.setattr("expgen.drawing.pictures.one_copy", lambda *_: pytest.fail("the label was drawn"))
    blind = " ".join(f"--blind {split}" for split in Store(made(**BLIND).path).splits)
    assert cli(f"publish --out upload --key key.json {blind}", made(**BLIND)).status == 0


def test_a_run_resumes_after_its_training_split(made, tmp_path):
    def stop(stage, done, total):
        if stage == "test":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        expgen.make_motif(48, step="swl", out=tmp_path, progress=stop)
    stages = []
    resumed = expgen.make_motif(48, step="swl", out=tmp_path, progress=lambda stage, *_: stages.append(stage))
    assert stages[0] == "test" and resumed.manifest == made(**SWL).manifest


def test_unique_cores_removes_an_overlap_that_the_audit_sees_and_verify_catches(made, cli):
    def shared_cores(dataset):
        found = ComponentClasses(open_data(dataset).graphs).core_ids()
        return len(found) - len(set(found))

    options = {"kind": "motif", "step": "rwse", "pairs": 240, "extrapolate": "none"}
    assert shared_cores(made(**options)) > 0 == shared_cores(made(**options, unique_cores=True))
    manifest, graphs = made(**options, unique_cores=True).manifest, stored(made(**options), "train")
    verifier = task.MOTIFS.verifier(manifest)
    verifier.begin_shard("train", graphs, 0)
    items = (
        Item("train", n, str(n), graphs.take([2 * n, 2 * n + 1]), list(pair)) for n, pair in enumerate(pairs_of(graphs))
    )
    assert "no repeats" in (claim for item in items for claim, _ in verifier.item_faults(item))


def test_lfwl_does_not_separate_the_second_task_of_sswl():
    *pair, colours = cfi_pair(Graph(8, motif_of(TASKS["sswl-only"]).edges))
    pair = [Graph(len(colours), graph.edges, colours).to_networkx() for graph in pair]
    assert [naive_round(pair, test) is not None for test in ("gswl", "lfwl", "sswl")] == [False, False, True]

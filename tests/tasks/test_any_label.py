"""`make-task` certifies what it claims, by networkx's account, and `verify` catches what is not so."""

import itertools
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import networkx as nx
import numpy as np
import pytest
from helpers import assign, copy_of, forge, pairs_of, repeat_first_item, stored
from oracles import naive_round

import expgen
from expgen import ExpgenError
from expgen.data import open as open_data
from expgen.graphs.statistics import NAMES
from expgen.tasks.kinds.any_label import starts
from expgen.tasks.kinds.any_label.selection import BalancingSelector, GrownSelector
from expgen.tasks.labels.built_in import BuiltInLabel

pytestmark = pytest.mark.filterwarnings("ignore:The hashes produced")

SMALL = {"kind": "task", "pairs": 20, "min_nodes": 12, "max_nodes": 18, "extrapolate": "20:24x2"}
GRAPH = SMALL | {"label": "biconnected"}
NODE = SMALL | {"label": "in-triangle"}
LINK = SMALL | {"label": "common-neighbour"}
CALLS = itertools.count()
OWN = """
import networkx as nx
import helper

def clique(graph):
    return f"K{max(map(len, nx.find_cliques(graph))) + helper.MORE}"
"""


def wl_hash(graph):
    return nx.weisfeiler_lehman_graph_hash(graph, iterations=12)


def all_pairs(dataset):
    return [[graph.to_networkx() for graph in pair] for pair in pairs_of(open_data(dataset).graphs)]


@pytest.fixture
def short_search(monkeypatch):
    """The lists of up to nine nodes, and a few draws."""
    monkeypatch.setattr(starts, "SHARED_NODES", 9)
    monkeypatch.setattr(starts, "_FIRST_DRAWS", 50)
    monkeypatch.setattr(starts, "_LATER_DRAWS", 50)
    monkeypatch.setattr(starts, "_GROWN_DRAWS", 10)
    monkeypatch.setattr(starts, "larger_pools", list)


def test_the_pairs_of_a_graph_label(made, cli):
    dataset = made(**GRAPH)
    pairs = all_pairs(dataset)
    assert all(
        nx.is_biconnected(one) and nx.is_connected(other) and not nx.is_biconnected(other) for one, other in pairs
    )
    assert all(wl_hash(one) == wl_hash(other) for one, other in pairs)
    assert len({wl_hash(one) for one, _ in pairs}) == len(pairs) == 22
    assert open_data(dataset).graphs.graph_data["y"].tolist() == [1, 0] * 22
    splits = [set(stored(dataset, name).graph_data["start_id"].tolist()) for name in open_data(dataset).splits]
    assert len(splits) == 4 and sum(map(len, splits)) == len(set().union(*splits)) > 9
    assert dataset.digest[:16] == "24be48f5ac5dcc4c" and cli("verify", dataset).status == 0
    assert (
        cli(dataset.manifest["command"].removeprefix("expgen ") + " --jobs 2 --json").json["digest"] == dataset.digest
    )


@pytest.mark.parametrize("options", [NODE, LINK], ids=["node", "link"])
def test_no_model_within_1_wl_gets_more_than_half_of_the_certified_items(made, cli, options):
    data = open_data(made(**options))
    for number, pair in enumerate(all_pairs(made(**options))):
        votes = Counter()
        for side, graph in enumerate(pair):
            item = data.graphs.take([2 * number + side])
            colours = {v: own[-1] for v, own in nx.weisfeiler_lehman_subgraph_hashes(graph, iterations=24).items()}
            owners = [(node,) for node in graph] if options is NODE else item.links.ends.tolist()
            for owner, label, is_certified in zip(
                owners, data.target.labels(item), data.target.scored(item), strict=True
            ):
                truth = nx.triangles(graph, *owner) if options is NODE else len(set(nx.common_neighbors(graph, *owner)))
                assert label == (truth > 0)
                votes[frozenset(map(colours.get, owner)), graph.has_edge(owner[0], owner[-1]), label] += is_certified
        assert votes.total() and all(count == votes[(*key, 1 - label)] for (*key, label), count in votes.items())
    assert cli("verify", made(**options)).status == 0
    assert cli("audit --json --max-level 1", made(**options)).json["tests"][0]["best_accuracy"] == 0.5


@pytest.mark.parametrize(
    ("options", "change", "expected"),
    [
        (GRAPH, assign("y", [0, 1], lambda labels: 1 - labels), "train pair 0: label"),
        (GRAPH, repeat_first_item, "no repeats"),
        (NODE, assign("y", 0, lambda label: 1 - label), "node 0, has the label"),
        (NODE, assign("certified_mask", 0, lambda mark: 1 - mark), "certificate"),
        (LINK, assign("edge_label", 0, lambda label: 1 - label), "link 0-1, has the label"),
        (LINK, assign("certified_mask", slice(None), lambda marks: marks * 0 + 1), "certificate"),
    ],
)
def test_verify_catches_a_planted_fault(made, cli, tmp_path, options, change, expected):
    forge(root := copy_of(made(**options), tmp_path), change)
    outcome = cli("verify", root)
    assert outcome.status == 1 and expected in outcome.out


def test_an_own_label_is_checked_only_on_request_and_never_goes_stale(cli, tmp_path):
    (tmp_path / "mine.py").write_text(OWN)
    (tmp_path / "helper.py").write_text("MORE = 0")
    command = "make-task --label mine.py:clique --pairs 10 --max-nodes 18 --extrapolate none --jobs 1 --out out"
    assert cli(command).status == 0 and "is up to date" in cli(command).out
    data = open_data("out")
    names = [data.target.class_names[number] for number in data.graphs.graph_data["y"]]
    assert names == [f"K{max(map(len, nx.find_cliques(graph.to_networkx())))}" for graph in data.graphs]
    assert "mine.py:clique" in cli("verify --json out").json["unchecked"][0]
    assert cli("verify --json out --label mine.py:clique").json["unchecked"] == []

    (tmp_path / "helper.py").write_text("MORE = 10")
    assert cli(command).refused("out of date", "--force") and cli("verify out --label mine.py:clique").status == 1
    (tmp_path / "mine.py").write_text("raise SystemExit")
    assert cli("verify out").status == 0


@pytest.mark.parametrize(
    ("label", "per", "fault"),
    [
        (lambda graph: next(CALLS) % 2, "graph", "another label at each call"),
        (lambda graph: graph.has_edge(0, 1), "graph", "depends on the order"),
        (lambda graph: (len(graph) > 12 and graph.has_edge(0, 1)) or nx.is_biconnected(graph), "graph", "the order"),
        (lambda graph: None, "graph", "a Boolean, a string, a number or a tuple"),
        (nx.triangles, "graph", "needs per node"),
        (lambda graph: {0: True}, "node", "every node"),
        (lambda graph: {(0, 0): True}, "link", "not a pair"),
        (lambda graph: 1 / 0, "graph", "ZeroDivisionError"),
    ],
)
def test_a_function_that_is_no_label_is_refused_with_a_graph(tmp_path, short_search, label, per, fault):
    with pytest.raises(ExpgenError, match=f"on the graph with .*{fault}"):
        expgen.make_task(label, 10, per=per, out=tmp_path / "out", extrapolate="none")
    assert not (tmp_path / "out" / "manifest.json").exists()


def test_graphs_are_disconnected_only_for_a_label_about_that(made, tmp_path, short_search):
    dataset = expgen.make_task(nx.is_connected, 4, out=tmp_path / "a", max_nodes=14, extrapolate="none")
    assert all(nx.is_connected(one) and not nx.is_connected(other) for one, other in all_pairs(dataset))
    with pytest.raises(ExpgenError, match="1-WL determines this label on all connected graphs of up to 9 nodes"):
        expgen.make_task(nx.is_eulerian, out=tmp_path / "b")
    assert not (tmp_path / "b").exists()


def test_distances_decide_bridges_but_not_cut_vertices(tmp_path, short_search):
    """The theorems of Zhang et al. (2023)."""
    dataset = expgen.make_task(
        "biconnected", 3, out=tmp_path / "a", equivalent_under="spd-wl", max_nodes=16, extrapolate=[]
    )
    assert [naive_round(pair, "spd-wl") for pair in all_pairs(dataset)] == [None] * 3 and expgen.verify(dataset)
    with pytest.raises(ExpgenError, match="spd-wl determines this label"):
        expgen.make_task("has-bridge", out=tmp_path / "b", equivalent_under="spd-wl")


def test_an_own_invariant_holds_of_every_pair(tmp_path, short_search):
    def triangles(graph):
        return sum(nx.triangles(graph).values())

    dataset = expgen.make_task("biconnected", 3, out=tmp_path, equivalent_under=triangles, max_nodes=16, extrapolate=[])
    assert all(triangles(one) == triangles(other) for one, other in all_pairs(dataset))


def ring_of_any_size(rng):
    return nx.circular_ladder_graph(rng.randrange(3, 20))


def prism_and_moebius_ladder(rng):
    rungs = rng.randrange(3, 20)
    return nx.circular_ladder_graph(rungs), nx.circulant_graph(2 * rungs, [1, rungs])


@pytest.mark.parametrize("family", [ring_of_any_size, prism_and_moebius_ladder])
def test_an_own_family(tmp_path, family):
    dataset = expgen.make_task("planar", 6, out=tmp_path, family=family, balance=False)
    for one, other in all_pairs(dataset):
        assert nx.is_isomorphic(one, nx.circular_ladder_graph(len(one) // 2))
        assert not nx.is_planar(other) and nx.is_regular(other) and len(other.edges) == len(one.edges)
    assert expgen.verify(dataset)


def test_a_family_without_pairs_is_refused_with_the_reasons(tmp_path):
    with pytest.raises(ExpgenError, match=r"300 draws.*separated by 1-WL \(300\)"):
        expgen.make_task("planar", out=tmp_path / "out", family=lambda rng: (nx.cycle_graph(5), nx.complete_graph(5)))


def test_given_graphs_are_paired_up(cli, tmp_path):
    graphs = [graph for graph in nx.graph_atlas_g()[1:] if nx.is_connected(graph)]
    (tmp_path / "atlas.g6").write_bytes(b"".join(nx.to_graph6_bytes(graph, header=False) for graph in graphs))
    labels = {}
    for graph in graphs:
        labels.setdefault(wl_hash(graph), set()).add(nx.is_planar(graph))
    found = cli("make-task --label planar --among atlas.g6 --out out --json").json
    assert found["summary"]["pairs"] == sum(len(values) == 2 for values in labels.values()) > 2
    assert cli("verify out").status == 0
    assert cli("make-task --label planar --among atlas.g6 --pairs 99").refused("lower --pairs")


def test_a_run_resumes_and_any_executor_gives_the_same_digest(made, tmp_path):
    def stop(stage, done, total):
        if stage == "test":
            raise KeyboardInterrupt

    options = {name: value for name, value in GRAPH.items() if name != "kind"}
    with pytest.raises(KeyboardInterrupt):
        expgen.make_task(**options, out=tmp_path, progress=stop)
    stages = set()
    with ThreadPoolExecutor(1) as executor:
        resumed = expgen.make_task(
            **options, out=tmp_path, executor=executor, progress=lambda stage, *_: stages.add(stage)
        )
    assert "train" not in stages and resumed.digest == made(**GRAPH).digest


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "--label"),
        ("--label round", "biconnected, has-bridge"),
        ("--label bridge --per node", "each link"),
        ("--label planar --extrapolate 20:40", "more than 32 nodes"),
        ("--label planar --max-nodes 1000", "at most 200"),
        ("--label planar --equivalent-under best", "spd-wl"),
    ],
)
def test_bad_options_are_refused(cli, arguments, words):
    assert cli(f"make-task {arguments}").refused(words)


def test_an_error_in_python_names_the_keyword():
    with pytest.raises(ExpgenError, match=r"^pairs must be at least 1"):
        expgen.make_task("planar", 0)


def test_stable_colours_of_a_named_test():
    graph = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(4))
    assert [len(set(expgen.wl.stable_colours(graph, test=test))) for test in ("1-wl", "spd-wl", "2-fwl")] == [1, 2, 2]


def test_the_summary_gives_what_the_audit_finds_of_the_cheap_statistics(cli):
    made = cli(
        "make-task --label bipartite --pairs 130 --max-nodes 18 --extrapolate none --jobs 1 --out out --json"
    ).json
    audited = cli("audit out --max-level 1 --json").json["shortcuts"]["train"]
    assert made["shortcuts"]["score"] == audited["single_graph"]["best"] == 1
    assert (
        f"scores 100.0%, where guessing scores 50%. The strongest is {next(iter(audited['statistics']))}"
        in " ".join(cli("info out").out.split())
    )
    starts = [set(stored("out", name).graph_data["start_id"].tolist()) for name in ("train", "valid", "test")]
    assert f"({len(starts[0])} for train, {len(starts[1])} for valid" in " ".join(cli("info out").out.split())


@pytest.mark.parametrize("label", ["diameter", "wiener-index"])
def test_the_shortcut_check_runs_on_several_classes_and_on_numbers(made, label):
    found = expgen.audit_dataset(made(**SMALL, label=label), max_level=1)["shortcuts"]["all"]
    follows = {"diameter": "diameter", "wiener-index": "mean distance"}[label]
    assert found["statistics"][follows] == 1 and "the higher" in found["guessed"]


def test_the_audit_says_that_it_skipped_the_shortcut_check(made, cli):
    assert "it needs a label for each graph" in cli("audit --max-level 1", made(**NODE)).out


def selected(pairs, starts, leaks, balances=True):
    """Return the notes of the candidates that a grown split keeps. Those that leak differ in their first statistic."""
    selector = GrownSelector(BuiltInLabel("planar"), BalancingSelector(True) if balances else None, pairs, starts)
    rng, kept = np.random.default_rng(0), []
    for candidate in count():
        statistics = np.repeat(rng.normal(size=(1, 1, len(NAMES))), 2, axis=1)
        statistics[0, 0, 0] += 3 if leaks(rng, candidate % starts) else -0.1
        notes = {"statistics": statistics, "candidate": [candidate], "start_id": [candidate % starts]}
        if selector.choose(notes, [0]) == 0:
            selector.keep(notes, 0)
            kept.append(notes)
        if len(kept) == pairs:
            return kept


def test_dropping_pairs_hides_a_statistic_that_choosing_cannot():
    def leak(balances):
        kept = selected(400, 10, lambda rng, start: rng.random() < 0.7, balances)
        return np.mean([notes["statistics"][0, 0, 0] - notes["statistics"][0, 1, 0] > 1 for notes in kept])

    assert leak(balances=True) < 0.3 < 0.65 < leak(balances=False)


def test_dropping_costs_few_candidates_where_nearly_all_of_them_leak():
    kept = selected(1000, 10, lambda rng, start: rng.random() < 0.95)
    assert 1500 < kept[-1]["candidate"][0] < 5000


def test_dropping_leaves_every_start_in_a_split_and_lets_none_take_over():
    kept = selected(240, 54, lambda rng, start: start >= 6)
    of_start = Counter(notes["start_id"][0] for notes in kept)
    assert len(of_start) == 54 and max(of_start.values()) == 12


def has_even_cycle(graph):
    blocks = map(nx.Graph, nx.biconnected_component_edges(graph))
    return any(len(block) > 2 and (len(block) % 2 == 0 or len(block.edges) > len(block)) for block in blocks)


def test_a_label_with_a_rare_value_gets_the_starts_that_are_wanted(made):
    """Switches in random graphs find about one start for this label in 300 draws."""
    dataset = made(kind="task", label=has_even_cycle, pairs=360, extrapolate=[], balance=False)
    assert len(set(stored(dataset, "test").graph_data["start_id"].tolist())) >= 20


def test_a_number_that_any_switch_changes_needs_few_calls(tmp_path):
    calls = []

    def wiener_index(graph):
        calls.append(len(graph))
        return nx.wiener_index(graph)

    expgen.make_task(wiener_index, 60, out=tmp_path / "out", extrapolate=[], balance=False, jobs=1)
    assert sum(nodes >= 16 for nodes in calls) < 10 * 60


def test_a_run_that_drops_pairs_resumes_with_the_same_balance(made, tmp_path):
    def stop(stage, done, total):
        if stage == "train" and done > 140:
            raise KeyboardInterrupt

    options = {"label": "3-colourable", "pairs": 300, "max_nodes": 20, "extrapolate": [], "jobs": 1}
    with pytest.raises(KeyboardInterrupt):
        expgen.make_task(**options, out=tmp_path, progress=stop)
    resumed = expgen.make_task(**options, out=tmp_path)
    assert resumed.digest == made(kind="task", **options).digest
    assert any(
        "given away by the cheap statistics" in split["summary"]["search"]["rejected"]
        for split in resumed.manifest["splits"]
    )


def test_remembering_the_labels_of_isomorphic_graphs_changes_no_pair(made):
    options = {"kind": "task", "pairs": 30, "extrapolate": []}
    own, built_in = (stored(made(label=label, **options), "train") for label in (nx.is_bipartite, "bipartite"))
    assert list(own) == list(built_in)

"""make-pairs, make-csl and make-count."""

import shlex
from collections import Counter

import networkx as nx
import numpy as np
import pytest
import torch
from helpers import assign, copy_of, forge, pairs_of, repeat_first_item, stored
from networkx.algorithms.isomorphism import GraphMatcher
from oracles import naive_round

from expgen import ExpgenError, Graph
from expgen.data import open as open_data
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.graphs.strongly_regular import latin_square_graph, steiner_graph
from expgen.pyg import Evaluator, load
from expgen.support.randomness import Stream
from expgen.tasks.kinds.counts.counting import counts, second_counts
from expgen.tasks.kinds.counts.patterns import COUNTED_PATTERNS, pattern_name
from expgen.tasks.kinds.registry import KINDS

RECIPES = {
    "cfi": ({"kind": "pairs", "pairs": 20, "max_nodes": 24}, "12c740daaaeef197"),
    "cfi-3": ({"kind": "pairs", "pairs": 2, "equivalent_under": "2-fwl", "max_nodes": 22}, "783514f59948c988"),
    "regular": ({"kind": "pairs", "family": "regular", "pairs": 4, "equivalent_under": "spd-wl"}, "25e8860715af6bc0"),
    "strongly-regular": (
        {"kind": "pairs", "family": "strongly-regular", "pairs": 3, "max_nodes": 36},
        "1419ca59d1610494",
    ),
    "csl": ({"kind": "csl"}, "4cf86a7b40d4aa0a"),
    "count": ({"kind": "count", "graphs": 12, "extrapolate": ("30x4",)}, "554d0623865e4410"),
    "count-random": (
        {
            "kind": "count",
            "graphs": 12,
            "extrapolate": (44,),
            "source": "random",
            "per": "graph",
            "induced": True,
            "pattern": ("star-3", "triangle"),
        },
        "2a6f8fb27c3f1296",
    ),
}
recipes = pytest.mark.parametrize("name", RECIPES)


def test_every_kind_has_a_recipe_here_or_beside_its_own_tests(made):
    kinds = {made(**options).manifest["kind"] for options, _ in RECIPES.values()}
    assert set(KINDS) == kinds | {
        "pairs",
        "node-task",
        "graphs",
        "motif",
        "counterexamples",
        "declared",
        "imported",
        "task",
    }


@recipes
def test_it_is_pinned_verifies_and_is_made_again_by_its_command(made, cli, name):
    options, digest = RECIPES[name]
    dataset = made(**options)
    assert dataset.digest[:16] == digest and cli("verify --json", dataset).json["failures"] == []
    command = shlex.split(dataset.manifest["command"])[1:]
    assert cli("", *command, "--json").json["digest"] == dataset.digest
    size = next(place + 1 for place, word in enumerate(command) if word in ("--pairs", "--graphs", "--copies"))
    cli("", *command[:size], 1, *command[size + 1 :], "--out", "short")
    split = dataset.manifest["splits"][0]["name"]
    assert list(stored("short", split)) == list(stored(dataset, split))[: len(stored("short", split))]


@recipes
def test_every_command_takes_it(made, cli, name):
    dataset = made("csl", copies=5, skip=(2, 3)) if name == "csl" else made(**RECIPES[name][0])
    for command in (
        "info",
        "audit --max-level 1",
        "draw --out a.svg",
        *(f"export --format {f} --out {f}" for f in ("tu", "text", "graph6")),
    ):
        assert cli(command, dataset).status == 0, command
    assert len(open_data("tu").graphs) == len(open_data("graph6").graphs) == dataset.manifest["summary"]["graphs"]
    if "regular" in name:
        assert cli("baseline", dataset).refused("no labels") and load(dataset)[0].y is None
        assert "y" not in open_data("tu").graphs.graph_data
    elif name != "cfi-3":
        outcome = cli("baseline --model gin --model rwse --layers 1 --epochs 1 --folds 3", dataset)
        assert outcome.status == 0 and ("MAE / sd" if "count" in name else "accuracy") in outcome.out


def test_pairs_have_their_shape_by_networkx(made):
    for name, has_shape in (("regular", lambda g: nx.is_k_regular(g, 3)), ("strongly-regular", nx.is_strongly_regular)):
        dataset = made(**RECIPES[name][0])
        graphs = stored(dataset)
        assert all(has_shape(graph.to_networkx()) for graph in graphs) and len(set(map(canonical_key, graphs))) == len(
            graphs
        )
        pair = [graph.to_networkx() for graph in pairs_of(graphs)[0]]
        assert naive_round(pair, dataset.manifest["options"]["equivalent_under"]) is None
        assert naive_round(pair, "2-fwl") == load(dataset).profile(0).get("2-fwl")


def test_the_designs_give_the_known_numbers_of_graphs(reference):
    def forms(draw, order, draws):
        return {canonical_key(draw(Stream.at(index), order)) for index in range(draws)}

    assert (len(forms(steiner_graph, 13, 40)), len(forms(latin_square_graph, 4, 40))) == (2, 2)
    assert 9 <= len(forms(latin_square_graph, 6, 400)) <= 12  # the most symmetric are rarely drawn
    published = set(map(canonical_key, open_data(reference / "misc" / "sr25.g6").graphs))
    assert len(forms(latin_square_graph, 5, 100) & published) == 2


def test_csl_is_the_published_task(made, cli):
    dataset = load(made("csl"))
    assert (len(dataset), dataset.num_classes, Counter(dataset.y.tolist())) == (150, 10, dict.fromkeys(range(10), 15))
    for graph, skip in zip(stored(made("csl")), (2, 3, 4, 5, 6, 9, 11, 12, 13, 16), strict=False):
        assert canonical_key(graph) == canonical_key(Graph.from_networkx(nx.circulant_graph(41, [1, skip])))
    assert len(set(stored(made("csl")))) == 150
    for parts in (*dataset.folds(5), dataset.get_idx_split().values()):
        assert [set(Counter(dataset[part].y.tolist()).values()) for part in parts] == [{9}, {3}, {3}]
    assert sorted(torch.cat([fold.test for fold in dataset.folds()]).tolist()) == list(range(150))
    text = cli("info", made("csl")).out
    assert "relabelled copy" in text and "apart: rwse, rrwp-wl, swl" in text and "1-wl: 1, spd-wl: 9" in text


@pytest.mark.parametrize("name", COUNTED_PATTERNS)
def test_counts_agree_with_networkx(name, monkeypatch):
    host, pattern = nx.gnm_random_graph(9, 17, len(name)), COUNTED_PATTERNS[name]
    graph = Graph.from_networkx(host)
    for induced in (False, True):
        matcher = GraphMatcher(host, nx.Graph(pattern.edges))
        matches = matcher.subgraph_isomorphisms_iter() if induced else matcher.subgraph_monomorphisms_iter()
        images = ({vertex: node for node, vertex in match.items()} for match in matches)
        copies = {(image[0], frozenset(frozenset((image[u], image[v])) for u, v in pattern.edges)) for image in images}
        expected = {
            True: [sum(root == node for root, _ in copies) for node in host],
            False: [len({edges for _, edges in copies})],
        }
        assert induced or copies
        for per_node, values in expected.items():
            assert counts(GraphSet.of([graph, graph]), pattern, induced, per_node).tolist() == values * 2
            monkeypatch.setattr("expgen.tasks.kinds.counts.counting._WHOLE_GRAPH_NODES", 9 * (induced == per_node))
            assert second_counts(graph, pattern, induced, per_node).tolist() == values


def test_cycle_counts_match_networkx_and_the_published_labels(made, reference):
    dataset = load(made(**RECIPES["count"][0]), "extrapolation-30")
    for item, graph in zip(dataset, stored(made(**RECIPES["count"][0]), "extrapolation-30"), strict=True):
        found = Counter((node, len(cycle)) for cycle in nx.simple_cycles(graph.to_networkx(), 6) for node in cycle)
        assert item.y.tolist() == [[found[node, length] for length in range(3, 7)] for node in range(30)]
    published = open_data(reference / "triangle" / "TRIANGLE_test.txt").graphs
    assert np.array_equal(counts(published, COUNTED_PATTERNS["cycle-3"], False, True) > 0, published.node_data["label"])


def test_counts_load_and_score(made, cli):
    source = made(**RECIPES["count-random"][0])
    train, test = load(source), load(source, "test")
    assert test.patterns == ["star-3", "cycle-3"] and test[0].y.shape == (1, 2) and test[0].y.dtype == torch.float32
    assert torch.allclose(test.mean, train.y.mean(0)) and torch.allclose(test.std, train.y.std(0, correction=0))
    scores = Evaluator(test).eval({"y_pred": test.y + torch.tensor([1, -3])})
    assert (scores["mae"], scores["mae/cycle-3"]) == (2, 3)
    assert scores["normalised_mae"] == pytest.approx(float((torch.tensor([1, 3]) / test.std).mean()))
    assert scores["constant_mae/star-3"] == pytest.approx(
        min(float((test.y[:, 0] - c).abs().mean()) for c in range(99))
    )
    with pytest.raises(ExpgenError, match="shape"):
        Evaluator(test).eval({"y_pred": test.y[:, 0]})
    tests = cli("audit --json", made(**RECIPES["count"][0])).json["tests"]
    assert tests[0]["lowest_mae"] > 0.3 and tests[-1]["lowest_mae"] == 0
    assert list(map(pattern_name, ["4-cycle", "Cycle4", "4-clique", "tailed_triangle"])) == [
        "cycle-4",
        "cycle-4",
        "clique-4",
        "tailed-triangle",
    ]


def test_message_passing_cannot_count_on_regular_graphs_and_walks_can(made, cli):
    dataset = made("count", graphs=40, pattern="cycle-3", degree=4, extrapolate=())
    found = cli("baseline --model gin --model rwse --layers 1 --epochs 25 --json", dataset).json
    gin, walks = (entry["test"]["test"] for entry in found["results"])
    assert gin["mae"]["mean"] >= gin["constant_mae"]["mean"] > 2 * walks["mae"]["mean"]


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        ("count", assign("count_cycle-5", 3, lambda count: count + 1), "train graph 0: label: node 3"),
        ("count-random", assign("count_star-3", 1, lambda count: count * 2), "train graph 1: label"),
        ("count", lambda arrays: repeat_first_item(arrays, 1), "graph 1: no repeats"),
        ("csl", assign("y", 11, lambda y: 2), "graph 11: label"),
        ("csl", assign("edges", (0, 1), lambda node: 40), "graph 0: "),
        ("strongly-regular", assign("edges", (0, 0), lambda node: 1 - node), "pair 0: "),
        ("regular", repeat_first_item, "pair 1: no repeats"),
    ],
)
def test_verify_catches_a_planted_fault(made, cli, tmp_path, name, change, expected):
    root = copy_of(made(**RECIPES[name][0]), tmp_path)
    forge(root, change)
    assert expected in cli("verify", root).out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("make-csl --skip 2 --skip 20", "--skip 2 and --skip 20 give isomorphic"),
        ("make-csl --skip 2", "2 to 100 times"),
        ("make-csl --nodes 20 --skip 2 --skip 10", "half"),
        ("make-csl --nodes 30", "give --skip"),
        ("make-csl --skip 1 --skip 3", "at least 2"),
        ("make-count --pattern pentagon", "cycle-5"),
        ("make-count --pattern star-3", "--source random"),
        ("make-count --pattern triangle --pattern cycle-3", "twice"),
        ("make-count --pattern cycle-8 --degree 12 --source random", "lower --degree"),
        ("make-count --extrapolate 10000", "5,000"),
        ("make-pairs --family strongly-regular --separated-by swl", "separates all that"),
        ("make-pairs --family strongly-regular --equivalent-under swl", "--separated-by 3-fwl"),
        ("make-pairs --family strongly-regular --min-nodes 40 --max-nodes 45", "Latin square"),
        ("make-pairs --family strongly-regular --max-nodes 26 --min-nodes 26 --pairs 2", "ran dry with 1 of 2"),
        ("make-pairs --equivalent-under 4-fwl", "up to 4-fwl"),
        ("make-pairs --degree 4", "--degree"),
    ],
)
def test_what_cannot_be_made_is_refused(cli, arguments, words):
    assert cli(arguments).refused(words)


def test_published_files_load(reference):
    pairs = load(reference / "brec" / "basic.npy")
    assert (len(pairs), pairs[0].x.shape[1], pairs[0].y) == (120, 1, None)
    assert load(reference / "misc" / "MUTAG.txt").num_features == 7
    assert load(reference / "triangle", "EX_test")[0].y.shape == (100,)

import shlex
from itertools import product

import networkx as nx
import pytest
from helpers import assign, copy_of, forge, pairs_of, repeat_first_item, stored, witnesses
from oracles import naive_round

import expgen
from expgen import ExpgenError, wl
from expgen.pyg import Evaluator, ExpDataset, load
from expgen.store.shard import named_arrays

STEPS = list(witnesses())
LADDER = {"kind": "ladder", "pairs": 3, "max_nodes": 48}


def test_the_digest_is_pinned_and_every_claim_holds(made, cli):
    dataset = made(**LADDER)
    assert dataset.digest[:32] == "810c6f82181b3097a78a0779915a4322"
    assert [split["name"] for split in dataset.manifest["splits"]] == STEPS and dataset.manifest["format_version"] == 2
    assert cli("verify --json", dataset).json["failures"] == []


@pytest.mark.parametrize("step", STEPS)
def test_pairs_lie_on_their_step_by_the_oracle(made, step):
    dataset, graphs = load(made(**LADDER), step), stored(made(**LADDER), step)
    smallest = int(graphs.num_nodes.argmin()) // 2
    pair = [graph.to_networkx() for graph in pairs_of(graphs)[smallest]]
    assert all(map(nx.is_connected, pair))
    assert all(list(dataset.profile(index)) == witnesses()[step][1] for index in range(3))
    # The oracle is slow, so it takes the step's own test and those just below and beside it.
    for name in {"3-fwl": ["2-fwl"]}.get(step, STEPS[max(0, STEPS.index(step) - 2) : STEPS.index(step) + 1]):
        assert naive_round(pair, name) == dataset.profile(smallest).get(name)
    assert int(dataset[2 * smallest].rounds) == dataset.profile(smallest)[step]


def test_labels_say_whether_a_consistent_choice_exists(made):
    graphs = stored(made(**LADDER), "3-fwl")

    def choosable(graph, owners, chosen=()):
        if len(chosen) > owners.max():
            return True
        joined = {(owners[u], owners[v]) for u, v in graph.to_directed().edges}
        fitting = (
            node
            for node in graph
            if owners[node] == len(chosen)
            and all(graph.has_edge(node, other) for other in chosen if (owners[node], owners[other]) in joined)
        )
        return any(choosable(graph, owners, (*chosen, node)) for node in fitting)

    row = int(graphs.num_nodes.argmin())
    for index, label in ((row, True), (row + 1, False)):
        owners = graphs.node_data["base_vertex"][graphs.nodes_of(index)].astype(int)
        assert choosable(graphs[index].to_networkx(), owners) == label == graphs.graph_data["y"][index]


def test_the_command_makes_it_again_and_a_shorter_run_is_a_prefix(made, cli):
    short = cli("make-ladder --pairs 2 --step 2-fwl --step SWL --max-nodes 48 --jobs 1 --json").json
    assert (
        cli("", *shlex.split(short["command"])[1:], "--out", "again", "--jobs", 2, "--json").json["digest"]
        == short["digest"]
    )
    for step in ("swl", "2-fwl"):
        assert list(stored(short["path"], step)) == list(stored(made(**LADDER), step))[:4]


def test_it_loads_and_the_other_commands_take_it(made, cli):
    dataset = load(made(**LADDER))
    assert (len(dataset), dataset.num_features, dataset.y.tolist()) == (66, 1, [1, 0] * 33)
    assert wl.separating_tests(*dataset.pair(3)) == list(dataset.profile(3)) == witnesses()["spd-wl"][1]
    assert Evaluator(dataset).eval({"y_pred": [1] * 66}) == {"accuracy": 0.5, "pair_accuracy": 0}
    assert all(len(fold.test) == 22 for fold in dataset.folds(3))
    assert cli("audit --json --max-level 3", made(**LADDER)).json["profiles"] == dict.fromkeys(STEPS, 3)
    for command in ("info", "draw --split gswl --out a.png", "export --format graph6 --out out"):
        assert cli(command, made(**LADDER)).status == 0
    with pytest.raises(ExpgenError, match="load"):
        ExpDataset(made(**LADDER))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (assign("y", [0, 1], lambda y: 1 - y), "pair 0: label"),
        (assign("round_swl", [0, 1], lambda rounds: 3), "pair 0: round_swl"),
        (assign("rounds", [2, 3], lambda rounds: rounds + 1), "pair 1: rounds"),
        (assign("level", [0, 1], lambda level: 3), "pair 0: level"),
        (assign("base_vertex", slice(None), lambda vertex: vertex // 2), "pair 0: label"),
        (repeat_first_item, "pair 1: no repeats"),
    ],
)
def test_verify_catches_a_planted_fault(made, cli, tmp_path, change, expected):
    root = copy_of(made("ladder", pairs=2, step="rwse", max_nodes=30), tmp_path)
    forge(root, change)
    assert expected in cli("verify", root).out


def test_verify_catches_pairs_of_another_step(made, cli, tmp_path):
    root, other = (
        copy_of(made("ladder", pairs=2, step="rwse", max_nodes=30), tmp_path),
        made("ladder", pairs=2, step="swl", max_nodes=30),
    )
    forge(
        root, lambda arrays: arrays.update({k: v.astype("i4") for k, v in named_arrays(stored(other, "swl")).items()})
    )
    assert "pair 0: step: separated by swl" in cli("verify", root).out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("make-ladder --step 1-wl", "rwse, spd-wl"),
        ("make-ladder --max-nodes 30", "gswl need --max-nodes"),
        ("make-ladder --step swl --max-nodes 17 --pairs 50", "ran dry"),
        ("make-exp --family tseitin --equivalent-under pswl --separated-by rwse", "pswl separates all that rwse does"),
        ("make-exp --family tseitin --equivalent-under sswl --separated-by slfwl", "make-ladder"),
        ("make-exp --family tseitin --equivalent-under swl --level 3", "not both"),
        ("make-exp --family tseitin --equivalent-under sswl --max-nodes 40", "at least 48"),
        ("make-exp --equivalent-under swl", "--family tseitin"),
        ("make-exp --family tseitin --separated-by best", "--separated-by"),
    ],
)
def test_what_cannot_be_made_is_refused(cli, tmp_path, arguments, words):
    assert cli(arguments, "--out", "here").refused(words) and not (tmp_path / "here").exists()


@pytest.mark.parametrize(
    ("below", "above"), [("swl", "rwse"), ("swl", "pswl"), ("pswl", "sswl"), ("sswl", "2-fwl"), ("rwse", "3-fwl")]
)
def test_formula_pairs_between_two_tests(made, cli, below, above):
    dataset = made(family="tseitin", pairs=3, equivalent_under=below, separated_by=above, max_nodes=56)
    assert cli("verify", dataset).status == 0 and dataset.manifest["summary"]["distinct_cores"] == 3
    graphs = stored(dataset)
    smallest = int(graphs.num_nodes.argmin()) // 2
    pair = [graph.to_networkx() for graph in pairs_of(graphs)[smallest]]
    assert naive_round(pair, below) is None
    if above != "3-fwl":
        assert (
            naive_round(pair, above)
            == load(dataset).profile(smallest)[above]
            == int(load(dataset)[2 * smallest].rounds)
        )


def test_shared_cores_and_extrapolation_between_tests(made, cli, tmp_path):
    options = {"equivalent_under": "swl", "distinct_cores": 2, "max_nodes": 60, "extrapolate": ("70:80x3",)}
    dataset = made(family="tseitin", pairs=6, **options)
    assert cli("verify", dataset).status == 0
    assert [split["summary"]["distinct_cores"] for split in dataset.manifest["splits"]] == [2, 2]
    assert all(wl.equivalent(*pair, test="swl") for pair in pairs_of(stored(dataset, "extrapolation-70-80")))
    root = copy_of(dataset, tmp_path)
    forge(root, assign("round_2-fwl", [0, 1], lambda rounds: rounds + 1))
    assert "pair 0: round_2-fwl" in cli("verify", root).out


def parity(rng):
    """Tseitin formulas, written here, of a witness that only some tests separate."""
    base = witnesses()[rng.choice(["rrwp-wl", "pswl", "sswl"])][2]
    variables = {frozenset(edge): number for number, edge in enumerate(base.edges, 1)}
    return [
        [
            [sign * variables[frozenset((x, y))] for sign, y in zip(signs, base[x], strict=True)]
            for x in base
            for signs in product((1, -1), repeat=len(base[x]))
            if signs.count(-1) % 2 != (x == charged)
        ]
        for charged in (None, 0)
    ]


def test_a_family_of_ones_own_between_tests(cli):
    dataset = expgen.make_exp(4, out="a", family=parity, equivalent_under="pswl", separated_by="sswl", padding=True)
    assert cli("verify a").status == 0 and dataset.manifest["summary"]["distinct_cores"] == 1
    assert list(load("a").profile(0)) == ["sswl", "slfwl", "2-fwl"]
    expgen.make_exp(4, out="b", family=parity, equivalent_under="swl", distinct_cores=2)
    assert cli("verify b").status == 0

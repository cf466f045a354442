"""The tests that see local structure."""

import random
from itertools import product

import networkx as nx
import pytest
from helpers import pairs_of, random_pair, shuffled, stored
from oracles import naive_cycles, naive_local_round

import expgen
from expgen import ExpgenError, Graph, wl
from expgen.data import open as open_data
from expgen.graphs.homomorphisms import embeddings
from expgen.tasks.kinds.graph_pairs.built_in import PLACING_STEPS, built_in_pair
from expgen.wl.local_tests import LOCAL
from expgen.wl.registry import LADDER, named_test, refines
from expgen.wl.separation import Separation

NAMES = [test.name for test in LOCAL]


def sample_pairs(seed):
    """Random pairs, and the first built-in ones with colours, an isolated node and a further component."""
    rng = random.Random(seed)
    yield from (random_pair(rng, 8) for _ in range(12))
    for name in ("cycles-3", "cycles-5", "cycles-7", seed):
        pair = built_in_pair(name, 0).graphs
        size = pair[0].num_nodes
        colours = [0] * size + [1, 0, 2]
        yield [shuffled(Graph(size + 3, [*g.edges.tolist(), (size, size + 1)], colours), rng) for g in pair]


@pytest.mark.parametrize("name", NAMES)
def test_rounds_agree_with_the_oracle(name):
    verdicts = set()
    for one, other in sample_pairs(name):
        expected = naive_local_round([one.to_networkx(), other.to_networkx()], name)
        assert wl.compare(one, other, test=name).round == expected
        assert (named_test(name).class_hash(one) == named_test(name).class_hash(other)) == (expected is None)
        verdicts.add(expected is None)
    assert verdicts == {True, False}


def test_cycles_are_counted_rightly_on_dense_graphs():
    for graph in (nx.gnp_random_graph(8, 0.7, 0), nx.wheel_graph(9)):
        counts = embeddings(Graph.from_networkx(graph), named_test("cycles-8").patterns)
        assert (counts // 2).tolist() == [list(row) for row in naive_cycles(graph, 8).values()]
    with pytest.raises(ExpgenError, match="too dense"):
        embeddings(Graph.from_networkx(nx.complete_graph(200)), named_test("cycles-8").patterns[-1:])


@pytest.mark.parametrize("name", NAMES)
def test_sizes_at_both_ends(name):
    for size in (0, 1, 2):
        assert wl.equivalent(Graph(size, [], range(size)), Graph(size, [], range(size)[::-1]), test=name)
    assert not wl.equivalent(Graph(2, [], [0, 0]), Graph(2, [], [0, 1]), test=name)
    assert not wl.equivalent(Graph(2), Graph(2, [(0, 1)]), test=name)
    paths = [Graph(10**5 * 4, [(v + shift, v + shift + 1) for v in range(10**4)]) for shift in (0, 1)]
    with pytest.raises(ExpgenError, match="memory"):
        wl.compare(*paths, test=name)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("cycles-3", {"basic": 52, "regular": 48, "str": 0, "extension": 5, "cfi": 0}),
        ("graphlets-4", {"basic": 60, "regular": 49, "str": 50, "extension": 84, "cfi": 0}),
        ("cycles-6", {"basic": 60, "regular": 50, "extension": 97}),
        ("i2", {"basic": 60, "regular": 50, "str": 50, "extension": 100}),
    ],
)
def test_the_counts_on_brec(reference, name, counts):
    pairs = {part: pairs_of(open_data(reference / "brec" / f"{part}.npy").graphs) for part in counts}
    assert {part: sum(not wl.equivalent(*pair, test=name) for pair in pairs[part]) for part in counts} == counts


@pytest.mark.parametrize("step", PLACING_STEPS)
def test_every_built_in_pair_is_on_its_step_and_keeps_to_the_order(step):
    test, pairs = named_test(step), [built_in_pair(step, number).graphs for number in range(8)]
    claim = Separation.on_step(test)
    if test in LOCAL:
        claim = Separation(tuple(map(named_test, NAMES[-3:-1] if step == "i2" else test.refines)), test)
    assert len(set(pairs)) == 8 and min(one.num_nodes for one, _ in pairs) >= 16
    assert [claim.fault(*pair, wl.equivalent(*pair)) for pair in pairs] == [None] * 8
    separated = {other: not wl.equivalent(*pairs[0], test=other.name) for other in (*LADDER, *LOCAL)}
    assert all(separated[a] for a, b in product(separated, repeat=2) if separated[b] and refines(a, b))


def test_they_are_asked_for_by_name(cli, tmp_path):
    nx.write_graph6(nx.cycle_graph(8), tmp_path / "a.g6")
    nx.write_graph6(nx.disjoint_union(nx.cycle_graph(4), nx.cycle_graph(4)), tmp_path / "b.g6")
    (tmp_path / "both.g6").write_bytes((tmp_path / "a.g6").read_bytes() + (tmp_path / "b.g6").read_bytes())
    usual, named = (cli(f"compare a.g6 b.g6 --json {more}").json for more in ("", "--test cycles-3 --test cycles-4"))
    assert named["profile"] == [*usual["profile"], "cycles-4"] and not set(NAMES) & {*usual["profile"], *wl.TESTS}
    found = expgen.audit_dataset(tmp_path / "both.g6", tests=["cycles-3", "i2"])
    assert [(row["test"], row["separated"]) for row in found["tests"][-2:]] == [("cycles-3", 0), ("i2", 1)]
    assert cli("audit both.g6 --test cycles-9").refused("--test", "cycles-8")


def test_a_node_task_gets_their_ceilings(made):
    tests = expgen.audit_dataset(made("count", graphs=4, pattern="cycle-4", extrapolate=[]), tests=NAMES[:2])["tests"]
    assert tests[-2]["lowest_mae"] >= tests[-1]["lowest_mae"] == 0 < tests[0]["lowest_mae"]


@pytest.mark.parametrize(
    ("options", "below", "above"),
    [
        ("--family regular", "cycles-3", "cycles-4"),
        ("--family cfi", "cycles-5", "cycles-6"),
        ("--family strongly-regular --max-nodes 25", "2-fwl", "graphlets-4"),
        ("--max-nodes 30", "cycles-8", "i2"),
    ],
)
def test_pairs_are_made_between_them(cli, options, below, above):
    command = f"make-pairs {options} --equivalent-under {below} --separated-by {above} --pairs 1 --jobs 1 --out out"
    assert cli(command).status == cli("verify out").status == 0
    (pair,) = pairs_of(stored("out"))
    assert wl.equivalent(*pair, test=below) and not wl.equivalent(*pair, test=above)

"""What every registered test must do."""

import random
from itertools import product

import networkx as nx
import numpy as np
import pytest
from helpers import pairs_of, random_pair, shuffled, witnesses
from oracles import naive_cfi, naive_round

from expgen import ExpgenError, Graph, wl
from expgen.data import open as open_data
from expgen.graphs.cfi import cfi_pair
from expgen.graphs.graph import adjacency_matrix
from expgen.graphs.isomorphism import isomorphic
from expgen.wl import node_tests, pair_tests, walks
from expgen.wl.registry import refines

UP_TO_2 = [name for name, test in wl.TESTS.items() if (test.level or 2) <= 2]
BETWEEN = UP_TO_2[1:-1]
ORDER = ["1-wl rwse rrwp-wl pswl gswl sswl slfwl 2-fwl 3-fwl 4-fwl", "1-wl spd-wl rrwp-wl", "1-wl swl pswl lfwl slfwl"]


def sample_pairs(seed, count):
    """Random pairs, and witnesses that are coloured or have further components."""
    rng = random.Random(seed)
    for _ in range(count):
        yield random_pair(rng, 10)
    for _, _, base in witnesses().values():
        plain, twisted, owners = cfi_pair(Graph.from_networkx(base))
        if plain.num_nodes <= 24:
            colours = [*(owners == rng.choice(owners)).astype(int), 0, 0, 1]
            extra = [(plain.num_nodes, plain.num_nodes + 1)]
            yield [shuffled(Graph(len(colours), g.edges.tolist() + extra, colours), rng) for g in (plain, twisted)]


def test_the_registry_holds_the_published_order():
    order = nx.DiGraph()
    for chain in ORDER:
        nx.add_path(order, chain.split())
    assert set(order) == set(wl.TESTS)
    for (first, weaker), (second, stronger) in product(enumerate(wl.TESTS.values()), repeat=2):
        assert refines(stronger, weaker) == nx.has_path(order, weaker.name, stronger.name)
        assert first <= second or not refines(stronger, weaker)


@pytest.mark.parametrize("name", UP_TO_2)
def test_rounds_agree_with_the_oracle(name):
    verdicts = set()
    for one, other in sample_pairs(name, 30):
        expected = naive_round([one.to_networkx(), other.to_networkx()], name)
        assert wl.compare(one, other, test=name).round == expected
        assert wl.equivalent(one, other, test=name) == (expected is None)
        assert (wl.TESTS[name].class_hash(one) == wl.TESTS[name].class_hash(other)) == (expected is None)
        verdicts.add(expected is None)
    assert verdicts == {True, False}


@pytest.mark.parametrize("step", witnesses())
def test_witnesses_have_their_profiles(step):
    nodes, profile, base = witnesses()[step]
    pair = naive_cfi(base)
    assert len(pair[0]) == nodes and wl.separating_tests(*pair, 3) == sorted(
        {*profile, "3-fwl"}, key=list(wl.TESTS).index
    )
    assert [name for name in UP_TO_2 if not wl.equivalent(*pair, test=name)] == [n for n in profile if n != "3-fwl"]
    assert wl.compare(*pair, test=step).round == naive_round(pair, step)
    for ours, theirs in zip(cfi_pair(Graph.from_networkx(base))[:2], pair, strict=True):
        assert isomorphic(ours, Graph.from_networkx(theirs))


def test_the_order_holds_and_node_order_does_not_matter():
    rng, profiles = random.Random(0), set()
    bases = [nx.gnm_random_graph(8, rng.randint(8, 10), seed) for seed in range(60)]
    pairs = [cfi_pair(Graph.from_networkx(base))[:2] for base in bases if max(dict(base.degree).values()) < 5]
    for one, other in [*pairs, *sample_pairs(0, 30)]:
        rounds = {name: wl.compare(one, other, test=name).round for name in UP_TO_2}
        for weaker, stronger in product(UP_TO_2, repeat=2):
            assert (
                not refines(wl.TESTS[stronger], wl.TESTS[weaker])
                or rounds[weaker] is None
                or rounds[stronger] is not None
            )
        for name in UP_TO_2:
            assert wl.compare(shuffled(other, rng), shuffled(one, rng), test=name).round == rounds[name]
            assert wl.equivalent(one, shuffled(one, rng), test=name)
        profiles.add(tuple(wl.separating_tests(one, other)))
        assert wl.separating_tests(one, other) == [name for name in UP_TO_2 if rounds[name] is not None]
    assert len(profiles) >= 5


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("basic", [60, 16, 60, 60, 60, 60, 60, 60, 60, 60]),
        ("regular", [50, 14, 50, 50, 50, 50, 50, 50, 50, 50]),
        ("cfi", [8, 12, 26, 41, 49, 50, 57, 49, 57, 60]),
    ],
)
def test_the_counts_on_brec(reference, name, counts):
    profiles = [wl.separating_tests(*pair) for pair in pairs_of(open_data(reference / "brec" / f"{name}.npy").graphs)]
    assert [sum(test in profile for profile in profiles) for test in UP_TO_2] == [0, *counts]


@pytest.mark.parametrize("name", BETWEEN)
def test_a_hash_collision_cannot_give_a_false_equivalent(name, monkeypatch):
    """The first attempt loses the signal: its rounds change nothing, or its prime confuses all walks."""
    pair = naive_cfi(witnesses()[name][2])
    expected, attempts = wl.compare(*pair, test=name).round, []
    if name in ("rwse", "rrwp-wl"):
        real, first = walks.fingerprints, walks.fixed_point(len(pair[0]), 0)
        monkeypatch.setattr(
            walks,
            "fingerprints",
            lambda a, point, diagonal: real(a, point, diagonal) * (point != first or bool(attempts.append(1))),
        )
    else:
        owner = node_tests if name == "spd-wl" else pair_tests.PairTest
        rounds = owner._rounds

        def stuck(*arguments):
            attempts.append(1)
            return rounds(*arguments) if len(attempts) > 1 else [next(rounds(*arguments))]

        monkeypatch.setattr(owner, "_rounds", stuck)
    assert wl.compare(*pair, test=name).round == expected and attempts


def test_fingerprints_are_exact_at_every_size():
    for size in (3, 64, 200):
        adjacency = adjacency_matrix(Graph.from_networkx(nx.gnp_random_graph(size, 0.7, 0)))
        ((prime, shift),) = walks.random_points(size, 1)
        assert all(prime % divisor for divisor in range(2, int(prime**0.5) + 1))
        step = np.array([row * pow(int(row.sum()) or 1, -1, prime) for row in adjacency.astype(np.int64)])
        expected, steps = step + shift * np.eye(size, dtype=np.int64), 1
        while steps < size:
            expected, steps = expected @ expected % prime, 2 * steps
        assert np.array_equal(walks.fingerprints(adjacency[None], (prime, shift), False)[0], expected)
        assert np.array_equal(walks.fingerprints(adjacency[None], (prime, shift), True)[0], expected.diagonal())


@pytest.mark.parametrize("name", BETWEEN)
def test_sizes_at_both_ends(name, monkeypatch):
    for size in (0, 1, 2):
        assert wl.equivalent(Graph(size, [], range(size)), Graph(size, [], range(size)[::-1]), test=name)
    assert not wl.equivalent(Graph(2), Graph(2, [(0, 1)]), test=name)
    with pytest.raises(ExpgenError, match="memory"):
        wl.compare(Graph(10**6), Graph(10**6, [(0, 1)]), test=name)
    monkeypatch.setattr(pair_tests, "_SPARSE_NODES", 0)
    assert wl.separating_tests(*naive_cfi(witnesses()[name][2])) == witnesses()[name][1]


def test_a_test_is_named_rightly_or_refused():
    assert wl.compare(nx.path_graph(3), nx.cycle_graph(3), test="5-FWL").level == 5
    for options, words in [({"test": "3-wl"}, "rwse, spd-wl"), ({"test": "swl", "level": 2}, "not both")]:
        with pytest.raises(ExpgenError, match=words):
            wl.equivalent(Graph(1), Graph(1), **options)

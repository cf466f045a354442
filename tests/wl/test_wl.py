import random
from itertools import combinations

import networkx as nx
import numba
import numpy as np
import pytest
import torch
from helpers import pairs_of, random_pair, shuffled
from oracles import naive_cfi, naive_wl, shrikhande
from torch_geometric.data import Data

from expgen import ExpgenError, Graph, encode, wl
from expgen.data import open as open_data
from expgen.graphs.graph import relabelled
from expgen.graphs.graphset import GraphSet
from expgen.support.compiled import compiled
from expgen.tasks.kinds.formula_pairs.families.tseitin import tseitin_pair
from expgen.wl import checker, folklore, refinement
from expgen.wl.partition import refine_partition


def partition(colours):
    return {frozenset(node for node, other in enumerate(colours) if other == colour) for colour in colours}


@pytest.mark.parametrize(("level", "count", "largest"), [(1, 300, 14), (2, 120, 10), (3, 30, 7), (4, 14, 6), (5, 2, 4)])
def test_verdicts_rounds_and_colours_agree_with_the_oracle(level, count, largest):
    rng, verdicts = random.Random(level), set()
    for _ in range(count):
        one, other = random_pair(rng, largest)
        expected, _ = naive_wl([one.to_networkx(), other.to_networkx()], level)
        assert wl.compare(one, other, level) == wl.Comparison(level, expected is None, expected)
        assert wl.equivalent(one, other, level) == (expected is None)
        (colours,) = naive_wl([one.to_networkx()], level)[1]
        diagonal = [colours[(node,) * level] for node in range(one.num_nodes)]
        assert partition(wl.stable_colours(one, level).tolist()) == partition(diagonal)
        verdicts.add(expected is None)
    assert verdicts == {True, False} or level == 5


def hard_pairs():
    """Equivalent at level 2 and separated at level 3, so that the levels above 2 have work to do."""
    rook = nx.convert_node_labels_to_integers(nx.cartesian_product(nx.complete_graph(4), nx.complete_graph(4)))
    return [naive_cfi(nx.complete_graph(4)), (rook, shrikhande())]


@pytest.mark.parametrize("pair", hard_pairs(), ids=["cfi", "rook"])
@pytest.mark.parametrize("level", [2, 3, 4])
def test_pairs_that_need_level_3_agree_with_the_oracle(pair, level):
    expected = naive_wl(pair, level)[0]
    assert wl.compare(*pair, level).round == expected and (expected is None) == (level == 2)


def test_level_5_sees_the_cliques_that_only_the_rooks_graph_has():
    rook, other = hard_pairs()[1]
    assert [max(map(len, nx.find_cliques(graph))) for graph in (rook, other)] == [4, 3]
    assert wl.compare(rook, other, 5).round == 0


def incremented(number):
    return number + 1


@pytest.mark.parametrize("damage", ["empty index", "unwritable"])
def test_a_broken_numba_cache_does_no_harm(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def run():
        return str(compiled(incremented)(1))  # compiled afresh, as in a new process

    assert run() == "2" and list(tmp_path.rglob("*.nbi"))
    for index in list(tmp_path.rglob("*.nbi")):
        index.unlink()
        index.touch() if damage == "empty index" else index.mkdir()
    assert run() == "2"
    assert damage != "empty index" or all(index.stat().st_size for index in tmp_path.rglob("*.nbi"))


def test_the_notice_of_compiling_lets_generated_functions_compile():
    exec("def generated(): return 1", names := {})
    assert numba.njit(names["generated"])() == 1


def test_component_by_component_agrees_with_the_oracle():
    rng, levels = random.Random(0), set()
    for _ in range(40):
        sizes = [[3, 3, 4], [6, 4], [5, 5], [10], [4, 3, 3]]
        pair = [nx.disjoint_union_all([*map(nx.cycle_graph, rng.choice(sizes)), nx.path_graph(3)]) for _ in range(2)]
        expected = None if naive_wl(pair, 2)[0] is None else 2
        assert wl.separating_level(*pair, max_level=3) == expected
        levels.add(expected)
    assert levels == {None, 2}


def test_the_compiled_level_1_agrees_with_the_oracle_and_ignores_node_order():
    rng = random.Random(5)
    for _ in range(300):
        one, other = random_pair(rng, 24)
        expected, _ = naive_wl([one.to_networkx(), other.to_networkx()], 1)
        assert refine_partition(GraphSet.of([one, other]).union(), one.num_nodes)[1] == expected
        colours, names = refine_partition(one)[0], np.random.default_rng(0).permutation(one.num_nodes)
        assert partition(colours.tolist()) == partition(wl.stable_colours(one).tolist())
        assert np.array_equal(refine_partition(relabelled(one, names))[0][names], colours)


def test_large_graphs_run_to_stability():
    path = Graph.from_networkx(nx.path_graph(6000))
    other = Graph.from_networkx(nx.disjoint_union(nx.path_graph(3000), nx.cycle_graph(3000)))
    small = wl.compare(nx.path_graph(60), nx.disjoint_union(nx.path_graph(30), nx.cycle_graph(30)))
    assert (small.round, wl.compare(path, other).round) == (16, 1501)
    assert wl.equivalent(path, shuffled(path, random.Random(0)))
    assert len(set(wl.stable_colours(path).tolist())) == 3000
    keys = refinement.class_keys(GraphSet.of([path, other, shuffled(path, random.Random(1))]))
    assert keys[0] == keys[2] != keys[1]


@pytest.mark.parametrize("level", [3, 4])
def test_the_kernels_equal_the_numpy_rounds(level, monkeypatch):
    rng = np.random.default_rng(0)
    values = list(rng.integers(2**32, size=(level, *[11] * level), dtype=np.uint32))
    masks = rng.integers(2**32, size=level, dtype=np.uint32)
    plain = folklore._signatures(values, masks)
    monkeypatch.setattr(folklore, "_KERNEL_WORK", 0)
    assert np.array_equal(folklore._signatures(values, masks), plain)


def test_one_graph_against_several_agrees_with_the_oracle():
    rng, verdicts = random.Random(0), set()
    for _ in range(40):
        one, *others = (Graph.from_networkx(nx.random_regular_graph(2, 9, rng.randrange(10**6))) for _ in range(3))
        expected = all(naive_wl([one.to_networkx(), other.to_networkx()], 2)[0] is not None for other in others)
        assert wl.TESTS["2-fwl"].separates_from_all(one, others) == expected
        verdicts.add(expected)
    assert verdicts == {True, False}


def test_every_kind_of_graph_is_taken_with_its_colours():
    ours = encode([[1, 2], [-1]])
    arcs = torch.tensor(np.concatenate([ours.edges, ours.edges[:, ::-1]]).T)
    types = torch.tensor(ours.colours)
    for other in (ours.to_networkx(), Data(torch.eye(2)[types], arcs), Data(types[:, None], arcs)):
        assert wl.equivalent(ours, other, 2)
    assert not wl.equivalent(ours, Data(torch.eye(2)[1 - types], arcs))

    def edge(*colours, name="colour"):
        graph = nx.Graph([("a", "b")])
        nx.set_node_attributes(graph, dict(zip("ab", colours, strict=True)), name)
        return graph

    assert not wl.equivalent(edge(1, 111), edge(11, 11))
    assert not wl.equivalent(edge("x", "y"), edge("x", "z"))
    assert wl.equivalent(edge("x", [1]), edge([1], "x"))
    assert not wl.equivalent(edge(1, 2, name="atom"), edge(1, 1, name="atom"), node_attr="atom")


@pytest.mark.parametrize("level", [1, 2, 3])
def test_empty_graphs_and_different_sizes(level):
    assert wl.equivalent(Graph(0), nx.Graph(), level)
    assert wl.compare(Graph(0), Graph(1), level).round == 0
    assert wl.separating_level(nx.cycle_graph(3), nx.cycle_graph(6), level) == 1
    assert wl.stable_colours(Graph(0), level).tolist() == []


@pytest.mark.parametrize(
    ("graph", "word"),
    [
        (nx.MultiGraph([(0, 1), (0, 1)]), "multi-edge"),
        (Data(edge_index=torch.tensor([[0, 1, 0, 1], [1, 0, 1, 0]]), num_nodes=2), "multi-edge"),
        ("a graph", "expected"),
    ],
)
def test_unsupported_graphs_are_refused_by_name(graph, word):
    with pytest.raises(ExpgenError, match=word):
        wl.equivalent(graph, Graph(2))


def test_a_level_that_cannot_fit_is_refused():
    with pytest.raises(ExpgenError, match="memory"):
        wl.compare(nx.cycle_graph(2000), nx.path_graph(2000), 4)


@pytest.mark.parametrize(
    ("base", "level"),
    [
        (nx.cycle_graph(5), 2),
        (nx.complete_bipartite_graph(2, 3), 2),
        (nx.ladder_graph(4), 2),
        (nx.complete_graph(4), 3),
        (nx.complete_bipartite_graph(3, 3), 3),
        (nx.circular_ladder_graph(3), 3),
        (nx.cubical_graph(), 3),
        (nx.complete_graph(5), None),
        (nx.petersen_graph(), None),
    ],
)
def test_tseitin_levels_follow_treewidth(base, level):
    assert wl.separating_level(*map(encode, tseitin_pair(Graph.from_networkx(base))), max_level=3) == level


@pytest.mark.parametrize(("name", "separated"), [("basic", 60), ("regular", 50), ("str", 0), ("cfi", 60)])
def test_brec(reference, name, separated):
    pairs = pairs_of(open_data(reference / "brec" / f"{name}.npy").graphs)
    levels = [wl.separating_level(*pair, max_level=2) for pair in pairs]
    assert (levels.count(1), levels.count(2)) == (0, separated)


def test_strongly_regular_graphs_need_level_3(reference):
    graphs = open_data(reference / "misc" / "sr25.g6").graphs
    assert [wl.separating_level(*pair) for pair in combinations(graphs, 2)] == [3] * 105


def test_published_exp_is_separated_in_round_2(reference):
    pairs = pairs_of(open_data(reference / "exp" / "GRAPHSAT.txt").graphs)
    assert [(wl.equivalent(*pair), wl.compare(*pair, 2).round) for pair in pairs] == [(True, 2)] * 600


@pytest.mark.parametrize(("vertices", "level"), [(4, 3), (5, 4)])
def test_marking_a_node_never_separates_below_the_true_level(vertices, level):
    """The CFI pair of the complete graph on k + 1 vertices is first separated at level k."""
    rng = random.Random(0)
    plain, twisted = (Graph.from_networkx(graph) for graph in naive_cfi(nx.complete_graph(vertices)))
    for marked_level in (2, 3):
        assert not checker._separated_by_marking(plain, shuffled(plain, rng), marked_level)
        found = checker._separated_by_marking(plain, shuffled(twisted, rng), marked_level)
        assert found == (marked_level + 1 >= level)


@pytest.mark.parametrize("function", [wl.equivalent, wl.compare, wl.separating_level, wl.separating_tests])
def test_edge_attributes_are_types_or_ignored_or_refused(function):
    import torch
    from torch_geometric.data import Data

    edges = torch.tensor([[0, 1], [1, 0]])
    in_pyg = [Data(edge_index=edges, edge_attr=torch.full((2, 1), value), num_nodes=2) for value in (1.0, 2.0)]
    in_networkx = [nx.Graph([(0, 1, {"colour": colour})]) for colour in ("red", "blue")]
    with pytest.raises(ExpgenError, match="ignore_edge_attrs=True"):
        function(*in_networkx)
    assert function(*in_pyg) == function(*in_networkx, edge_attr="colour") != function(in_pyg[0], in_pyg[0])
    for one, other in (in_pyg, in_networkx):
        assert function(one, other, ignore_edge_attrs=True) == function(one, one)

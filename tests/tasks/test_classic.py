import networkx as nx
import numpy as np
import pytest
from helpers import pairs_of, stored
from oracles import naive_satisfiable, naive_wl, same_graph, wl_hash

import expgen
from expgen import wl
from expgen.data import open as open_data
from expgen.graphs.cores import pair_cores
from expgen.tasks.kinds.formula_pairs.certify import certified_pairs
from expgen.tasks.kinds.formula_pairs.families.classic import Classic


def test_the_main_job_holds_under_independent_checks(made):
    graphs = stored(made())
    assert graphs.graph_data["y"].tolist() == [1, 0] * 600
    formulas = [expgen.decode(graph) for graph in graphs]
    assert [naive_satisfiable(formula) for formula in formulas] == [True, False] * 600
    assert {len(clause) for formula in formulas for clause in formula} == {2, 3, 4, 5}
    hashes = [wl_hash(graph) for graph in graphs]
    assert hashes[::2] == hashes[1::2] and len(set(hashes)) == 600
    assert all(nx.is_planar(graph.to_networkx()) for graph in graphs.take(range(200)))
    assert all(wl.separating_level(*pair) == 2 for pair in pairs_of(graphs))
    for pair in pairs_of(graphs)[:3]:
        assert naive_wl([graph.to_networkx() for graph in pair], 2)[0] is not None


@pytest.mark.parametrize("seed", [0, 1, 2**128 - 1])
def test_sizes_match_the_published_ones_in_every_fold(made, seed):
    sizes = stored(made(seed=seed) if seed else made()).num_nodes
    assert sizes.max() <= 64
    assert sizes.mean() == pytest.approx(44.45, rel=0.1)
    assert np.ptp(sizes.reshape(10, -1).mean(axis=1)) < 2.5


def test_node_positions_give_nothing_away(made):
    graphs = stored(made())
    firsts = graphs.node_bounds[:-1]
    for values in (graphs.colours, graphs.node_data["core_mask"]):
        assert values[firsts].mean() == pytest.approx(values.mean(), abs=0.06)


def test_the_cores_are_the_published_ones(made, reference):
    def cores(graphs):
        return sorted(pair_cores(graphs.take(range(80)))[2], key=lambda core: core[0].num_nodes)

    published = open_data(reference / "exp" / "GRAPHSAT.pkl").graphs
    assert published.graph_data["y"][:2].tolist() == [1, 0]
    matches = zip(cores(stored(made())), cores(published), strict=True)
    assert [same_graph(ours[side], theirs[side]) for ours, theirs in matches for side in (0, 1)] == [True] * 6


def test_cexp_corrupts_the_even_pairs(made):
    graphs = stored(made(corrupt=0.5))
    assert graphs.graph_data["corrupted"].tolist() == [1, 1, 0, 0] * 300
    assert graphs.graph_data["level"].tolist() == [1, 1, 2, 2] * 300
    assert [wl.separating_level(*pair) for pair in pairs_of(graphs)] == [1, 2] * 300
    formulas = [expgen.decode(graph) for graph in graphs]
    assert [naive_satisfiable(formula) for formula in formulas] == [True, False] * 600
    assert max(len(clause) for formula in formulas for clause in formula) == 5
    assert set(graphs.graph_data["core_id"].tolist()) == {0, 1, 2}


@pytest.mark.parametrize(("share", "count"), [(0.1, 4), (0.3, 12), (1, 40)])
def test_other_shares_are_exact(made, share, count):
    assert stored(made(pairs=40, corrupt=share)).graph_data["corrupted"].sum() == 2 * count


@pytest.mark.parametrize(("least", "most"), [(None, 30), (40, 44), (50, 50), (150, None), (None, 200)])
def test_size_options_are_kept(made, least, most):
    sizes = stored(made(pairs=30, min_nodes=least, max_nodes=most)).num_nodes
    assert (least or 0) <= sizes.min() and sizes.max() <= (most or 200)
    assert most != 200 or sizes.max() > 150


def test_a_wrong_embedding_of_a_core_is_refused(monkeypatch):
    rotation_of = Classic.rotation_of
    monkeypatch.setattr(Classic, "rotation_of", lambda self, core: list(map(sorted, rotation_of(self, core))))
    assert "not planar" in certified_pairs(Classic(sizes=Classic.default_sizes), 0, 3).outcomes

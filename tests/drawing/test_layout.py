from fractions import Fraction
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from helpers import pairs_of, stored
from oracles import naive_cfi
from scipy.spatial.distance import pdist

from expgen import Graph, encode
from expgen.drawing import pictures
from expgen.drawing.alignment import matching
from expgen.drawing.layout import node_positions, pair_positions
from expgen.graphs.graph import relabelled
from expgen.target import Target
from expgen.tasks.kinds.formula_pairs.families.classic import classic_core
from expgen.training.curves import plot_curves


def crossing_pairs(segments):
    """In exact arithmetic, and by solving for the point where two lines meet."""
    exact = [[tuple(map(Fraction, point)) for point in segment] for segment in np.asarray(segments).tolist()]
    count = 0
    for ((ax, ay), (bx, by)), ((cx, cy), (dx, dy)) in combinations(exact, 2):
        if determinant := (bx - ax) * (dy - cy) - (by - ay) * (dx - cx):
            along = ((cx - ax) * (dy - cy) - (cy - ay) * (dx - cx)) / determinant
            other = ((cx - ax) * (by - ay) - (cy - ay) * (bx - ax)) / determinant
            count += 0 < along < 1 and 0 < other < 1
    return count


@pytest.mark.parametrize(
    "source", [nx.complete_graph(4), nx.dodecahedral_graph(), nx.complete_bipartite_graph(2, 7), nx.petersen_graph()]
)
def test_just_the_planar_graphs_have_no_crossings(source):
    graph = Graph.from_networkx(source)
    assert (crossing_pairs(node_positions(graph)[graph.edges]) == 0) == nx.is_planar(source)


@pytest.mark.parametrize(
    "options", [{"pairs": 10}, {"family": "searched", "pairs": 12, "planar": True, "balance": False}]
)
def test_planar_pairs_are_drawn_without_crossings(made, options):
    graphs = stored(made(**options))
    assert crossing_pairs(np.random.default_rng(0).random((graphs[0].num_nodes, 2))[graphs[0].edges]) > 0
    for number, pair in enumerate(pairs_of(graphs)[:2]):
        figure = pictures.draw_pair(graphs, Target(), (2 * number, 2 * number + 1), None)
        for axes, graph in zip(figure.axes, pair, strict=True):
            segments = axes.collections[0].get_segments()
            assert len(segments) == graph.num_edges and crossing_pairs(segments) == 0
            assert len(np.unique(np.concatenate(segments), axis=0)) == graph.num_nodes  # no two nodes in one place


def test_graphs_that_share_no_plane_drawing_keep_most_nodes_in_place():
    one, other = map(encode, classic_core(2))
    core = np.ones(one.num_nodes, bool)
    sides = [one, relabelled(other, matching(one, other, (core, core)))]
    ours, theirs = pair_positions(sides, core)
    assert [crossing_pairs(points[side.edges]) for points, side in zip((ours, theirs), sides, strict=True)] == [0, 0]
    moved = np.sort(np.linalg.norm(ours - theirs, axis=1))
    assert moved[-1] > 0.5 and moved[-5] < 0.2


def test_nodes_with_the_same_distances_do_not_hide_each_other():
    points = node_positions(Graph.from_networkx(naive_cfi(nx.wheel_graph(6))[0]))
    assert pdist(points).min() > 0.25


def test_titles_can_be_left_out_and_pdfs_have_truetype_fonts(cli, made, tmp_path):
    cli("draw --no-title --out a.svg", made(pairs=10))
    cli("draw --out a.pdf", made(pairs=10))
    cli("draw --out titled.svg", made(pairs=10))
    titles = [
        [words in (tmp_path / name).read_text() for words in ("expgen-classic", "graph 0")]
        for name in ("a.svg", "titled.svg")
    ]
    content = (tmp_path / "a.pdf").read_bytes()
    assert titles == [[False, False], [True, True]] and b"/Type3" not in content and b"/FontFile2" in content


def test_a_model_keeps_its_colour_across_panels():
    def result(model):
        return {"model": model, "metric": "accuracy", "runs": [{"curve": [{"epoch": 1, "valid": 0.5}]}]}

    panels = pictures.new_figure(4, 2).subplots(1, 2)
    for axes, models in zip(panels, ("abc", "ca"), strict=True):
        plot_curves(axes, list(map(result, models)), None, list("abc"))
    first, second = ({line.get_label(): line.get_color() for line in axes.lines} for axes in panels)
    assert second.items() < first.items() and len(set(first.values())) == 3

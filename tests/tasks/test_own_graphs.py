"""`make-task` on molecules, directed and typed graphs, classes of graphs, and numbers. networkx checks the results."""

import csv
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
from arc_oracles import naive_separates
from helpers import assign, copy_of, forge, pairs_of, reseal

import expgen
from expgen import ExpgenError
from expgen.data import open as open_data
from expgen.graphs.graph import all_arcs
from expgen.support.randomness import Stream
from expgen.target import Target
from expgen.tasks.kinds.any_label import moves, starts
from expgen.tasks.kinds.any_label.judge import Judge
from expgen.tasks.kinds.any_label.twins import Space, Twins
from expgen.tasks.labels.built_in import BuiltInLabel
from expgen.wl.registry import named_test

SMALL = {"kind": "task", "pairs": 12, "min_nodes": 10, "max_nodes": 14, "extrapolate": "none"}
DIRECTED = SMALL | {"label": "directed-triangle", "edge_types": 2, "node_types": 2}
WIENER = SMALL | {"label": "wiener-index", "where": "planar"}
MOLECULES = [
    *(f"c1ccccc1{'C' * chain}c1ccc({end})cc1" for chain in range(6) for end in ("O", "N", "Cl", "C(=O)[O-]")),
    "Oc1ccc(cc1)-c1ccccc1",  # the first again
    "CCO",
    "C1CC1C1CC1.O",
    "C1CCCC1C1CCCC1",
]


def has_6_ring(graph):
    assert all({"element", "charge", "hydrogens"} == set(atom) for atom in graph.nodes.values())
    return any(len(cycle) == 6 for cycle in nx.simple_cycles(graph, length_bound=6))


def certified_pairs(dataset, test="1-wl"):
    """Return each pair in networkx's form, with its labels, once the oracle and `verify` have agreed with it."""
    data = open_data(dataset)
    for pair in pairs_of(data.graphs):
        assert not naive_separates([(g.colours.tolist(), set(map(tuple, all_arcs(g).tolist()))) for g in pair], test)
    assert expgen.verify(dataset)
    graphs = [graph.to_networkx(data.target.legend) for graph in data.graphs]
    return graphs, data.target.labels(data.graphs).tolist()


@pytest.fixture
def molecules(tmp_path):
    (tmp_path / "molecules.smi").write_text("\n".join(MOLECULES))
    return tmp_path / "molecules.smi"


@pytest.mark.parametrize("space", [Space(), Space(False, 2, 3), Space(True, 2, 2), Space(True, 2, 2, True)])
def test_every_move_keeps_the_two_graphs_equivalent(space):
    used, differing = set(), 0
    for seed in range(25):
        rng = Stream.at(seed)
        twins = moves.first_cell(rng, space, most_nodes=30)
        while twins.nodes < 24:
            move = rng.pick([*moves.GROWING, *moves.MIXING]) if twins.one else moves.add_cell
            if moved := move(rng, twins):
                twins = moved
                used.add(move)
        assert twins.nodes <= 30
        for edges in twins.sides:
            assert len({edge[:2] for edge in edges}) == len(edges) and all(u != v for u, v, _ in edges)
        # With the cells for colours, equivalence means that the partition is equitable.
        cells = list(zip(twins.cell_numbers(), twins.colours, strict=True))
        graphs = [(cells, set(map(tuple, all_arcs(twins.graph(edges)).tolist()))) for edges in twins.sides]
        assert not naive_separates(graphs, "1-wl-in" if space.incoming_only else "1-wl")
        differing += naive_separates(graphs, "1-wl")
    assert used == {*moves.GROWING, *moves.MIXING} and bool(differing) == space.incoming_only


def test_a_graph_that_gained_only_isolated_nodes_does_not_keep_its_labels():
    label = BuiltInLabel("in-triangle").for_task(Target(paired=True))
    judge = Judge(label, Space(), named_test("1-wl"), None, [], needs_connected=False)
    graphs = nx.cycle_graph(6), nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    twins = Twins(
        Space(), (tuple(range(6)),), (0,) * 6, *(Space().edges_of(expgen.Graph.from_networkx(g)) for g in graphs)
    )
    larger = judge.pair_of(twins.with_cell((6,), 0), judge.pair_of(twins))
    assert list(map(len, larger.labels)) == [7, 7]


def test_lifts_of_molecules_are_molecules(cli, molecules, tmp_path):
    from rdkit import Chem

    dataset = expgen.make_task(has_6_ring, like=molecules, out="rings")
    graphs, labels = certified_pairs(dataset)
    assert labels == [1, 0] * 24 == list(map(has_6_ring, graphs)) and all(map(nx.is_connected, graphs))

    data = open_data(dataset)
    sources = data.graphs.graph_data["start_id"][::2].tolist()
    assert len(set(sources)) == len(sources) and not {0, 24} <= set(sources)
    for name, rows in data.splits.items():
        copies = 3 if name == "extrapolation-3-lifts" else 2
        for row in rows:
            atoms = Counter(atom.GetSymbol() for atom in Chem.MolFromSmiles(MOLECULES[sources[row // 2]]).GetAtoms())
            assert Counter(dict(graphs[row].nodes(data="element")).values()) == {
                e: copies * n for e, n in atoms.items()
            }
    assert len(data.splits) == 4

    summary = " ".join(cli("info rings").out.split())
    assert "Of the 28 sources that were tried, 24 gave a pair" in summary
    assert all(f"{why} (1)" in summary for why in ("earlier source", "cycles", "disconnected", "their labels"))
    assert cli("export rings --format smiles --out smiles").status == 0
    rows = [row for path in (tmp_path / "smiles").glob("*.csv") for row in csv.DictReader(path.open())]
    six_ring = Chem.MolFromSmarts("*1~*~*~*~*~*~1")
    assert len(rows) == 48 and all(
        Chem.MolFromSmiles(r["smiles"]).HasSubstructMatch(six_ring) == int(r["y"]) for r in rows
    )


def test_a_run_of_lifts_resumes_and_any_executor_gives_the_same_digest(molecules, tmp_path):
    def stop(stage, done, total):
        if stage.startswith("extrapolation"):
            raise KeyboardInterrupt

    whole = expgen.make_task("diameter", like=molecules, out=tmp_path / "a")
    with pytest.raises(KeyboardInterrupt):
        expgen.make_task("diameter", like=molecules, out=tmp_path / "b", progress=stop)
    stages = set()
    with ThreadPoolExecutor(2) as executor:
        resumed = expgen.make_task(
            "diameter",
            like=molecules,
            out=tmp_path / "b",
            executor=executor,
            progress=lambda stage, *_: stages.add(stage),
        )
    assert stages == {"extrapolation-3-lifts"} and resumed.manifest == whole.manifest
    assert expgen.make_task("diameter", like=molecules, out=tmp_path / "a").up_to_date
    with pytest.raises(ExpgenError, match="lower pairs"):
        expgen.make_task("diameter", 100, like=molecules, out=tmp_path / "c")


def random_network(rng):
    """A multigraph with no symmetry, with loops, and with a relation that is rare."""
    graph = nx.MultiDiGraph(nx.gnp_random_graph(6, 0.35, rng.randrange(10**6), directed=True))
    graph.add_edges_from([(0, 0), (1, 2)], relation="extra")
    for number, (*_, attributes) in enumerate(graph.edges(data=True)):
        attributes.setdefault("relation", "rare" if rng.random() < 0.01 else "ab"[number % 2])
    nx.set_node_attributes(graph, {node: rng.choice("xyz") for node in graph}, "role")
    return graph


def on_a_triangle(graph):
    assert isinstance(graph, nx.MultiDiGraph) and all(role for _, role in graph.nodes(data="role"))
    found = {node for cycle in nx.simple_cycles(graph, length_bound=3) if len(cycle) == 3 for node in cycle}
    return {node: node in found for node in graph}


@pytest.mark.parametrize("label", [on_a_triangle, "reaches", "common-neighbour"])
def test_lifts_of_a_function_keep_types_and_directions_for_labels_of_nodes_and_links(tmp_path, label):
    options = {"like": random_network, "node_attr": "role", "edge_attr": "relation", "out": tmp_path}
    dataset = expgen.make_task(label, 10, per="node" if callable(label) else None, **options)
    graphs, labels = certified_pairs(dataset)
    assert all(nx.number_of_selfloops(graph) == len(graph) // 6 for graph in graphs)
    if callable(label):
        assert labels == [value for graph in graphs for value in on_a_triangle(graph).values()]
    if label == "reaches":
        assert labels == [nx.has_path(graph, u, v) for graph in graphs for u in graph for v in graph if u != v]
    assert expgen.audit_dataset(dataset, max_level=1)["by_round"][-1]["best_accuracy"] == 0.5


def test_an_attribute_must_be_kept_or_dropped(tmp_path):
    graphs = [random_network(Stream.at(seed)) for seed in range(9)]
    for origin in ({"like": random_network}, {"family": random_network}, {"like": graphs}, {"among": graphs}):
        with pytest.raises(ExpgenError, match=r"node attribute role.*node_attr='role'.*drop='role'"):
            expgen.make_task("directed-triangle", 3, edge_attr="relation", out=tmp_path, **origin)
    assert expgen.make_task("directed-triangle", like=graphs, edge_attr="relation", drop="role", out=tmp_path)


def test_directed_typed_graphs_are_grown(made, cli):
    graphs, labels = certified_pairs(made(**DIRECTED))
    assert labels == [1, 0] * 12 == [np.trace(np.linalg.matrix_power(nx.to_numpy_array(g), 3)) > 0 for g in graphs]
    assert {kind for graph in graphs for *_, kind in graph.edges(data="type")} == {0, 1}
    assert {colour for graph in graphs for _, colour in graph.nodes(data="colour")} == {0, 1}
    assert all(type(graph) is nx.DiGraph and nx.is_weakly_connected(graph) for graph in graphs)
    again = cli(made(**DIRECTED).manifest["command"].removeprefix("expgen ") + " --jobs 2 --json").json
    assert again["digest"] == made(**DIRECTED).digest


def test_feed_forward_loops_are_labelled_rightly(made):
    graphs, labels = certified_pairs(made(**SMALL, label="feed-forward-loop"))
    matrices = map(nx.to_numpy_array, graphs)
    assert labels == [1, 0] * 12 == [(arcs @ arcs * arcs).any() for arcs in matrices]


def has_a_sink(graph):
    return min(degree for _, degree in graph.out_degree) == 0


def test_what_1_wl_determines_has_no_pair_unless_only_incoming_arcs_count(tmp_path, monkeypatch):
    monkeypatch.setattr(starts, "_LATER_DRAWS", 0)
    for label in (nx.is_directed_acyclic_graph, has_a_sink):
        with pytest.raises(ExpgenError, match="1-WL determines this label on all the connected directed graphs"):
            expgen.make_task(label, directed=True, out=tmp_path)
    dataset = expgen.make_task(has_a_sink, 8, directed=True, equivalent_under="1-wl-in", extrapolate=[], out=tmp_path)
    graphs, labels = certified_pairs(dataset, "1-wl-in")
    assert labels == [1, 0] * 8 == list(map(has_a_sink, graphs))


def bipartite_cubic(rng):
    return nx.circular_ladder_graph(2 * rng.randrange(3, 20))


def test_where_keeps_the_partners_of_a_family_in_its_class(cli):
    free = expgen.make_task("planar", 8, family=bipartite_cubic, out="free")
    assert not all(map(nx.is_bipartite, certified_pairs(free)[0]))
    assert "In 8 pairs, only one graph comes from" in cli("info free").out and "--where" in cli("info free").out
    assert "outside the class bipartite" in cli("verify free --where bipartite").out

    kept = expgen.make_task("planar", 8, family=bipartite_cubic, where=[nx.is_bipartite, "max-degree-3"], out="kept")
    assert all(map(nx.is_bipartite, certified_pairs(kept)[0]))
    assert "is_bipartite" in expgen.verify(kept).unchecked[0]
    assert not expgen.verify(kept, where=nx.is_bipartite).unchecked


@pytest.mark.parametrize("condition", ["bipartite", "max-degree-2"])
def test_verify_checks_a_built_in_class_unasked(made, cli, tmp_path, condition):
    reseal(root := copy_of(made(**WIENER), tmp_path), lambda manifest: manifest["options"].update(where=[condition]))
    assert f"where: outside the class {condition}" in cli("verify", root).out


def test_numbers_have_a_floor_that_a_bounded_model_cannot_pass(made, cli):
    dataset = made(**WIENER)
    graphs, labels = certified_pairs(dataset)
    assert labels == [[nx.wiener_index(graph)] for graph in graphs] and all(map(nx.is_planar, graphs))
    (first,), (second,) = labels[-2:]  # the test split
    floor = abs(first - second) / 2
    assert floor > 0 and dataset.manifest["splits"][-1]["summary"]["floor"] == {"wiener-index": floor}

    outcome = cli("baseline --model gin --epochs 2 --table scores.json", dataset)
    with open("scores.json") as file:
        scores = json.load(file)["results"][0]["test"]["test"]
    assert scores["mae"]["mean"] >= scores["floor_mae"]["mean"] == floor and "floor" in outcome.out
    assert scores["order_accuracy"]["mean"] == 0.5


def test_verify_catches_a_wrong_number(made, cli, tmp_path):
    def change(arrays):
        arrays["y"] = arrays["y"].astype(np.float64)
        assign("y", 0, lambda value: value + 0.5)(arrays)

    forge(root := copy_of(made(**WIENER), tmp_path), change)
    assert "pair 0: label" in cli("verify", root).out


def test_what_a_function_returns_decides_between_classes_and_numbers(tmp_path):
    def whole(graph):
        return int(nx.wiener_index(graph))

    def both(graph):
        return whole(graph), nx.transitivity(graph)

    def make(label, **options):
        options = {"pairs": 6, "max_nodes": 16, "extrapolate": [], "balance": False} | options
        return open_data(expgen.make_task(label, out=tmp_path, force=True, **options))

    with pytest.raises(ExpgenError, match=r"over 32 different labels.*regression=True"):
        make(whole, pairs=60)
    assert make(whole).target.values == () and make(whole, regression=True).target.values == ("whole",)
    data = make(both)
    assert np.allclose(data.target.labels(data.graphs), [both(graph.to_networkx()) for graph in data.graphs])
    data = make(whole, min_gap=3)
    assert np.abs(np.diff(data.target.labels(data.graphs).reshape(-1, 2))).min() >= 3


def test_a_gap_within_rounding_error_is_no_gap(tmp_path, molecules):
    def mean_degree(graph):
        return sum(degree / len(graph) for _, degree in graph.degree) + 1e-12 * nx.diameter(graph)

    with pytest.raises(ExpgenError, match=r"no pair was found.*alike in their labels"):
        expgen.make_task(mean_degree, like=molecules, out=tmp_path / "out")


def test_the_floor_of_numbers_on_nodes_is_the_audits_lowest_error(tmp_path, molecules):
    dataset = expgen.make_task(
        nx.closeness_centrality, 2, per="node", like=molecules, extrapolate=[], out=tmp_path / "a"
    )
    (floor,) = dataset.manifest["splits"][0]["summary"]["floor"].values()
    assert 0 < floor == pytest.approx(expgen.audit_dataset(dataset, max_level=1)["tests"][0]["lowest_mae"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("planar --where round", "max-degree-N"),
        ("planar --like molecules.smi --among molecules.smi", "not both"),
        ("planar --like molecules.smi --extrapolate 50:60", "3-lifts or none"),
        ("planar --node-attr atom", "needs --like"),
        ("planar --min-gap -1", "--min-gap"),
        ("planar --directed --equivalent-under rwse", "not defined on directed graphs"),
        ("directed-triangle --like molecules.smi", "yours are undirected"),
    ],
)
def test_bad_options_are_refused(cli, molecules, arguments, words):
    assert cli(f"make-task --label {arguments}").refused(words)

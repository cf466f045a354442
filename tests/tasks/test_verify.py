import json
import random
from functools import partial

import numpy as np
import pytest
from helpers import assign, copy_of, forge, repeat_first_item, reseal, stored

import expgen
from expgen.graphs.graph import subgraph
from expgen.tasks.kinds import csl
from expgen.tasks.kinds.formula_pairs.families import FORMULA_FAMILIES
from expgen.tasks.kinds.node_tasks import labels
from expgen.tasks.kinds.node_tasks.labels import TASKS


def move_an_edge(arrays):
    """In graph 6, move a clause's edge to another literal."""
    nodes, edges = arrays["num_nodes"][:6].sum(), arrays["num_edges"][:6].sum()
    types = arrays["node_type"][nodes : nodes + arrays["num_nodes"][6]]
    own = arrays["edges"][edges : edges + arrays["num_edges"][6]]
    row = next(row for row, (u, v) in enumerate(own) if types[u] == 0 and types[v] == 1)
    taken = own[(own == own[row, 0]).any(axis=1)]
    own[row, 1] = next(v for v in np.flatnonzero(types == 1)[::-1] if v not in taken)


SEARCHED = {"family": "searched", "pairs": 150, "balance": False}


@pytest.mark.parametrize(
    ("options", "change", "expected"),
    [
        ({"pairs": 10}, assign("y", 7, lambda y: 1 - y), "pair 3: label"),
        ({"pairs": 10}, assign("y", [6, 7], lambda y: 1 - y), "pair 3: label"),
        ({"pairs": 10}, move_an_edge, "pair 3: level"),
        ({"pairs": 10}, assign("level", [6, 7], lambda level: level + 1), "pair 3: level"),
        ({"pairs": 10}, assign("corrupted", [6, 7], lambda flag: 1), "pair 3: corrupted"),
        ({"pairs": 10}, assign("connected", [6, 7], lambda flag: 1), "pair 3: connected"),
        ({"pairs": 10}, assign("core_id", [18, 19], lambda core: 9), "pair 9: core_id"),
        ({"pairs": 10}, assign("core_id", [18, 19], lambda core: (core + 1) % 3), "pair 9: core_id"),
        ({"pairs": 10}, assign("core_mask", 0, lambda flag: 1 - flag), "pair 0: core"),
        ({"pairs": 10}, assign("node_type", 0, lambda kind: 1 - kind), "pair 0: well formed"),
        ({"pairs": 10}, repeat_first_item, "pair 1: no repeats"),
        (SEARCHED, assign("planar", slice(None), lambda flag: 1), "planar: a graph is not planar"),
        ({"kind": "triangle", "graphs": 10}, assign("label", 45, lambda y: 1 - y), "train graph 2: label: node 5"),
        ({"kind": "triangle", "graphs": 10}, assign("edges", (0, 0), lambda node: 19), "train graph 0: "),
        ({"kind": "triangle", "graphs": 10}, lambda arrays: repeat_first_item(arrays, 1), "train graph 1: no repeats"),
        ({"kind": "triangle", "graphs": 10, "task": "mds"}, assign("label", 0, lambda y: 1 - y), "graph 0: label"),
    ],
)
def test_verify_catches_a_planted_fault_under_valid_checksums(cli, made, tmp_path, options, change, expected):
    root = copy_of(made(**options), tmp_path)
    forge(root, change)
    outcome = cli("verify", root)
    assert outcome.status == 1 and expected in outcome.out and "checksum" not in outcome.out


def test_verify_passes_the_main_job_and_checks_the_manifest(cli, made, tmp_path):
    assert cli("verify --json", made()).json["checked"] == {"pairs": 600}
    root = copy_of(made(pairs=10), tmp_path)
    reseal(root, lambda manifest: (manifest.update(digest="0" * 64), manifest["summary"].update(distinct_cores=10)))
    assert [failure["claim"] for failure in cli("verify --json", root).json["failures"]] == ["digest", "counts"]


def test_verify_recomputes_the_reported_bias(cli, made, tmp_path):
    root = copy_of(made(**SEARCHED), tmp_path)
    reseal(root, lambda manifest: manifest["splits"][0]["summary"]["bias"].update(worst_share=0.5))
    assert [failure["claim"] for failure in cli("verify --json", root).json["failures"]] == ["bias"]


def all_core(arrays):
    arrays["core_mask"][:] = 1
    arrays["core_id"][:] = np.arange(len(arrays["core_id"])) // 2


def swap_marks_in_first_graph(arrays):
    mask, literal = arrays["core_mask"], arrays["node_type"] == 1
    mask[[np.flatnonzero(literal & (mask == value))[0] for value in (0, 1)]] = 1, 0


@pytest.mark.parametrize(
    ("options", "change", "expected"),
    [
        ({"pairs": 10}, all_core, "pair 0: core:"),
        ({"pairs": 10}, assign("core_mask", slice(None), lambda mask: 2 * mask), "pair 0: core:"),
        ({"pairs": 8, "corrupt": 1}, all_core, "pair 0: core:"),
        ({"pairs": 8, "corrupt": 1}, swap_marks_in_first_graph, "pair 0: core:"),
        ({"pairs": 8, "corrupt": 1}, assign("core_mask", slice(None), lambda mask: 1 - mask), "pair 0: core:"),
        ({"pairs": 8, "corrupt": 1}, assign("core_id", [14, 15], lambda core: 3), "pair 7: core_id"),
        ({"pairs": 10}, assign("core_id", slice(None), lambda core: 2 - core), "pair 0: core_id"),
        ({"pairs": 10}, assign("planar", [0, 1], lambda flag: 0), "pair 0: planar"),
        ({"kind": "triangle", "graphs": 10}, assign("node_type", 0, lambda kind: 1), "graph 0: shape"),
    ],
)
def test_verify_catches_a_false_annotation(cli, made, tmp_path, options, change, expected):
    root = copy_of(made(**options), tmp_path)
    forge(root, change)
    assert expected in cli("verify", root).out


def leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


@pytest.mark.parametrize(
    "options",
    [
        {"pairs": 4, "corrupt": 0.5, "extrapolate": ("70:72x1",)},
        {"family": "searched", "pairs": 2, "balance": False},
        {"kind": "triangle", "graphs": 2, "task": "lcc", "extrapolate": (22,)},
        {"kind": "ladder", "pairs": 2, "step": "rwse", "max_nodes": 30},
    ],
)
def test_no_field_of_a_manifest_can_be_changed_unnoticed(cli, made, tmp_path, options):
    root, missed = copy_of(made(**options), tmp_path), []
    original = (root / "manifest.json").read_bytes()
    for path, value in leaves(json.loads(original)):
        if path[0] in ("checksum", "written_by") or value in (None, [], {}):
            continue

        def change(manifest, path=path, value=value):
            for key in path[:-1]:
                manifest = manifest[key]
            manifest[path[-1]] = not value if isinstance(value, bool) else value + ("x" if value == str(value) else 1)

        (root / "manifest.json").write_bytes(original)
        reseal(root, change)
        missed += [path] if cli("verify", root).status == 0 else []
    assert missed == []


def test_sizes_are_checked_against_the_graphs(cli, made, tmp_path):
    root = copy_of(made(pairs=10), tmp_path)
    command = "expgen make-exp --pairs 10 --seed 0 --min-nodes 32 --max-nodes 40"
    reseal(root, lambda manifest: (manifest["options"].update(max_nodes=40), manifest.update(command=command)))
    assert {failure["claim"] for failure in cli("verify --json", root).json["failures"]} == {"size"}


def test_an_unknown_task_is_not_taken_for_another(cli, made, tmp_path):
    root = copy_of(made("triangle", graphs=10), tmp_path)
    reseal(root, lambda manifest: manifest["options"].update(task="squares"))
    assert cli("verify", root).refused("squares")


@pytest.mark.parametrize("options", [{"pairs": 76, "corrupt": 0.33}, {"corrupt": 0.5, "seed": 1}])
def test_corruption_inside_the_padding_verifies(cli, made, options):
    assert cli("verify", made(**options)).status == 0


def test_cores_that_1_wl_confuses_get_different_numbers(cli, made):
    dataset = made(family="tseitin", pairs=30, seed=1, max_nodes=44, extrapolate=("42:52x200",))
    assert cli("verify", dataset).status == 0
    first = {}
    for graphs in (stored(dataset), stored(dataset, "extrapolation-42-52")):
        for row in range(0, len(graphs), 2):
            core = subgraph(graphs[row], graphs.node_data["core_mask"][graphs.nodes_of(row)] == 1)
            model = first.setdefault(int(graphs.graph_data["core_id"][row]), core)
            assert model is core or igraph_isomorphic(model, core)


def igraph_isomorphic(one, other):
    import igraph

    shapes = [igraph.Graph(n=graph.num_nodes, edges=graph.edges.tolist()) for graph in (one, other)]
    return shapes[0].isomorphic_bliss(shapes[1], color1=one.colours.tolist(), color2=other.colours.tolist())


def random_options(rng, name):
    if name in TASKS:
        rate = rng.choice([None, 0.3]) if name == "triangle" else None
        sizes = {"nodes": rng.choice([16, 24, 50]), "extrapolate": [rng.choice([18, 60])], "degree": rng.choice([3, 4])}
        return {"task": name, "graphs": rng.randint(1, 12), "positive_rate": rate, **sizes}
    most = rng.randint(40, 56)
    own = {
        "classic": {"corrupt": rng.choice([0, 0.2, 0.5, 1]), "pairs": 80},
        "searched": {"width": rng.choice([2, 3]), "balance": False, "distinct_cores": rng.choice([None, 2])},
        "tseitin": {"level": rng.choice([2, 3]), "pairs": 10},
    }[name]
    most += 16 if own.get("distinct_cores") else 0
    return {"family": name, "pairs": 6, "max_nodes": most, "extrapolate": f"{most - 2}:{most + 6}x4", **own}


@pytest.mark.parametrize("name", [*FORMULA_FAMILIES, *TASKS])
def test_whatever_is_made_verifies(cli, name):
    rng = random.Random(name)
    for run in range(3):
        options = random_options(rng, name) | {"seed": rng.getrandbits(rng.choice([4, 128])), "out": str(run)}
        dataset = (expgen.make_triangle if name in TASKS else expgen.make_exp)(**options)
        assert cli("verify --json", dataset).json["failures"] == [], options


@pytest.mark.parametrize(
    ("command", "owner", "name", "fault"),
    [
        (
            "make-triangle --graphs 3 --task mds",
            labels,
            "greedy_dominating_set",
            lambda real, g, ranks: real(g, -ranks),
        ),
        ("make-triangle --graphs 3", labels, "adjacency_lists", lambda real, g: [part[::-1] for part in real(g)]),
        ("make-csl --copies 1 --skip 2 --skip 4", csl, "csl_graph", lambda real, nodes, skip: real(nodes, skip + 1)),
    ],
    ids=["mds", "triangle", "csl"],
)
def test_a_fault_in_the_generator_is_not_repeated_by_verify(cli, monkeypatch, command, owner, name, fault):
    monkeypatch.setattr(owner, name, partial(fault, getattr(owner, name)))
    assert cli(f"{command} --jobs 1 --out out").status == 0
    assert ": label: " in cli("verify out").out


@pytest.mark.parametrize("change", [lambda edges: edges[:, ::-1], lambda edges: edges[::-1]])
def test_edges_must_be_stored_low_to_high_and_in_order(cli, made, tmp_path, change):
    root = copy_of(made(pairs=10), tmp_path)
    forge(root, assign("edges", slice(0, 2), lambda edges: change(edges).copy()))
    assert "edges" in [failure["claim"] for failure in cli("verify --json", root).json["failures"]]

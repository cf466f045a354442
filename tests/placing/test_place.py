import random

import numpy as np
import pytest
import torch
from models import CANNOT_SEPARATE, LOCAL_MODELS, DsGnn, PlainPPGN, Stock, float32_walks, node_marking
from torch_geometric import transforms as T
from torch_geometric.utils import sort_edge_index, to_dense_adj

from expgen import ExpgenError
from expgen.models.networks.reference import RULES, NodeNetwork, PairNetwork
from expgen.models.randomness import private_randomness
from expgen.models.record import Model
from expgen.placing import relabelling, trial
from expgen.placing.verdict import Placement
from expgen.pyg import UniqueIds, place
from expgen.tasks.kinds.graph_pairs.built_in import PLACING_STEPS, built_in_pair, separates
from expgen.tasks.kinds.graph_pairs.request import LADDER_STEPS
from expgen.wl.registry import LADDER, named_test, refines, weakest


@pytest.mark.parametrize("name", [test.name for test in LADDER[1:]])
def test_each_reference_network_is_placed_on_its_own_step(name):
    own = named_test(name)
    above = weakest([test for test in map(named_test, LADDER_STEPS) if not refines(own, test)])
    steps = [name, *set(own.refines) - {"1-wl"}, *(test.name for test in above)]
    result = place(lambda: (PairNetwork if name in RULES else NodeNetwork)(name, 1, 4, width=8, layers=6), steps=steps)
    assert not result.beyond(name)
    assert result.steps == {step: (4 * refines(own, named_test(step)), 4) for step in steps}


@pytest.mark.parametrize(
    ("build", "transform", "fits"),
    [
        (lambda: Stock(9, norm="batch_norm", dropout=0.5), T.AddRandomWalkPE(8, "pe"), "rwse"),
        (lambda: Stock(-1), float32_walks, "rwse"),
        (DsGnn, node_marking, "swl"),
        (PlainPPGN, None, "2-fwl"),
    ],
)
def test_models_as_people_write_them(build, transform, fits):
    result = place(build, transform)
    assert result.fits == fits and not result.beyond(fits) and result.beyond("1-wl")
    assert any("float32" in note for note in result.notes) == (transform is float32_walks)


@pytest.mark.parametrize("name", CANNOT_SEPARATE)
def test_noise_and_rounding_place_no_model(name):
    result = place(*CANNOT_SEPARATE[name], [*LADDER_STEPS, "cycles-4", "graphlets-4"])
    assert (result.explained_by, result.not_bounded_by, result.controls[0]) == (["1-wl"], [], 0)
    assert any("noise" in note for note in result.notes) == ("random" in name or "ids" in name)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_features_of_low_precision_get_noise_of_their_own_rounding_error(dtype):
    errors, stored = [], [torch.full((nodes, 8), 0.25, dtype=dtype) for nodes in range(200)]

    def with_quarters(graph):
        graph.pe = stored[graph.num_nodes]  # expgen would widen a tensor that is made here
        return graph

    def model(batch):
        errors.append(float((4 * batch.pe.double() - 1).abs().max()))
        return torch.zeros(batch.num_graphs)

    place(lambda: model, with_quarters, ["rwse"])
    assert torch.finfo(dtype).eps < max(errors) < 10 * torch.finfo(dtype).eps


def test_eigenvector_signs_are_noise():
    result = place(lambda: Stock(5), T.AddLaplacianEigenvectorPE(4, "pe", is_undirected=True))
    assert not result.beyond("pswl") and "noise" in result.notes[0]


def test_rounding_that_relabelling_does_not_change_is_no_find():
    class Magnifier(torch.nn.Module):
        """Its first layer makes an error in the last digit that depends on the graph, and the second blows it up."""

        def __init__(self):
            super().__init__()
            self.first = torch.nn.PReLU()

        def forward(self, batch):
            walks = (
                torch.linalg.matrix_power(to_dense_adj(batch.edge_index, batch.batch), 6).square().square().sum((1, 2))
            )
            return (self.first(1 + (walks % 5) * 2.0**-52)[:, None] - 1) * 1e12

    assert place(Magnifier).not_bounded_by == []


def test_the_control_catches_a_fault_in_relabelling(monkeypatch):
    monkeypatch.setattr(relabelling, "relabelled", lambda graph, axes: graph.clone())
    with pytest.raises(ExpgenError, match="relabelled copies"):
        place(lambda: Stock(2), UniqueIds())


def test_a_miss_is_explained():
    assert any(
        "swl need up to 3 rounds, and a depth of 2" in note for note in place(lambda: DsGnn(2), node_marking).notes
    )
    assert "path from a star" in place(lambda: lambda batch: torch.ones(batch.num_graphs)).notes[0]

    class Single(Stock):
        def forward(self, batch):
            assert self.head.weight.element_size() == 4
            return super().forward(batch)

    result = place(lambda: Single(9), T.AddRandomWalkPE(8, "pe"))
    assert result.fits == "rwse" and "does not run in float64" in result.notes[-1]


def test_it_leaves_everything_as_it_was():
    def state():
        generators = torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()
        return generators, torch.get_default_dtype(), torch.is_grad_enabled(), model.training, repr(model.state_dict())

    model = Stock(9, norm="batch_norm")
    before = state()
    first = place(lambda: model, T.AddRandomWalkPE(8, "pe"))
    with pytest.raises(ExpgenError, match=r"RuntimeError at .*models.py, line"):
        place(lambda: model)
    assert state() == before and first == place(lambda: model, T.AddRandomWalkPE(8, "pe"))


@pytest.mark.parametrize("name", LOCAL_MODELS)
def test_a_model_that_sees_local_structure_is_beyond_1_wl(name):
    build, transform, fits = LOCAL_MODELS[name]
    result = place(build, transform)
    assert result.beyond("1-wl") and str(result).startswith("Not bounded by: 1-wl")
    assert not fits or (f"Matches: {fits}" in str(result) and result.local[fits] == (4, 4) and not result.beyond(fits))


def placement(tests, but=(), steps=PLACING_STEPS):
    """Of a model that tells apart just what these tests do."""
    pairs = [built_in_pair(step, number) for step in steps for number in range(4)]
    told = {p: p[:2] not in but and any(separates(named_test(test), p) for test in tests) for p in pairs}
    return Placement.of(told, 4, 0.001)


def test_the_statement_cannot_contradict_itself():
    for test in ("1-wl", *PLACING_STEPS):
        assert placement([test]).fits == test
    mixed = placement(["rwse", "spd-wl"])
    assert mixed.fits is None and "rrwp-wl" in mixed.explained_by
    assert str(mixed).startswith("Not bounded by: 1-wl, rwse, spd-wl") and "Matches" not in str(mixed)
    nearly = placement(["2-fwl"], but=[("gswl", 2)])
    assert nearly.fits == "2-fwl" and "Matches: 2-fwl" in str(nearly)
    assert placement(["2-fwl"], but=[("gswl", number) for number in range(4)]).fits is None


def test_a_match_needs_the_steps_that_could_contradict_it():
    assert "not tried: spd-wl" in str(placement(["2-fwl"], steps=["rwse"]))
    assert placement(["1-wl"], steps=["rwse", "spd-wl", "swl", "cycles-3"]).fits == "1-wl"
    result = place(PlainPPGN, steps=["3-fwl", "Cycles-3"], layers=1)
    assert (result.steps, result.local) == ({"3-fwl": (0, 4)}, {"cycles-3": (4, 4)})
    assert not any("rounds" in note for note in result.notes)
    with pytest.raises(ExpgenError, match="a step must be one of"):
        place(Stock, steps=["4-fwl"])


def test_a_step_that_is_partly_passed_gets_more_pairs_and_weights():
    builds = []

    def build():
        """The first sets of weights miss the pairs with 20 edges."""
        builds.append(early := len(builds) < 4)
        return lambda batch: (
            batch.pe.view(len(batch), -1).square().sum(1) * (not early or batch.num_edges != 40 * len(batch))
        )

    assert place(build, T.AddRandomWalkPE(10, "pe"), ["cycles-3"]).local == {"cycles-3": (8, 8)}


def test_false_finds_stay_within_alpha():
    """A coin toss is the noise that most often looks like a clear difference."""
    graphs = built_in_pair("cycles-3", 0).graphs

    def found(seed):
        test = trial.Trial(Model(lambda: lambda batch: torch.randint(2, (len(batch),))), graphs[0], 0.1)
        with private_randomness(seed):
            return any(test.compare(*graphs).told_apart for _ in range(3))

    assert 0 < sum(map(found, range(300))) <= 30


def test_the_command(cli, tmp_path):
    (tmp_path / "model.py").write_text(
        "from models import Stock, T\nprint('loading')\nwalks = T.AddRandomWalkPE(8, 'pe')\nbuild = lambda: Stock(9)\n"
    )
    found = cli("place model.py:build --transform model.py:walks --plot place.pdf --json").json
    assert found["steps"]["rwse"] == {"told_apart": 7, "pairs": 8}  # eight steps cannot see the longest cycles
    assert all(
        found["local"][name]["told_apart"] < found["local"][name]["pairs"] for name in ("cycles-8", "graphlets-4")
    )
    assert found["fits"] == "rwse" and found["local"]["i2"] == {"told_apart": 0, "pairs": 4}
    assert b"/Type3" not in (tmp_path / "place.pdf").read_bytes()
    (tmp_path / "bad.py").write_text("import absent_module\n")
    for arguments, words in [
        ("model.py:build", "ConstantFeatures(nodes=9)"),
        ("model.py:other", "defines no"),
        ("model.py", "FILE.py:FUNCTION"),
        ("absent.py:build", "no such file"),
        ("bad.py:build", "bad.py, line 1"),
        ("model.py:build --plot a.bmp", ".svg"),
    ]:
        assert cli(f"place {arguments}").refused(words)
    with pytest.raises(ExpgenError, match="not the model itself"):
        place(Stock())


def test_a_model_gets_the_arcs_in_pygs_order_each_with_its_own_type():
    def model(edge_index, batch, edge_type=None):
        assert torch.equal(edge_index, sort_edge_index(edge_index))
        if edge_type is not None:
            types = dict(zip(map(tuple, edge_index.T.tolist()), edge_type.tolist(), strict=True))
            checked.append(all(kind == types[target, source] for (source, target), kind in types.items()))
        return torch.zeros(int(batch.max()) + 1)

    checked = []
    place(lambda: model, steps=["rwse"])
    assert checked and all(checked)

"""Models run as their authors wrote them, or the message names the one argument that they need."""

import re
from functools import partial

import pytest
import torch
from models import Stock
from torch import nn
from torch_geometric import transforms as T
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GIN, GINConv, GINEConv, Sequential, global_add_pool
from torch_geometric.utils import to_dense_adj, to_dense_batch

import expgen
from expgen import ExpgenError
from expgen.models.calling import Instance
from expgen.models.record import Model
from expgen.pyg import ConstantFeatures, Evaluator, RandomNodeInit, cross_validate, load, place, probe
from expgen.text import terminal

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # these tiny runs learn nothing


class Written(nn.Module):
    def __init__(self, encode, edges=None, outputs=2):
        super().__init__()
        self.encode, self.edges = encode, edges
        self.conv = (GINEConv if edges else GINConv)(nn.Linear(8, outputs))

    def forward(self, h, edge_index, edge_attr, batch):
        rest = [self.edges(edge_attr)] if self.edges else []
        return global_add_pool(self.conv(self.encode(h), edge_index, *rest), batch), "attention weights"


class Dense(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(1, 2)

    def forward(self, adj, mask):
        return self.head((adj @ adj * adj).sum((1, 2))[:, None])


def dense(graphs):
    batch = Batch.from_data_list(graphs)
    assert not batch.y.any()
    return to_dense_adj(batch.edge_index, batch.batch), to_dense_batch(batch.x, batch.batch)[1]


class Fixed(Stock):
    def forward(self, batch):
        torch.zeros(40)[batch.ptr.diff() - 1]
        return super().forward(batch)


@pytest.fixture(params=["place", "probe", "cross_validate"])
def run(request, made):
    """Each command on a little data, and the width of x there."""
    data = made(pairs=20)
    commands = {
        "place": lambda build, **options: place(build, steps=["cycles-3", "gswl"], **options),
        "probe": lambda build, **options: probe(build(), load(data)[:12], copies=12, **options),
        "cross_validate": lambda build, **options: cross_validate(build, data, 3, epochs=1, **options),
    }
    return commands[request.param], 1 if request.param == "place" else 2


def numbers(result):
    """What a command found, which depends on the model's outputs."""
    if hasattr(result, "runs"):
        return [run["curve"][0]["train_loss"] for run in result.runs]
    return result.steps | result.local if hasattr(result, "steps") else result.p_values.tolist()


def test_pyg_arguments_node_rows_and_tuples_need_nothing(run):
    command, width = run
    assert "summed" in str(command(lambda: GIN(width, 8, 2, 2)))
    assert "first tensor" in str(command(lambda: Written(nn.Linear(width, 8))))

    def pooling():
        layers = [(GINConv(nn.Linear(width, 2)), "x, edge_index -> x"), (global_add_pool, "x, batch -> x")]
        return Sequential("x, edge_index, batch", layers)

    assert "summed" not in str(command(pooling))


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda width: GIN(7, 8, 2, 2), "nodes=7"),
        (lambda width: Written(nn.Embedding(5, 8)), "dtype=torch.long, flat=True"),
        (lambda width: Written(nn.Sequential(nn.Embedding(5, 8), nn.Flatten())), "dtype=torch.long"),
        (lambda width: Written(nn.Linear(width, 8), nn.Linear(3, 8)), "edges=3"),
        (lambda width: Written(nn.Embedding(5, 8), nn.Linear(3, 8)), "edge_dtype=torch.float"),
        (lambda width: Fixed(width, outputs=2), "max_nodes=40"),
    ],
)
def test_the_message_names_an_argument_that_works(run, build, expected):
    command, width = run
    with pytest.raises(ExpgenError, match=r"float32\[\d+, \d\].*the largest graph has \d+ nodes") as error:
        command(partial(build, width))
    remedy = re.search(r"transform=.*\)|max_nodes=\d+", str(error.value))[0]
    assert expected in remedy and ("keep_types" in remedy) == (width == 2 and "max_nodes" not in remedy)
    found = numbers(command(partial(build, width), **eval(f"dict({remedy})", {"expgen": expgen, "torch": torch})))
    # These are message-passing models, which separate no pair, and have a finite loss.
    assert all(told == 0 for told, _ in found.values()) if width == 1 else all(0 < number < 1e3 for number in found)


def test_a_collate_function_or_a_call_covers_the_rest(run):
    command, width = run
    with pytest.raises(ExpgenError, match=r"'adj'.*collate=.*call=lambda model, batch"):
        command(Dense)
    ways = [
        {"collate": dense},
        {"collate": lambda graphs: dict(zip(("adj", "mask"), dense(graphs), strict=True))},
        {"call": lambda model, batch: model(to_dense_adj(batch.edge_index, batch.batch), None)},
    ]
    first, *others = (numbers(command(lambda: (torch.manual_seed(0), Dense())[1], **way)) for way in ways)
    assert others == [first, first] and (width == 2 or first["cycles-3"] == (4, 4))


def test_a_transform_of_fixed_size_is_named_too(run):
    with pytest.raises(ExpgenError, match=r"the transform raised.*max_nodes=40"):
        run[0](Dense, transform=T.ToDense(40))


def test_a_model_cannot_read_the_labels_in_a_probe(made):
    assert not probe(lambda batch: batch.y.float(), load(made(pairs=20))[:4]).told_apart.any()


def test_summed_rows_are_the_sum():
    torch.manual_seed(0)
    gin, graphs = GIN(1, 8, 2), [Data(torch.ones(n, 1), torch.tensor([[0, 1], [1, 0]])) for n in (3, 5)]
    batch = Batch.from_data_list(graphs)
    assert torch.allclose(
        Instance(Model(lambda: gin))(graphs), global_add_pool(gin(batch.x, batch.edge_index), batch.batch)
    )


def test_a_model_that_cuts_graphs_down_gets_a_note():
    def cut(batch):
        return to_dense_adj(batch.edge_index, batch.batch, max_num_nodes=25).sum(2).square().sum(1)

    assert any("max_nodes" in note for note in place(lambda: cut).notes)
    result = place(Dense, collate=dense, max_nodes=25)
    assert result.fits == "cycles-3" and "gswl" not in result.steps


def test_a_builder_is_given_what_it_names(made):
    given = []

    def build(in_channels, out_channels, per="unset"):
        given.append((in_channels, out_channels, per))
        return GIN(in_channels, 8, 1, out_channels)

    place(build, RandomNodeInit(2), ["cycles-3"])
    cross_validate(build, made(pairs=20), 3, epochs=1)
    cross_validate(build, made("count", graphs=4, pattern=["cycle-3", "cycle-4", "cycle-5"]), None, epochs=1)
    assert list(dict.fromkeys(given)) == [(3, 16, "graph"), (2, 2, "graph"), (1, 3, "node")]
    # Here in_channels counts the encodings too.
    assert place(lambda in_channels=9: Stock(in_channels), T.AddRandomWalkPE(8, "pe"), ["cycles-3"]).beyond("1-wl")


def test_constant_features():
    graph = Data(torch.eye(2)[[1, 0, 1]], torch.tensor([[0, 1], [1, 0]]))
    assert ConstantFeatures(3)(graph).x.tolist() == [[1, 1, 1]] * 3
    assert ConstantFeatures(3, keep_types=True)(graph).x.tolist() == [[0, 1, 1], [1, 0, 1], [0, 1, 1]]
    typed = ConstantFeatures(1, 2, torch.long, flat=True, keep_types=True)(graph)
    assert (typed.x.tolist(), typed.edge_attr.tolist()) == ([1, 0, 1], [[0, 0]] * 2) and graph.edge_attr is None
    with pytest.raises(ExpgenError, match="not one-hot"):
        ConstantFeatures(dtype=torch.long, keep_types=True)(Data(torch.rand(3, 2), graph.edge_index))


def test_a_pre_transform_runs_once_and_before_any_transform(made):
    calls = []

    def first(graph):
        calls.append(graph.x.size(1))
        return T.Constant()(graph)

    dataset = load(made(pairs=20), transform=RandomNodeInit(1))
    assert not cross_validate(lambda: GIN(4, 8, 1, 2), dataset, 3, epochs=2, pre_transform=first).warnings
    assert set(calls) == {2} and 40 <= len(calls) < 80  # a few more calls look for a leak of the labels
    with pytest.warns(UserWarning, match="same in every epoch"):
        cross_validate(lambda: GIN(3, 8, 1, 2), made(pairs=20), 3, epochs=1, pre_transform=RandomNodeInit(1))


def test_probe_shows_progress_and_runs_3_fwl_only_on_request(cli, made, tmp_path, monkeypatch):
    data = made("pairs", family="strongly-regular", pairs=2, max_nodes=25)
    assert cli("export --format graph6 --name sr --out .", data).status == 0
    (tmp_path / "model.py").write_text(
        "from torch_geometric.nn import GIN\nbuild = lambda in_channels: GIN(in_channels, 8, 2)"
    )
    command = "probe model.py:build sr_train.g6 --pairs neighbours"
    assert cli(command, "--profiles", "--json").json["profiles"] == {"3-fwl": {"told_apart": 0, "pairs": 2}}
    monkeypatch.setattr("expgen.wl.checker._separated_by_marking", lambda *_: pytest.fail("3-FWL ran"))
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 0)
    outcome = cli(command)
    assert "beyond 2-fwl: 0 of 2" in outcome.out and "pairs: 1 of 2" in outcome.err


def test_a_missing_batch_vector_names_follow_batch(made):
    class Following(Stock):
        def forward(self, batch):
            return global_add_pool(self.head(self.body(batch.x, batch.edge_index)), batch.x_batch)

    with pytest.raises(ExpgenError, match=r"It runs with follow_batch=\['x'\]"):
        cross_validate(lambda: Following(2, outputs=2), made(pairs=20))


def test_constant_edge_features_are_not_advised_in_place_of_real_ones(cli, made, tmp_path):
    cli("export --format tu --name X --out tu", made(pairs=20))
    raw = tmp_path / "tu" / "X" / "raw"
    (raw / "X_edge_attributes.txt").write_text("1\n" * len((raw / "X_A.txt").read_text().splitlines()))
    for command in (cross_validate, probe):
        with pytest.raises(ExpgenError, match="left out the source's edge attributes") as error:
            command(lambda: Written(nn.Linear(2, 8), nn.Linear(3, 8)), raw)
        assert "ConstantFeatures" not in str(error.value)


def test_a_virtual_node_is_not_scored(made):
    """With a model that passes no messages, the scores must be those without the virtual node."""

    class Alone(nn.Linear):
        def forward(self, batch):
            return super().forward(batch.x)

    for dataset in (made("triangle", graphs=20), made("count", graphs=30, pattern="cycle-3", extrapolate=())):
        run = partial(cross_validate, lambda out_channels: Alone(4, out_channels), dataset, None, epochs=2)
        walks = T.AddRandomWalkPE(3, None)
        assert run(pre_transform=walks).test == run(pre_transform=T.Compose([walks, T.VirtualNode()])).test

    virtual = load(made("triangle", graphs=20), transform=T.VirtualNode())
    labels = torch.cat([graph.y for graph in virtual])
    scores = torch.cat([torch.cat([graph.y[:-1], torch.tensor([9])]) for graph in virtual])
    assert virtual.num_classes == 2 and Evaluator(virtual).eval({"y_true": labels, "y_pred": scores})["rocauc"] == 1


def test_a_node_that_is_added_in_front_is_not_mistaken_for_a_graphs_own(made):
    def in_front(graph):
        spokes = torch.stack([torch.zeros(graph.num_nodes, dtype=torch.long), torch.arange(graph.num_nodes) + 1])
        return Data(torch.ones(graph.num_nodes + 1, 1), torch.cat([graph.edge_index + 1, spokes], 1), y=graph.y)

    with pytest.raises(ExpgenError, match="one row for each of the 40 nodes"):
        cross_validate(lambda: GIN(1, 8, 1, 2), made("triangle", graphs=20, extrapolate=()), transform=in_front)

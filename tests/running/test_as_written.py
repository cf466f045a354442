"""A model gets its true score however its author wrapped or ended it, or else it is refused with the true cause."""

import warnings
from functools import partial

import pytest
import torch
from models import Stock
from torch import nn
from torch.optim.swa_utils import AveragedModel
from torch_geometric.nn import GIN, MLP, GINConv, global_mean_pool
from torch_geometric.transforms import AddRandomWalkPE
from torch_geometric.utils import to_dense_batch

from expgen import ExpgenError
from expgen.pyg import RandomNodeInit, brec, cross_validate, evaluate, load, place, probe

WALKS = AddRandomWalkPE(6, None)


def gin(in_channels, out_channels):
    return GIN(in_channels, 16, 1, out_channels, norm="batch_norm")


def trained(build, dataset, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return cross_validate(build, dataset, None, **{"epochs": 1} | options)


def curve(scores):
    return [point[key] for point in scores.runs[0]["curve"] for key in ("train_loss", "valid")]


class Ending(nn.Module):
    def __init__(self, end, outputs=1, per_node=False, scale=1):
        super().__init__()
        self.body, self.end, self.per_node, self.scale = MLP([8, 16, outputs]), end, per_node, scale

    def forward(self, x, edge_index, batch):
        rows = self.scale * self.body(x)
        return self.end(rows if self.per_node else global_mean_pool(rows, batch))


@pytest.mark.parametrize(
    ("end", "shape"),
    [
        (nn.Sigmoid(), {}),
        (lambda rows: rows.sigmoid().squeeze(1), {"scale": 100}),  # saturated from the start
        (torch.sigmoid, {"per_node": True}),
        (torch.sigmoid, {"outputs": 2}),
        (nn.Softmax(dim=1), {"outputs": 2}),
        (nn.LogSigmoid(), {}),
        (lambda rows: rows.sigmoid_().view(-1), {}),
    ],
)
def test_a_model_that_ends_in_a_probability_scores_as_it_does_without(made, end, shape):
    run = partial(trained, dataset=made(pairs=40), pre_transform=WALKS, epochs=6, learning_rate=0.05, batch_size=8)
    plain, ended = (run(partial(Ending, function, **shape)) for function in (nn.Identity(), end))
    assert curve(ended) == curve(plain) and ended.test == plain.test
    assert plain.test["test"]["accuracy"]["mean"] > 0.7 or "scale" in shape


@pytest.mark.parametrize("end", [nn.Softplus(), lambda z: 1 / (1 + (-z).exp()), lambda z: -2 * z.sigmoid()])
def test_a_single_output_that_keeps_its_sign_learns_under_a_scale_and_an_offset(made, end):
    options = {"pre_transform": WALKS, "epochs": 30, "learning_rate": 0.05, "batch_size": 8}
    scores = trained(partial(Ending, end), made(pairs=40), **options)
    assert scores.test["test"]["accuracy"]["mean"] > 0.7 and "scale and offset" in scores.notes[-1]


@pytest.mark.parametrize(
    ("end", "task"),
    [
        (lambda rows: nn.functional.normalize(rows.relu()), "motif"),
        (torch.sigmoid, "motif"),
        (lambda rows: nn.functional.normalize(rows.relu()), "triangle"),
        (lambda rows: rows.softmax(0), "triangle"),
        (torch.sigmoid, "triangle"),
    ],
)
def test_only_class_scores_lose_their_last_sigmoid(made, end, task):
    reached = []

    class Rows(GIN):
        """The loss gets a gradient through these rows only if it does not go behind their ending."""

        def forward(self, x, edge_index):
            rows = end(super().forward(x, edge_index))
            if rows.requires_grad:
                rows.register_hook(lambda gradient: reached.append(bool(gradient.any())))
            return rows

    dataset = made("motif", step="rwse", pairs=48) if task == "motif" else made("triangle", graphs=20)
    trained(lambda in_channels, out_channels: Rows(in_channels, 8, 1, out_channels), dataset)
    assert any(reached) == ((end, task) != (torch.sigmoid, "triangle"))


def test_counts_from_a_model_that_is_never_negative_can_lie_below_the_mean(made):
    class Counter(nn.Linear):
        def forward(self, batch):
            return super().forward(batch.x[:, 3:4] * 13.5).abs()

    dataset = made("count", graphs=30, pattern="cycle-3", extrapolate=())
    scores = trained(lambda: Counter(1, 1), dataset, pre_transform=WALKS, epochs=60, learning_rate=0.05, batch_size=8)
    assert scores.test["test"]["normalised_mae"]["mean"] < 0.05 < 0.3 < scores.constant["test"]


class Listed(nn.Module):
    def __init__(self, in_channels, out_channels, holder=list, head=True):
        super().__init__()
        self.layers = holder([GINConv(nn.Linear(in_channels, out_channels))])
        self.head = nn.Linear(out_channels, out_channels) if head else nn.Identity()

    def forward(self, x, edge_index):
        return self.head(self.layers[0](x, edge_index))


@pytest.fixture(params=["place", "probe", "cross_validate", "brec", "evaluate"])
def command(request, made, published):
    """Each returns whether the model went beyond 1-WL."""
    pairs = made(pairs=40)
    learning = {"epochs": 4, "learning_rate": 0.03, "batch_size": 8}

    def on_brec(model):
        return any(pair.told_apart or pair.missed_as_exact for pair in brec(model, parts="basic", epochs=1).pairs)

    return {
        "place": lambda model: place(model, steps="cycles-3").beyond("1-wl"),
        "probe": lambda model: probe(model, load(pairs)[:4], copies=12).told_apart.any(),
        "cross_validate": lambda model: trained(model, pairs, **learning).test["test"]["accuracy"]["mean"] > 0.5,
        "brec": on_brec,
        "evaluate": lambda model: evaluate([model], [pairs], **learning).grid().rows[0][1] != "50.0%†",
    }[request.param]


def test_layers_in_a_plain_list_are_refused(command):
    for build in (Listed, partial(Listed, head=False), partial(Listed, holder=lambda layers: dict(enumerate(layers)))):
        with pytest.raises(ExpgenError, match=r"never be trained.*nn\.ModuleList"):
            command(build)
    assert not command(partial(Listed, holder=nn.ModuleList))


class Walking(GIN):
    pre_transform = WALKS

    def __init__(self, in_channels, out_channels, width=16):
        super().__init__(in_channels, width, 2, out_channels, norm="batch_norm")

    def transform(self, rows):
        raise AssertionError("a method is no attribute of the builder")


def test_every_command_reads_the_attributes_of_functions_partials_and_classes(command):
    def walking(in_channels, out_channels, width=16):
        return Walking(in_channels, out_channels, width)

    assert not command(walking)
    walking.pre_transform, marked = WALKS, partial(lambda in_channels, out_channels: walking(in_channels, out_channels))
    marked.transform = WALKS
    assert all(map(command, [walking, partial(walking, width=12), marked, Walking, partial(Walking, width=12)]))


def test_every_command_takes_the_name_of_a_built_in_network(command):
    assert not command("gin") and command("rwse")
    with pytest.raises(ExpgenError, match="gcn, gin, 3gnn, ppgn"):
        command("best")


def test_an_attribute_takes_the_place_of_an_option_and_no_transform_runs_twice(made):
    def build(in_channels, out_channels):
        widths.add(in_channels)
        return gin(in_channels, out_channels)

    widths, build.pre_transform, build.epochs = set(), WALKS, 2
    assert len(cross_validate(build, made(pairs=20), None, transform=WALKS).runs[0]["curve"]) == 2
    scores = trained(build, made(pairs=20), pre_transform=AddRandomWalkPE(3, None))
    assert widths == {8} and "own pre_transform" in scores.notes[0] and len(scores.runs[0]["curve"]) == 1


class Passing(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, *arguments, **keywords):
        return self.inner(*arguments, **keywords)


def with_training_loop(model):
    def loop(loader, epochs):
        raise AssertionError("the author's loop is not what sets the mode")

    model.train = model.convs[0].train = model.eval = loop
    return model


@pytest.mark.parametrize(
    "wrap",
    [torch.compile, nn.DataParallel, AveragedModel, Passing, with_training_loop, lambda m: Passing(torch.compile(m))],
)
def test_a_wrapped_model_runs_as_the_model_itself(made, wrap):
    def dropping(in_channels, out_channels):
        return GIN(in_channels, 8, 2, out_channels, norm="batch_norm", dropout=0.3)

    def wrapped(in_channels, out_channels):
        return wrap(dropping(in_channels, out_channels))

    assert curve(trained(wrapped, made(pairs=20), epochs=2)) == curve(trained(dropping, made(pairs=20), epochs=2))
    assert place(wrapped, WALKS, ["cycles-3"]) == place(dropping, WALKS, ["cycles-3"])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_16_bit_model_is_trained_in_32_bits(made, dtype):
    half, single = (lambda: gin(8, 2).to(dtype)), (lambda: gin(8, 2).to(dtype).float())
    run = partial(trained, dataset=made(pairs=20), transform=WALKS, epochs=2)
    assert curve(run(half)) == curve(run(single)) and place(lambda: gin(7, 2).to(dtype), WALKS, "cycles-3").beyond(
        "1-wl"
    )


@pytest.mark.filterwarnings("ignore")
def test_a_scripted_model_is_trained_and_place_says_why_it_cannot_take_it(made):
    def scripted(in_channels, out_channels):
        return torch.jit.script(GIN(in_channels, 8, 1, out_channels))

    assert trained(scripted, made(pairs=20)).test["test"]["accuracy"]["mean"] == 0.5
    with pytest.raises(ExpgenError, match=r"before torch\.jit\.script"):
        place(scripted)


class Padded(Stock):
    def __init__(self, features=2, masked=False, noise=0.0):
        super().__init__(features, layers=1, outputs=2, noise=noise)
        self.masked = masked

    def forward(self, batch):
        rows, real = to_dense_batch(self.body(batch.x, batch.edge_index), batch.batch)
        output = self.head(rows.sum(1) / real.sum(1, keepdim=True) if self.masked else rows.mean(1))
        return output + self.noise * torch.randn_like(output)


@pytest.mark.parametrize("seed", range(6))
def test_a_mean_over_padding_is_always_found(made, seed):
    def is_flagged(build, **options):
        return any("other graphs in the batch" in text for text in trained(build, made(pairs=20), **options).warnings)

    variants = [({}, {}), ({"noise": 0.01}, {}), ({"features": 3}, {"transform": RandomNodeInit(1)})]
    shape, options = variants[seed % 3]
    assert is_flagged(partial(Padded, **shape), seeds=[seed], **options)
    assert not is_flagged(partial(Padded, masked=True, **shape), seeds=[seed], **options)


def test_splits_that_differ_by_design_are_kept(made, cli):
    motif = made("motif", step="rwse", pairs=48)
    cli("export --format tu --out tu", motif)
    for source in (motif, load(motif), "tu"):
        scores = cross_validate(gin, source, epochs=3)
        assert scores.folds is None and scores.test["test"]["accuracy"]["mean"] == 0.5
    for refused in (lambda: cross_validate(gin, motif, 3), lambda: load(motif, "all").folds(3)):
        with pytest.raises(ExpgenError, match="differ by design"):
            refused()
    with pytest.warns(UserWarning, match="drawn alike"):
        cross_validate(gin, "tu", 2, epochs=1)
    assert cross_validate(gin, made(pairs=20), epochs=1).folds == 10

"""No score may come from the batches, the seeds or the way that a dataset is given."""

import threading
import warnings

import numpy as np
import pytest
import torch
from helpers import SECRET
from models import Stock, examples_of
from torch import nn
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GIN, global_add_pool
from torch_geometric.transforms import AddRandomWalkPE
from torch_geometric.utils import to_dense_batch

import expgen
from expgen import ExpgenError
from expgen.data import open as open_data
from expgen.models.networks.settings import NETWORKS
from expgen.pyg import cross_validate, load, place, probe
from expgen.target import ANNOTATIONS

PAIRS = {"pairs": 20, "extrapolate": ("70:80x2",)}
COUNTS = {"kind": "count", "graphs": 12, "extrapolate": ("30x4",)}
KINDS = {
    "pairs": PAIRS,
    "ladder": {"kind": "ladder", "pairs": 3, "step": ("rwse", "3-fwl"), "max_nodes": 30},
    "csl": {"kind": "csl", "copies": 5, "skip": (2, 3)},
    "mds": {"kind": "triangle", "graphs": 10, "task": "mds"},
    "counts": COUNTS,
}


class Recurrent(Stock):
    """Without batch_first=True, the GRU runs along the graphs of the batch."""

    def __init__(self, noise=0.0):
        super().__init__(2, layers=1, outputs=2, noise=noise)
        self.gru = nn.GRU(16, 16)

    def forward(self, batch):
        output = self.head(
            self.gru(global_add_pool(self.body(batch.x, batch.edge_index), batch.batch)[:, None])[0][:, 0]
        )
        return output + self.noise * torch.randn_like(output) if self.noise else output


class Spy(nn.Module):
    """It answers by the parity of a graph's place, which was once the label."""

    def __init__(self, seen, outputs=2, per_node=False):
        super().__init__()
        self.head, self.record, self.per_node = nn.Linear(1, outputs), seen.append, per_node

    def forward(self, batch):
        self.record((self.training, batch.clone()))
        places = batch.batch if self.per_node else torch.arange(batch.num_graphs)
        return self.head(9 * (places % 2).float()[:, None] - 4)


def quietly(*arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return cross_validate(*arguments, **options)


def test_a_model_that_mixes_graphs_scores_exactly_half_and_is_told_so(made):
    with pytest.warns(UserWarning, match="depends on the other graphs in the batch"):
        result = cross_validate(Recurrent, made(pairs=100), None, epochs=3, learning_rate=0.05)
    assert result.test["test"]["accuracy"]["mean"] == 0.5 and "depends on the other graphs" in str(result)
    assert quietly(lambda: Recurrent(noise=1e-3), made(**PAIRS), None, epochs=1).warnings
    for noise in (0, 1):
        sound = lambda: Stock(2, outputs=2, noise=noise, norm="batch_norm", dropout=0.5)  # noqa: B023, E731
        assert cross_validate(sound, made(**PAIRS), None, epochs=1).warnings == ()


@pytest.mark.parametrize("ranking_loss", [False, True])
def test_neither_place_nor_neighbours_tell_the_label(made, ranking_loss):
    seen, labels = [], {item.edge_index.numpy().tobytes(): int(item.y) for item in load(made(pairs=100))}
    pairs = {item.edge_index.numpy().tobytes(): int(item.pair_id) for item in load(made(pairs=100))}
    result = quietly(lambda: Spy(seen), made(pairs=100), None, epochs=3, learning_rate=0.1, ranking_loss=ranking_loss)
    assert result.test["test"]["accuracy"]["mean"] == 0.5
    for mode in (True, False):
        batches = [batch for training, batch in seen if training == mode and batch.num_graphs > 5]
        rows = [[labels[item.edge_index.numpy().tobytes()] for item in batch.to_data_list()] for batch in batches]
        in_pairs = [{pairs[item.edge_index.numpy().tobytes()] for item in batch.to_data_list()} for batch in batches]
        assert list(map(len, in_pairs)) == [batch.num_graphs for batch in batches]
        assert 0.25 < np.mean([row[place] == row[place + 1] for row in rows for place in range(len(row) - 1)]) < 0.75
        assert 0.25 < np.mean([label for row in rows[::2] for label in row]) < 0.75


def test_every_run_has_its_own_initialisation(made):
    starts = []

    def build():
        starts.append(float((model := Spy([])).head.weight.detach()[0]))
        return model

    quietly(build, made(pairs=10), folds=10, seeds=3, epochs=1)
    assert len(set(starts[1:])) == len(starts[1:]) == 30  # the first is only tried


class Closure(Stock):
    def __init__(self):
        super().__init__(2, layers=1, outputs=2)
        self.embed = lambda batch: Stock.forward(self, batch)

    def forward(self, batch):
        return self.embed(batch)


class Uncopyable(Stock):
    def __init__(self):
        super().__init__(2, layers=1, outputs=2)
        self.lock, self.eyes = threading.Lock(), {}

    def forward(self, batch):
        self.last = super().forward(batch)
        return self.last @ self.eyes.setdefault(2, torch.eye(2))

    def train(self, mode=True):
        super().train(mode)


def with_weight_norm():
    model = Stock(2, layers=1, outputs=2)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        nn.utils.weight_norm(model.head)
    return model


@pytest.mark.parametrize(
    "build", [Closure, Uncopyable, with_weight_norm, lambda: Stock(2, layers=1, outputs=2).double()]
)
def test_what_trains_in_a_plain_loop_trains_here(made, build):
    def by_size(data):
        return data.update({"y": torch.tensor([int(data.num_nodes > 44)])})

    dataset = load(made(pairs=100), transform=by_size)
    curve = cross_validate(build, dataset, None, epochs=4, learning_rate=0.01).runs[0]["curve"]
    assert curve[-1]["train_loss"] < 0.95 * curve[0]["train_loss"]
    assert probe(build(), made(pairs=8, corrupt=0.5), copies=16).separated == {1: 4, 2: 0}


def test_a_closure_is_placed_by_the_layers_that_it_calls():
    def build():
        model = Stock(9)
        model.forward = lambda batch: Stock.forward(model, batch)
        return model

    result = place(build, AddRandomWalkPE(8, "pe"))
    assert result.fits == "rwse" and not any("float64" in note for note in result.notes)


def test_a_model_that_is_handed_out_twice_starts_afresh_and_stays_as_it_was(made):
    model = Stock(2, outputs=2, norm="batch_norm").eval()
    before = {name: value.clone() for name, value in model.state_dict().items()}
    with pytest.warns(UserWarning, match="same weights"):
        cross_validate(lambda: model, made(**PAIRS), 2, epochs=1)
    assert all(torch.equal(value, before[name]) for name, value in model.state_dict().items()) and not model.training
    assert all(parameter.grad is None for parameter in model.parameters())


@pytest.mark.parametrize("name", [*KINDS, "file"])
def test_a_path_and_a_dataset_give_the_batches_of_pyg_and_the_same_scores(made, cli, name):
    path = made(**KINDS.get(name, PAIRS))
    if name == "file":
        cli("export --format tu --out tu", path)
        path = "tu"
    task, results, seen = examples_of(path), [], [[], []]
    for source, batches in zip((path, load(path)), seen, strict=True):
        build = lambda: Spy(batches, task.outputs, task.target.per_node)  # noqa: B023, E731
        results.append(quietly(build, source, 3, epochs=1).test)
    assert results[0] == results[1] and repr(seen[0]) == repr(seen[1])
    items = {item.edge_index.numpy().tobytes(): item for item in load(path)}
    _, batch = next(entry for entry in seen[0] if entry[0])
    own = [items.get(item.edge_index.numpy().tobytes(), item) for item in batch.to_data_list()]
    (theirs,) = DataLoader(own, batch_size=len(own), exclude_keys=["y", *ANNOTATIONS])
    assert sorted(batch.keys()) == sorted(theirs.keys()) and all(
        torch.equal(theirs[key], value) for key, value in batch
    )
    assert to_dense_batch(batch.edge_index.T, batch.batch[batch.edge_index[0]])[1].sum() == batch.num_edges


@pytest.mark.parametrize("name", ["pairs", "ladder", "csl"])
def test_training_uses_the_datasets_own_folds(made, name):
    for fold, parts in zip(load(made(**KINDS[name])).folds(3), examples_of(made(**KINDS[name])).runs(3), strict=True):
        assert [part.tolist() for part in fold] == [parts[split].tolist() for split in ("train", "valid", "test")]


def test_two_class_csl_is_no_set_of_pairs(made, cli):
    (result,) = cli("baseline --layers 1 --epochs 1 --json", made(**KINDS["csl"])).json["results"]
    assert list(result["test"]["test"]) == ["accuracy"]
    for source in (made(**KINDS["csl"]), load(made(**KINDS["csl"]))):
        assert expgen.audit_dataset(source, max_level=1)["pairing"] == "all"


@pytest.mark.parametrize("options", [{}, {"per": "graph"}, {"pattern": "cycle-3"}, {"pattern": "clique-4"}])
def test_counts_are_audited_alike_however_they_are_given(cli, options):
    path = expgen.make_count(4, SECRET, extrapolate=(), **options)
    cli("publish --out train --blind valid --blind test --key key", path)
    sources = ["train", load(path), *([] if "pattern" in options else [list(load(path))])]
    by_path, *others = (expgen.audit_dataset(source, max_level=1)["tests"] for source in sources)
    assert "lowest_mae" in by_path[0] and all(found == by_path for found in others)


def test_num_classes_follows_a_transform(made):
    def halved(data):
        return data.update({"y": data.y // 5})

    for stage in ("transform", "pre_transform"):
        assert load(made("csl"), **{stage: halved}).num_classes == 2
    assert load(made("csl"), transform=lambda data: data)[:3].num_classes == 10
    assert load(made(**PAIRS), transform=lambda data: data.update({"y": data.core_id})).num_classes == 3


def test_a_model_may_score_classes_that_never_occur(made):
    dataset = load(made("triangle", graphs=10, task="lcc"))
    assert len(dataset.y.unique()) < dataset.num_classes == 4
    assert "rocauc" in quietly(lambda: Spy([], 4, per_node=True), dataset, None, epochs=1).test["test"]


def test_no_row_passes_for_a_test_split_that_it_is_not(made, cli, tmp_path):
    cli("publish --out out --blind test --key key", made(pairs=40, max_nodes=36, seed=SECRET))
    for folds in ("", "--folds 2"):
        (result,) = cli(f"baseline out --layers 1 --epochs 1 --json {folds}").json["results"]
        assert list(result["test"]) == ["held out from train" + " and valid" * bool(folds)]
    cli("export --format text --out files --name X", made("triangle", graphs=30))
    (tmp_path / "files" / "X_valid.txt").unlink()
    (parts,) = examples_of("files").runs(None)
    assert parts["test"].tolist() == open_data("files").splits["test"].tolist()
    assert sorted([*parts["train"], *parts["valid"]]) == open_data("files").splits["train"].tolist()


def test_another_task_is_named_when_it_is_tested_on(made, cli):
    other = made("count", graphs=6, extrapolate=(), per="graph", pattern="cycle-5")
    outcome = cli("baseline", made(**COUNTS), "--test-on", other)
    assert outcome.refused("(cycle-5) for each graph", "(cycle-3, cycle-4, cycle-5, cycle-6) for each node")
    outcome = cli(
        "baseline --layers 1 --epochs 1", made(**KINDS["csl"]), "--test-on", made("csl", copies=1, skip=(4, 5))
    )
    assert outcome.status == 0 and "the skips 4, 5" in outcome.err


def test_node_types_mean_the_same_in_the_second_dataset(tmp_path):
    for name, tags in (("a.txt", "0112"), ("b.txt", "2222")):
        (tmp_path / name).write_text("4\n" + "".join(f"1 {int(row > 1)}\n{tag} 0\n" for row, tag in enumerate(tags)))
    task = examples_of(load(tmp_path / "a.txt"), load(tmp_path / "b.txt"))
    assert [item.x.tolist() for item in task.items(np.array([3, 4]))] == [[[0, 0, 1]]] * 2


@pytest.mark.parametrize("per", ["node", "graph"])
def test_every_reference_model_is_sane_on_counts(made, per):
    dataset = made("count", graphs=8, nodes=14, per=per, extrapolate=())
    names = [name for name in NETWORKS if per == "graph" or name not in ("ppgn", "3gnn")]
    for scores in (cross_validate(name, dataset, None, epochs=1) for name in names):
        assert scores.test["test"]["normalised_mae"]["mean"] < 2 * scores.constant["test"], scores.model
        assert not scores.warnings


def test_batch_norm_on_constant_features_does_not_magnify_rounding(made):
    class Deep(nn.Module):
        def __init__(self):
            super().__init__()
            self.gin = GIN(1, 16, 6, 4, norm="batch_norm")

        def forward(self, batch):
            return self.gin(batch.x, batch.edge_index)

    result = cross_validate(Deep, made(**COUNTS), None, epochs=2)
    assert all(found["normalised_mae"]["mean"] < 2 * result.constant[split] for split, found in result.test.items())


def test_the_best_constant_is_shown_and_a_far_worse_run_is_flagged(made, cli):
    assert "best constant" in cli("baseline --layers 1 --epochs 1", made(**PAIRS)).out
    assert quietly(lambda: Spy([], 10), made("csl"), None, epochs=1).constant == {"test": 0.1}
    with pytest.warns(UserWarning) as caught:
        cross_validate(lambda: Spy([], 4, per_node=True), made(**COUNTS), None, epochs=2, learning_rate=1e4)
    assert all(any(words in str(entry.message) for entry in caught) for words in ("far worse", "diverged"))


def test_a_run_that_turns_to_nan_keeps_its_best_epoch(made):
    class Fails(Stock):
        def forward(self, batch):
            calls.append(self.training)
            return super().forward(batch) * (np.nan if self.training and sum(calls) > limit else 1)

    calls, limit = [], 8
    result = quietly(lambda: Fails(2, outputs=2), made(**PAIRS), None, epochs=5)
    assert "diverged" in result.warnings[0] and result.test["test"]["accuracy"]["mean"] == 0.5
    limit = 0
    with pytest.raises(ExpgenError, match="diverged"):
        cross_validate(lambda: Fails(2, outputs=2), made(**PAIRS), None, epochs=5)


class NodeScorer(nn.Module):
    """Only the node loss can move `by_node`."""

    def __init__(self, seen, columns=1):
        super().__init__()
        self.by_graph, self.by_node, self.seen = nn.Parameter(torch.zeros(2)), nn.Linear(3, columns), seen

    def forward(self, batch):
        assert "node_y" not in batch and "y" not in batch
        self.seen |= {self.by_node.bias[0].item()} if torch.is_grad_enabled() and self.training else set()
        return self.by_graph.expand(batch.num_graphs, 2), self.by_node(batch.x)


@pytest.mark.parametrize(
    ("columns", "node_labels", "learns"), [(1, True, True), (2, True, True), (1, False, False), (3, True, False)]
)
def test_node_scores_learn_from_node_labels_that_the_model_never_sees(made, columns, node_labels, learns):
    seen, dataset = set(), made("motif", step="rwse", pairs=48)
    result = quietly(lambda: NodeScorer(seen, columns), dataset, None, epochs=1, node_labels=node_labels)
    assert (len(seen) > 1) == learns == result.settings["node_loss"] != result.settings["ranking_loss"]

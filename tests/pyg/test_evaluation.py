from itertools import combinations

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GIN, global_add_pool

from expgen import ExpgenError
from expgen.models.networks.higher_order import PPGN
from expgen.models.networks.message_passing import MessagePassing
from expgen.placing.difference import p_value
from expgen.pyg import Evaluator, ExpDataset, RandomNodeInit, TriangleDataset, UniqueIds, probe


@pytest.mark.parametrize(
    ("distribution", "mean", "spread"), [("normal", 0, 1), ("uniform", 0.5, 0.289), ("discrete", 0.495, 0.289)]
)
def test_random_columns_are_appended_to_a_copy(distribution, mean, spread):
    torch.manual_seed(0)
    data = Data(x=torch.arange(2000))
    x = RandomNodeInit(4, distribution=distribution)(data).x
    assert x.shape == (2000, 5) and x[:, 0].tolist() == data.x.tolist()
    assert (float(x[:, 1:].mean()), float(x[:, 1:].std())) == pytest.approx((mean, spread), abs=0.04)
    assert (len(x[:, 1:].unique()) == 100) == (distribution == "discrete")


def test_shares_ids_and_reprs():
    assert [RandomNodeInit(share=share, width=64).dim for share in (0, 0.001, 0.125, 1)] == [0, 1, 8, 64]
    assert "dim=3" in repr(RandomNodeInit(3)) and "fixed=True" in repr(RandomNodeInit(3, fixed=True))
    assert UniqueIds()(Data(num_nodes=4)).x.tolist() == [[0.25], [0.5], [0.75], [1]]
    assert UniqueIds(3)(Data(x=torch.ones(2, 1))).x.tolist() == [[1, 1, 0, 0], [1, 0, 1, 0]]
    for build in (RandomNodeInit, lambda: RandomNodeInit(2, share=0.5), lambda: UniqueIds(1)(Data(num_nodes=2))):
        with pytest.raises(ExpgenError):
            build()


@pytest.mark.parametrize("fixed", [False, True])
def test_draws_are_fresh_across_workers_and_epochs_or_fixed(made, fixed):
    loader = DataLoader(ExpDataset(made(pairs=10), RandomNodeInit(1, fixed=fixed))[:6], num_workers=2)
    firsts = [float(batch.x[0, 2]) for _ in range(2) for batch in loader]
    assert len(set(firsts)) == (6 if fixed else 12)


def test_pair_scores(made):
    dataset = ExpDataset(made(pairs=8, corrupt=0.5))[:8]
    guesses = torch.tensor([1, 0, 1, 1, 1, 0, 0, 1])
    expected = {"accuracy": 5 / 8, "pair_accuracy": 0.5, "accuracy_exp": 0.25, "accuracy_corrupted": 1}
    assert Evaluator(dataset).eval({"y_pred": guesses}) == expected
    order = [3, 0, 7, 1, 5, 2, 6, 4]
    assert Evaluator(dataset[order]).eval({"y_pred": torch.eye(2)[guesses[order]]}) == expected
    repeated = Evaluator().eval_repeated({"y_true": [1, 0], "y_pred": [[1, 0], [1, 1], [1, 1], [0, 1]]})
    assert repeated["share_right"].tolist() == [0.75, 0.25] and repeated["mean"]["pair_accuracy"] == 0.25
    assert repeated["std"]["accuracy"] == pytest.approx(np.std([1, 0.5, 0.5, 0], ddof=1))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"y_pred": [1, 0]}, "Expected"),
        ({"y_true": [1, 0], "y_pred": [1]}, "shape"),
        ({"y_true": [1, 0], "y_pred": [0.7, 0.2]}, "threshold"),
        ({"y_true": [1, 0], "y_pred": [np.nan, 1]}, "NaN"),
        ({"y_true": [1, 1, 0, 0], "y_pred": [1, 1, 0, 0]}, "whole pairs"),
    ],
)
def test_the_evaluator_checks_its_input(given, words):
    with pytest.raises(ExpgenError, match=words):
        Evaluator().eval(given)


def test_roc_auc(made):
    evaluator = Evaluator(made("triangle", graphs=30))
    scores = evaluator.eval_splits({"test": {"y_true": [0, 0, 1, 1], "y_pred": [0.1, 0.4, 0.35, 0.8]}})
    assert scores == {"test": {"rocauc": 0.75}}
    assert Evaluator(TriangleDataset(made("triangle", graphs=30))).eval({"y_pred": np.zeros(600)}) == {"rocauc": 0.5}
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(3, size=200), torch.tensor(rng.normal(size=(200, 3)))
    expected = roc_auc_score(truth, logits.softmax(1), multi_class="ovr")
    assert evaluator.eval({"y_true": truth, "y_pred": logits})["rocauc"] == pytest.approx(expected)


class StockGin(torch.nn.Module):
    def __init__(self, features=2):
        super().__init__()
        self.gin = GIN(features, 32, 4, dropout=0.5)

    def forward(self, batch):
        return global_add_pool(self.gin(batch.x, batch.edge_index), batch.batch)


def test_probe_places_models_on_the_ladder(made):
    torch.manual_seed(0)
    cexp, tseitin = ExpDataset(made(pairs=8, corrupt=0.5)), ExpDataset(made(family="tseitin", pairs=5))
    model = StockGin()
    result = probe(model, cexp)
    assert (result.pairs, result.separated) == ({1: 4, 2: 4}, {1: 4, 2: 0}) and model.gin.training
    assert "0 of 4" in str(result)
    assert probe(PPGN(2, 8), cexp, copies=16).separated == {1: 4, 2: 4}
    assert probe(PPGN(2, 8), tseitin, copies=16).separated == {3: 0}
    assert probe(lambda batch: torch.zeros(batch.num_graphs), cexp).separated == {1: 0, 2: 0}


@pytest.mark.parametrize("transform", [RandomNodeInit(1), RandomNodeInit(1, fixed=True), UniqueIds()])
def test_noise_and_ids_are_not_mistaken_for_expressiveness(made, transform):
    torch.manual_seed(0)
    assert probe(StockGin(3), ExpDataset(made(pairs=10), transform)).separated == {2: 0}


def test_isomorphic_pairs_are_not_told_apart_by_a_random_model(made):
    torch.manual_seed(0)
    twins = [Data(item.x, item.edge_index) for item in ExpDataset(made(pairs=10)) for _ in range(2)]
    result = probe(MessagePassing("gin", 2, 8, layers=3, random_dims=32), twins)
    assert (result.pairs, result.separated) == ({None: 20}, {None: 0})


def test_the_test_is_exact_and_has_power():
    rng = np.random.default_rng(0)
    one, other = np.array([9, 9, 2.5, 4.5, 0.5, 6, 7]), np.array([0, 0, 1, 2, 3, 4, 5])  # two copies choose the sign
    pooled, found = [*one[2:], *other[2:]], sum(a > b for a in one[2:] for b in other[2:])
    orders = [sum(a > b for a in own for b in set(pooled) - set(own)) for own in combinations(pooled, 5)]
    assert p_value(one[:, None], other[:, None], 2, 1e-7, rng) == pytest.approx(np.mean(np.array(orders) >= found))
    null = np.array([p_value(*rng.standard_cauchy((2, 32, 50)), 8, 1e-7, rng) for _ in range(2000)])
    assert 0.03 < (null <= 0.05).mean() < 0.07
    assert p_value(rng.normal(1, size=(32, 50)), rng.normal(size=(32, 50)), 8, 1e-7, rng) < 1e-9
    assert p_value(np.ones((32, 1)), np.zeros((32, 1)), 8, 1e-7, rng) < 1e-9
    assert p_value(np.ones((32, 1)), np.ones((32, 1)) + 2e-7, 8, 1e-7, rng) == 1


def test_probe_refuses_what_it_cannot_judge(made):
    dataset = ExpDataset(made(pairs=10))
    for model, data, options, words in [
        (StockGin(), dataset, {"copies": 4}, "raise copies"),
        (StockGin(), dataset[1:-1], {}, "not a pair"),
        (lambda batch: batch.edge_index, dataset, {}, "one row"),
    ]:
        with pytest.raises(ExpgenError, match=words):
            probe(model, data, **options)


@pytest.mark.parametrize("scores", [[[0, 3], [5, 1], [2, 4], [7, 0]], [[3 * row, 29 - 2 * row] for row in range(12)]])
def test_whole_numbers_can_be_class_scores(scores):
    truth = [1, 0] * (len(scores) // 2)
    assert Evaluator().eval({"y_true": truth, "y_pred": scores})["accuracy"] == np.mean(np.argmax(scores, 1) == truth)

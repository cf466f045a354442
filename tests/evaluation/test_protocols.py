"""Each column follows its published protocol, and published scores stand only beside such columns."""

import networkx as nx
import numpy as np
import pytest
import torch
from published import SMALL
from torch.optim.optimizer import register_optimizer_step_pre_hook
from torch_geometric.nn import GIN

from expgen import ExpgenError
from expgen.evaluation import benchmarks
from expgen.pyg import RandomNodeInit, evaluate, load_published
from expgen.training.losses import Loss
from expgen.training.trainer import Trainer


def gin(in_channels, out_channels):
    return GIN(in_channels, 8, 2, out_channels)


def cells(table):
    return {row[0]: row[1:-1] for row in table.grid().rows}


def details(table, number=0):
    return table.to_dict()["cells"][number]["details"]


def test_the_counting_benchmark_has_the_published_values(reference, monkeypatch):
    monkeypatch.setenv("EXPGEN_DATA", str(reference))
    dataset = load_published("substructures")
    assert dataset.y[:3].T.tolist() == [[2, 6, 4], [12, 47, 34], [61, 76, 101], [3, 16, 23], [5, 31, 72], [12, 62, 128]]
    assert dataset.mean[:4].tolist() == pytest.approx([5.0418, 35.5936, 61.9050, 10.6004], abs=1e-4)
    assert dataset.std[:4].tolist() == pytest.approx([3.0723, 25.9458, 17.7789, 6.9390], abs=1e-4)
    assert [len(rows) for rows in dataset.get_idx_split().values()] == [1500, 1000, 2500]


def test_counting_errors_are_over_the_deviation_of_all_graphs(published):
    found = details(evaluate(gin, "substructures-star", epochs=1))["test"]["test"]
    stars = [
        sum(np.prod([d, d - 1, d - 2]) / 6 for d in item.edge_index[0].bincount().tolist())
        for item in load_published("substructures")
    ]
    assert found["mae"]["mean"] / found["normalised_mae"]["mean"] == pytest.approx(np.std(stars, ddof=1))


def test_exp_has_a_constant_rate_and_its_last_epoch_is_scored(published):
    rates = set()
    hook = register_optimizer_step_pre_hook(lambda optimiser, *_: rates.add(optimiser.param_groups[0]["lr"]))
    table = evaluate(gin, "exp", epochs=3, transform=RandomNodeInit(2))
    hook.remove()
    assert rates == {1e-3} and [run["best_epoch"] for run in details(table)["runs"]] == [3] * 10
    assert benchmarks._NAMED["exp"].settings["epochs"] == 500 and not details(table)["settings"]["ranking_loss"]
    assert list(cells(table)) == ["gin", "1-WL ceiling", "2-FWL ceiling"] and cells(table)["gin"][0].endswith("†")
    assert "The user changed the settings of gin on EXP: epochs 3." in str(table)


def test_published_rows_stand_under_a_column_that_follows_its_protocol(published):
    table = evaluate("gin", ["exp", "exp-split", "exp-unseparated", "sr25-unseparated"], layers=2)
    assert cells(table)["GIN"][:3] == ["50.0% ± 0.0%", "50.0%", "20"] and cells(table)["2-FWL ceiling"][2:] == [
        "0",
        "0",
    ]
    assert cells(table)["PPGN (Zhao et al. 2022)"] == ["100%‡", "", "", ""] and len(table.grid().groups) == 3
    assert "stopped after one epoch on EXP" in str(table) and "Zhao et al. 2022, Table 1" in str(table)
    assert "tested on the same graphs of EXP" in str(table) and "GIN-AK+ (Zhao et al. 2022)" in cells(table)
    assert [one.data.target.with_degrees for one in table.benchmarks] == [False, True, True, True]
    assert "that 10 sets of untrained weights" in table.benchmarks[3].footnote
    splits = table.benchmarks[1].data.splits
    assert [splits[name].tolist() for name in ("valid", "test", "train")] == [
        [*range(6)],
        [*range(6, 12)],
        [*range(12, 40)],
    ]


def test_the_fixed_split_is_scored_at_the_lowest_validation_loss(published, monkeypatch):
    losses, of_validation = [], Loss.of_validation

    def noted(*arguments):
        losses.append(of_validation(*arguments))
        return losses[-1]

    monkeypatch.setattr(Loss, "of_validation", noted)
    (run,) = details(evaluate(gin, "exp-split", epochs=8, learning_rate=0.05, transform=RandomNodeInit(2)))["runs"]
    assert len(losses) == 8 and run["best_epoch"] == np.argmin(losses) + 1


def test_graph8c_has_degrees_and_csl_one_constant_feature(published):
    assert load_published("graph8c")[5].x.tolist() == [[1, degree] for _, degree in nx.degree(SMALL[5])]
    assert torch.equal(load_published("csl")[0].x, torch.ones(41, 1))


def test_brec_takes_the_users_settings_and_an_unreliable_result_is_not_valid(published, monkeypatch):
    table = evaluate(gin, "brec", epochs=1, batch_size=32, stopping_loss=0.1, weight_decay=0)
    assert "with the stopping loss 0.1 and the weight decay 0." in str(table) and "losses from 0 to 0.3" in str(table)
    assert cells(table)["gin"] == ["0†"] and cells(table)["I2-GNN (Wang and Zhang 2024)"] == ["281‡"]
    assert {pair["epochs"] for pair in details(table)[0]["pairs"]} == {1}
    monkeypatch.setattr("expgen.placing.brec_result.PairResult.unreliable", property(lambda pair: pair.number == 3))
    assert cells(evaluate(gin, "brec", seeds=2, epochs=1, batch_size=64))["gin"] == ["not valid†"]


def test_bad_input_is_refused_before_any_training(published, monkeypatch):
    monkeypatch.setattr(Trainer, "train", lambda *_: pytest.fail("a model was trained"))
    with pytest.raises(ExpgenError, match="nothing at motif-xyz"):
        evaluate(gin, ["csl", "motif-xyz"])
    monkeypatch.delenv("EXPGEN_DATA")
    with pytest.raises(ExpgenError, match=r"cannot fetch .*graph\.npy"):
        evaluate(gin, ["csl", "substructures"])

"""Our datasets behave as PyG's own do, and their cache is never stale."""

import random
from fractions import Fraction

import numpy as np
import pytest
import torch
from helpers import copy_of
from torch_geometric import transforms as T
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader, DenseDataLoader

import expgen
from expgen import ExpgenError
from expgen.pyg import Evaluator, ExpDataset, PlanarSATPairsDataset, TriangleDataset

ENCODING = None


class Bag(Data):
    def __inc__(self, key, value, *args, **kwargs):
        return 1000 if key == "marker" else super().__inc__(key, value, *args, **kwargs)


@pytest.fixture
def root(made, tmp_path):
    return copy_of(made(pairs=10), tmp_path)


def processes(capsys, *arguments, **options):
    dataset = ExpDataset(*arguments, log=True, **options)
    return dataset, "Processing" in capsys.readouterr().err


def test_a_function_is_run_again_since_it_may_read_anything(root, monkeypatch):
    for steps in (4, 16):
        monkeypatch.setitem(globals(), "ENCODING", T.AddRandomWalkPE(steps))
        assert ExpDataset(root, pre_transform=lambda data: ENCODING(data))[0].random_walk_pe.size(1) == steps


def test_pyg_transforms_are_cached_by_their_settings(root, capsys):
    for steps, computed in [(4, True), (4, False), (16, True), (4, False)]:
        dataset, processed = processes(capsys, root, pre_transform=T.Compose([T.AddRandomWalkPE(steps), T.Constant()]))
        assert (dataset[0].random_walk_pe.size(1), processed) == (steps, computed)
    assert [processes(capsys, root, pre_transform=T.Constant(), force_reload=True)[1] for _ in range(2)] == [True] * 2
    expgen.make_exp(10, seed=1, out=root, force=True)
    assert processes(capsys, root, pre_transform=T.Constant())[1]


def test_a_cache_key_caches_anything_and_keeps_the_data_class(root, capsys):
    def marking(data):
        return Bag(**data.to_dict(), marker=torch.tensor([7]), extra={"array": np.arange(3)})

    for key, computed in [("a", True), ("a", False), ("b", True)]:
        dataset, processed = processes(capsys, root, pre_transform=marking, cache_key=key)
        assert processed == computed and dataset[0].extra["array"].tolist() == [0, 1, 2]
        assert next(iter(DataLoader(dataset, batch_size=2))).marker.tolist() == [7, 1007]
    with pytest.warns(UserWarning, match="not cached"):
        assert ExpDataset(root, pre_transform=lambda data: data.update({"odd": Fraction(1)}), cache_key="c")[0].odd == 1


def test_a_flipped_bit_in_the_cache_changes_nothing(root):
    def contents():
        return [(item.x.tolist(), item.edge_index.tolist()) for item in ExpDataset(root, pre_transform=T.Constant())]

    expected, rng = contents(), random.Random(0)
    (path,) = (root / "cache").glob("*.pt")
    for _ in range(20):
        data = bytearray(path.read_bytes())
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        path.write_bytes(data)
        assert contents() == expected


@pytest.mark.parametrize("kind", [ExpDataset, PlanarSATPairsDataset, TriangleDataset])
def test_an_in_place_transform_does_not_accumulate(kind, root, made, tmp_path):
    def add_one(data):
        data.x += 1
        return data

    root = copy_of(made("triangle", graphs=10), tmp_path / "nodes") if kind is TriangleDataset else root
    dataset = kind(root, add_one, lambda data: data, force_reload=True, log=False)
    assert [int(dataset[0].x.max()) for _ in range(3)] == [2, 2, 2]
    assert dataset[[3, 0]].y.tolist() == dataset[3].y.tolist() + dataset[0].y.tolist()


@pytest.mark.parametrize("stage", ["transform", "pre_transform"])
def test_dense_batches(root, stage):
    dataset = ExpDataset(root, **{stage: T.ToDense(130)})
    batch = next(iter(DenseDataLoader(dataset, batch_size=4)))
    assert batch.adj.shape == (4, 130, 130) and not (batch.core_mask & ~batch.mask).any()
    assert batch.core_mask.sum() == sum(item.core_mask.sum() for item in ExpDataset(root)[:4])


@pytest.mark.parametrize("stage", ["transform", "pre_transform"])
def test_the_evaluator_scores_against_transformed_labels(root, stage):
    dataset = ExpDataset(root, **{stage: lambda data: data.update({"y": 1 - data.y})})
    assert Evaluator(dataset).eval({"y_pred": [0, 1] * 10})["accuracy"] == 1


@pytest.mark.parametrize(
    ("guess", "words"),
    [
        ([2, 1] * 10, "classes are 0 to 1"),
        ([[row, 1 - row % 2] for row in range(20)], "ids"),
        ([[row // 2, 1 - row % 2] for row in range(20)], "ids"),
        ([[0.1, 0.2, 0.7]] * 20, "classes are 0 to 1"),
    ],
)
def test_the_evaluator_refuses_what_is_no_prediction(root, guess, words):
    for evaluator in (Evaluator(ExpDataset(root)), Evaluator("pairs")):
        with pytest.raises(ExpgenError, match=words):
            evaluator.eval({"y_true": [1, 0] * 10, "y_pred": guess})

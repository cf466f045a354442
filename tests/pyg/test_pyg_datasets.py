import pickle

import pytest
import torch
from helpers import copy_of, stored
from oracles import naive_satisfiable
from torch_geometric.data import InMemoryDataset
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GCN, GIN, global_add_pool
from torch_geometric.transforms import Constant

from expgen import ExpgenError
from expgen.graphs.convert import as_graphs
from expgen.pyg import ExpDataset, PlanarSATPairsDataset, TriangleDataset
from expgen.store import reader


def test_items_are_the_stored_graphs(made):
    dataset = ExpDataset(made(pairs=10))
    assert (len(dataset), dataset.num_classes, dataset.num_features, dataset.name) == (20, 2, 2, "expgen-classic-10-s0")
    assert as_graphs(list(dataset)) == list(stored(made(pairs=10)))
    item = dataset[-1]
    assert item.is_undirected() and item.is_coalesced() and item.validate()
    assert (item.x.dtype, item.y.dtype, item.core_mask.dtype) == (torch.float32, torch.int64, torch.bool)
    assert (item.y.tolist(), item.pair_id.tolist(), item.level.tolist()) == ([0], [9], [2])
    item.x += 1
    item.edge_index += 1
    assert as_graphs([dataset[19]]) == [stored(made(pairs=10))[19]]


@pytest.mark.parametrize("kind", [GCN, GIN])
def test_untrained_message_passing_cannot_tell_a_pair_apart(made, kind):
    torch.manual_seed(0)
    batch = next(iter(DataLoader(ExpDataset(made()), batch_size=1200)))
    output = global_add_pool(kind(2, 32, 6).double()(batch.x.double(), batch.edge_index), batch.batch)
    assert torch.allclose(output[::2], output[1::2], rtol=1e-10, atol=1e-12)
    assert not torch.allclose(output[:-2:2], output[2::2], rtol=1e-4)


@pytest.mark.parametrize("lazy", [False, True])
def test_subsets_come_through_workers_rightly(made, monkeypatch, lazy):
    source = made()
    expected = stored(source)
    if lazy:
        monkeypatch.setattr(reader, "IN_MEMORY_BYTES", 0)
    picks = torch.randperm(600, generator=torch.Generator().manual_seed(0))[:40]
    subset = pickle.loads(pickle.dumps(ExpDataset(source)[picks][10:]))
    items = [item for batch in DataLoader(subset, batch_size=7, num_workers=2) for item in batch.to_data_list()]
    assert as_graphs(items) == [expected[index] for index in picks[10:].tolist()]
    assert [int(item.pair_id) for item in items] == (picks[10:] // 2).tolist()


def test_a_lazy_dataset_spans_shards_and_names_a_damaged_one(made, monkeypatch, tmp_path):
    root = copy_of(made(pairs=4400), tmp_path)
    expected = stored(root)
    monkeypatch.setattr(reader, "IN_MEMORY_BYTES", 0)
    monkeypatch.setattr("expgen.dataset._MAPPED_SHARDS", 1)
    picks = [8799, 0, 8700, 5]
    assert as_graphs(list(ExpDataset(root)[picks])) == [expected[index] for index in picks]
    last = root / reader.Store(root).manifest["splits"][0]["shards"][1]["file"]
    last.write_bytes(last.read_bytes()[:-1] + b"x")
    dataset = ExpDataset(root)
    assert int(dataset[0].y) == 1
    with pytest.raises(ExpgenError, match=last.name):
        dataset[8799]


def test_splits_follow_the_rule_and_the_view(made):
    dataset = ExpDataset(made(corrupt=0.5))
    split = dataset.get_idx_split()
    assert [len(split[name]) for name in ("train", "valid", "test")] == [960, 120, 120]
    assert split["test"][:6].tolist() == [36, 37, 38, 39, 76, 77]
    assert sum(bool(item.corrupted) for item in dataset[split["test"]]) == 60
    test_pairs = {int(item.pair_id) for item in ExpDataset(made(corrupt=0.5), split="test")}
    view = dataset.shuffle()
    assert {int(item.pair_id) for item in view[view.get_idx_split()["test"]]} == test_pairs
    with pytest.raises(ExpgenError, match="not a pair"):
        dataset[1:].pair(0)
    assert naive_satisfiable(dataset[1:].formula(1)) and not naive_satisfiable(dataset[1:].formula(0))


@pytest.mark.parametrize(
    ("k", "group", "field"),
    [(10, "pair", "pair_id"), (2, "pair", "pair_id"), (7, "pair", "pair_id"), (3, "core", "core_id")],
)
def test_folds_partition_and_keep_groups_whole(made, k, group, field):
    dataset = ExpDataset(made(pairs=100))
    groups = torch.cat([item[field] for item in dataset])
    tests = []
    for fold in dataset.folds(k, group=group):
        assert sorted(torch.cat(fold).tolist()) == list(range(200)) and all(map(len, fold))
        assert sum(len(groups[part].unique()) for part in fold) == len(groups.unique())
        tests += fold.test.tolist()
    assert (tests if group == "pair" else sorted(tests)) == list(range(200))
    with pytest.raises(ExpgenError, match="cores"):
        dataset.folds(10, group="core")


def test_options_generate_and_insist(made, tmp_path):
    dataset = ExpDataset(tmp_path / "mine", pairs=10)
    assert ExpDataset(tmp_path / "mine", digest=made(pairs=10).digest, jobs=2).digest == dataset.digest
    for root, options, words in [
        ("mine", {"pairs": 10, "seed": 1}, "other options"),
        ("mine", {"digest": "0" * 64}, "digest"),
        ("mine", {"split": "dev"}, "split must be one of main, train"),
        ("absent", {}, "does not exist"),
    ]:
        with pytest.raises(ExpgenError, match=words):
            ExpDataset(tmp_path / root, **options)
    with pytest.raises(TypeError, match="pears"):
        ExpDataset(tmp_path / "mine", pears=10)
    with pytest.raises(ExpgenError, match="another kind of dataset"):
        TriangleDataset(tmp_path / "mine")


def test_pre_filter_drops_whole_pairs(made, tmp_path):
    root = copy_of(made(pairs=100), tmp_path)
    dataset = ExpDataset(root, pre_filter=lambda data: int(data.y) == 1 or int(data.pair_id) >= 90)
    assert [int(item.pair_id) for item in dataset.pair(0)] == [90, 90] and len(dataset) == 20
    assert dataset.get_idx_split()["test"].tolist() == [16, 17, 18, 19]


def test_triangle_dataset(made, tmp_path):
    dataset = TriangleDataset(tmp_path, split="extrapolation-100", pre_transform=Constant(), graphs=10)
    batch = next(iter(DataLoader(dataset[2:6], batch_size=4)))
    assert batch.x.tolist() == [[1, 1]] * 400 and dataset.num_classes == 2
    assert batch.y.tolist() == stored(tmp_path, "extrapolation-100").node_data["label"][200:600].tolist()
    assert TriangleDataset(tmp_path, pre_transform=Constant())[0].num_nodes == 20


def test_the_legacy_class_opens_ours(made):
    dataset = PlanarSATPairsDataset(made(pairs=10), pre_transform=lambda data: data.update({"tag": torch.ones(1)}))
    assert isinstance(dataset, InMemoryDataset) and dataset.slices["tag"].tolist() == list(range(21))
    assert dataset[3].x.dtype == torch.int64 and dataset[3].x.shape == (dataset[3].num_nodes, 1)
    assert as_graphs(list(dataset)) == list(stored(made(pairs=10)))


def test_published_files_open_again(reference, tmp_path):
    for ending, cores in (("pkl", 3), ("txt", 4)):
        dataset = ExpDataset.from_published(reference / "exp" / f"GRAPHSAT.{ending}")
        assert dataset.name == f"published EXP (the draw in GRAPHSAT.{ending})" and len(dataset) == 1200
        assert {(int(item.core_id), int(item.level)) for item in dataset} == {(core, 2) for core in range(cores)}
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw" / "GRAPHSAT.pkl").symlink_to(reference / "exp" / "GRAPHSAT.pkl")
    assert PlanarSATPairsDataset(tmp_path).x.shape == (53336, 1)
    triangle = TriangleDataset.from_published(reference / "triangle" / "TRIANGLE_train.txt")
    assert torch.cat([item.y for item in triangle]).float().mean() == pytest.approx(0.2095, abs=1e-4)

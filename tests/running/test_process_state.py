"""Models in one process do not affect each other, and expgen leaves the process as it found it."""

import random
import subprocess
import sys

import pytest
import torch
from torch import nn
from torch_geometric.data import Data
from torch_geometric.nn import MessagePassing, Sequential
from torch_geometric.transforms import AddRandomWalkPE

from expgen.models.randomness import private_randomness
from expgen.pyg import ExpDataset, cross_validate, place

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def stack(depth, called):
    layers = [nn.Linear(2 if called is not None else 1, 2), *(nn.Linear(2, 2) for _ in range(depth - 1))]
    for number, layer in enumerate(layers):
        layer.register_forward_hook(lambda *_, number=number: called.add(number) if called is not None else None)
    return Sequential("x, edge_index", [(layer, "x -> x") for layer in layers])


def test_each_sequential_model_runs_its_own_layers(made):
    place(lambda: stack(2, None), steps=["rwse"])
    curves = []
    for depth in (1, 4, 4):
        called = set()
        curves.append(cross_validate(lambda: stack(depth, called), made(pairs=20), None, epochs=1).runs[0]["curve"])  # noqa: B023
        assert called == set(range(depth))
    assert curves[1] == curves[2]

    random.seed(0)
    called = set()
    stack(6, called)(torch.ones(1, 2), None)
    assert called == set(range(6))


def test_two_layers_of_one_name_get_their_own_messages():
    def first():
        class Layer(MessagePassing):
            def forward(self, x, edge_index):
                return self.propagate(edge_index, x=x)

            def message(self, x_j):
                return x_j

        return Layer()

    def second():
        class Layer(MessagePassing):
            def forward(self, x, edge_index):
                return self.propagate(edge_index, x=x)

            def message(self, x_j, x_i=0):
                return x_j + x_i

        return Layer()

    outputs = []
    for build in (first, second):
        with private_randomness(0):
            outputs.append(float(build()(torch.ones(2, 1), torch.tensor([[0], [1]]))[1]))
    assert outputs == [1, 2]


def test_the_cache_keeps_the_users_allowed_classes(tmp_path):
    with torch.serialization.safe_globals([Data]):
        before = set(torch.serialization.get_safe_globals())
        for _ in range(2):
            ExpDataset(tmp_path, pre_transform=AddRandomWalkPE(2), pairs=2)
        assert set(torch.serialization.get_safe_globals()) == before


def test_the_generator_of_any_accelerator_is_put_back(monkeypatch):
    state = ["the user's"]
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("mps"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 1)
    monkeypatch.setattr(torch.mps, "get_rng_state", lambda device: state[-1])
    monkeypatch.setattr(torch.mps, "set_rng_state", lambda new, device: state.append(new))
    monkeypatch.setattr(torch.mps, "manual_seed", state.append)
    with private_randomness(7):
        assert state[-1] == 7
    assert state[-1] == "the user's"


SCRIPT = """
import multiprocessing, os, torch
import expgen
from expgen.models.devices import without_tf32
from expgen.pyg import cross_validate

b = torch.backends
SETTINGS = b, b.cudnn, b.cuda.matmul, b.cudnn.conv, b.cudnn.rnn, b.mkldnn.matmul, b.mkldnn.conv
state = lambda: [setting.fp32_precision for setting in SETTINGS]
for change in (
    "b.fp32_precision = 'ieee'",
    "b.fp32_precision = 'tf32'",
    "b.cudnn.conv.fp32_precision = 'ieee'",
    "b.fp32_precision = 'none'",
    "torch.set_float32_matmul_precision('medium')",
):
    exec(change)
    before = state()
    with without_tf32():
        assert set(state()) == {"ieee"}, change
    assert state() == before, change
assert torch.get_float32_matmul_precision() == "medium"

cross_validate("gin", expgen.make_exp(3000, out="exp", jobs=2) and expgen.make_exp(20, out="few"), 2, epochs=1, jobs=2)
multiprocessing.set_start_method("spawn")
"""


def test_the_precision_and_the_start_method_stay_the_users(tmp_path):
    run = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert run.returncode == 0, run.stderr

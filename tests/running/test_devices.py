"""Models run on accelerators. Each test runs on a pretend device, and on a real GPU if there is one."""

import subprocess
import sys
from contextlib import nullcontext

import pytest
import torch
from pretend_device import pretending
from torch_geometric.nn import GIN

from expgen import ExpgenError
from expgen.models.devices import take_turn_on_gpus
from expgen.pyg import brec, cross_validate, evaluate, place, probe

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
REAL = pytest.param("real", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU"))


@pytest.fixture(params=["pretend", REAL])
def cuda(request):
    with pretending("cuda") if request.param == "pretend" else nullcontext() as device:
        yield device


@pytest.fixture
def tf32():
    torch.backends.cuda.matmul.allow_tf32 = True
    yield
    torch.backends.cuda.matmul.allow_tf32 = False


def gin(in_channels, out_channels):
    return GIN(in_channels, 8, 2, out_channels)


class MovesItsInput(GIN):
    def __init__(self, in_channels, out_channels):
        super().__init__(in_channels, 8, 2, out_channels)

    def forward(self, x, edge_index):
        return super().forward(x.to("cuda"), edge_index.to("cuda"))


def test_the_pretend_device_refuses_what_a_real_one_does(cuda):
    there = torch.ones(2, device="cuda")
    assert there.is_cuda and (there + 1).device.type == "cuda" and there.cpu().numpy().tolist() == [1, 1]
    with pytest.raises(RuntimeError, match="same device"):
        there + torch.ones(2)
    with pytest.raises(TypeError):
        there.numpy()


@pytest.mark.parametrize(
    "options",
    [
        {"pairs": 20},
        {"kind": "motif", "step": "rwse", "pairs": 24, "extrapolate": "none"},
        {"kind": "count", "graphs": 4, "pattern": "cycle-4", "extrapolate": []},
        {"kind": "task", "label": "common-neighbour", "pairs": 4, "extrapolate": "none"},
    ],
    ids=["pairs", "motif", "counts", "links"],
)
def test_training_takes_the_gpu_and_a_weak_model_stays_at_half(made, cuda, options):
    scores = cross_validate(MovesItsInput, made(**options), None, epochs=1)
    assert scores.settings["device"] == "cuda" and not scores.warnings
    assert scores.metric != "accuracy" or scores.test["test"]["accuracy"]["mean"] == 0.5


def test_a_model_stays_where_its_builder_put_it_unless_a_device_is_named(made):
    def on_mps(in_channels, out_channels):
        return gin(in_channels, out_channels).to("mps")

    with pretending("mps") as device:
        scores = cross_validate(on_mps, made(pairs=20), None, epochs=1)
        assert scores.settings["device"] == "mps" and scores.test["test"]["accuracy"]["mean"] == 0.5
        assert {dtype for _, _, dtype in device.products} == {torch.float32}
        assert cross_validate(on_mps, made(pairs=20), None, epochs=1, device="cpu").settings["device"] == "cpu"
    with pytest.raises(ExpgenError, match="cannot be used"):
        cross_validate(gin, made(pairs=20), device="cuda:99")


def test_a_model_that_fails_on_the_gpu_runs_on_the_cpu(made, cuda):
    class Constant(GIN):
        def forward(self, x, edge_index):
            return super().forward(x + torch.ones(2), edge_index)

    scores = cross_validate(lambda: Constant(2, 8, 1, 2), made(pairs=20), None, epochs=1)
    assert scores.settings["device"] == "cpu" and "same device" in " ".join(scores.notes)


def test_the_order_of_sums_gives_no_false_find(made, cuda, published, tf32):
    placement = place(MovesItsInput, steps=["rwse"])
    assert placement.device == "cuda" and placement.steps["rwse"] == (0, 4)
    assert not any(probe(MovesItsInput, made(pairs=2), copies=8).told_apart)
    assert cuda is None or not any(tf32 for tf32, has_gradients, _ in cuda.products if not has_gradients)
    assert torch.backends.cuda.matmul.allow_tf32

    result = brec(MovesItsInput, parts="basic", epochs=1, batch_size=64)
    assert (result.total, result.unreliable, result.settings["device"]) == (0, 0, "cuda")
    (cell,) = evaluate(MovesItsInput, "exp-unseparated", quick=True).cells.values()
    assert (cell.details, cell.device) == ({"pairs": [20]}, "cuda")


def test_a_broken_driver_leaves_the_cpu_working(made, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "_lazy_init", lambda: pytest.fail("the driver is too old"))
    assert cross_validate(gin, made(pairs=20), None, epochs=1).settings["device"] == "cpu"


def test_jobs_take_turns_on_the_gpus(monkeypatch):
    chosen = []
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", chosen.append)
    for slot in range(3):
        take_turn_on_gpus(slot)
    assert chosen == [0, 1, 0]


UNGUARDED = """
import multiprocessing
multiprocessing.set_start_method("spawn", force=True)
import expgen

print("running")
def triangles(graph):
    return any(graph[u].keys() & graph[v] for u, v in graph.edges)

print(expgen.make_exp(3000, out="exp", jobs=2).digest)
print(expgen.make_task(triangles, 80, out="task", jobs=2, balance=False, max_nodes=16, extrapolate=[]).digest)
"""


def test_a_script_without_a_main_guard_works_where_workers_start_afresh(made, tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    run = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    running, exp, _ = run.stdout.split()
    assert (running, exp, run.stderr) == ("running", made(pairs=3000).digest, "")


def test_the_command_trains_on_a_real_gpu(made, cli):
    """Each job's process must be able to start CUDA, which one that is forked from a process with a driver cannot."""
    (result,) = cli("baseline --model gin --epochs 1 --jobs 2 --json", made(pairs=20)).json["results"]
    assert result["settings"]["device"] == ("cuda" if torch.cuda.is_available() else "cpu")


def test_a_models_file_runs_before_anything_asks_for_a_gpu(made, cli, tmp_path):
    (tmp_path / "model.py").write_text(
        "import inspect, os, torch\n"
        "from torch_geometric.nn import GIN\n"
        "assert 'model_of' not in [frame.function for frame in inspect.stack()] and not torch.cuda.is_initialized()\n"
        "os.environ['CUDA_VISIBLE_DEVICES'] = ''\n"
        "def build():\n"
        "    return GIN(2, 4, 1, 2)\n"
    )
    (result,) = cli("baseline --model model.py:build --epochs 1 --json", made(pairs=20)).json["results"]
    assert result["settings"]["device"] == "cpu"


def test_a_builder_that_chooses_its_gpu_too_late_is_refused(made, monkeypatch):
    def build():
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
        return gin(2, 2)

    if torch.cuda.is_available():
        torch.cuda.init()
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    with pytest.raises(ExpgenError, match="after CUDA has started"):
        cross_validate(build, made(pairs=20), None, epochs=1)


def test_soap_runs_on_a_device_without_eigh(made):
    def score(device):
        options = {"epochs": 2, "optimiser": "soap", "stop_early": False, "device": device}
        return [point["train_loss"] for point in cross_validate(gin, made(pairs=20), None, **options).runs[0]["curve"]]

    with pretending("mps"):
        on_mps = score("mps")
    assert on_mps[0] != on_mps[1] and on_mps == pytest.approx(score("cpu"), rel=0.01)

"""Jobs on the command line: each model in processes of its own, any number at once, and resumed only on request."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest

from expgen import terminal
from expgen.pyg import cross_validate

MODEL = """
import os
from pathlib import Path
import numpy as np
from torch_geometric.nn import GIN

print("loading")
rng = np.random.default_rng(0)  # a job must not find this as another job left it

def build(in_channels, out_channels):
    import torch
    if torch.initial_seed() == 1 and Path("trouble").exists():
        exec(Path("trouble").read_text())
    return GIN(in_channels, int(Path("width").read_text()), 2, out_channels)

def noisy(graph):
    graph.x = graph.x + rng.normal()
    return graph

build.transform = noisy
"""
COMMAND = "baseline --model model.py:build --epochs 2 --seeds 3 --json"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "width").write_text("8")
    return tmp_path


@pytest.fixture
def dask_cluster():
    """Its worker is a daemon, as one from `dask worker` is."""
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=1, threads_per_worker=1, set_as_default=False, **local) as client:
        yield client


def curves(outcome):
    return [[run["curve"] for run in result["runs"]] for result in json.loads(outcome.out)["results"]]


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def test_two_models_each_get_their_own_modules(cli, made, tmp_path):
    for name, layers in (("a", 1), ("b", 2)):
        model = "from layers import DEPTH\nfrom torch_geometric.nn import GIN\nbuild = lambda: GIN(2, 8, DEPTH, 2)"
        write(tmp_path / name, {"layers.py": f"DEPTH = {layers}", "model.py": model})
    run = "baseline --epochs 1 --json --model"
    first, second = curves(cli(f"{run} a/model.py:build --model b/model.py:build", made(pairs=20)))
    assert first != second and [second] == curves(cli(f"{run} b/model.py:build", made(pairs=20)))
    (tmp_path / "b" / "t.py").write_text("import layers\nsame = lambda graph: graph")
    assert cli("place a/model.py:build --transform b/t.py:same").refused("cannot both be imported as layers")


def test_a_file_runs_as_a_script_would_and_pysats_scripts_are_not_in_the_way(made, tmp_path):
    script = "import argparse\nfrom models.net import build\nargparse.ArgumentParser().parse_args()\nprint('chatter')"
    write(tmp_path, {"my/main.py": script, "my/models/net.py": MODEL, "width": "8"})
    scripts = Path(sysconfig.get_path("scripts"))
    assert (scripts / "models.py").exists()
    command = [scripts / "expgen", "baseline", made(pairs=20), "--model", "my/main.py:build", "--epochs", "1", "--json"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(result.stdout)["results"] and "chatter" in result.stderr


def test_scores_depend_neither_on_the_number_of_jobs_nor_on_the_process(cli, made, folder):
    one, two = (cli(f"{COMMAND} --model gin --layers 1 --jobs {jobs}", made(pairs=20)) for jobs in (1, 2))
    assert curves(one) == curves(two) and len({json.dumps(curve) for curve in curves(one)[0]}) == 3
    in_this_process = cross_validate("gin", made(pairs=20), None, 3, epochs=2, layers=1)
    assert [run["curve"] for run in in_this_process.runs] == curves(one)[1]


def test_dask_gives_the_same_scores_and_shows_progress(cli, made, folder, dask_cluster, monkeypatch):
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 0)
    command = COMMAND.replace("--seeds 3", "--seeds 2")
    outcome = cli(f"{command} --dask {dask_cluster.scheduler.address}", made(pairs=20))
    assert curves(outcome) == curves(cli(command, made(pairs=20))) and "epoch 1 of 2, loss" in outcome.err
    assert sum(dask_cluster.run(lambda dask_worker: dask_worker.state.executed_count).values()) == 3


def test_progress_is_plain_lines_in_a_file(cli, made, monkeypatch):
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 0)
    last = cli("baseline --layers 1 --epochs 2 --folds 2", made(pairs=20)).err.splitlines()[-1]
    assert last.startswith("GCN, fold 2 (job 2 of 2): epoch 1 of 2, loss 1.") and "validation 50.0%, about" in last


@pytest.mark.parametrize(("trouble", "cause"), [("os._exit(9)", "process died"), ("1 / 0", "ZeroDivisionError")])
def test_a_job_that_fails_costs_the_others_nothing(cli, made, folder, trouble, cause):
    (folder / "trouble").write_text(trouble)
    command = f"{COMMAND} --model gin --layers 1 --jobs 2"
    failed = cli(command, made(pairs=20))
    assert failed.status == 1 and "model.py:build, seed 1: " in failed.err and cause in failed.err
    assert [result["model"] for result in failed.json["results"]] == ["GIN"]
    (folder / "trouble").unlink()
    assert cli(command, made(pairs=20)).refused("5 finished jobs", "--resume", "--force")
    resumed = cli(f"{command} --resume", made(pairs=20))
    assert "5 of 6 jobs are reused" in resumed.err
    assert [result["test"] for result in resumed.json["results"]] == [
        result["test"] for result in cli(command, made(pairs=20)).json["results"]
    ]


def test_a_kill_loses_only_the_job_in_flight(cli, made, folder):
    (folder / "trouble").write_text("Path('reached').write_text(str(os.getpid())); import time; time.sleep(600)")
    arguments = [sys.executable, "-m", "expgen", *COMMAND.split(), made(pairs=20)]
    with subprocess.Popen(arguments, cwd=folder, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not ((folder / "reached").exists() and (folder / "reached").read_text()):
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    while os.path.exists(f"/proc/{(folder / 'reached').read_text()}/cwd"):  # the job ends with its command
        time.sleep(0.05)
    (folder / "trouble").unlink()
    assert cli(COMMAND, made(pairs=20)).refused("1 finished job of an unfinished run")
    resumed = cli(f"{COMMAND} --resume", made(pairs=20))
    assert "1 of 3 jobs are reused" in resumed.err and curves(resumed) == curves(
        cli(f"{COMMAND} --force", made(pairs=20))
    )


def test_nothing_is_reused_unasked_and_resuming_refuses_what_has_changed(cli, made, folder, monkeypatch):
    def details(options=""):
        return cli(f"{command} {options}").json["cells"][0]["details"]["runs"][0]["curve"]

    command = "evaluate --model model.py:build --on tu --epochs 1 --json"
    cli("export --format tu --name X --out tu", made(pairs=20))
    first = details()
    (folder / "width").write_text("4")
    assert details("--resume") == first != details()
    assert cli(f"{command} --resume --seed 1").refused("cannot resume", "the seeds")
    assert cli(f"{command} --resume --learning-rate 0.1").refused("the learning_rate of model.py:build")
    assert cli(f"{command} --resume --force").refused("only one")
    with monkeypatch.context() as patch:
        patch.setattr("expgen.models.journal.VERSION", "99")
        assert cli(f"{command} --resume").refused("the version of expgen")
    splits = folder / "tu" / "X" / "raw" / "splits.json"
    original = splits.read_text()
    splits.write_text(original.replace("valid", "_").replace("test", "valid").replace("_", "test"))
    assert cli(f"{command} --resume").refused("the splits of tu")
    splits.write_text(original)
    (folder / "model.py").write_text(MODEL + "# edited")
    assert cli(f"{command} --resume").refused("the file", "model.py")
    cli("export --format tu --name X --out tu --force", made(pairs=40))
    assert cli(f"{command} --resume").refused("the graphs of")


def test_an_edit_during_a_run_cannot_mix_two_models(cli, made, folder):
    write(folder, {"helper.py": "", "model.py": "import helper\n" + MODEL})
    (folder / "trouble").write_text("Path('helper.py').write_text('A = 1'); Path('model.py').write_text('1 / 0')")
    assert cli(COMMAND, made(pairs=20)).refused("seed 2", "helper.py has changed since the run began")


def test_advice_names_only_what_the_command_has(cli, made, tmp_path, published):
    source = "from models import Stock, T\nwide = lambda: Stock(7)\ndense = T.ToDense(7)\nplain = lambda batch: batch"
    (tmp_path / "m.py").write_text(source + "\nodd = lambda: lambda adjacency, mask: 0")
    for command in ("place", "evaluate --on brec --model", f"baseline {made(pairs=20).path} --model"):
        assert cli(f"{command} m.py:wide").refused("the builder's attribute transform = expgen.pyg.ConstantFeatures")
        assert cli(f"{command} m.py:odd").refused("--collate", "--call FILE.py:NAME", "--transform")
    (tmp_path / "m.py").write_text(source.replace("ToDense(7)", "ToDense(40)"))
    assert cli("evaluate --on csl --model m.py:wide --transform m.py:dense").refused("pass --max-nodes 40")

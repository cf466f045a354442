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

from expgen.pyg import cross_validate
from expgen.text import terminal

MODEL = """
import os
from pathlib import Path
import numpy as np
from torch_geometric.nn import GIN

print("loading")
rng = np.random.default_rng(0)  # a job must not find this as another job left it

def build(in_channels, out_channels):
    import torch
    if torch.initial_seed() == 11 and Path("trouble").exists():
        exec(Path("trouble").read_text())
    return GIN(in_channels, int(Path("width").read_text()), 2, out_channels)

def noisy(graph):
    graph.x = graph.x + rng.normal()
    return graph

build.transform = noisy
"""
COMMAND = "baseline --model model.py:build --epochs 2 --seed 10 --seeds 3 --json"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "width").write_text("8")
    return tmp_path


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


def test_a_job_finds_torch_imported_already(cli, made, tmp_path):
    """The server that starts the jobs has imported it. Without that, each job would take seconds longer."""
    check = "import sys\nassert 'torch_geometric' in sys.modules and 'expgen.placing.steps' in sys.modules\n"
    (tmp_path / "model.py").write_text(check + "from torch_geometric.nn import GIN\nbuild = lambda: GIN(2, 8, 1, 2)")
    assert cli("baseline --epochs 1 --model model.py:build", made(pairs=20)).status == 0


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
    in_this_process = cross_validate("gin", made(pairs=20), None, [10, 11, 12], epochs=2, layers=1)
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


def test_a_job_that_dies_costs_the_others_nothing(cli, made, folder):
    (folder / "trouble").write_text("os._exit(9)")
    command = f"{COMMAND} --model gin --layers 1 --jobs 2"
    failed = cli(command, made(pairs=20))
    assert failed.status == 1 and "model.py:build, seed 11: " in failed.err and "process died" in failed.err
    assert [result["model"] for result in failed.json["results"]] == ["GIN"]
    (folder / "trouble").unlink()
    assert cli(command, made(pairs=20)).refused("5 finished jobs", "--resume", "--force")
    resumed = cli(f"{command} --resume", made(pairs=20))
    assert "5 of 6 jobs are reused" in resumed.err
    assert curves(resumed)[1] == curves(failed)[0] and len(curves(resumed)[0]) == 3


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


def test_nothing_is_reused_unasked_and_resuming_reuses_nothing_that_has_changed(cli, made, folder, monkeypatch):
    def starts_afresh(cause, options=""):
        said = cli(f"{command} --resume {options}").err
        return "0 of 1 jobs are reused" in said and cause in said

    write(folder, {"layers.py": "", "model.py": "import layers\n" + MODEL})
    command = "baseline tu --model model.py:build --epochs 1 --json"
    cli("export --format tu --name X --out tu", made(pairs=20))
    first = cli(command)
    assert "reused" not in cli(command).err and len(list(folder.glob("data/BASELINE/*"))) == 1
    assert cli(f"{command} --resume --force").refused("only one")
    assert starts_afresh("the option learning_rate", "--learning-rate 0.1")
    with monkeypatch.context() as patch:
        patch.setattr("expgen.models.jobs.code_digest", lambda: "other")
        assert starts_afresh("the code of expgen")
    for file, text, cause in (
        ("width", "4", "the shapes of the weights"),
        ("layers.py", "# edited", "layers.py"),
        ("tu/X/raw/splits.json", None, "the splits of the data"),
    ):
        original = (folder / file).read_text()
        (folder / file).write_text(text or original.replace("valid", "_").replace("test", "valid").replace("_", "test"))
        assert starts_afresh(cause)
        (folder / file).write_text(original)
    resumed = cli(f"{command} --resume")
    assert "1 of 1 jobs are reused" in resumed.err and curves(resumed) == curves(first)


def test_repeating_a_finished_run_keeps_its_jobs_until_the_new_run_has_finished(cli, made, folder):
    command = COMMAND.replace("--seed 10 --seeds 3", "--seed 11")
    first = cli(command, made(pairs=20))
    (folder / "trouble").write_text("1 / 0")
    assert "ZeroDivisionError" in cli(command, made(pairs=20)).err
    assert curves(cli(f"{command} --resume", made(pairs=20))) == curves(first)


def test_an_edit_during_a_run_cannot_mix_two_models(cli, made, folder):
    write(folder, {"helper.py": "", "model.py": "import helper\n" + MODEL})
    (folder / "trouble").write_text("Path('helper.py').write_text('A = 1'); Path('model.py').write_text('1 / 0')")
    assert cli(COMMAND, made(pairs=20)).refused("seed 12", "helper.py has changed since the run began")


def test_advice_names_only_what_the_command_has(cli, made, tmp_path, published):
    source = "from models import Stock, T\nwide = lambda: Stock(7)\ndense = T.ToDense(7)\nplain = lambda batch: batch"
    (tmp_path / "m.py").write_text(source + "\nodd = lambda: lambda adjacency, mask: 0")
    for command in ("place", "evaluate --on brec --model", f"baseline {made(pairs=20).path} --model"):
        assert cli(f"{command} m.py:wide").refused("the builder's attribute transform = expgen.pyg.ConstantFeatures")
        assert cli(f"{command} m.py:odd").refused("--collate", "--call FILE.py:NAME", "--transform")
    (tmp_path / "m.py").write_text(source.replace("ToDense(7)", "ToDense(40)"))
    assert cli("evaluate --on csl --model m.py:wide --transform m.py:dense").refused("pass --max-nodes 40")


def test_dask_runs_the_users_functions_as_they_are_now(cli, tmp_path, dask_cluster):
    (tmp_path / "f.py").write_text("import helper\nf = lambda graph: helper.value(graph)")
    command = (
        f"make-exp --pairs 2 --equivalent-under f.py:f --dask {dask_cluster.scheduler.address} --force --out data/EXP"
    )
    for body in ("len(graph)", "nx.number_connected_components(graph) + 0"):
        (tmp_path / "helper.py").write_text(f"import networkx as nx\nvalue = lambda graph: {body}")
        assert cli(f"{command} --family searched --no-balance").status == 0
        assert cli("verify data/EXP --invariant f.py:f").status == 0
        (loaded,) = dask_cluster.run(lambda: sys.modules["helper"].value.__code__.co_names).values()
        assert ("len" in loaded) == ("len" in body)

    (tmp_path / "mine.py").write_text("import networkx as nx\nlabel = lambda graph: nx.is_biconnected(graph)")
    command = "make-task --label mine.py:label --pairs 3 --max-nodes 14 --extrapolate none --force --json"
    assert cli(f"{command} --dask {dask_cluster.scheduler.address}").json["digest"] == cli(command).json["digest"]


def test_a_project_may_have_two_modules_named_utils_and_a_transform_in_a_second_file(cli, tmp_path):
    files = {
        "utils.py": "WIDTH = 8",
        "nets/__init__.py": "",
        "nets/utils.py": "DEPTH = 1",
        "model.py": "import utils, nets.utils\nfrom torch_geometric.nn import GIN\n"
        "build = lambda: GIN(1, utils.WIDTH, nets.utils.DEPTH)",
        "second.py": "import utils, nets.utils\nsame = lambda graph: graph",
    }
    write(tmp_path, files)
    assert "cycles-3" in cli("place model.py:build --transform second.py:same --step cycles-3").out

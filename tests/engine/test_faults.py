"""Kills, full disks and races. Waits here are only guards against hanging: nothing is timed."""

import contextlib
import errno
import json
import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import psutil
import pytest
from helpers import copy_of, pigeonhole, snapshot

import expgen
from expgen import ExpgenError
from expgen.engine import remote
from expgen.pyg import ExpDataset
from expgen.store.reader import Store

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")

LONG = 1400
# The command, with workers even for so short a run, and with shards so small that most of it follows the first.
EXPGEN = [
    sys.executable,
    "-c",
    "import dataclasses, expgen.cli; from expgen.tasks.kinds.formula_pairs.families.classic import Classic;"
    "usual, small = Classic.schedule.fget, {'seconds': 1, 'chunk': 64, 'shard': 192};"
    "Classic.schedule = property(lambda it: dataclasses.replace(usual(it), **small)); expgen.cli.main()",
]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def session_members(session):
    members = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                members.append(process)
    return members


@contextlib.contextmanager
def running(*arguments, command=EXPGEN):
    """A command in a session of its own, so that whatever it leaves behind can be found."""
    process = subprocess.Popen(
        [*command, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def has_progress(root):
    return (root / ".partial" / "journal.json").exists()


def test_sigkill_at_random_moments(made, tmp_path):
    old, expected = made(pairs=10), tmp_path / "undisturbed"
    subprocess.run([*EXPGEN, "make-exp", "--pairs", str(LONG), "--out", expected], check=True, capture_output=True)
    root, rng = copy_of(old, tmp_path), random.Random(0)
    for _ in range(3):
        with running("make-exp", "--pairs", LONG, "--jobs", 2, "--out", root, "--force") as process:
            time.sleep(rng.uniform(0.1, 1.0))
            process.kill()
            process.wait()
            wait_until(lambda process=process: not session_members(process.pid))
        assert Store(root).computed_digest() in (old.digest, made(pairs=LONG).digest)
    with running("make-exp", "--pairs", LONG, "--jobs", 2, "--out", root, "--force", "--json") as process:
        assert json.loads(process.communicate(timeout=90)[0])["digest"] == made(pairs=LONG).digest
    assert snapshot(root) == snapshot(expected)


class Crash(BaseException):
    pass


@pytest.mark.parametrize("failure", [Crash(), OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))])
@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_failure_at_every_write(made, tmp_path, monkeypatch, step, failure):
    options = {"pairs": 2, "max_nodes": 40, "extrapolate": ("42:48x1",)}
    old, expected, real = made(pairs=10), made(**options), getattr(os, step)
    for failing_call in range(7):  # a shard, notes and the journal for each split, and then the manifest
        root = copy_of(old, tmp_path / str(failing_call))
        calls = iter(range(100))

        def failing(*arguments, calls=calls, failing_call=failing_call):
            if next(calls) == failing_call:
                raise failure
            return real(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(os, step, failing)
            with pytest.raises(Crash) if isinstance(failure, Crash) else pytest.raises(ExpgenError, match="No space"):
                expgen.make_exp(out=root, force=True, **options)
        assert Store(root).computed_digest() == old.digest
        expgen.make_exp(out=root, force=True, **options)
        assert snapshot(root) == snapshot(expected)


@pytest.mark.parametrize(
    ("kind", "options", "stop_at"),
    [
        ("exp", {"family": "searched", "pairs": 70, "max_nodes": 36}, 68),
        ("triangle", {"graphs": 30, "positive_rate": 0.2, "nodes": 30, "extrapolate": (40,)}, None),
    ],
)
def test_a_run_resumes_where_it_stopped(made, tmp_path, kind, options, stop_at):
    make, seen = getattr(expgen, f"make_{kind}"), []

    def crash(stage, done, total):
        if done == stop_at or stage == "nodes-40":
            raise Crash

    with pytest.raises(Crash):
        make(out=tmp_path, progress=crash, **options)
    (tmp_path / ".expgen.lock").unlink(missing_ok=True)  # as filelock does on Windows
    with pytest.raises(ExpgenError, match="unfinished"):
        Store(tmp_path)
    resumed = make(out=tmp_path, progress=lambda *report: seen.append(report[:2]), **options)
    assert seen[0] == (("main", 64) if stop_at else ("nodes-40", 0))
    assert resumed.manifest == made(kind, **options).manifest


DYING_MID_MESSAGE = """
import os
from multiprocessing.connection import Connection
from expgen.engine.workers import local_pool

def large_result():
    send = Connection._send
    def dying(self, data):
        if len(data) > 4096:  # only a write up to this length is all or nothing
            send(self, data[:100])
            os._exit(9)
        send(self, data)
    Connection._send = dying
    return bytes(10**6)

with local_pool(2) as pool:
    assert pool.submit(large_result).result() == bytes(10**6)
"""


def test_no_worker_can_die_halfway_through_a_message_and_leave_the_pool_waiting(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", DYING_MID_MESSAGE], env=environment, check=True, timeout=90)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fault", ["ctrl-c", "dead worker"])
def test_an_interrupted_run_says_so_and_leaves_no_process(made, tmp_path, fault):
    with running("make-exp", "--pairs", LONG, "--jobs", 2, "--out", tmp_path) as process:
        wait_until(lambda: has_progress(tmp_path))
        if fault == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        else:
            max(psutil.Process(process.pid).children(recursive=True), key=lambda child: child.cpu_times().user).kill()
        _, errors = process.communicate(timeout=90)
        assert process.returncode == (130 if fault == "ctrl-c" else 1)
        assert len(errors.strip().splitlines()) == 1 and "resume" in errors
        wait_until(lambda: not session_members(process.pid))
    assert expgen.make_exp(LONG, out=tmp_path, jobs=2).digest == made(pairs=LONG).digest


def opened_digest(root):
    return ExpDataset(root, pairs=600).digest


def test_runs_and_trainers_that_race_end_with_one_whole_dataset(made, tmp_path):
    root, plain = tmp_path / "shared", [sys.executable, "-m", "expgen"]
    # Forked, so that the trainers need not import torch again.
    with (
        ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool,
        running("make-exp", "--json", "--out", root, command=plain) as one,
        running("make-exp", "--json", "--out", root, command=plain) as other,
    ):
        wait_until(root.exists)
        digests = list(pool.map(opened_digest, [root] * 2, timeout=90))
        digests += [json.loads(process.communicate(timeout=90)[0])["digest"] for process in (one, other)]
    assert digests == [made().digest] * 4 and snapshot(root) == snapshot(made())


def test_racing_runs_with_different_options_have_one_winner(tmp_path):
    with running("make-exp", "--out", tmp_path) as one, running("make-exp", "--seed", 1, "--out", tmp_path) as other:
        assert sorted([one.wait(90), other.wait(90)]) == [0, 1]
    assert Store(tmp_path).computed_digest() == Store(tmp_path).manifest["digest"]


def test_spawned_workers_give_the_same_digest(made, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import multiprocessing, expgen.engine.workers\n"
        "if __name__ == '__main__':\n"
        "    multiprocessing.set_start_method('spawn')\n"
        "    expgen.engine.workers._WORTH_A_POOL_SECONDS = 0\n"
        "    print(expgen.make_exp(jobs=2).digest)\n"
    )
    assert subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True).strip() == made().digest


def test_dask_with_two_worker_processes_one_of_which_dies(made, tmp_path):
    distributed = pytest.importorskip("distributed")
    dask, contact = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with contextlib.ExitStack() as stack:

        def start(*arguments):
            process = subprocess.Popen([*dask, *arguments, *local], cwd=tmp_path, stderr=subprocess.DEVNULL)
            stack.callback(lambda: (process.kill(), process.wait()))
            return process

        start("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=90)
        with running("make-exp", "--pairs", LONG, "--dask", address, "--out", tmp_path / "out", "--json") as process:
            wait_until(lambda: has_progress(tmp_path / "out") or process.poll() is not None)
            executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
            workers[0].kill()
            output, errors = process.communicate(timeout=120)
        assert "Traceback" not in errors and json.loads(output)["digest"] == made(pairs=LONG).digest
        assert len(executed) == 2 and min(executed.values()) > 0


def test_an_address_that_is_no_scheduler_gets_one_line(cli):
    pytest.importorskip("distributed")
    assert cli("make-exp --dask nonsense://127.0.0.1:1").refused("--dask", status=1)


def test_ctrl_c_stops_a_solve_that_has_no_end_in_sight(tmp_path):
    (tmp_path / "hard.cnf").write_text(pigeonhole(15))
    with running("encode", tmp_path / "hard.cnf", "--out", tmp_path / "out", "--time-limit", 10**6) as process:
        wait_until((tmp_path / "out" / ".partial").exists)
        solver = psutil.Process(process.pid)
        started = solver.cpu_times().user
        wait_until(lambda: solver.cpu_times().user > started + 0.5)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_a_worker_with_other_code_of_the_same_version_is_refused(monkeypatch):
    task = pickle.loads(pickle.dumps(remote.RemoteTask(abs, False)))
    monkeypatch.setattr(remote, "_runs_seen", set())
    assert task(-1) == (1, {})
    monkeypatch.setattr(remote, "_runs_seen", set())
    monkeypatch.setattr(remote, "code_on_disk", lambda: "edited")
    with pytest.raises(ExpgenError, match="other code of expgen"):
        task(-1)

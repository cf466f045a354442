"""After a kill or a full disk at any moment, the old folder is whole or the new one is, and a rerun succeeds."""

import errno
import itertools
import json
import os
import shutil
from functools import partial

import pytest
from helpers import SECRET, snapshot

from expgen.data.verify import verify
from expgen.publishing import folder
from expgen.pyg import load

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the failures are planted in forked processes")

SMALL = {"kind": "csl", "copies": 5, "skip": (2, 3), "nodes": 11, "seed": SECRET}


@pytest.fixture(autouse=True)
def plain(monkeypatch):
    """The source dataset's audit, verification and picture write nothing, so these tests leave them out."""
    monkeypatch.setattr(folder, "_verified_audit", lambda *_: None)
    monkeypatch.setattr(folder, "_picture", lambda *_: b"a picture")


def fails_at(step, failure, monkeypatch):
    """Count every call that changes the disk, and fail at one."""
    calls = itertools.count()

    def failing(real, *arguments, **keywords):
        if next(calls) == step:
            failure()
        return real(*arguments, **keywords)

    for name in ("fsync", "replace", "rename", "link", "rmdir"):
        monkeypatch.setattr(os, name, partial(failing, getattr(os, name)))
    return calls


def full_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def is_new_and_whole(root):
    ids = set(json.loads((root / "key").read_text())["splits"]["test"])
    described = all(entry["sha256"] in (root / "out" / "croissant.json").read_text() for entry in tables(root))
    return described and verify(root / "out") and ids == {item.id for item in load(root / "out", "test")}


def tables(root):
    return json.loads((root / "out" / "expgen.json").read_text())["tables"]


@pytest.mark.parametrize("failure", [full_disk, lambda: os._exit(9)], ids=["full disk", "kill"])
@pytest.mark.parametrize("first_run", [True, False])
def test_a_failure_at_every_step(made, cli, tmp_path, monkeypatch, failure, first_run):
    dataset, start, states = made(**SMALL), tmp_path / "start", set()
    start.mkdir()
    if not first_run:
        cli("publish --out start/out --blind valid --key start/old-key", made(**SMALL | {"seed": SECRET + 1}))
        (start / "out" / ".gitattributes").write_text("mine")
    before = snapshot(start)
    shutil.copytree(start, tmp_path / "counted")
    with monkeypatch.context() as patch:
        calls = fails_at(None, None, patch)
        cli("publish --out counted/out --blind test --key counted/key --force", dataset)
    for step in range(next(calls)):
        root = shutil.copytree(start, tmp_path / str(step))
        command = f"publish --out {step}/out --blind test --key {step}/key --force"
        if (child := os.fork()) == 0:
            fails_at(step, failure, monkeypatch)
            os._exit(cli(command, dataset).status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        is_old = snapshot(root / "out") == snapshot(start / "out")
        is_aside = snapshot(root / ".out.publishing" / "old") == snapshot(start / "out") and not (root / "out").exists()
        assert status in (0, 1, 9) and (is_old or is_aside or is_new_and_whole(root)), step
        assert cli(command, dataset).status == 0 and is_new_and_whole(root)
        assert all(snapshot(root)[name] == before[name] for name in before if name.endswith(("key", "attributes")))
        assert not list(root.glob(".out*"))
        states.add(is_old)
    assert states == {True, False}


def test_a_rerun_keeps_the_key_and_the_ids(made, cli, tmp_path):
    command = "publish --out out --blind test --key key --force"
    cli(command, made(**SMALL))
    before = snapshot(tmp_path)
    assert (tmp_path / "key").stat().st_mode & 0o777 == 0o600
    assert cli(command, made(**SMALL)).status == 0 and snapshot(tmp_path) == before
    assert cli(command, made(**SMALL | {"seed": SECRET + 1})).refused("earlier upload") and snapshot(tmp_path) == before
    cli("publish --out other --blind test --key other-key", made(**SMALL))
    assert {item.id for item in load("out", "test")}.isdisjoint(item.id for item in load("other", "test"))
    secret = json.loads(before["key"])["secret"].encode()
    assert not any(secret in content for content in snapshot(tmp_path / "out").values())


def test_a_stop_between_the_two_renames_is_undone(made, cli, tmp_path):
    cli("publish --out out", made(**SMALL))
    (tmp_path / "out" / ".gitattributes").write_text("mine")
    (tmp_path / ".out.publishing").mkdir()
    (tmp_path / "out").rename(tmp_path / ".out.publishing" / "old")
    assert cli("publish --out out --blind test --key key --force", made(**SMALL)).status == 0
    assert is_new_and_whole(tmp_path) and (tmp_path / "out" / ".gitattributes").read_text() == "mine"


def test_force_loses_none_of_the_users_work(made, cli, tmp_path):
    cli("publish --out out", made(**SMALL))
    (own := tmp_path / "out" / "data" / "mine.parquet").write_text("mine")
    assert cli("publish --out out --license mit --force", made(**SMALL)).status == 0 and own.read_text() == "mine"
    for name in ("README.md", "data/test.parquet"):
        original = (path := tmp_path / "out" / name).read_bytes()
        path.write_bytes(original + b"edited")
        before = snapshot(tmp_path)
        assert cli("publish --out out --force", made(**SMALL)).refused(name) and snapshot(tmp_path) == before
        path.write_bytes(original)


def test_of_two_runs_with_one_key_the_second_writes_nothing(made, cli, tmp_path, monkeypatch):
    def another_run_finishes(*_):
        monkeypatch.setattr(folder, "_picture", lambda *_: None)
        folder.publish(made(**SMALL), tmp_path / "out", blind=["test"], key=tmp_path / "key")

    monkeypatch.setattr(folder, "_picture", another_run_finishes)
    outcome = cli("publish --out second --blind test --key key", made(**SMALL))
    assert outcome.status == 1 and "another run" in outcome.err
    assert is_new_and_whole(tmp_path) and not (tmp_path / "second").exists()

import os
import subprocess
import sys
import types

import click
import pytest
from helpers import reseal, snapshot

import expgen
import expgen.cli
from expgen.engine import run as engine_run
from expgen.pyg import ExpDataset


def test_make_rerun_refuse_and_force(cli, tmp_path):
    first = cli("make-exp --pairs 10")
    assert first.status == 0 and first.err == ""
    assert all(
        words in first.out for words in ("10/10", "3 distinct cores", "oblivious 3-WL", 'ExpDataset("data/EXP")')
    )
    root = tmp_path / "data" / "EXP"
    (root / "notes.txt").write_text("mine")
    before = snapshot(root)
    assert "up to date" in cli("make-exp --pairs 10 --jobs 1 --max-nodes 64").out
    assert cli("make-exp --pairs 11").refused("pairs is 10, not 11", "--force", status=1)
    assert cli("make-exp --pairs 5000 --max-nodes 23 --force").refused("ran dry")
    assert snapshot(root) == before
    assert cli("make-exp --pairs 11 --force").status == 0
    assert len(ExpDataset(root)) == 22 and (root / "notes.txt").read_text() == "mine"
    assert len(list((root / "shards").iterdir())) == 1


def test_each_family_has_its_own_default_folder(cli, tmp_path):
    for arguments in ("--corrupt 0.5", "--family searched --no-balance", "--family tseitin --level 2"):
        assert cli(f"make-exp --pairs 2 {arguments}").status == 0
    assert sorted(path.name for path in (tmp_path / "data").iterdir()) == ["CEXP", "SEARCHED", "TSEITIN"]


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json", "shards"])
def test_force_leaves_other_peoples_folders_alone(cli, tmp_path, name):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / name).write_text("{}")
    assert cli("make-exp --pairs 2 --out mine --force").refused("did not write")
    assert snapshot(tmp_path / "mine") == {name: b"{}"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--pairs 0", "--pairs"),
        ("--pairs -3", "--pairs"),
        ("--pairs many", "--pairs"),
        ("--jobs 0", "--jobs"),
        ("--seed -1", "--seed"),
        ("--max-nodes 10", "at least 22"),
        ("--min-nodes 60 --max-nodes 50", "above --max-nodes"),
        ("--corrupt 1.5", "--corrupt"),
        ("--corrupt nan", "--corrupt"),
        ("--level 3", "does not apply"),
        ("--no-balance", "--no-balance does not apply"),
        ("--family searched --corrupt 0.5", "does not apply"),
        ("--family tseitin --level 5", "--level"),
        ("--family best", "classic, searched, tseitin"),
        ("--extrapolate 100", "MIN:MAX"),
        ("--extrapolate 30:40", "larger"),
        ("--extrapolate 80:90x0", "PAIRS"),
        ("--colour", "--colour"),
    ],
)
def test_wrong_usage_gets_one_line(cli, tmp_path, arguments, words):
    assert cli(f"make-exp {arguments}").refused(words, status=2)
    assert not list(tmp_path.iterdir())


def test_an_unwritable_place_gets_one_line(cli, tmp_path):
    (tmp_path / "file").write_text("kept")
    assert cli("make-exp --out file/data").refused("cannot write", "file/data", status=1)
    assert cli("make-exp --out file --force").refused("cannot write")
    assert cli("info absent").refused("absent", "No such file")


def test_generating_imports_nothing_heavy_and_ignores_the_hash_seed(made, tmp_path):
    script = (
        "import sys, expgen.cli\n"
        "assert 'numpy' not in sys.modules\n"
        "import expgen; print(expgen.make_exp(10, out=sys.argv[1]).digest)\n"
        "assert not {'torch', 'numba', 'sklearn', 'matplotlib', 'igraph', 'networkx'} & set(sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert output.decode().strip() == made(pairs=10).digest


@pytest.mark.parametrize("command", ["make-exp --seed 0 --seed 1", "audit x --max-level=2 --max-level 3"])
def test_an_option_given_twice_is_refused(cli, command):
    assert cli(command).refused("one value", status=2)


def test_wildcards_are_expanded_on_windows(inputs, tmp_path, monkeypatch):
    monkeypatch.setattr(click.core, "os", types.SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["expgen", "encode", str(inputs / "w*.cnf"), "--out", str(tmp_path)])
    with pytest.raises(SystemExit) as stop:
        expgen.cli.main()
    assert stop.value.code == 0 and len(ExpDataset(tmp_path)) == 2


@pytest.mark.parametrize("old_name", [False, True])
def test_a_secret_seed_is_shown_by_info_alone(cli, tmp_path, old_name):
    secret = "161803398874989484820458683436563811772"
    made = expgen.make_exp(1, seed=int(secret), out="hidden")
    if old_name:
        reseal(made.path, lambda manifest: manifest.update(name=f"expgen-classic-1-s{secret}"))
    commands = ["verify", "verify --json", "audit --json", "audit --html a.html", "draw --out a.svg", "make-exp --out"]
    shown = [text for command in commands for text in cli(command, "hidden")[1:]]
    shown += [(tmp_path / name).read_text() for name in ("a.html", "a.svg")]
    shown += [repr(expgen.make_exp(1, seed=int(secret), out="hidden")), repr(ExpDataset("hidden"))]
    assert "OK" in shown[0] and not any(secret in text for text in shown)
    assert secret in cli("info hidden").out
    assert expgen.make_exp(4, seed=7, exclude="hidden", out="other").manifest["name"] == "expgen-classic-4"


def test_a_slow_search_says_how_it_is_going(cli, monkeypatch):
    clock = iter(range(0, 10**6, 100))
    monkeypatch.setattr(engine_run, "time", types.SimpleNamespace(monotonic=lambda: next(clock)))
    outcome = cli("make-exp --family searched --pairs 3 --min-nodes 500 --max-nodes 500 --no-balance --jobs 1")
    assert outcome.status == 0 and "2 of 3 pairs found" in outcome.err and "widen --min-nodes" in outcome.err


@pytest.mark.parametrize(
    ("kind", "options", "folder"),
    [
        ("exp", {}, "EXP"),
        ("csl", {"skip": (2, 3)}, "CSL"),
        ("triangle", {}, "TRIANGLE"),
        ("count", {}, "COUNT"),
        ("ladder", {"step": "3-fwl"}, "LADDER"),
        ("pairs", {"family": "regular"}, "REGULAR"),
    ],
)
def test_no_folder_means_the_default_one(cli, kind, options, folder):
    assert getattr(expgen, f"make_{kind}")(1, out=None, **options).path.as_posix() == f"data/{folder}"


def test_a_terminal_hears_of_work_and_of_compiling(tmp_path):
    pty = pytest.importorskip("pty")
    (tmp_path / "slow.py").write_text(
        "import signal, sys, expgen.cli, expgen.text.terminal\n"
        "expgen.text.terminal.QUIET_SECONDS = 0.01\n"
        "@expgen.cli.expgen.command()\n"
        "def slow():\n"
        "    signal.pause()\n"
        "    from expgen.support.compiled import compiled_helper\n"
        "    for _ in range(2):\n"
        "        (function := lambda: 0).__module__ = 'expgen.slow'\n"
        "        compiled_helper(function)()\n"
        "expgen.cli.main()\n"
    )
    reader, terminal = pty.openpty()
    subprocess.run([sys.executable, tmp_path / "slow.py", "slow"], stderr=terminal, check=True)
    said = os.read(reader, 10_000).decode()
    assert said.startswith("Working") and said.count("Compiling") == 1


def test_help_groups_every_command_by_task(cli):
    text = cli("--help").out
    assert (
        text.index("Make a dataset:")
        < text.index("  make-exp")
        < text.index("Test a model or an invariant:")
        < text.index("  place")
    )
    assert all(f"  {name} " in text for name in expgen.cli.expgen.commands)

"""What a release promises: old datasets open, recipes keep their digests, and the package installs."""

import os
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT
from oracles import naive_satisfiable

from expgen import decode, pyg
from expgen.data.verify import verify

EXAMPLES = ROOT / "data" / "examples"


@pytest.mark.parametrize(
    ("name", "kind", "graphs", "digest"),
    [
        ("pairs", pyg.ExpDataset, 8, "751142b44ac2551d0308949fe802d6e16425767bde6fb390a0d3f6bc3a9a7bf5"),
        ("node-task", pyg.TriangleDataset, 2, "2e02402ea5ac8d6685b36bed941b794ce2021f9b891d9a6390e969b8a74cdbdd"),
        ("graphs", pyg.ExpDataset, 2, "a14ee0fb7e9ff85755197a1d4d5e33312a879766583d69e517fa5a2a34d159e0"),
    ],
)
def test_format_1_opens_and_verifies(name, kind, graphs, digest):
    assert verify(EXAMPLES / name).failures == []
    assert len(list(kind(EXAMPLES / name, digest=digest))) == graphs


@pytest.mark.parametrize(
    ("name", "graphs", "digest"),
    [
        ("ladder", 4, "825a765d7389108f420ebe278752e2ddc72f441f7c8f676ee03e6a0cab2b19d1"),
        ("regular-pairs", 4, "bb6dd11e309a18b6aa719dbd785f5cbd28ffb59d91eca445dfd10b283948c030"),
        ("between-tests", 4, "3778db015d4264f230a26e1aba597ce2eb3c285c47539f6ded322d2f43d57a00"),
        ("csl", 10, "a52b27e111205c39f43a43a751bd24f32795f269c271e2eb1612c13b3729e9e0"),
        ("counts", 2, "c27a8ee757ec3aea94f40cb8a2ba56f86898d4e5cf9b6d54ac57e9fa7de682ca"),
        ("motif", 16, "b10f7b990a0cf43915ff356f2f36c1db96b4cae1e0e6e9251373a05a9bf7be15"),
        ("graph-counts", 2, "b1f7c72d2b9fdac659e57d8fc19c2d118074bbdb66d2525373bc8f97329228ba"),
    ],
)
def test_format_2_opens_verifies_and_is_made_again(cli, name, graphs, digest):
    assert verify(EXAMPLES / name).failures == []
    assert len(list(pyg.load(EXAMPLES / name, "all" if name == "motif" else None, digest=digest))) == graphs
    old = cli("info --json", EXAMPLES / name).json
    new = cli("", *shlex.split(old["command"])[1:], "--json").json
    assert (new["digest"], new["summary"]) == (digest, old["summary"])
    assert [split["summary"] for split in new["splits"]] == [split["summary"] for split in old["splits"]]


@pytest.mark.parametrize(
    ("name", "graphs", "digest"),
    [
        ("task", 8, "6519a38551f26b04e6b1ca8e541668c8e92ab6e40492b40f6c8dd2105ccfe9e9"),
        ("link-task", 6, "610985ae40a4d6b106516c218743e8aafa9d0e5c443f440acf5c383a1b387fb3"),
        ("task-among", 6, "c75921665036170fdaa2f26172245f934134756c776a8bc69189f3b3a3cb3d14"),
    ],
)
def test_format_3_opens_and_verifies(cli, name, graphs, digest):
    assert verify(EXAMPLES / name).failures == [] and "Certified" in cli("info", EXAMPLES / name).out
    assert len(list(pyg.load(EXAMPLES / name, "all", digest=digest))) == graphs


def test_a_task_of_the_first_recipe_is_not_replaced_unasked(cli, tmp_path):
    shutil.copytree(EXAMPLES / "task", tmp_path / "task")
    command = "make-task --label biconnected --pairs 3 --max-nodes 16 --extrapolate 20:22x1 --out task"
    assert cli(command).refused("version 1, not 2", "--force")


def test_a_released_upload_opens_and_its_key_scores_it(cli, tmp_path):
    assert verify(EXAMPLES / "published").failures == [] and len(pyg.load(EXAMPLES / "published")) == 32
    blind = pyg.load(EXAMPLES / "published", "test")
    (tmp_path / "entry.csv").write_text("".join(f"{g.id},{naive_satisfiable(decode(g))}\n" for g in blind))
    found = cli("score --json", EXAMPLES / "published-key.json", "entry.csv").json
    assert found["splits"]["test"]["pair_accuracy"]["mean"] == 1


def rings(rng):
    n = 3 + int(rng.random() * 7)
    chain = [clause for v in range(1, n) for clause in ([-v, v + 1], [v, -v - 1])]
    return [*chain, [-n, 1], [n, -1]], [*chain, [n, 1], [-n, -1]]


# Each family's and task's plain digests are pinned beside its other tests.
@pytest.mark.parametrize(
    ("options", "digest"),
    [
        ({"pairs": 12, "family": rings, "padding": True}, "437a31967ad17157820aa8d481cc5b8c"),
        ({"pairs": 5, "family": rings}, "44e1d5955eb37c81759494dd06574da1"),
        ({"pairs": 1, "family": "tseitin", "level": 4, "max_nodes": 60}, "2116718c1109c9fedf71322c44607e61"),
        ({"pairs": 76, "corrupt": 0.33}, "cf6dbfd4347bf08ad954d9a574019946"),
        ({"corrupt": 0.5, "seed": 1}, "fce9fe0ff442ed3e6225678bd24bb253"),
        ({"pairs": 12, "seed": 2**128 - 1}, "af4fa723828fece87e3a2182cac059d6"),
        ({"pairs": 3, "min_nodes": 600, "max_nodes": 600}, "3aa34ef2a8f942deea2a57950962625d"),
        ({"family": "classic", "pairs": 12, "extrapolate": ("80:90x4",)}, "356373b4a336183b16c01a488f6f4181"),
        ({"family": "searched", "pairs": 12, "extrapolate": ("80:90x4",)}, "d0be24810ad22df534121c6b3cb64962"),
        ({"family": "tseitin", "pairs": 12, "extrapolate": ("80:90x4",)}, "b3cc45f2d5518fc155621b468fb678af"),
    ],
)
def test_released_recipes_keep_their_digests(made, options, digest):
    assert made(**options).digest[:32] == digest


def test_encode_keeps_its_digest(cli):
    assert cli("encode --json --out out", EXAMPLES / "formulas").json["digest"].startswith("a14ee0fb7e9ff85755197a1d")


def test_a_wheel_holds_the_whole_package_and_runs_outside_the_checkout(made, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "expgen", source / "expgen", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next((source / "dist").glob("*.whl"))) as wheel:
        assert {
            path.relative_to(ROOT).as_posix()
            for path in (ROOT / "expgen").rglob("*.*")
            if path.suffix in (".py", ".tsv")
        } < set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    script = "import expgen; print(expgen.__file__, expgen.make_exp(10).digest)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True)
    assert str(tmp_path / "site") in output and made(pairs=10).digest in output


def test_released_counterexamples_open_and_verify():
    digest = "b8a842e7b013c88fce519d18f1089bc366abad0f97fbed79abc052d23b59e1da"
    assert verify(EXAMPLES / "counterexamples") and len(pyg.load(EXAMPLES / "counterexamples", digest=digest)) == 4

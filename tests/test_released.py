"""What a release promises: old datasets open, the public names stay, and the package installs."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT

import expgen
from expgen import pyg, wl
from expgen.audit.verify import verify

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
    assert verify(EXAMPLES / name)["failures"] == []
    assert len(list(kind(EXAMPLES / name, digest=digest))) == graphs


def test_every_public_name_resolves():
    for module in (expgen, wl, pyg):
        assert all(hasattr(module, name) for name in module.__all__)


def test_a_wheel_holds_the_whole_package_and_runs_outside_the_checkout(made, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "expgen", source / "expgen", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next((source / "dist").glob("*.whl"))) as wheel:
        assert {path.relative_to(ROOT).as_posix() for path in (ROOT / "expgen").rglob("*.py")} < set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    script = "import expgen; print(expgen.__file__, expgen.make_exp(10).digest)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True)
    assert str(tmp_path / "site") in output and made(pairs=10).digest in output

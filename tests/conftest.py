import copy
import functools
import gc
import hashlib
import json
import logging
import math
import os
import pickle
import sys
from pathlib import Path
from typing import NamedTuple

# The suite runs in parallel already, and its matrices are small.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

import expgen
from expgen.cli import run
from expgen.data import second_wl
from expgen.drawing import layout
from expgen.tasks.mechanism import shortcuts
from expgen.text import terminal

pytest_plugins = ["published"]

ROOT = Path(__file__).parent.parent

# Or what is on stderr would depend on the speed of the machine, and on what ran before.
terminal.QUIET_SECONDS = math.inf
logging.getLogger("expgen").addFilter(lambda record: not str(record.msg).startswith("Compiling parts"))


def pytest_collection_finish():
    gc.freeze()  # or every collection walks through all of torch's objects
    gc.set_threshold(50_000)
    os.fsync = lambda descriptor: None  # no test can see a power cut, and waiting for the disk is slow


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def refused(self, *words, status=None):
        """One line on stderr that holds all the words, and nothing on stdout."""
        assert self.status in ((status,) if status else (1, 2)), self
        assert self.out == "" and len(self.err.splitlines()) == 1, self
        assert all(word in self.err for word in words), self.err
        return True


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        capsys.readouterr()
        words = arguments[0].split() + [
            os.fspath(word) if hasattr(word, "__fspath__") else str(word) for word in arguments[1:]
        ]
        return Outcome(run(words), *capsys.readouterr())

    return invoke


@pytest.fixture(scope="session")
def reference():
    folder = Path(os.environ.get("EXPGEN_REFERENCE", ROOT.parent / "shared" / "reference"))
    if not folder.is_dir():
        pytest.skip(f"the published data is not at {folder}: set EXPGEN_REFERENCE")
    return folder.resolve()


@pytest.fixture(scope="session")
def inputs():
    return ROOT / "tests" / "inputs"


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """Datasets shared between tests, which must not change them."""
    cache, folder = {}, tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder  # so that each is made once

    def make(kind="exp", **options):
        key = repr((kind, sorted(options.items())))
        if key not in cache:
            cache[key] = getattr(expgen, f"make_{kind}")(
                out=folder / hashlib.sha256(key.encode()).hexdigest()[:12] / "data", **options
            )
        return cache[key]

    return make


@pytest.fixture
def dask_cluster():
    """Its worker is a daemon, as one from `dask worker` is."""
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=1, threads_per_worker=1, set_as_default=False, **local) as client:
        yield client


@pytest.fixture(scope="session", autouse=True)
def shared_results():
    """Many tests draw, audit or verify the same graphs, and these functions depend on their arguments alone."""

    def remembering(function, results):
        def call(*arguments):
            if (key := pickle.dumps(arguments)) not in results:
                results[key] = function(*arguments)
            return copy.deepcopy(results[key])

        return call

    with pytest.MonkeyPatch.context() as patch:
        for module, name in (
            (layout, "plane_positions"),
            (layout, "alike_plane_positions"),
            (shortcuts, "classifier_scores"),
        ):
            patch.setattr(module, name, remembering(getattr(module, name), {}))
        patch.setattr(second_wl, "first_round", functools.cache(second_wl.first_round))
        yield


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    """Loading a user's file puts its folder on the path, where a later test must not find that folder's modules."""
    monkeypatch.setattr(sys, "path", list(sys.path))

"""Keeping finished results, so that a long run resumes, and never reusing one for a model that has changed."""

import hashlib
import json
import re
import sys
import sysconfig
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch_geometric
from torch import Tensor, nn

from expgen.files import save
from expgen.store.manifest import Json
from expgen.version import VERSION

VERSIONS = {
    "expgen": VERSION,
    "python": sys.version.split()[0],
    "torch": str(torch.__version__),
    "torch_geometric": torch_geometric.__version__,
    "numpy": np.__version__,
}

_LIBRARY = re.compile(r"[/\\](site|dist)-packages[/\\]")
_INSTALLED = (Path(__file__).parents[2], Path(sysconfig.get_path("stdlib")), Path(sysconfig.get_path("scripts")))


def source_hashes(leaving_out: Collection[str] = ()) -> dict[str, str]:
    """Of the file of every imported module that belongs to no installed library, but for the modules named."""
    modules = [module for name, module in list(sys.modules.items()) if name not in leaving_out]
    names = (getattr(module, "__dict__", {}).get("__file__") for module in modules)
    paths = {Path(name) for name in names if isinstance(name, str) and not _LIBRARY.search(name)}
    own = [path for path in paths if path.is_file() and not any(map(path.is_relative_to, _INSTALLED))]
    return {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(own)}


def fingerprint(model: nn.Module, output: Tensor) -> str:
    """Of a seeded model's layers and first output. It notices what no source file shows, such as a changed setting."""
    values = output.detach().double().nan_to_num()
    scale = float(values.abs().max()) or 1
    described = [
        re.sub(r" at 0x\w+", "", repr(model)),
        f"{scale:.3g}",
        (1000 * values / scale).round().add(0.0).tolist(),
    ]
    return hashlib.sha256(repr(described).encode()).hexdigest()


class KeptResults(NamedTuple):
    """Each is a file in the folder, named after all that it depends on. Without a folder, nothing is kept."""

    folder: Path | None
    identity: Json

    def _path(self, name: str) -> Path:
        key = json.dumps([VERSIONS, self.identity, name], sort_keys=True)
        return Path(self.folder or "").expanduser() / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"

    def get(self, name: str) -> Any:
        with suppress(OSError, ValueError):  # then it is computed again
            return json.loads(self._path(name).read_bytes()) if self.folder else None

    def put(self, name: str, result: Any) -> Any:
        if self.folder:
            save(self._path(name), json.dumps(result).encode())
        return result

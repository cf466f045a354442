"""The modules in this process that are the user's own: not Python's, not an installed package's and not expgen's."""

import hashlib
import importlib
import os
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

_NOT_OWN = tuple(folder + os.sep for folder in (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1])))
_INSTALLED = ("site-packages", "dist-packages")
SCRIPT_NAMES = ("__main__", "__mp_main__")


class SourceFile(NamedTuple):
    path: str
    sha256: str


_first_seen: dict[str, tuple[object, SourceFile]] = {}  # with the module's spec, which each import makes anew


def file_digest(path: str | Path) -> str | None:
    """Return the SHA-256 of a source file, whatever its line ends, or None if there is no such file."""
    try:
        return hashlib.sha256(Path(path).read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    except OSError:
        return None


def _own_files() -> dict[str, str]:
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    return {name: file for name, file in files.items() if isinstance(file, str) and _is_own(file)}


@cache  # every job asks this of each of torch's thousands of files
def _is_own(file: str) -> bool:
    return not file.startswith(_NOT_OWN) and not any(word in file for word in _INSTALLED)


def user_modules() -> dict[str, SourceFile]:
    """Return the file of each of the user's Python modules, as it was when the module was first seen here."""
    found = {}
    for name, file in _own_files().items():
        # Generated code, such as that of PyG's layers, lies in a file that is not named after its module.
        is_imported = Path(file).name in ("__init__.py", name.rpartition(".")[2] + ".py")
        if not is_imported and not (name in SCRIPT_NAMES and file.endswith(".py")):
            continue
        spec = getattr(sys.modules.get(name), "__spec__", None)
        if name not in _first_seen or _first_seen[name][0] is not spec:
            _first_seen[name] = spec, SourceFile(os.path.abspath(file), file_digest(file) or "")
        found[name] = _first_seen[name][1]
    return found


def forget(names: Iterable[str]) -> None:
    """Make the next import of these modules read their files again.

    A package with compiled modules stays, because such modules cannot be imported twice.
    """
    kept = {name.partition(".")[0] for name, file in _own_files().items() if not file.endswith(".py")}
    packages = {name.partition(".")[0] for name in names} - kept - set(SCRIPT_NAMES)
    for name in list(sys.modules):
        if name.partition(".")[0] in packages:
            del sys.modules[name]
    importlib.invalidate_caches()

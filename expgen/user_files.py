"""Running the file that FILE.py:NAME refers to, as Python runs a script."""

import hashlib
import shutil
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from expgen.errors import ExpgenError, OptionError, called

helper_files: dict[str, tuple[Path, str]] = {}
"""The modules that the user's files have imported from their own folders: by name, the file and its SHA-256."""


@dataclass(frozen=True)
class Reference:
    """A FILE.py:NAME.

    The file is read once, so every job runs the same code, also after an edit or on another machine.
    """

    path: Path
    name: str
    source: bytes = field(repr=False)

    @classmethod
    def to(cls, text: str) -> "Reference":
        file, _, name = text.rpartition(":")
        path = Path(file).expanduser()
        if path.suffix != ".py" or not name.isidentifier():
            raise OptionError(f"expected FILE.py:NAME, such as model.py:build, not {text!r}")
        if not path.is_file():
            raise ExpgenError(f"cannot read {path}: there is no such file")
        return cls(path.resolve(), name, path.read_bytes())

    def load(self) -> Any:
        if not callable(found := getattr(_imported(self.path, self.source), self.name, None)):
            raise ExpgenError(f"{self.path} defines no function, class or transform named {self.name}")
        return found


@cache
def _imported(path: Path, source: bytes) -> ModuleType:
    """Run the file as Python runs a script, except that its `if __name__ == "__main__"` part does not run."""
    for name, (helper, _) in helper_files.items():
        if (rival := PathFinder.find_spec(name, [str(path.parent)])) and rival.origin not in (None, str(helper)):
            raise ExpgenError(f"{helper} and {rival.origin} cannot both be imported as {name} in one process")
    # The folder of the expgen command also holds other packages' scripts, such as PySAT's models.py.
    sys.path[:] = [str(path.parent), *(entry for entry in sys.path if not shutil.which("expgen", path=entry))]
    module, before = ModuleType(f"expgen_user_{hashlib.sha256(bytes(path)).hexdigest()[:16]}"), set(sys.modules)
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # as any import does, since dataclasses and pickle look there
    arguments, sys.argv = sys.argv, [str(path)]  # scripts often parse their arguments
    try:
        with redirect_stdout(sys.stderr):
            called(f"importing {path}", lambda: exec(compile(source, path, "exec", dont_inherit=True), vars(module)))
    finally:
        sys.argv = arguments
    for name in sys.modules.keys() - before - {module.__name__}:
        file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
        if file.is_relative_to(path.parent) and file.is_file() and "site-packages" not in file.parts:
            helper_files[name] = file, hashlib.sha256(file.read_bytes()).hexdigest()
    return module

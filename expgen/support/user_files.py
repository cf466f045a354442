"""Running the file that FILE.py:NAME refers to, as Python runs a script."""

import ast
import hashlib
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any

from expgen.support.errors import ExpgenError, OptionError, called
from expgen.support.user_modules import forget, user_modules

_scripts: dict[tuple[Path, bytes], ModuleType] = {}
_helpers: set[str] = set()  # the top-level modules that those scripts imported, and that are the user's own
_lock = RLock()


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
        forget_scripts()  # a notebook may have edited a helper since its last call
        return cls(path.resolve(), name, path.read_bytes())

    def load(self) -> Any:
        with _lock:
            if (self.path, self.source) not in _scripts:
                _scripts[self.path, self.source] = _run(self.path, self.source)
            found = getattr(_scripts[self.path, self.source], self.name, None)
        if not callable(found):
            raise ExpgenError(f"{self.path} defines no function, class or transform named {self.name}")
        return found


def forget_scripts() -> None:
    """Make the next `load` run its file again, with the helper modules as they are then."""
    with _lock:
        forget(_helpers)
        _helpers.clear()
        _scripts.clear()


def _run(path: Path, source: bytes) -> ModuleType:
    """Run the file as Python runs a script, except that its `if __name__ == "__main__"` part does not run."""
    # The folder of the expgen command also holds other packages' scripts, such as PySAT's models.py.
    others = [entry for entry in sys.path if entry != str(path.parent) and not shutil.which("expgen", path=entry)]
    sys.path[:] = [str(path.parent), *others]
    module = ModuleType(f"expgen_user_{hashlib.sha256(bytes(path)).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # as any import does, since dataclasses and pickle look there
    tree = called(f"importing {path}", ast.parse, source, str(path))
    named = _imported_names(tree)
    before = set(sys.modules)
    arguments = sys.argv
    sys.argv = [str(path)]  # scripts often parse their arguments
    try:
        with redirect_stdout(sys.stderr), _without_rivals(path.parent, named):
            called(f"importing {path}", lambda: exec(compile(tree, path, "exec", dont_inherit=True), vars(module)))
    finally:
        sys.argv = arguments
        _helpers.update({name.partition(".")[0] for name in user_modules()} - before)
    # A function may import a helper only when it is called.
    _helpers.update(name for name in named - before if PathFinder.find_spec(name, [str(path.parent)]))
    return module


def _imported_names(tree: ast.AST) -> set[str]:
    """Return the top-level modules that a file's import statements name, also inside its functions."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


@contextmanager
def _without_rivals(folder: Path, named: set[str]) -> Iterator[None]:
    """Hide each earlier helper that has the name of a module in this folder, and refuse a script that needs both."""
    rivals = {}
    for name in _helpers & sys.modules.keys():
        spec = PathFinder.find_spec(name, [str(folder)])
        if spec and spec.origin not in (None, getattr(sys.modules[name], "__file__", None)):
            rivals[name] = spec.origin
    hidden = {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in rivals}
    try:
        yield
        needed = sorted(rivals.keys() & {*named, *sys.modules})
    finally:
        sys.modules.update(hidden)
    if needed:
        name = needed[0]
        earlier = getattr(hidden[name], "__file__", None) or f"the folder {name}"
        raise ExpgenError(f"{earlier} and {rivals[name]} cannot both be imported as {name} in one process")

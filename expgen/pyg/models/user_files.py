"""Finding what FILE.py:NAME refers to."""

import hashlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from expgen.errors import ExpgenError, OptionError
from expgen.pyg.models.guarding import called

_PREFIX = "expgen_user_"


def named_object(reference: str) -> Any:
    file, _, name = reference.rpartition(":")
    path = Path(file).expanduser()
    if path.suffix != ".py" or not name.isidentifier():
        raise OptionError(f"expected FILE.py:NAME, such as model.py:build, not {reference!r}")
    if not path.is_file():
        raise ExpgenError(f"cannot read {path}: there is no such file")
    if not callable(found := getattr(imported(path), name, None)):
        raise ExpgenError(f"{path} defines no function, class or transform named {name}")
    return found


def imported(path: Path) -> ModuleType:
    """As by a script beside it, so its `if __name__ == "__main__"` part does not run. No stale bytecode is used."""
    source, location = path.read_bytes(), path.resolve()
    name = _PREFIX + hashlib.sha256(bytes(location) + source).hexdigest()[:16]  # the same in a worker process
    if name not in sys.modules:
        sys.path.insert(0, str(location.parent))
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(location)
        arguments, sys.argv = sys.argv, [str(path)]  # scripts often parse their arguments on import
        try:
            called(
                f"importing {path}", lambda: exec(compile(source, location, "exec", dont_inherit=True), vars(module))
            )
        except BaseException:
            del sys.modules[name]
            raise
        finally:
            sys.argv = arguments
    return sys.modules[name]


def imported_files() -> dict[str, Path]:
    """By the name of the module."""
    return {name: Path(str(module.__file__)) for name, module in list(sys.modules.items()) if name.startswith(_PREFIX)}

"""Finding what FILE.py:NAME refers to."""

import importlib.util
import sys
from pathlib import Path
from typing import Any

from expgen.baselines.reference import NETWORKS
from expgen.errors import ExpgenError, OptionError
from expgen.pyg.models.guarding import called


def named_object(reference: str) -> Any:
    """The file is imported, as by a script beside it, so its `if __name__ == "__main__"` part does not run."""
    file, _, name = reference.rpartition(":")
    path = Path(file).expanduser()
    if path.suffix != ".py" or not name.isidentifier():
        raise OptionError(f"expected FILE.py:NAME, such as model.py:build, not {reference!r}")
    if not path.is_file():
        raise ExpgenError(f"cannot read {path}: there is no such file")
    module_name = f"expgen_user_{abs(hash((path.resolve(), path.read_bytes())))}"
    if module_name not in sys.modules:
        spec = importlib.util.spec_from_file_location(module_name, path)
        assert spec and spec.loader
        sys.path.insert(0, str(path.resolve().parent))
        module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
        arguments, sys.argv = sys.argv, [str(path)]  # scripts often parse their arguments on import
        try:
            called(f"importing {path}", spec.loader.exec_module, module)
        except BaseException:
            del sys.modules[module_name]
            raise
        finally:
            sys.argv = arguments
    if not callable(found := getattr(sys.modules[module_name], name, None)):
        raise ExpgenError(f"{path} defines no function, class or transform named {name}")
    return found


def named_function(reference: str | None) -> Any:
    """A class stands for an instance of it."""
    found = None if reference is None else named_object(reference)
    return called(f"making {reference}", found) if isinstance(found, type) else found


def model_settings(options: dict[str, Any]) -> dict[str, Any]:
    """Take the values of `model_options` out of a command's options, as keywords for `place` and its like."""
    functions = {name: named_function(options.pop(name)) for name in ("transform", "collate", "call")}
    return functions | {"follow_batch": options.pop("follow_batch")}


def untrained_builder(model: str) -> Any:
    """The name of a test stands for its reference network."""
    if model in NETWORKS:
        return lambda in_channels: NETWORKS[model](model, in_channels, 8)
    return named_object(model)

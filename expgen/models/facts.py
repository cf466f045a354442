"""What the results of a model's jobs are known to depend on before the model is run, under names for messages."""

import hashlib
import inspect
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from expgen.data.view import View
from expgen.models.request import CODE_OPTIONS, Request
from expgen.support.user_files import Reference
from expgen.version import VERSION


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("torch", "torch_geometric", "pytorch_optimizer", "numpy")}
    return {"expgen": VERSION, "python": sys.version.split()[0], **libraries}


def model_facts(request: Request) -> dict[str, Any]:
    """Return the model's name, options and files. What a Python function does shows in the model's fingerprint."""
    facts: dict[str, Any] = {"the model": request.source if request.is_built_in else _named(request.source)}
    for name, value in request.options.items():
        facts[f"the option {name}"] = _named(value) if name in CODE_OPTIONS else repr(value)
    return facts | {f"the file {path}": digest for path, digest in file_digests(request).items()}


def _named(code: Any) -> str:
    if isinstance(code, Reference):
        return f"{code.path}:{code.name}"
    return str(getattr(code, "__qualname__", type(code).__qualname__))


def data_facts(view: View, role: str) -> dict[str, Any]:
    """Return what identifies some graphs. What any transforms do to them shows in the model's fingerprint."""
    data = view.dataset
    features = hashlib.sha256()
    for graph in view.originals:
        for name, value in sorted(graph.to_dict().items()):
            features.update(repr((name, value.tolist() if hasattr(value, "tolist") else value)).encode())
    return {
        f"the graphs of {role}": [data.digest, features.hexdigest()],
        f"the splits of {role}": data.splits_digest,
        f"the task of {role}": [data.target.arrays, data.target.with_degrees],
        f"the subset of {role}": hashlib.sha256(view.rows.tobytes()).hexdigest(),
    }


def file_digests(request: Request) -> dict[str, str]:
    """The SHA-256 of each file that the request names, and of the file that defines a Python builder."""
    sources = {reference.path: reference.source for reference in request.files}
    module = inspect.getmodule(getattr(request.source, "func", request.source)) if callable(request.source) else None
    path = Path(getattr(module, "__file__", None) or "")
    if path.is_file():
        sources[path] = path.read_bytes()
    return {str(path): hashlib.sha256(source).hexdigest() for path, source in sources.items()}

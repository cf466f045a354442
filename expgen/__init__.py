"""Certified datasets for testing how expressive a graph neural network is.

The public surface is the names below, `expgen.wl`, `expgen.pyg` and `expgen.tasks`. Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from expgen.support.errors import ExpgenError
from expgen.version import VERSION as __version__

if TYPE_CHECKING:
    from expgen import wl
    from expgen.api import make_count, make_csl, make_exp, make_ladder, make_motif, make_pairs, make_task, make_triangle
    from expgen.audit.findings import audit_dataset
    from expgen.counterexamples.result import counterexample
    from expgen.data.exporting import export
    from expgen.data.verify import verify
    from expgen.graphs.graph import Graph
    from expgen.publishing.folder import publish
    from expgen.sat.encoding import decode, encode
    from expgen.sat.formula import Formula
    from expgen.tasks.kinds.formula_pairs.certificate import certify

__all__ = [
    "ExpgenError",
    "Formula",
    "Graph",
    "__version__",
    "audit_dataset",
    "certify",
    "counterexample",
    "decode",
    "encode",
    "export",
    "make_count",
    "make_csl",
    "make_exp",
    "make_ladder",
    "make_motif",
    "make_pairs",
    "make_task",
    "make_triangle",
    "publish",
    "verify",
    "wl",
]

# Loaded on first use, so that `expgen --help` does not wait for NumPy.
_HOMES = {
    "Formula": "sat.formula",
    "Graph": "graphs.graph",
    "audit_dataset": "audit.findings",
    "certify": "tasks.kinds.formula_pairs.certificate",
    "counterexample": "counterexamples.result",
    "decode": "sat.encoding",
    "encode": "sat.encoding",
    "export": "data.exporting",
    "publish": "publishing.folder",
    "verify": "data.verify",
    **{name: "api" for name in __all__ if name.startswith("make_")},
}


def __getattr__(name: str) -> Any:
    if name in ("wl", "pyg", "tasks"):
        return import_module(f"expgen.{name}")
    if name in _HOMES:
        return getattr(import_module(f"expgen.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'expgen' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)

"""PyTorch Geometric datasets and transforms, and the functions that test a model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from expgen.pyg.evaluator import Evaluator
from expgen.pyg.named import ExpDataset, TriangleDataset, load, load_published
from expgen.pyg.planar_sat_pairs import PlanarSATPairsDataset
from expgen.pyg.transforms import ConstantFeatures, RandomNodeInit, UniqueIds

if TYPE_CHECKING:
    from expgen.evaluation.cross_validation import cross_validate
    from expgen.evaluation.run import evaluate
    from expgen.placing.brec import brec
    from expgen.placing.place import place
    from expgen.placing.probe import probe

__all__ = [
    "ConstantFeatures",
    "Evaluator",
    "ExpDataset",
    "PlanarSATPairsDataset",
    "RandomNodeInit",
    "TriangleDataset",
    "UniqueIds",
    "brec",
    "cross_validate",
    "evaluate",
    "load",
    "load_published",
    "place",
    "probe",
]

# Loaded on first use, because these modules import this package.
_HOMES = {
    "brec": "placing.brec",
    "cross_validate": "evaluation.cross_validation",
    "evaluate": "evaluation.run",
    "place": "placing.place",
    "probe": "placing.probe",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"expgen.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'expgen.pyg' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

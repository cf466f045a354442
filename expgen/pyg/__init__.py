"""PyTorch Geometric datasets, transforms and evaluation."""

from expgen.pyg.evaluator import Evaluator
from expgen.pyg.legacy import PlanarSATPairsDataset
from expgen.pyg.model_probe import probe
from expgen.pyg.pairs import ExpDataset
from expgen.pyg.transforms import RandomNodeInit, UniqueIds
from expgen.pyg.triangle import TriangleDataset

__all__ = [
    "Evaluator",
    "ExpDataset",
    "PlanarSATPairsDataset",
    "RandomNodeInit",
    "TriangleDataset",
    "UniqueIds",
    "probe",
]

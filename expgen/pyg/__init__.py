"""PyTorch Geometric datasets, transforms and evaluation."""

from expgen.pyg.datasets.legacy import PlanarSATPairsDataset
from expgen.pyg.datasets.named import (
    CountDataset,
    CslDataset,
    ExpDataset,
    GraphPairDataset,
    TriangleDataset,
    load,
    load_published,
)
from expgen.pyg.datasets.transforms import ConstantFeatures, RandomNodeInit, UniqueIds
from expgen.pyg.probing.brec import brec
from expgen.pyg.probing.place import place
from expgen.pyg.probing.probe import probe
from expgen.pyg.training.cross_validation import cross_validate
from expgen.pyg.training.evaluator import Evaluator

__all__ = [
    "ConstantFeatures",
    "CountDataset",
    "CslDataset",
    "Evaluator",
    "ExpDataset",
    "GraphPairDataset",
    "PlanarSATPairsDataset",
    "RandomNodeInit",
    "TriangleDataset",
    "UniqueIds",
    "brec",
    "cross_validate",
    "load",
    "load_published",
    "place",
    "probe",
]

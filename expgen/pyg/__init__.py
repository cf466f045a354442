"""PyTorch Geometric datasets, transforms and evaluation."""

from expgen.pyg.counts import CountDataset
from expgen.pyg.cross_validation import cross_validate
from expgen.pyg.csl import CslDataset
from expgen.pyg.evaluator import Evaluator
from expgen.pyg.graph_pairs import GraphPairDataset
from expgen.pyg.legacy import PlanarSATPairsDataset
from expgen.pyg.loading import load
from expgen.pyg.model_probe import probe
from expgen.pyg.pairs import ExpDataset
from expgen.pyg.placing import place
from expgen.pyg.transforms import RandomNodeInit, UniqueIds
from expgen.pyg.triangle import TriangleDataset

__all__ = [
    "CountDataset",
    "CslDataset",
    "Evaluator",
    "ExpDataset",
    "GraphPairDataset",
    "PlanarSATPairsDataset",
    "RandomNodeInit",
    "TriangleDataset",
    "UniqueIds",
    "cross_validate",
    "load",
    "place",
    "probe",
]

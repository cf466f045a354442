"""The job behind `probe`."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import torch
from torch import Tensor

from expgen.dataset import Dataset
from expgen.graphs.convert import as_graphs
from expgen.models.calling import Instance
from expgen.models.first_call import ready
from expgen.models.precision import precision_of
from expgen.models.randomness import private_randomness
from expgen.models.record import model_of
from expgen.models.request import Request
from expgen.placing.probe_result import ComparedPair, ProbeResult
from expgen.placing.relabelling import Origin, axes_of, origin_of, require_no_fixed_features, sample_of
from expgen.placing.two_sample import holm, p_value, tail_probabilities
from expgen.pyg.dataset import GraphDataset
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.options import spelled
from expgen.text.terminal import Report

MAX_COMPARISONS = 50_000


@dataclass(frozen=True)
class ProbingJob:
    request: Request
    dataset: Any
    split: str | None
    copies: int
    alpha: float
    seed: int
    pairing: str
    trusted: bool

    def __call__(self, report: Report) -> ProbeResult:
        dataset = GraphDataset._of(self.dataset, self.split) if isinstance(self.dataset, Dataset) else self.dataset
        compared, copies, trial = _compared(len(dataset), self.pairing), self.copies, max(2, self.copies // 4)
        if tail_probabilities(copies - trial)[-1] > self.alpha / len(compared):
            raise OptionError(
                f"{copies} copies cannot reach an alpha of {self.alpha} over {len(compared)} pairs: raise copies"
            )
        rng, p_values = np.random.default_rng(self.seed), []
        known: dict[int, tuple[Array, float]] = {}  # when all face all, each graph is run once
        with private_randomness(self.seed):
            model = model_of(self.request, may_be_built=True)
            own = model.pre_transform, model.transform
            origins = [origin_of(dataset, index) for index in range(len(dataset))]
            origins = [origin._replace(transforms=(*origin.transforms, *own)) for origin in origins]
            fits, notes = model.fitting(np.array([one.graph.num_nodes for one in origins])[compared].max(1), "pair")
            compared = compared[fits]
            checked = [_checked(origins, indices, self.pairing != "all", self.trusted) for indices in compared.tolist()]
            axes = axes_of([origin.graph for origin in origins])
            left_out = dataset._data.left_out if isinstance(dataset, GraphDataset) else ()
            instance = ready(model, sample_of([origins[index] for index in np.unique(compared)], axes, left_out))

            def run(indices: list[int]) -> tuple[Array, float]:
                items = [origins[index].relabelled_copy(axes) for index in indices]
                return outputs_of(instance, items, [origins[index].graph.num_nodes for index in indices])

            for number, indices in enumerate(compared.tolist(), 1):
                if self.pairing == "all":
                    known |= {index: run([index] * copies) for index in indices if index not in known}
                    (ours, theirs), precisions = zip(*(known[index] for index in indices), strict=True)
                    precision = max(precisions)
                else:
                    order = rng.permutation(2 * copies)  # so that a place in the batch favours neither graph
                    outputs, precision = run([indices[place // copies] for place in order])
                    ours, theirs = outputs[np.argsort(order)].reshape(2, copies, -1)
                p_values.append(p_value(ours, theirs, trial, precision, rng))
                report("pairs", number, len(compared))
        told_apart = holm(np.array(p_values), self.alpha)
        return ProbeResult(told_apart, np.array(p_values), self.alpha, compared, (*instance.notes, *notes), checked)


def _compared(graphs: int, pairing: str) -> Array:
    if graphs < 2 or (graphs % 2 and pairing != "all"):
        raise ExpgenError(
            f"the dataset has {graphs} graphs, which form no pairs: {spelled('pairs', 'all')} compares all"
        )
    if pairing != "all":
        return np.arange(graphs).reshape(-1, 2)
    if math.comb(graphs, 2) > MAX_COMPARISONS:
        raise ExpgenError(f"{graphs:,} graphs form more than {MAX_COMPARISONS:,} pairs: probe a subset")
    return np.array(list(combinations(range(graphs), 2)))


def _checked(origins: list[Origin], indices: list[int], partners: bool, trusted: bool) -> ComparedPair:
    (one, other), name = (origins[index].graph for index in indices), "graphs {} and {}".format(*indices)
    same_pair = "pair_id" in one and "pair_id" in other and int(one.pair_id) == int(other.pair_id)
    if partners and "pair_id" in one and not same_pair:
        raise ExpgenError(f"{name} are not a pair: do not shuffle")
    raw = all(origins[index].raw for index in indices)
    if not raw and not trusted:
        require_no_fixed_features(one, other, name)
    ours, theirs = as_graphs([one, other])
    return ComparedPair((ours, theirs), int(one.level) if same_pair and "level" in one else 0, raw)


def outputs_of(model: Instance, graphs: list[Any], sizes: list[int]) -> tuple[Array, float]:
    """Return the model's row for each graph in eval mode, and the relative rounding error of those rows."""
    precisions = []

    def noted(values: Tensor) -> Tensor:
        """Note the precision of some features.

        Rounding to float32 stays in them, whatever type the model then works in.
        """
        precisions.append(precision_of(values))
        return values

    with model.evaluating():
        output = model(graphs, sizes, noted)
    precisions += [
        torch.finfo(part.dtype).eps for part in (output, *model.module.parameters()) if part.is_floating_point()
    ]
    return output.cpu().double().numpy(), max(precisions, default=0.0)

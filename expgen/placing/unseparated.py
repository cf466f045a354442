"""The protocol of Balcilar et al. (2021): the pairs whose outputs are close under all of many random weights."""

import copy
from typing import Any

import numpy as np
import torch
from scipy.spatial.distance import cdist

from expgen.dataset import Dataset
from expgen.models.fingerprint import Fingerprint
from expgen.models.first_call import ready
from expgen.models.first_step import fingerprint_of
from expgen.models.precision import working_in
from expgen.models.randomness import private_randomness
from expgen.models.record import model_of
from expgen.models.request import Request
from expgen.placing.relabelling import Origin, sample_of
from expgen.pyg.items import item_of
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.support.randomness import Stream
from expgen.text.terminal import Report

_OUTPUTS = 10
_CLOSE = 1e-3  # in the L1 norm
_BLOCK = 500
_CONTROLS = 100


class UnseparatedJob:
    """Finds the pairs that one set of untrained weights after another leaves unseparated.

    All graphs are compared with each other, unless the dataset has pairs of its own. The model runs in float64 if it
    can, since rounding alone can exceed the threshold.
    """

    def __init__(self, request: Request, data: Dataset, runs: int) -> None:
        self._runs = runs
        self._paired = data.target.paired
        per_item = data.target.graphs_per_item
        with private_randomness(0):
            model = model_of(request, data.target, int(data.graphs.num_nodes.max()))
            fits, self._warnings = model.fitting(data.graphs.num_nodes.reshape(-1, per_item).max(1), data.target.item)
            rows = np.flatnonzero(fits.repeat(per_item)).tolist()
            self._origins = [Origin(item_of(data, row), [model.transformed], True) for row in rows]
            self._sample = sample_of(self._origins)
            self._instance = ready(model, self._sample, _OUTPUTS)

    def fingerprint(self) -> Fingerprint:
        facts = {"the size limit": self._instance.model.max_nodes}
        return fingerprint_of(self._instance, self._sample, facts, trains=False)

    def run(self, report: Report, seed: int, part: None) -> Json:
        with private_randomness(seed):
            with working_in(self._instance.precise.dtype):
                items = [origin.transformed(copy.deepcopy(origin.graph)) for origin in self._origins]
                controls = self._origins[:: max(1, len(items) // _CONTROLS)]
                copies = [origin.relabelled_copy() for origin in controls for _ in range(2)]
            outputs = self._outputs(copies, np.repeat([origin.graph.num_nodes for origin in controls], 2))
        varies = bool((np.abs(outputs[::2] - outputs[1::2]).sum(1) > _CLOSE).any())
        rows = np.arange(len(items))
        sizes = np.array([origin.graph.num_nodes for origin in self._origins])
        close = rows[:, None] == rows ^ 1 if self._paired else rows[:, None] != rows
        for run in range(self._runs):
            with private_randomness(Stream.at(seed, "graph8c", run).word()):
                outputs = self._outputs(items, sizes)
            for start in range(0, len(items), _BLOCK):
                close[start : start + _BLOCK] &= cdist(outputs[start : start + _BLOCK], outputs, "cityblock") <= _CLOSE
            left = np.flatnonzero(close.any(axis=1))  # the others need not run again
            items = [items[row] for row in left]
            sizes = sizes[left]
            close = close[np.ix_(left, left)]
            report("set of weights", run + 1, self._runs)
            if not items:
                break
        warnings = [*self._warnings, "it also separates copies of one graph"] if varies else self._warnings
        settings = {"device": self._instance.precise.device.type, "parameters": self._instance.parameter_count}
        return {"pairs": int(close.sum()) // 2, "warnings": warnings, "settings": settings}

    def _outputs(self, items: list[Any], sizes: Array) -> Array:
        """The outputs of a fresh model."""
        model = self._instance.fresh(items[:2])
        with model.evaluating(model.precise):
            blocks = np.array_split(np.arange(len(items)), -(-len(items) // _BLOCK))
            outputs = [model([items[row] for row in block], sizes[block].tolist()) for block in blocks]
        return torch.cat(outputs).cpu().double().numpy()

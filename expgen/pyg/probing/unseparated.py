"""graph8c's protocol (Balcilar et al. 2021): the pairs whose outputs are close under all of many random weights."""

import copy
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from scipy.spatial.distance import cdist

from expgen.arrays import Array
from expgen.errors import ExpgenError
from expgen.pyg.datasets.dataset import Transform
from expgen.pyg.models.building import built
from expgen.pyg.models.calling import Convention, Model
from expgen.pyg.models.guarding import private_randomness
from expgen.pyg.models.precision import working_in
from expgen.pyg.models.relabelling import Origin
from expgen.pyg.models.weights import borrowed
from expgen.pyg.probing.ready import ready
from expgen.randomness import Stream
from expgen.terminal import Progress

RUNS = 100
OUTPUTS = 10

_CLOSE = 1e-3  # in the L1 norm
_BLOCK = 500
_CONTROLS = 100


class UnseparatedRun:
    """Making one calls the model once. It runs in float64 if it can, since rounding alone can exceed the threshold."""

    def __init__(
        self, make_model: Callable[..., Any], transforms: list[Transform], convention: Convention, graphs: list[Any]
    ) -> None:
        self._origins, self._convention = [Origin(graph, transforms, True) for graph in graphs], convention
        self._dtype = torch.float64
        with private_randomness(0):
            self.ready = ready(make_model, convention, self._origins, out_channels=OUTPUTS)
            with suppress(ExpgenError):
                self._outputs(self._items(self._origins[:2]))
                return
        self._dtype = torch.float32

    def __call__(self, seed: int, runs: int, progress: Progress) -> tuple[int, bool]:
        """The number of pairs, and whether relabelled copies of one graph stayed close, as they should."""
        with private_randomness(seed):
            items = self._items(self._origins)
            controls = self._origins[:: max(1, len(items) // _CONTROLS)]
            with working_in(self._dtype):
                copies = [origin.relabelled_copy() for origin in controls for _ in range(2)]
            outputs = self._outputs(copies)
        invariant = bool((np.abs(outputs[::2] - outputs[1::2]).sum(1) <= _CLOSE).all())
        close = ~np.eye(len(items), dtype=bool)
        for run in range(runs):
            with private_randomness(Stream.at(seed, "graph8c", run).word()):
                outputs = self._outputs(items)
            for start in range(0, len(items), _BLOCK):
                close[start : start + _BLOCK] &= cdist(outputs[start : start + _BLOCK], outputs, "cityblock") <= _CLOSE
            left = np.flatnonzero(close.any(axis=1))  # the others need not run again
            items, close = [items[row] for row in left], close[np.ix_(left, left)]
            progress("graph8c weights", run + 1, runs)
            if not items:
                break
        return int(close.sum()) // 2, invariant

    def _items(self, origins: list[Origin]) -> list[Any]:
        with working_in(self._dtype):
            return [origin.transformed(copy.deepcopy(origin.graph)) for origin in origins]

    def _outputs(self, items: list[Any]) -> Array:
        """Of a fresh model."""
        model = Model(built(self.ready.build), self._convention)
        model.materialise(items[:2])
        with borrowed(model.module, self._dtype), torch.no_grad(), working_in(self._dtype):
            model.module.eval()
            blocks = np.array_split(np.arange(len(items)), -(-len(items) // _BLOCK))
            outputs = torch.cat([model([items[row] for row in block]) for block in blocks])
        if not outputs.isfinite().all():
            raise ExpgenError("the model gave NaN or infinity")
        return outputs.cpu().double().numpy()

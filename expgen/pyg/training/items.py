"""The PyG items of a task, and when each transform runs."""

import copy
from typing import Any

import torch

from expgen.pyg.datasets.dataset import GraphDataset, Transform, with_padded_core_mask
from expgen.pyg.models.first_call import Source
from expgen.pyg.models.guarding import called

_KEPT_ITEMS = 30_000  # building an item costs as much as a small model's step on it, and keeping it about 10 kB
_FIXED_NOISE = (
    "pre_transform draws random numbers, which then stay the same in every epoch: transform draws them afresh"
)


class Items:
    """As in PyG, pre-transforms run once, and transforms at every access. A dataset's own comes first in each case."""

    def __init__(self, views: list[GraphDataset], transform: Transform, pre_transform: Transform) -> None:
        self._places = [(view, index) for view in views for index in range(len(view))]
        self._transform, self._pre_transform = transform, pre_transform
        own = [function for view in views for function in (view.pre_transform, view.transform)]
        self.transformed = any(function is not None for function in (transform, pre_transform, *own))
        self._kept: list[Any] | None = None

    def prepare(self) -> list[str]:
        """Returns any warnings."""
        state = torch.get_rng_state()
        if self._pre_transform is not None or (not self.transformed and len(self._places) <= _KEPT_ITEMS):
            self._kept = [_applied(self._stored(row), self._pre_transform) for row in range(len(self._places))]
        return [] if torch.equal(state, torch.get_rng_state()) else [_FIXED_NOISE]

    def _stored(self, row: int) -> Any:
        view, index = self._places[row]
        return view.get(view.indices()[index])

    def __getitem__(self, row: int) -> Any:
        transforms = self._places[row][0].transform, self._transform
        if self._kept is None:
            return _applied(self._stored(row), *transforms)
        # A transform may change tensors in place.
        return self._kept[row] if transforms == (None, None) else _applied(copy.deepcopy(self._kept[row]), *transforms)

    def source(self, row: int) -> Source:
        view, index = self._places[row]
        transforms = view.pre_transform, self._pre_transform, view.transform, self._transform
        return Source(view._untransformed(index), lambda item: _applied(item, *transforms))


def _applied(item: Any, *transforms: Transform) -> Any:
    for transform in transforms:
        item = item if transform is None else with_padded_core_mask(called("the transform", transform, item))
    return item

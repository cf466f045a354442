"""A dataset as a model is to meet it: some of its graphs, with the transforms that came with them."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from expgen.data import open as open_data
from expgen.dataset import Dataset
from expgen.support.arrays import Array
from expgen.support.randomness import mapped_in_random_order

Transform = Callable[[Any], Any] | None


@dataclass(frozen=True)
class View:
    dataset: Dataset
    rows: Array  # the positions of the graphs that are used
    pre_transform: Transform = None
    transform: Transform = None
    pre_transformed: Mapping[int, Any] = field(default_factory=dict)  # what `pre_transform` gave, by position
    originals: Sequence[Any] = ()  # someone else's PyG graphs, which reach a model with all their features

    @classmethod
    def of(cls, source: Any) -> "View":
        """Open any source. The result refers to no file, so it can be sent to another machine."""
        if isinstance(source, cls):
            view = source
        elif hasattr(source, "as_view"):
            view = source.as_view()
        else:
            view = _of_own_splits(source) or _of_any_source(source)
        return replace(view, dataset=view.dataset.with_graphs(view.dataset.graphs))

    @property
    def is_plain(self) -> bool:
        """Whether all the graphs are used, with the labels that the dataset has."""
        return len(self.rows) == len(self.dataset) and self.pre_transform is None and self.transform is None

    @property
    def left_out(self) -> Sequence[str]:
        """What the source holds that does not reach a model."""
        return () if self.originals else self.dataset.left_out

    def among(self, rows: Array) -> "View":
        return replace(self, rows=np.intersect1d(self.rows, rows))


def _of_own_splits(source: Any) -> View | None:
    """Return the view of a dict whose splits are parts of one of our PyG datasets, which keep that dataset's task."""
    first = next(iter(source.values()), None) if isinstance(source, Mapping) else None
    return first.as_view_of_splits(source) if first is not None and hasattr(first, "as_view_of_splits") else None


def _of_any_source(source: Any) -> View:
    data = open_data(source)
    view = View(data, np.arange(len(data)))
    if isinstance(source, str | os.PathLike | Dataset):
        return view
    parts = list(source.values()) if isinstance(source, Mapping) else [source]
    if not hasattr(parts[0][0], "edge_index"):
        return view
    transform = getattr(parts[0], "transform", None)
    if transform and all(getattr(part, "transform", None) is transform and hasattr(part, "get") for part in parts):
        originals = [part.get(index) for part in parts for index in part.indices()]
        return replace(view, transform=transform, originals=originals)
    fetched = [mapped_in_random_order(part.__getitem__, range(len(part))) for part in parts]
    return replace(view, originals=[item for items in fetched for item in items])

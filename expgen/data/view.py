"""A dataset as a model is to meet it: some of its graphs, with the transforms that came with them."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from expgen.data import open as open_data
from expgen.dataset import Dataset
from expgen.support.arrays import Array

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
            data = open_data(source)
            view = cls(data, np.arange(len(data)))
            if not isinstance(source, str | os.PathLike | Dataset):
                view = _with_originals(view, source)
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


def _with_originals(view: View, source: Any) -> View:
    parts = list(source.values()) if isinstance(source, Mapping) else [source]
    if not hasattr(parts[0][0], "edge_index"):
        return view
    transform = getattr(parts[0], "transform", None)
    if transform and all(getattr(part, "transform", None) is transform and hasattr(part, "get") for part in parts):
        originals = [part.get(index) for part in parts for index in part.indices()]
        return replace(view, transform=transform, originals=originals)
    return replace(view, originals=[part[index] for part in parts for index in range(len(part))])

"""Transforms that give a model constant features in the shape that it expects, or identities to exceed 1-WL."""

import copy
import hashlib
from typing import Any

import torch
from torch_geometric.transforms import BaseTransform

from expgen.support import errors
from expgen.support.errors import ExpgenError, OptionError, one_of, whole_number

DISTRIBUTIONS = ("normal", "uniform", "discrete")


def random_columns(
    shape: tuple[int, int], distribution: str, values: int = 100, generator: torch.Generator | None = None
) -> torch.Tensor:
    if distribution == "discrete":
        return torch.randint(values, shape, generator=generator) / values
    return (torch.randn if distribution == "normal" else torch.rand)(shape, generator=generator)


def _with_columns(data: Any, columns: torch.Tensor) -> Any:
    """Return a copy of the graph with more columns in `x`. The graph itself may share its tensors with the dataset."""
    result = copy.copy(data)
    if data.x is None:
        result.x = columns.to(data.edge_index.device) if data.edge_index is not None else columns
    else:
        x = data.x[:, None] if data.x.dim() == 1 else data.x
        x = x if x.is_floating_point() else x.to(columns.dtype)
        result.x = torch.cat([x, columns.to(x)], dim=1)
    return result


class ConstantFeatures(BaseTransform):
    """Set `x` to `nodes` constant columns, and `edge_attr` to `edges` columns. With 0, that attribute is left alone.

    Floats are 1. Integers are 0, which every `nn.Embedding` takes. `edge_dtype` is `dtype` unless it is given, and
    `flat` turns a single column into a vector. With `keep_types`, the first columns keep what `x` holds. Floats keep it
    unchanged, and integers hold the number of the one-hot type. The same holds for `edge_attr`.
    """

    def __init__(
        self,
        nodes: int = 1,
        edges: int = 0,
        dtype: torch.dtype = torch.float,
        *,
        edge_dtype: torch.dtype | None = None,
        flat: bool = False,
        keep_types: bool = False,
    ) -> None:
        self.nodes = whole_number("nodes", nodes, 0)
        self.edges = whole_number("edges", edges, 0)
        self.dtype, self.edge_dtype, self.flat, self.keep_types = dtype, edge_dtype or dtype, flat, keep_types
        if not isinstance(self.dtype, torch.dtype) or not isinstance(self.edge_dtype, torch.dtype):
            raise OptionError("dtype and edge_dtype must be types of torch, such as torch.long")

    def forward(self, data: Any) -> Any:
        def constant(rows: int, columns: int, dtype: torch.dtype) -> torch.Tensor:
            return torch.full((rows, columns), int(dtype.is_floating_point), dtype=dtype)

        features = {"x": constant(data.num_nodes, self.nodes, self.dtype)} if self.nodes else {}
        if self.nodes and self.keep_types and data.x is not None:
            kept = self._types("x", data.x.reshape(data.num_nodes, -1), self.nodes, self.dtype)
            features["x"][:, : kept.size(1)] = kept
        if self.edges:
            features["edge_attr"] = constant(data.edge_index.size(1), self.edges, self.edge_dtype)
        if self.edges and self.keep_types and data.edge_attr is not None and len(data.edge_attr):
            kept = self._types(
                "edge_attr", data.edge_attr.reshape(len(data.edge_attr), -1), self.edges, self.edge_dtype
            )
            features["edge_attr"][:, : kept.size(1)] = kept
        result = copy.copy(data)
        result.update({name: values.squeeze(1) if self.flat else values for name, values in features.items()})
        return result

    def _types(self, name: str, rows: torch.Tensor, columns: int, dtype: torch.dtype) -> torch.Tensor:
        if rows.is_floating_point() and not dtype.is_floating_point:
            if not ((rows == 0) | (rows == 1)).all() or (rows.sum(1) != 1).any():
                raise ExpgenError(f"{name} is not one-hot, so ConstantFeatures cannot keep it as integers")
            rows = rows.argmax(1, keepdim=True)
        if rows.size(1) > columns:
            raise ExpgenError(f"{name} has {rows.size(1)} columns, and ConstantFeatures can keep only {columns}")
        return rows

    def __repr__(self) -> str:
        usual = vars(ConstantFeatures()) | {"edge_dtype": self.dtype}
        settings = ", ".join(f"{name}={value!r}" for name, value in vars(self).items() if value != usual[name])
        return f"ConstantFeatures({settings.replace('int64', 'long').replace('float32', 'float')})"


class RandomNodeInit(BaseTransform):
    """Append random columns to `x`: `dim` of them, or a `share` of a model's `width`, rounded.

    "normal" is N(0, 1), "uniform" is on [0, 1), and "discrete" picks from 0, 1/values, ..., (values - 1)/values.
    Each access draws afresh from torch's global generator, which PyTorch seeds apart for every worker and
    epoch. With `fixed`, the values depend on the graph and `seed` alone.
    """

    def __init__(
        self,
        dim: int | None = None,
        *,
        share: float | None = None,
        width: int | None = None,
        distribution: str = "normal",
        values: int = 100,
        fixed: bool = False,
        seed: int = 0,
    ) -> None:
        if dim is not None and share is None and width is None:
            self.dim = whole_number("dim", dim, 0)
        elif dim is None and share is not None and width is not None:
            self.dim = max(round(errors.share("share", share) * whole_number("width", width, 1)), int(share > 0))
        else:
            raise OptionError("RandomNodeInit takes a number of columns, or else both share= and width=")
        self.distribution = one_of("distribution", distribution, DISTRIBUTIONS)
        self.values = whole_number("values", values, 2)
        self.fixed = fixed
        self.seed = seed

    def forward(self, data: Any) -> Any:
        generator = None
        if self.fixed:
            content = [None if part is None else part.tolist() for part in (data.edge_index, data.x)]
            digest = hashlib.sha256(repr([self.seed, data.num_nodes, content]).encode()).digest()
            generator = torch.Generator().manual_seed(int.from_bytes(digest[:7], "little"))
        return _with_columns(
            data, random_columns((data.num_nodes, self.dim), self.distribution, self.values, generator)
        )

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"RandomNodeInit({settings})"


class UniqueIds(BaseTransform):
    """Append each node's position to `x`: as one column (i + 1) / N, or one-hot in `width` columns."""

    def __init__(self, width: int | None = None) -> None:
        self.width = None if width is None else whole_number("width", width, 1)

    def forward(self, data: Any) -> Any:
        size = data.num_nodes
        if self.width is None:
            return _with_columns(data, torch.arange(1, size + 1)[:, None] / size)
        if size > self.width:
            raise ExpgenError(f"a graph has {size} nodes, more than UniqueIds(width={self.width}) can number")
        return _with_columns(data, torch.eye(size, self.width))

    def __repr__(self) -> str:
        return f"UniqueIds(width={self.width})"

"""What our PyG datasets share: items are built straight from the shards, with no processed copy."""

import copy
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch_geometric
from torch_geometric.data import Data, Dataset

from expgen.arrays import Array
from expgen.errors import ExpgenError
from expgen.graphs.graph import sorted_arcs
from expgen.graphs.graphset import GraphSet
from expgen.pyg.cache import Processed, cached
from expgen.pyg.fingerprint import UnkeyableError, fingerprint
from expgen.store.manifest import FILE_NAME
from expgen.store.reader import PathLike, Split, Store

Transform = Callable[[Any], Any] | None

_RUN_SETTINGS = {"jobs", "executor", "progress"}


class InMemorySplit:
    """Graphs read from a published file, in the shape of a stored split."""

    def __init__(self, graphs: GraphSet) -> None:
        self._graphs = graphs

    def __len__(self) -> int:
        return len(self._graphs)

    def locate(self, index: int) -> tuple[GraphSet, int]:
        return self._graphs, index

    def shards(self) -> Iterator[GraphSet]:
        yield self._graphs


def open_store(root: PathLike, make: Callable[..., Any], options: dict[str, Any], digest: str | None) -> Store:
    """With options, generate the dataset if it is absent, and insist on them if it is not."""
    if "out" in options or "force" in options:
        raise TypeError("out and force are not dataset options: call expgen.make_exp or expgen.make_triangle")
    if options.keys() - _RUN_SETTINGS or (options and not (Path(root).expanduser() / FILE_NAME).exists()):
        make(out=root, **options)
    store = Store(root)
    if digest is not None and (actual := store.computed_digest()) != digest:
        raise ExpgenError(f"{store.path} has the digest {actual}, not the required {digest}")
    return store


def edge_index(graphs: GraphSet, position: int) -> torch.Tensor:
    edges = graphs.edges[graphs.edge_bounds[position] : graphs.edge_bounds[position + 1]]
    return torch.from_numpy(sorted_arcs(edges))


class StoredDataset(Dataset):
    graphs_per_item = 1

    def _open(
        self,
        source: Split | InMemorySplit,
        selection: Array | None,
        transforms: tuple[Transform, Transform, Transform],
        cache: tuple[Path, str] | None = None,
        cache_key: str | None = None,
        force_reload: bool = False,
    ) -> None:
        """`selection` lists the source's graphs to use. `cache` is the dataset's folder and a name for them."""
        Dataset.__init__(self, None, *transforms, log=False, force_reload=force_reload)
        self.root = str(cache[0]) if cache else None
        if isinstance(source, Split):
            source.preload()
        self._source = source
        self._positions: Sequence[int] | Array = range(len(source)) if selection is None else selection
        self._items: list[Any] | None = None
        if self.pre_transform is None and self.pre_filter is None:
            return
        path = cache and self._cache_path(*cache, cache_key)
        kept, items = (
            cached(path, self._preprocess, self._pre_transformed, force_reload) if path else self._preprocess()
        )
        self._positions = np.array(kept, np.int64)
        self._items = items if self.pre_transform is not None else None

    def _cache_path(self, folder: Path, content: str, cache_key: str | None) -> Path | None:
        settings = (self.pre_transform, self.pre_filter) if cache_key is None else cache_key
        try:
            key = fingerprint([type(self).__name__, content, torch_geometric.__version__, settings])
        except UnkeyableError as error:
            warnings.warn(f"the pre_transform result is not cached, since {error}: pass cache_key=", stacklevel=4)
            return None
        return folder / "cache" / f"{key}.pt"

    def _preprocess(self) -> Processed:
        items = np.asarray(self._positions).reshape(-1, self.graphs_per_item).tolist()
        if self.pre_filter is not None:  # a pair stays only if both its graphs do
            items = [item for item in items if all(self.pre_filter(self._raw(position)) for position in item)]
        kept = [position for item in items for position in item]
        return kept, [] if self.pre_transform is None else [self._pre_transformed(position) for position in kept]

    def _pre_transformed(self, position: int) -> Any:
        return self.pre_transform(self._raw(position))

    def _raw(self, position: int) -> Data:
        raise NotImplementedError

    def _view_positions(self) -> Array:
        """Where the graphs of this dataset, or of this subset of it, lie in the source."""
        positions = np.asarray(self._positions, np.int64)
        return positions if self._indices is None else positions[np.asarray(self._indices, np.int64)]

    def _position(self, index: int) -> int:
        return int(self._positions[self.indices()[index]])

    def len(self) -> int:
        return len(self._positions)

    def get(self, idx: int) -> Any:
        return self._raw(int(self._positions[idx])) if self._items is None else copy.copy(self._items[idx])

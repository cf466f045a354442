"""What our PyG datasets share: items are built straight from the shards, with no processed copy."""

import copy
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch_geometric.data import Data, Dataset

from expgen.arrays import Array
from expgen.errors import ExpgenError, one_of
from expgen.files import PathLike
from expgen.graphs.graph import sorted_arcs
from expgen.graphs.graphset import GraphSet
from expgen.kinds import KINDS
from expgen.kinds.loading import open_dataset
from expgen.pyg.cache import Processed, cached
from expgen.pyg.cache_key import certain_key
from expgen.store.manifest import FILE_NAME, Json
from expgen.store.reader import Split, Store
from expgen.store.splits import MAIN, STANDARD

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


Selection = tuple[str, Split | InMemorySplit, Array | None]
"""A split's name, where its graphs are, and which of those are its own, if not all."""


def require_kind(store: Store, kinds: Sequence[str]) -> None:
    if store.kind not in kinds:
        loader = KINDS[store.kind].loader.partition("(")[0]
        raise ExpgenError(
            f"{store.path} holds another kind of dataset ({store.kind}): open it with expgen.pyg.{loader}"
        )


def edge_index(graphs: GraphSet, position: int) -> torch.Tensor:
    edges = graphs.edges[graphs.edge_bounds[position] : graphs.edge_bounds[position + 1]]
    return torch.from_numpy(sorted_arcs(edges))


def graph_values(graphs: GraphSet, position: int, *names: str) -> dict[str, torch.Tensor]:
    """Those of the named values that are stored, each as a long tensor of shape [1]."""
    return {
        name: torch.from_numpy(graphs.graph_data[name][position : position + 1].astype(np.int64))
        for name in names
        if name in graphs.graph_data
    }


def with_padded_core_mask(item: Any) -> Any:
    """`ToDense` pads only the attributes that it knows, and `DenseDataLoader` stacks them all."""
    if isinstance(item, Data) and all(name in item for name in ("adj", "mask", "core_mask")):
        item.core_mask = torch.nn.functional.pad(item.core_mask, (0, len(item.mask) - len(item.core_mask)))
    return item


@contextmanager
def logged(log: bool) -> Iterator[None]:
    """Say what PyG's own datasets say while they process."""
    if log:
        print("Processing...", file=sys.stderr)
    yield
    if log:
        print("Done!", file=sys.stderr)


class StoredDataset(Dataset):
    name: str
    digest: str
    split: str
    graphs_per_item = 1

    _make: ClassVar[Callable[..., Any]]
    _kinds: ClassVar[tuple[str, ...]]
    _manifest: Json

    def __init__(
        self,
        root: PathLike,
        transform: Transform = None,
        pre_transform: Transform = None,
        pre_filter: Transform = None,
        force_reload: bool = False,
        *,
        split: str | None = None,
        digest: str | None = None,
        cache_key: str | None = None,
        log: bool = False,
        **options: Any,
    ) -> None:
        if "out" in options or "force" in options:
            raise TypeError("out and force are not dataset options: call the make_ function")
        # With options, generate the dataset if it is absent, and insist on them if it is not.
        if options.keys() - _RUN_SETTINGS or (options and not (Path(root).expanduser() / FILE_NAME).exists()):
            type(self)._make(out=root, **options)
        store = open_dataset(root)
        require_kind(store, self._kinds)
        if digest is not None and (actual := store.computed_digest()) != digest:
            raise ExpgenError(f"{store.path} has the digest {actual}, not the required {digest}")
        self.name, self.digest, self._manifest = store.name, store.manifest["digest"], store.manifest
        self.graphs_per_item = KINDS[store.kind].graphs_per_item
        self.split, source, selection = self._select(store, split)
        cache = store.path, f"{self.digest} {self.split}"
        self._open(source, selection, (transform, pre_transform, pre_filter), cache, cache_key, force_reload, log)

    def _select(self, store: Store, split: str | None) -> Selection:
        """Train, valid and test are stored, or else parts of the main split."""
        names = [*store.splits, *STANDARD] if MAIN in store.splits else list(store.splits)
        split = one_of("split", split or names[0], names)
        if split in store.splits:
            return split, store.splits[split], None
        main = store.splits[MAIN]
        return split, main, KINDS[store.kind].standard_split(store.manifest, np.arange(len(main)))[split]

    def _open(
        self,
        source: Split | InMemorySplit,
        selection: Array | None,
        transforms: tuple[Transform, Transform, Transform],
        cache: tuple[Path, str] | None = None,
        cache_key: str | None = None,
        force_reload: bool = False,
        log: bool = False,
    ) -> None:
        """`selection` lists the source's graphs to use. `cache` is the dataset's folder and a name for them."""
        Dataset.__init__(self, None, *transforms, log=log, force_reload=force_reload)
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
        transforms = self.pre_transform, self.pre_filter
        settings = transforms if cache_key is None else (str(cache_key), *(entry is None for entry in transforms))
        key = certain_key([type(self).__name__, content, settings])
        return None if key is None else folder / "cache" / f"{key}.pt"

    def _preprocess(self) -> Processed:
        items = np.asarray(self._positions).reshape(-1, self.graphs_per_item).tolist()
        with logged(self.log):
            if self.pre_filter is not None:  # a pair stays only if both its graphs do
                items = [item for item in items if all(self.pre_filter(self._raw(position)) for position in item)]
            kept = [position for item in items for position in item]
            return kept, [] if self.pre_transform is None else [self._pre_transformed(position) for position in kept]

    def _pre_transformed(self, position: int) -> Any:
        return with_padded_core_mask(self.pre_transform(self._raw(position)))

    def _raw(self, position: int) -> Data:
        raise NotImplementedError

    def _view_positions(self) -> Array:
        """Where the graphs of this dataset, or of this subset of it, lie in the source."""
        positions = np.asarray(self._positions, np.int64)
        return positions if self._indices is None else positions[np.asarray(self._indices, np.int64)]

    def _position(self, index: int) -> int:
        return int(self._positions[self.indices()[index]])

    def _graphs(self) -> GraphSet:
        """The stored graphs of this dataset or subset."""
        return GraphSet.joined(list(self._source.shards())).take(self._view_positions())

    def _untransformed(self, index: int) -> Data:
        return self._raw(self._position(index))

    @property
    def y(self) -> torch.Tensor:
        """The labels of this dataset or subset. As in PyG, `pre_transform` has been applied and `transform` not."""
        labels = [self.get(index).y for index in self.indices()]
        if any(label is None for label in labels):
            raise ExpgenError(f"{self.name} has no labels")
        labels = [torch.atleast_1d(torch.as_tensor(label)) for label in labels]
        return torch.cat(labels) if labels else torch.zeros(0, dtype=torch.long)

    def len(self) -> int:
        return len(self._positions)

    def get(self, idx: int) -> Any:
        # A whole copy, since a transform may change tensors in place.
        return self._raw(int(self._positions[idx])) if self._items is None else copy.deepcopy(self._items[idx])

    def __getitem__(self, idx: Any) -> Any:
        return with_padded_core_mask(super().__getitem__(idx))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)}, name={self.name!r}, split={self.split!r})"

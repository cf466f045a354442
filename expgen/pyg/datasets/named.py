"""The dataset class under the name of each kind, and `load`, which chooses among them."""

from collections.abc import Iterator
from functools import partialmethod
from pathlib import Path
from typing import Any

import torch

from expgen import api
from expgen.errors import ExpgenError, one_of
from expgen.files import PathLike
from expgen.kinds.loading import open_dataset, read_graphs
from expgen.kinds.published_sets import PREFIX, published_name
from expgen.pyg.datasets.dataset import D, Fold, GraphDataset, Transform
from expgen.pyg.datasets.published import published_node_task, published_pairs, published_source
from expgen.pyg.datasets.sources import blind_source, collection_source
from expgen.sat.encoding import decode
from expgen.sat.formula import Formula
from expgen.store.published import PublishedStore
from expgen.store.reader import holds_dataset
from expgen.store.shard import content_digest


class _WithPublishedFiles(GraphDataset):
    @classmethod
    def from_published(
        cls: type[D],
        path: PathLike,
        transform: Transform = None,
        pre_transform: Transform = None,
        pre_filter: Transform = None,
        force_reload: bool = False,
        *,
        log: bool = False,
    ) -> D:
        """Open a file of the published dataset, without running any code in it."""
        return cls._of(cls._published(path), None, transform, pre_transform, pre_filter, force_reload, log)


class ExpDataset(_WithPublishedFiles):
    """Certified pairs: graphs 2i and 2i + 1 are pair i, satisfiable (y = 1) and then unsatisfiable.

    Items have `x` (one-hot: clause, literal), `edge_index`, `y`, `pair_id`, `core_id`, `level`, `corrupted`
    and `core_mask`, and `rounds` if it was made between two tests. A dataset made by `expgen encode` opens too:
    it has no pairs, and only the first three.

    `split` is "train", "valid", "test" or an extrapolation split; by default all of the main split.
    `digest` insists on that content. Any other keywords are `make_exp`'s: the dataset is then generated
    if it is absent, and refused if it was made with other options. `pre_filter` drops whole pairs.
    `pre_transform` results are cached on disk if it is one of PyG's or our transforms, or if `cache_key` names
    it; `force_reload` computes them again.

    `from_published` takes GRAPHSAT.pkl, GRAPHSAT.txt or a folder that holds one. The two files are different
    draws, and `name` says which this is.
    """

    _make, _kinds, _published = staticmethod(api.make_exp), ("pairs", "graphs"), staticmethod(published_pairs)

    def formula(self, graph_index: int) -> Formula:
        """The stored graph's formula, whatever the transforms do to the graph."""
        graphs, place = self._stored.locate(self._position(graph_index))
        return decode(graphs[place])


class TriangleDataset(_WithPublishedFiles):
    """One split of a node task on regular graphs: "train", "valid", "test", "extrapolation-100" and so on.

    Items have `x` (ones; for the mds task, (rank + 1) / N), `edge_index`, and a label per node in `y`.
    The other arguments are as for `ExpDataset`, with `make_triangle`'s keywords. `from_published` takes one
    adjacency-text file whose tags are node labels, such as TRIANGLE_train.txt.
    """

    _make, _kinds, _published = staticmethod(api.make_triangle), ("node-task",), staticmethod(published_node_task)
    __init__: Any = partialmethod(GraphDataset.__init__, split="train")


class GraphPairDataset(GraphDataset):
    """What `make_ladder` and `make_pairs` make: graphs 2i and 2i + 1 are pair i.

    Items have `x` (ones), `edge_index`, `pair_id`, `level`, and the `rounds` that the separating test needs. CFI pairs
    also have `y`: 1 for the plain graph and 0 for the twisted one. For the ladder, `split` is a step; by default all
    follow each other. The other arguments are as for `ExpDataset`, with `make_ladder`'s keywords.
    """

    _make, _kinds = staticmethod(api.make_ladder), ("graph-pairs",)


class CslDataset(GraphDataset):
    """Items have `x` (ones), `edge_index`, and in `y` the number of their skip among those asked for.

    Of every five copies of a class, `get_idx_split` puts three in train, one in valid and one in test. The
    arguments are as for `ExpDataset`, with `make_csl`'s keywords.
    """

    _make, _kinds = staticmethod(api.make_csl), ("csl",)

    def folds(self, k: int = 5, group: str = "copy") -> Iterator[Fold]:
        """Stratified folds. As in the published protocol, one block of copies tests and the next validates."""
        one_of("group", group, ["copy"])
        return super().folds(k)


class CountDataset(GraphDataset):
    """One split of a counting task: "train" (the default), "valid", "test", "extrapolation-100" and so on.

    Items have `x` (ones), `edge_index`, and the counts in `y`, as floats that are not normalised: [N, patterns] or
    [1, patterns], in the order of `patterns`. `mean` and `std` are the training split's, whichever this is.
    The arguments are as for `ExpDataset`, with `make_count`'s keywords.
    """

    _make, _kinds = staticmethod(api.make_count), ("counts",)

    @property
    def patterns(self) -> list[str]:
        return list(self._target.values)

    @property
    def mean(self) -> torch.Tensor:
        return self._in_training("mean")

    @property
    def std(self) -> torch.Tensor:
        """The deviation of the population, with no Bessel correction."""
        return self._in_training("std")

    def _in_training(self, statistic: str) -> torch.Tensor:
        if not self._target.statistics:
            raise ExpgenError(f"the training split of {self.name} is blind, so its {statistic} is not known")
        return torch.tensor([self._target.statistics[name][statistic] for name in self.patterns])


_NAMED = (ExpDataset, GraphPairDataset, CslDataset, TriangleDataset, CountDataset)


def load(path: PathLike, split: str | None = None, **options: Any) -> Any:
    """Open one of our datasets with the class that fits its kind, or any file or folder that `audit` reads.

    Keywords such as `transform` go to that class. For a file, `x` is the node type, one-hot, and the splits follow
    each other by default. A blind split's items have no label, and an `id` to give with a prediction.
    """
    if name := published_name(path):
        kind = {"exp": ExpDataset, "cexp": ExpDataset, "csl": CslDataset, "triangle": TriangleDataset}
        return kind.get(name, GraphDataset)._of(published_source(name), split, **options)
    if not holds_dataset(Path(path).expanduser()):
        data = read_graphs(path, **{name: options.pop(name) for name in ("tags", "input_format") if name in options})
        source = collection_source(data, content_digest("graphs", [("all", [data.graphs])]))
        return GraphDataset._of(source, split, **options)
    store = open_dataset(path)
    if isinstance(store, PublishedStore):
        split = split and {name.replace("-", "_"): name for name in store.tables}.get(split, split)
        if split in store.blind or not store.splits:
            source = blind_source(store, one_of("split", split or store.blind[0], store.blind))
            return GraphDataset._of(source, None, **options)
    return next((named for named in _NAMED if store.kind in named._kinds), GraphDataset)(path, split=split, **options)


def load_published(name: str, split: str | None = None, transform: Transform = None, **options: Any) -> Any:
    """Open "exp", "cexp", "csl", "sr25", "graph8c", "brec" or "triangle", as papers use them.

    The files are taken from the folder $EXPGEN_DATA, or else downloaded once, and their hashes are checked.
    docs/evaluate.md gives each set's splits and labels. Other keywords are as for `load`.
    """
    return load(PREFIX + str(name).removeprefix(PREFIX), split, transform=transform, **options)


def opened(path: PathLike, split: str | None = None, **reading: Any) -> Any:
    """`load` for a command, whose options for reading files mean nothing to a stored dataset."""
    known = published_name(path) or holds_dataset(Path(path).expanduser())
    return load(path, split, **({} if known else reading))

"""The dataset classes that can generate their data, and `load`, which opens anything."""

from dataclasses import replace
from typing import Any

from expgen import api
from expgen.data import READING_OPTIONS
from expgen.data import open as open_data
from expgen.data.exp_files import EXP_DRAWS, as_formula_pairs
from expgen.data.published import PREFIX
from expgen.data.view import Transform
from expgen.publishing.publication import hub_name
from expgen.pyg.dataset import GraphDataset
from expgen.sat.encoding import decode
from expgen.sat.formula import Formula
from expgen.support.errors import ExpgenError, one_of
from expgen.support.files import PathLike
from expgen.support.options import naming_keywords
from expgen.target import Target
from expgen.tasks.kinds.formulas.kind import SATISFIABILITY


def is_satisfiability(target: Target) -> bool:
    return target.meaning == SATISFIABILITY.meaning


def _has_node_classes(target: Target) -> bool:
    return target.metric == "rocauc"


class ExpDataset(GraphDataset):
    """Certified pairs, in which graph 2i is satisfiable (y = 1) and graph 2i + 1 is unsatisfiable (y = 0).

    Items have `x` (one-hot: clause, literal), `edge_index`, `y`, `pair_id`, `core_id`, `level`, `corrupted` and
    `core_mask`. They also have `rounds` if the dataset was made between two tests. A dataset from `expgen encode` opens
    too, but it has no pairs, and its items have only `x`, `edge_index` and `y`.

    `split` is "train", "valid", "test" or an extrapolation split, and by default the whole main split is opened. With
    `digest`, a dataset of other content is refused. Any further keywords are those of `make_exp`. The dataset is then
    generated if it is absent, and refused if it was made with other options.

    `pre_filter` drops whole pairs. The results of `pre_transform` are cached on disk if it is one of PyG's or our
    transforms, or if `cache_key` names it. `force_reload` computes those results again.
    """

    _make = staticmethod(api.make_exp)
    _fits = staticmethod(is_satisfiability)

    @classmethod
    def from_published(cls, path: PathLike, *transforms: Any, **options: Any) -> "ExpDataset":
        """Open GRAPHSAT.pkl, GRAPHSAT.txt or a folder that holds either, without running any code in the file.

        The two files are different draws, and `name` says which was found.
        """
        data = as_formula_pairs(open_data(path, tags="types"))
        name = EXP_DRAWS.get(str(data.digest), f"{data.name} (neither published EXP file)")
        return cls._of(replace(data, name=name), None, *transforms, **options)

    def formula(self, graph_index: int) -> Formula:
        """The stored graph's formula, whatever the transforms do to the graph."""
        return decode(self._graph(graph_index))


class TriangleDataset(GraphDataset):
    """One split of a node task on regular graphs: "train", "valid", "test", "extrapolation-100" and so on.

    Items have `x` (ones; for the mds task, (rank + 1) / N), `edge_index`, and a label per node in `y`.
    The other arguments are as for `ExpDataset`, with `make_triangle`'s keywords.
    """

    _make = staticmethod(api.make_triangle)
    _fits = staticmethod(_has_node_classes)

    @classmethod
    def from_published(cls, path: PathLike, *transforms: Any, **options: Any) -> "TriangleDataset":
        """Open one adjacency-text file whose tags are node labels, such as TRIANGLE_train.txt."""
        data = open_data(path, tags="labels")
        if data.target.node_classes(data.graphs) is None:
            raise ExpgenError(f"{path} has no node labels")
        if len(data.splits) > 1:
            raise ExpgenError(f"{path} holds several splits ({', '.join(data.splits)}): name one file")
        return cls._of(data, None, *transforms, **options)


@naming_keywords
def load(path: PathLike, split: str | None = None, **options: Any) -> Any:
    """Open one of our datasets, an upload, a published benchmark, or any file or folder that `audit` reads.

    Keywords such as `transform` and `digest` are as for `ExpDataset`, and `target`, `node_attr` and `edge_attr` name a
    file's columns or attributes. For a file, `x` is the node type, one-hot, and
    the splits follow each other by default. A blind split's items have no label, and an `id` to give with a prediction.
    """
    reading = {name: options.pop(name) for name in READING_OPTIONS if name in options}
    data = open_data(path, **reading, with_blind=True)
    split = split and {hub_name(name): name for name in (*data.splits, *data.blind)}.get(split, split)
    if split in data.blind or not data.splits:
        return GraphDataset._of(
            data.blind[one_of("split", split or next(iter(data.blind)), data.blind)], None, **options
        )
    kind = next((kind for kind in (ExpDataset, TriangleDataset) if kind._fits(data.target)), GraphDataset)
    return kind._of(data, split, **options)


def load_published(name: str, split: str | None = None, transform: Transform = None, **options: Any) -> Any:
    """Open "exp", "cexp", "csl", "sr25", "graph8c", "brec", "triangle" or "substructures", as papers use them.

    The files are taken from the folder $EXPGEN_DATA, or else downloaded once, and their hashes are checked.
    docs/evaluate.md gives each set's splits and labels. Other keywords are as for `load`.
    """
    return load(PREFIX + str(name).removeprefix(PREFIX), split, transform=transform, **options)

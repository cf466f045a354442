"""The classes of other people's files are numbered as PyG numbers them, and keep their names."""

import shutil

import networkx as nx
import pytest
from torch_geometric.datasets import TUDataset

from expgen import ExpgenError
from expgen.data.view import View
from expgen.models.record import Model
from expgen.pyg import load
from expgen.training.examples import Examples


def graph6_file(folder, labels):
    folder.mkdir(exist_ok=True)
    graphs = [nx.path_graph(size) for size in range(2, 2 + len(labels))]
    (folder / "a.g6").write_bytes(b"".join(nx.to_graph6_bytes(graph, header=False) for graph in graphs))
    (folder / "a.labels").write_text("".join(f"{label}\n" for label in labels))
    return folder / "a.g6"


def test_signed_labels_are_read_as_pyg_reads_them(inputs, tmp_path):
    ours = load(inputs / "signed-labels")
    name = next((inputs / "signed-labels").rglob("*_A.txt"))
    shutil.copytree(name.parent, tmp_path / name.name[:-6] / "raw")
    assert ours.y.tolist() == TUDataset(tmp_path, name.name[:-6]).y.tolist()
    assert (ours.num_classes, ours.class_names) == (2, [-1, 1])


def test_every_format_keeps_the_names_through_an_export(cli, tmp_path):
    source = graph6_file(tmp_path, [3, 1, 7, 3])
    for format in ("tu", "graph6"):
        assert cli(f"export --format {format} --out {format}", source).status == 0
        again = load(tmp_path / format)
        assert (again.y.tolist(), again.num_classes, again.class_names) == ([1, 0, 2, 1], 3, [1, 3, 7])


def test_a_second_dataset_gets_the_class_numbers_of_the_first(tmp_path):
    first, second, third = (
        View.of(graph6_file(tmp_path / str(number), labels))
        for number, labels in enumerate([[1, 2, 3], [3, 2], [2, 4]])
    )
    examples = Examples(Model(dict), first, second)
    assert examples.labels(examples.rows).tolist() == [0, 1, 2, 2, 1]
    with pytest.raises(ExpgenError, match="has the label 4"):
        Examples(Model(dict), first, third)

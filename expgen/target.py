"""What a dataset asks of a model. The `Target` in a dataset's manifest is the only description of its task."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from expgen.graphs.graph import degrees
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import PLAIN, Legend
from expgen.graphs.splits import Division
from expgen.support.arrays import Array

Per = Literal["graph", "node", "link"]

START_ID = "start_id"
MASK = "certified_mask"

MOST_CLASSES = 32
"""Whole numbers with more different values are not taken for classes."""


def value_arrays(per: Per, count: int) -> tuple[str, ...]:
    """Return the names of the arrays that hold so many labels for each graph, node or link."""
    name = "edge_label" if per == "link" else "y"
    return (name,) if count == 1 else tuple(f"{name}_{number}" for number in range(count))


class Annotation(NamedTuple):
    dtype: type
    is_mask: bool = False  # whether it marks nodes or links


ANNOTATIONS = {
    **dict.fromkeys(("pair_id", "core_id", START_ID, "level", "rounds", "construction"), Annotation(int)),
    "corrupted": Annotation(bool),
    "core_mask": Annotation(bool, is_mask=True),
    MASK: Annotation(bool, is_mask=True),
}
"""What a PyG item may say about its graph beside the inputs and the labels. A model never gets any of it."""


@dataclass(frozen=True)
class Claims:
    """What is certified of every pair, by the names of built-in tests."""

    equivalent_under: tuple[str, ...] = ()
    separated_by: str | None = None
    min_gap: float = 0.0  # by which the two values of a pair differ at least, where the labels are numbers


@dataclass(frozen=True)
class Subsets:
    """Parts of a dataset that are also scored by themselves."""

    array: str  # which gives each graph the number of its subset
    names: tuple[str, ...]


@dataclass(frozen=True)
class Target:
    # What has a label.
    arrays: tuple[str, ...] = ()  # the stored labels: one array of classes, or one for each value; or none
    per: Per = "graph"
    classes: int = 2
    class_names: tuple[int | str, ...] = ()  # the label of each class, where that is not the class's number
    values: tuple[str, ...] = ()  # the names of the numbers to predict, where the label is not a class
    meaning: str = ""  # of a label. Datasets that differ in it pose different tasks
    statistics: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # each value's mean and std in train
    has_fixed_scale: bool = False  # whether a published protocol sets those statistics, whatever the training rows

    # What a model gets.
    node_types: tuple[int, ...] = (0,)  # a model's input is the node's type, one-hot,
    ranks: str | None = None  # or else (rank + 1) / N, from this array
    with_degrees: bool = False  # whether a last column holds the node's degree
    legend: Legend = PLAIN  # whether the graphs are directed, and what their types stand for

    # How the graphs are paired, divided and scored.
    paired: bool = False  # whether graphs 2i and 2i + 1 are a pair, with different labels if they have any
    claims: Claims = field(default_factory=Claims)
    division: Division = field(default_factory=Division)
    groups: str | None = None  # an array that numbers the pairs which have much in common, such as a core
    subsets: Subsets | None = None
    certified: str | None = None  # the mask of the nodes or links that are certified, and that alone are scored

    # What training may use.
    annotations: tuple[str, ...] = ()  # the stored arrays, among `ANNOTATIONS`, that a PyG item carries
    easier: str | None = None  # an array that is not 0 for a training pair of which less is claimed
    node_labels: str | None = None  # an array of 0 and 1 that helps to learn a graph's class. It is no input
    motif: tuple[tuple[int, int], ...] = ()  # the pattern whose copies that array marks
    protocol: Literal["", "task"] = ""  # the training defaults, where they do not follow from the other fields

    @property
    def per_node(self) -> bool:
        return self.per == "node"

    @property
    def graphs_per_item(self) -> int:
        return 2 if self.paired else 1

    @property
    def item(self) -> str:
        return "pair" if self.paired else "graph"

    @property
    def has_paired_classes(self) -> bool:
        """Whether the two graphs of each pair have different classes, which a ranking loss needs."""
        return self.paired and self.per == "graph" and not self.values

    @property
    def metric(self) -> str:
        if self.values:
            return "normalised_mae"
        return "accuracy" if self.per == "graph" or self.certified else "rocauc"

    def __str__(self) -> str:
        what = (
            f"{'numbers' if self.values[1:] else 'a number'} ({', '.join(self.values)})" if self.values else "a class"
        )
        return f"{what} for each {self.per}" + (", in pairs" if self.paired else "") if self.arrays else "no labels"

    def labels(self, graphs: GraphSet) -> Array:
        """For each graph, node or link, its class or a row of values."""
        columns = [graphs.data_per(self.per)[name] for name in self.arrays]
        labels = np.stack(columns, axis=1) if self.values else columns[0]
        return labels if labels.dtype.kind == "f" else labels.astype(np.int64)

    def scored(self, graphs: GraphSet) -> Array:
        """Return for each label whether it counts in the score."""
        if self.certified:
            return np.asarray(graphs.data_per(self.per)[self.certified] != 0)
        return np.ones(int(graphs.counts_per(self.per).sum()), bool)

    def subset_numbers(self, graphs: GraphSet) -> Array:
        stored = graphs.graph_data.get(self.subsets.array) if self.subsets else None
        return np.zeros(len(graphs), np.int64) if stored is None else stored.astype(np.int64)

    def starts(self, graphs: GraphSet) -> Array:
        """Return the number of the start from which each graph was made, or -1 where the task has no starts."""
        stored = graphs.graph_data.get(START_ID)
        return np.full(len(graphs), -1) if stored is None else stored.astype(np.int64)

    def is_easier(self, graphs: GraphSet) -> Array:
        stored = graphs.graph_data.get(self.easier or "")
        return np.zeros(len(graphs), bool) if stored is None else np.asarray(stored != 0)

    @property
    def names_of_classes(self) -> list[int | str]:
        return list(self.class_names or range(self.classes))

    @property
    def names_of_node_types(self) -> list[Any]:
        """What each column of a model's one-hot input stands for."""
        return list(map(self.legend.nodes.value, self.node_types))

    def with_original_labels(self, graphs: GraphSet) -> GraphSet:
        """Return the graphs with each class's own label in place of its number, if all those labels are numbers."""
        if not self.class_names or not all(isinstance(name, int) for name in self.class_names):
            return graphs
        return self.with_labels(graphs, np.array(self.class_names)[self.labels(graphs)])

    def with_labels(self, graphs: GraphSet, labels: Array) -> GraphSet:
        return graphs.with_data_per(self.per, {self.arrays[0]: labels})

    def graph_classes(self, graphs: GraphSet) -> Array | None:
        return self.labels(graphs) if self.arrays and not self.values and self.per == "graph" else None

    def node_classes(self, graphs: GraphSet) -> Array | None:
        return self.labels(graphs) if self.arrays and not self.values and self.per_node else None

    def coloured_by_input(self, graphs: GraphSet) -> GraphSet:
        """Return the graphs with their ranks as node colours, in a task that gives the model the ranks as input."""
        return replace(graphs, colours=graphs.node_data[self.ranks].astype(np.int64)) if self.ranks else graphs

    def features(self, graphs: GraphSet) -> Array:
        if self.ranks:
            scaled: Array = (graphs.node_data[self.ranks] + 1.0) / np.repeat(graphs.num_nodes, graphs.num_nodes)
            return scaled[:, None]
        types = np.asarray(graphs.colours[:, None] == np.array(self.node_types))
        return np.column_stack([types, degrees(graphs.union())]) if self.with_degrees else types

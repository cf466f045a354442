"""What a dataset asks of a model. Each kind declares one `Target`, which is the only description of its task."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from expgen.graphs.graph import degrees
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import Division
from expgen.support.arrays import Array


@dataclass(frozen=True)
class Target:
    arrays: tuple[str, ...] = ()  # the stored labels: one array of classes, or one for each value; or none
    per_node: bool = False
    classes: int = 2
    class_names: tuple[int, ...] = ()  # the labels in someone else's files, where they are not the classes' numbers
    values: tuple[str, ...] = ()  # the names of the numbers to predict, where it is not a class
    meaning: str = ""  # of a label. Datasets that differ in it pose different tasks
    paired: bool = False  # whether graphs 2i and 2i + 1 are a pair, with any labels 1 and 0
    division: Division = field(default_factory=Division)
    node_types: tuple[int, ...] = (0,)  # a model's input is the node's type, one-hot,
    ranks: str | None = None  # or else (rank + 1) / N, from this array
    with_degrees: bool = False  # whether a last column holds the node's degree
    annotations: Mapping[str, type] = field(default_factory=dict)  # further arrays that a PyG item carries
    node_labels: str | None = None  # an annotation of 0 and 1 that helps to learn a graph's class. It is no input
    motif: tuple[tuple[int, int], ...] = ()  # the pattern whose copies those mark
    statistics: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # each value's mean and std in train
    has_fixed_scale: bool = False  # whether a published protocol sets those statistics, whatever the training rows

    @property
    def graphs_per_item(self) -> int:
        return 2 if self.paired else 1

    @property
    def item(self) -> str:
        return "pair" if self.paired else "graph"

    @property
    def owner(self) -> str:
        """What has a label: a "node" or a "graph"."""
        return "node" if self.per_node else "graph"

    @property
    def metric(self) -> str:
        return "normalised_mae" if self.values else "rocauc" if self.per_node else "accuracy"

    def __str__(self) -> str:
        what = f"the values {', '.join(self.values)}" if self.values else "a class"
        return f"{what} for each {self.per}" + (", in pairs" if self.paired else "") if self.arrays else "no labels"

    def labels(self, graphs: GraphSet) -> Array:
        """For each node or graph, its class or a row of values."""
        columns = [(graphs.node_data if self.per_node else graphs.graph_data)[name] for name in self.arrays]
        labels = np.stack(columns, axis=1) if self.values else columns[0]
        return labels if labels.dtype.kind == "f" else labels.astype(np.int64)

    @property
    def names_of_classes(self) -> list[int]:
        return list(self.class_names or range(self.classes))

    def with_original_labels(self, graphs: GraphSet) -> GraphSet:
        """Return the graphs with the label that each class had in its source."""
        if not self.class_names:
            return graphs
        return self.with_labels(graphs, np.array(self.class_names)[self.labels(graphs)])

    def with_labels(self, graphs: GraphSet, labels: Array) -> GraphSet:
        arrays = {self.arrays[0]: labels}
        return graphs.with_data(nodes=arrays) if self.per_node else graphs.with_data(graphs=arrays)

    def graph_classes(self, graphs: GraphSet) -> Array | None:
        return self.labels(graphs) if self.arrays and not self.values and not self.per_node else None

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

"""Hiding a split's labels, and the key that scores it."""

import re
import secrets
from dataclasses import replace

import msgspec
import numpy as np

from expgen.arrays import Array
from expgen.formats.collection import has_node_labels, stored_counts
from expgen.graphs.graphset import GraphSet

KEY_FORMAT = "expgen-key"
ID_PATTERN = re.compile(r"g[0-9a-f]{12}")  # the letter keeps a spreadsheet from reading it as a number

_INPUT_ARRAYS = ("rank",)


class Answer(msgspec.Struct, array_like=True):
    labels: list[list[int]]  # a row for the graph, or one for each node
    unit: int  # the number of its pair, or its own
    corrupted: bool


class Key(msgspec.Struct):
    format: str
    name: str
    digest: str
    command: str | None
    paired: bool
    per_node: bool
    classes: int
    deviations: dict[str, float]  # in training, for each pattern that is counted
    splits: dict[str, dict[str, Answer]]  # by id


def label_rows(graphs: GraphSet) -> Array | None:
    patterns, counts = stored_counts(graphs)
    labels = graphs.node_data.get("label", graphs.graph_data.get("y"))
    return counts if patterns else None if labels is None else labels[:, None]


def blinded(graphs: GraphSet, graphs_per_item: int) -> tuple[GraphSet, dict[str, Answer]]:
    """The graphs in a secret order, with their nodes in a secret order and only a model's input, and their answers."""
    rng = np.random.default_rng(secrets.randbits(128))
    order = np.array(secrets.SystemRandom().sample(range(len(graphs)), len(graphs)))
    graphs = graphs.take(order).shuffled(rng.integers(2**64, size=len(graphs), dtype=np.uint64))
    labels, per_node = label_rows(graphs), has_node_labels(graphs)
    assert labels is not None
    corrupted = graphs.graph_data.get("corrupted", np.zeros(len(graphs)))
    answers: dict[str, Answer] = {}
    while (row := len(answers)) < len(graphs):
        rows = labels[graphs.nodes_of(row) if per_node else slice(row, row + 1)]
        answer = Answer(rows.tolist(), int(order[row]) // graphs_per_item, bool(corrupted[row]))
        answers.setdefault(f"g{secrets.token_hex(6)}", answer)
    inputs = {name: values for name, values in graphs.node_data.items() if name in _INPUT_ARRAYS}
    return replace(graphs, node_data=inputs, graph_data={}), answers

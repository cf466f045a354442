"""Hiding a split's labels, and the key that scores it."""

import hashlib
import re
from dataclasses import replace

import msgspec
import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.target import Target

KEY_FORMAT = "expgen-key"
ID_PATTERN = re.compile(r"g[0-9a-f]{12}")  # the letter keeps a spreadsheet from reading it as a number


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
    deviations: dict[str, float]  # in training, for each value that is predicted
    splits: dict[str, dict[str, Answer]]  # by id
    secret: str = ""  # from which the ids and the orders follow

    @property
    def target(self) -> Target:
        statistics = {name: {"std": deviation} for name, deviation in self.deviations.items()}
        return Target(
            per_node=self.per_node,
            classes=self.classes,
            values=tuple(statistics),
            paired=self.paired,
            statistics=statistics,
        )


def blinded(graphs: GraphSet, target: Target, secret: str) -> tuple[GraphSet, dict[str, Answer]]:
    """Return the graphs with only a model's inputs, and their answers. Graphs and nodes are put in a secret order."""
    hashes = [hashlib.sha256(f"{secret}/{row}".encode()).hexdigest() for row in range(len(graphs))]
    order = np.argsort([text[:16] for text in hashes])
    graphs = graphs.take(order).shuffled(np.array([int(hashes[row][16:32], 16) for row in order], np.uint64))
    labels = target.labels(graphs).reshape(-1, len(target.arrays))
    corrupted = graphs.graph_data.get("corrupted", np.zeros(len(graphs)))
    answers: dict[str, Answer] = {}
    for place, row in enumerate(order.tolist()):
        name = next(name for start in (32, 44) if (name := f"g{hashes[row][start : start + 12]}") not in answers)
        rows = labels[graphs.nodes_of(place) if target.per_node else slice(place, place + 1)]
        answers[name] = Answer(rows.tolist(), row // target.graphs_per_item, bool(corrupted[place]))
    inputs = {target.ranks: graphs.node_data[target.ranks]} if target.ranks else {}
    return replace(graphs, node_data=inputs, graph_data={}), answers

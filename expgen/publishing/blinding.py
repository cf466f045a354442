"""Hiding a split's labels, and the key that scores it."""

import hashlib
import re
from dataclasses import replace

import msgspec
import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.target import Per, Target

KEY_FORMAT = "expgen-key"
ID_PATTERN = re.compile(r"g[0-9a-f]{12}")  # the letter keeps a spreadsheet from reading it as a number


class Answer(msgspec.Struct, array_like=True):
    labels: list[list[int | float]]  # a row for the graph, or one for each node or link
    unit: int  # the number of its pair, or its own
    subset: int | bool
    links: list[tuple[int, int]] = []
    certified: list[int] | None = None  # the rows that alone are scored

    def owners(self, per: Per) -> list[tuple[int, ...]]:
        """Return what each row of labels belongs to: () for the graph, (v,) for a node, or a link's two ends."""
        if per == "link":
            return list(self.links)
        return [(node,) for node in range(len(self.labels))] if per == "node" else [()]


class Key(msgspec.Struct):
    format: str
    name: str
    digest: str
    command: str | None
    target: Target
    splits: dict[str, dict[str, Answer]]  # by id
    secret: str = ""  # from which the ids and the orders follow
    starts: dict[str, list[int]] = {}  # by split, the start of each unit


def decoded_key(data: bytes) -> Key:
    """Read a key, or raise one of msgspec's errors. The keys of earlier releases hold only parts of a `Target`."""
    fields = msgspec.json.decode(data, type=Json)
    if "target" not in fields:
        deviations = msgspec.convert(fields.get("deviations"), dict[str, float])
        fields["target"] = {
            "per": "node" if fields.get("per_node") else "graph",
            "classes": fields.get("classes"),
            "paired": fields.get("paired"),
            "values": list(deviations),
            "statistics": {name: {"std": deviation} for name, deviation in deviations.items()},
            "subsets": {"array": "", "names": ["exp", "corrupted"]},
        }
    return msgspec.convert(fields, Key)


def blinded(graphs: GraphSet, target: Target, secret: str) -> tuple[GraphSet, dict[str, Answer]]:
    """Return the graphs with only a model's inputs, and their answers. Graphs and nodes are put in a secret order."""
    hashes = [hashlib.sha256(f"{secret}/{row}".encode()).hexdigest() for row in range(len(graphs))]
    order = np.argsort([text[:16] for text in hashes])
    graphs = graphs.take(order).shuffled(np.array([int(hashes[row][16:32], 16) for row in order], np.uint64))
    answers: dict[str, Answer] = {}
    for place, row in enumerate(order.tolist()):
        name = f"g{hashes[row][32:44]}"
        if name in answers:
            name = f"g{hashes[row][44:56]}"
        graph = graphs.single(place)
        answers[name] = Answer(
            labels=target.labels(graph).reshape(-1, len(target.arrays)).tolist(),
            unit=row // target.graphs_per_item,
            subset=int(target.subset_numbers(graph)[0]),
            links=[(low, high) for low, high in graph.labelled_links.ends.tolist()],
            certified=np.flatnonzero(target.scored(graph)).tolist() if target.certified else None,
        )
    inputs = {target.ranks: graphs.node_data[target.ranks]} if target.ranks else {}
    links = graphs.links and replace(graphs.links, data={})
    return replace(graphs, node_data=inputs, graph_data={}, links=links), answers

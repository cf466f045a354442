"""A label that is a function of a graph."""

import copy
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import chain, islice
from typing import Any, get_args

import numpy as np

from expgen.graphs.graph import Graph, relabelled, unchecked_graph
from expgen.graphs.graphset import GraphSet, extended_schema
from expgen.graphs.legend import in_order
from expgen.graphs.links import Links
from expgen.graphs.witnesses import described, renumbering
from expgen.store.manifest import Json
from expgen.store.reader import Store
from expgen.store.writer import Writer
from expgen.support.errors import ExpgenError, OptionError, called, one_of
from expgen.support.user_functions import UserFunction
from expgen.support.watchdog import watched
from expgen.target import MASK, Per, Target, value_arrays
from expgen.tasks.labels.base import Labeller
from expgen.tasks.labels.certificate import certified_mask, label_list
from expgen.tasks.labels.values import Form, Labels, Owner, Value, are_same, code_of, differ, labels_of
from expgen.tasks.mechanism.verifier import Faults

Edges = Sequence[tuple[int, int]]

_COPIES = 3
_RENUMBERED_GRAPHS = 16  # of each split. One order of each graph shows a fault too seldom in a small dataset


class Label(Labeller):
    """A function from a networkx graph to its label, which is a Boolean, a whole number or a string.

    In a task with `Target(values=...)`, the label is a number for each of those values. With `per="node"` the function
    returns a dict over the nodes, and with `per="link"` a dict over any pairs of nodes. It may also be given as
    FILE.py:FUNCTION. `second` computes the same label in another way, and checks the first.
    """

    def __init__(self, function: str | Callable[[Any], Any], per: Per = "graph", second: Any = None) -> None:
        if not isinstance(function, str) and not callable(function):
            raise OptionError(f"a label is a name, FILE.py:FUNCTION or a function, not {type(function).__name__}")
        self.per: Per = one_of("--per", per, get_args(Per))
        self._function = UserFunction.of(function)
        self._second: Label | None = second and Label(second, per)
        self.target = Target(per=self.per)

    def for_task(self, target: Target) -> "Label":
        """Return this label for a task, whose target says what graphs the function gets, and what it must return."""
        label = copy.copy(self)
        label.target = labelled_target(target, self.name, self.per)
        label._second = self._second and self._second.for_task(target)
        return label

    @property
    def is_users(self) -> bool:
        return True

    @property
    def name(self) -> str:
        return self._function.name

    @property
    def sha256(self) -> str:
        return self._function.sha256

    @property
    def docstring(self) -> str | None:
        return self._function.docstring if self.is_users else None

    @property
    def record(self) -> Json | str:
        """What a manifest's options say of the label."""
        return self._function.record

    @property
    def form(self) -> Form:
        return Form(self.per, len(self.target.values), self.target.legend.directed)

    def of_edges(self, nodes: int, edges: Edges) -> Labels | None:
        """Return the labels of an uncoloured graph, or None if the label's budget did not suffice."""
        return self.of(unchecked_graph(np.array(edges, np.int64).reshape(-1, 2), np.zeros(nodes, np.int64)))

    def of(self, graph: Graph) -> Labels | None:
        given = graph.to_networkx(self.target.legend)
        try:
            with redirect_stdout(sys.stderr), watched(lambda: f"on {described(graph)}, {self.name}"):
                return labels_of(called("", self._function.loaded(), given), self.form, graph.num_nodes)
        except ExpgenError as error:
            error.args = (f"on {described(graph)}, {self.name} {str(error).strip()}",)
            raise

    def second_of(self, graph: Graph) -> Labels | None:
        return (self._second or self).of(graph)

    def require_invariance(self, graph: Graph) -> None:
        """Refuse a function that is random, or that depends on the order of this graph's nodes."""
        labels = self.of(graph) or {}
        for seed in range(_COPIES):
            new_names = renumbering(graph.num_nodes, seed).tolist()
            renamed = {self._renamed(owner, new_names): label for owner, label in labels.items()}
            if not are_same(self.of(relabelled(graph, np.array(new_names))), renamed):
                raise self._no_label(graph)

    def _renamed(self, owner: Owner, new_names: list[int]) -> Owner:
        ends = [new_names[node] for node in owner]
        return tuple(ends if self.form.has_ordered_links else sorted(ends))

    def _no_label(self, graph: Graph) -> ExpgenError:
        first = self.of(graph)
        is_random = not all(are_same(self.of(graph), first) for _ in range(8 * _COPIES))
        fault = "gives another label at each call" if is_random else "depends on the order of the nodes"
        return ExpgenError(f"on {described(graph)}, {self.name} {fault}, so it is no label of the graph")

    def attached(self, graphs: GraphSet, labels: Sequence[Labels]) -> GraphSet:
        """Return the graphs with these labels, as codes."""
        owners = [sorted(own) for own in labels]
        codes = [code_of(own[owner]) for own, listed in zip(labels, owners, strict=True) for owner in listed]
        if self.per == "link":
            ends = np.array([owner for listed in owners for owner in listed], np.int64).reshape(-1, 2)
            links = Links(np.array(list(map(len, owners))), ends, ordered=self.form.has_ordered_links)
            graphs = replace(graphs, links=links)
        arrays = self.target.arrays
        columns = np.array(codes, np.float64 if self.target.values else np.int64).reshape(-1, len(arrays)).T
        return graphs.with_data_per(self.per, dict(zip(arrays, columns, strict=True)))

    def labelled(self, graphs: GraphSet, target: Target) -> GraphSet:
        if target.arrays[0] not in graphs.data_per(self.per):  # a search for pairs has computed the labels already
            graphs = self.attached(graphs, [self.of(graph) or {} for graph in graphs])
        if target.certified:
            return graphs.with_data_per(self.per, {MASK: certified_mask(graphs, target)})
        if target.paired:  # the graph with the higher label comes first
            labels = label_list(graphs, target)
            is_swapped = np.repeat([one < other for one, other in zip(labels[::2], labels[1::2], strict=True)], 2)
            return graphs.take(np.arange(len(graphs)) ^ is_swapped)
        return graphs

    def _stored(self, graphs: GraphSet, row: int) -> Labels:
        single = graphs.single(row)
        if self.per == "link":
            owners = list(map(tuple, single.labelled_links.ends.tolist()))
        else:
            owners = [(node,) for node in range(graphs.num_nodes[row])] if self.per == "node" else [()]
        return dict(zip(owners, label_list(single, self.target), strict=True))

    def faults(self, item: GraphSet, target: Target) -> Faults:
        names: dict[Value, Any] = dict(enumerate(target.names_of_classes))
        for row, graph in enumerate(item):
            stored = {
                owner: code if target.values else names.get(code) for owner, code in self._stored(item, row).items()
            }
            expected = self.second_of(graph) or {}
            wrong = sorted(owner for owner in stored | expected if differ(stored.get(owner), expected.get(owner)))
            for owner in wrong[:1]:
                where = f"graph {row}" + (f", {self.per} {'-'.join(map(str, owner))}," if owner else "")
                yield "label", f"{where} has the label {stored.get(owner)!r}, and should have {expected.get(owner)!r}"

    def staleness(self, shard: GraphSet, manifest: Json | None) -> str | None:
        names = manifest["target"]["class_names"] if manifest else []
        real_codes: dict[Value, Value] = {number: code_of(name) for number, name in enumerate(names)}
        for row, graph in enumerate(shard):
            codes = {owner: real_codes.get(code, code) for owner, code in self._stored(shard, row).items()}
            if not are_same(codes, _codes(self.of(graph) or {})):
                return f"{self.name} now gives one of its graphs another label"
        return None

    def finished(self, store: Store, writer: Writer) -> Json:
        """Label every graph again, now that it is shuffled, and number the classes in the order of their labels."""
        found: set[Value] = set()
        node_types: set[int] = set()
        for split in store.splits.values():
            for graph in islice(chain.from_iterable(split.shards()), _RENUMBERED_GRAPHS):
                self.require_invariance(graph)
            for shard in split.shards():
                labels = list(self._checked_labels(shard))
                found.update(() if self.target.values else labels)
                node_types.update(np.unique(shard.colours).tolist())
        names = [] if found <= {0, 1} else in_order(list(found))
        if len({code_of(name) for name in names}) < len(names):
            raise ExpgenError(f"two strings that {self.name} returns have the same hash: spell one of them otherwise")

        splits = store.manifest["splits"]
        if names:
            splits = [
                split.entry | {"shards": [writer.add_shard(self._numbered(shard, names)) for shard in split.shards()]}
                for split in store.splits.values()
            ]
        known = {"classes": len(names) or 2, "class_names": names, "node_types": sorted(node_types)}
        return store.manifest | {"splits": splits, "target": store.manifest["target"] | known}

    def _checked_labels(self, shard: GraphSet) -> Iterable[Value]:
        for row, graph in enumerate(shard):
            labels = self.of(graph)
            if labels is None:  # a budget can run out on one order of the nodes, and not on another
                labels = self.second_of(graph) or {}
            if not are_same(_codes(labels), self._stored(shard, row)):
                raise self._no_label(graph)
            if self._second and not are_same(self._second.of(graph), labels):
                raise ExpgenError(f"on {described(graph)}, {self.name} and {self._second.name} give different labels")
            yield from labels.values()

    def _numbered(self, shard: GraphSet, names: list[Value]) -> GraphSet:
        numbers = {code_of(name): number for number, name in enumerate(names)}
        return self.target.with_labels(shard, np.array([numbers[code] for code in label_list(shard, self.target)]))


def labelled_target(target: Target, name: str, per: Per) -> Target:
    """Return the target with the arrays that a label of this name stores."""
    arrays = value_arrays(per, len(target.values) or 1)
    target = replace(target, arrays=arrays, per=per, meaning=f"the label {name}")
    if target.paired and per != "graph":
        return replace(target, certified=MASK, annotations=tuple(dict.fromkeys([*target.annotations, MASK])))
    return target


def label_schema(target: Target, further: Sequence[str] = ()) -> dict[str, list[str]]:
    """Return the arrays of a labelled task's shards, with some further arrays of the graphs."""
    names: dict[str, list[str]] = {"node": [], "graph": []}
    names[target.per] = [*target.arrays, *[MASK] * bool(target.certified)]
    names["graph"] += further
    real = target.arrays if target.values else ()
    return extended_schema(names, real, target.legend.has_arcs, target.per == "link" and target.legend.directed)


def _codes(labels: Labels) -> Labels:
    return {owner: code_of(label) for owner, label in labels.items()}

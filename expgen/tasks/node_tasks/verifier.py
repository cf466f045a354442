"""Checking the claims about a stored node task."""

from dataclasses import replace

import numpy as np

from expgen.graphs.graph import Graph
from expgen.graphs.isomorphism import isomorphic
from expgen.store.manifest import Json
from expgen.tasks.node_tasks.certify import RATE_TOLERANCE
from expgen.tasks.node_tasks.identity import identity_keys
from expgen.tasks.node_tasks.labels import TASKS
from expgen.tasks.node_tasks.plan import NodeTaskPlan, plan_node_task
from expgen.tasks.verifier import Faults, Item, Verifier

_BLISS_NODES = 2000


class NodeTaskVerifier(Verifier[NodeTaskPlan]):
    planned = staticmethod(plan_node_task)

    def __init__(self, manifest: Json) -> None:
        super().__init__(manifest)
        self._large: dict[int, Graph] = {}

    def item_faults(self, item: Item) -> Faults:
        (graph,), nodes = item.graphs, self.plan.nodes_in(item.split)
        source, single = replace(self.plan.source, nodes=nodes), item.stored
        task, labels = TASKS[source.task], single.node_data["label"]
        if not source.describes(single):
            yield "regular", f"it is not an uncoloured {source.degree}-regular graph on {source.nodes} nodes"
            return
        if task.ranked and not np.array_equal(np.sort(single.node_data["rank"]), np.arange(graph.num_nodes)):
            yield "rank", "the ranks are not a permutation of the nodes"
            return
        expected = task.second_labels(single)
        if len(wrong := np.flatnonzero(expected != labels)):
            yield "label", f"node {wrong[0]} is labelled {labels[wrong[0]]}, not {int(expected[wrong[0]])}"

        if graph.num_nodes <= _BLISS_NODES:
            yield from self.repeats(item)
            return
        # BLISS is quadratic on regular graphs, so large ones face it only if a cheap invariant agrees.
        key = int(identity_keys(single, source.degree)[0])
        if isomorphic(graph, self._large.setdefault(key, graph)):
            yield from self.repeats(item, [key])

    def manifest_faults(self) -> Faults:
        yield from super().manifest_faults()
        rate = self.manifest["options"]["positive_rate"]
        for split in self.manifest["splits"] if rate is not None else ():
            labels = split["summary"]["labels"]
            nodes = sum(labels.values())
            if abs(labels.get("1", 0) - rate * nodes) > max(1.5, RATE_TOLERANCE * nodes):
                yield "positive rate", f"{split['name']} is more than a point from {rate}"

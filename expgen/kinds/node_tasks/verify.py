"""The claims about a stored node task."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from expgen.errors import ExpgenError
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key, isomorphic
from expgen.kinds.base import Faults
from expgen.kinds.claims import checked, plan_faults
from expgen.kinds.node_tasks.certify import RATE_TOLERANCE, RegularSource
from expgen.kinds.node_tasks.identity import identity_keys
from expgen.kinds.node_tasks.labels import TASKS
from expgen.kinds.node_tasks.plan import plan_node_task
from expgen.store.manifest import Json

_BLISS_NODES = 2000


class NodeTaskVerifier:
    def __init__(self, manifest: Json) -> None:
        self._manifest, self._plan = manifest, plan_node_task(manifest["options"])
        self._sources = {
            split: replace(self._plan.source, nodes=part.nodes) for part in self._plan.sizes for split in part.splits
        }
        self._owner_of_form: dict[bytes | int, tuple[str, Graph | None]] = {}

    def shard_checks(self, split: str, shard: GraphSet, first: int) -> Callable[[int, str], Faults]:
        if split not in self._sources:
            raise ExpgenError(f"the options call for no split {split}")
        return lambda item, where: self._check(shard.take([item]), self._sources[split], where)

    def _check(self, single: GraphSet, source: RegularSource, where: str) -> Faults:
        graph, task, labels = checked(single[0]), TASKS[source.task], single.node_data["label"]
        if not source.describes(single):
            yield "regular", f"it is not an uncoloured {source.degree}-regular graph on {source.nodes} nodes"
            return
        if task.ranked and not np.array_equal(np.sort(single.node_data["rank"]), np.arange(graph.num_nodes)):
            yield "rank", "the ranks are not a permutation of the nodes"
            return
        expected = task.second_labels(single)
        if len(wrong := np.flatnonzero(expected != labels)):
            yield "label", f"node {wrong[0]} is labelled {labels[wrong[0]]}, not {int(expected[wrong[0]])}"

        # BLISS is quadratic on regular graphs, so large ones face it only if a cheap invariant agrees.
        large = graph.num_nodes > _BLISS_NODES
        form = int(identity_keys(single, source.degree)[0]) if large else canonical_key(graph)
        owner, model = self._owner_of_form.setdefault(form, (where, graph if large else None))
        if owner != where and (model is None or isomorphic(graph, model)):
            yield "no repeats", f"it is isomorphic to {owner}"

    def manifest_faults(self) -> Faults:
        yield from plan_faults(self._manifest, self._plan)
        rate = self._manifest["options"]["positive_rate"]
        for split in self._manifest["splits"] if rate is not None else ():
            labels = split["summary"]["labels"]
            nodes = sum(labels.values())
            if abs(labels.get("1", 0) - rate * nodes) > max(1.5, RATE_TOLERANCE * nodes):
                yield "positive rate", f"{split['name']} is more than a point from {rate}"

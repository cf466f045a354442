"""The claims about single graphs: a formula's label, and a node task's regularity, labels and distinctness."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from expgen.graphs.graph import Graph, degrees
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key, isomorphic
from expgen.kinds.node_tasks.identity import identity_keys
from expgen.kinds.node_tasks.labels import greedy_dominating_set
from expgen.sat.encoding import decode
from expgen.sat.solver import solve_within
from expgen.store.manifest import Json
from expgen.store.reader import Split

Faults = Iterator[tuple[str, str]]
"""(claim, what was found instead)"""

_BLISS_NODES = 2000


def checked(graph: Graph) -> Graph:
    """Stored edges are taken on trust when loading. Here they face the constructor's checks."""
    return Graph(graph.num_nodes, graph.edges, graph.colours)


def label_faults(graph: Graph, label: int, which: str, solve: Callable[..., bool | None]) -> Faults:
    answer = solve(decode(graph).clauses)
    if answer is None:
        yield "label", f"{which} was not solved in time, so its label is unconfirmed"
    elif answer != label:
        yield "label", f"{which} is labelled {label}, but is {'satisfiable' if answer else 'unsatisfiable'}"


class FormulaChecks:
    def __init__(self, manifest: Json) -> None:
        self._solve = partial(solve_within, seconds=max(60, 10 * manifest["options"].get("time_limit", 0)), second=True)

    def for_shard(self, shard: GraphSet, split: Split) -> Callable[[int, str], Faults]:
        def check(item: int, where: str) -> Faults:
            yield from label_faults(checked(shard[item]), int(shard.graph_data["y"][item]), "it", self._solve)

        return check


class NodeTaskChecks:
    def __init__(self, manifest: Json) -> None:
        self._options = manifest["options"]
        self._owner_of_form: dict[bytes | int, tuple[str, Graph | None]] = {}

    def for_shard(self, shard: GraphSet, split: Split) -> Callable[[int, str], Faults]:
        size = split.name.partition("extrapolation-")[2] or self._options.get("nodes")
        return lambda item, where: self._check(shard.take([item]), str(size), where)

    def _check(self, single: GraphSet, size: str, where: str) -> Faults:
        graph, degree, task = checked(single[0]), self._options.get("degree", 0), self._options.get("task")
        if str(graph.num_nodes) != size or (degrees(graph) != degree).any():
            yield "regular", f"it is not a {degree}-regular graph on {size} nodes"
            return
        if task == "mds":
            ranks = single.node_data.get("rank", np.zeros(0))
            if not np.array_equal(np.sort(ranks), np.arange(graph.num_nodes)):
                yield "rank", "the ranks are not a permutation of the nodes"
                return
            expected = greedy_dominating_set(graph, ranks)
        else:
            import networkx

            counts = np.array(list(networkx.triangles(graph.to_networkx()).values()))
            expected = counts if task == "lcc" else counts > 0
        if len(wrong := np.flatnonzero(expected != single.node_data["label"])):
            yield (
                "label",
                f"node {wrong[0]} is labelled {single.node_data['label'][wrong[0]]}, not {int(expected[wrong[0]])}",
            )

        # BLISS is quadratic on regular graphs, so large ones face it only if a cheap invariant agrees.
        large = graph.num_nodes > _BLISS_NODES
        form = int(identity_keys(single, degree)[0]) if large else canonical_key(graph)
        owner, model = self._owner_of_form.setdefault(form, (where, graph if large else None))
        if owner != where and (model is None or isomorphic(graph, model)):
            yield "no repeats", f"it is isomorphic to {owner}"

"""The claims about a stored pair. CaDiCaL stands in for MiniSat, and networkx for the rotation system."""

from collections.abc import Callable
from functools import lru_cache

from expgen.graphs.graph import Graph, component_roots, subgraph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.graphs.planarity import is_planar
from expgen.kinds.node_tasks.verify import Faults, checked, label_faults
from expgen.sat.solver import second_opinion
from expgen.store.reader import Split
from expgen.wl.checker import level_above_one
from expgen.wl.refinement import class_keys


class PairChecks:
    def __init__(self) -> None:
        self._owner_of_class: dict[int, str] = {}
        self._id_of_core: dict[bytes, int] = {}
        self._core_of_id: dict[int, bytes] = {}
        self._unsat_core_of_id: dict[int, bytes] = {}
        # Isomorphic cores have one level and one answer to planarity, so each is computed once.
        self._core_level: dict[tuple[bytes, int], int | None] = {}
        self._planar = lru_cache(maxsize=1024)(lambda keyed: is_planar(keyed.graph.edges.tolist()))

    def for_shard(self, shard: GraphSet, split: Split) -> Callable[[int, str], Faults]:
        classes = class_keys(shard).reshape(-1, 2).tolist()
        return lambda item, where: self._check(shard, item, where, classes[item])

    def _check(self, shard: GraphSet, item: int, where: str, classes: list[int]) -> Faults:
        rows = 2 * item, 2 * item + 1
        graphs = [checked(shard[row]) for row in rows]
        stored = {name: values[list(rows)].tolist() for name, values in shard.graph_data.items()}
        for name, (one, other) in stored.items():
            if name != "y" and one != other:
                yield name, f"the two graphs give {one} and {other}"
        level, corrupted = stored["level"][0], stored["corrupted"][0]
        for graph, label, which in zip(graphs, stored["y"], ("the first graph", "the second graph"), strict=True):
            yield from label_faults(graph, label, which, second_opinion)
        if stored["y"] != [1, 0]:
            yield "label", f"the labels are {stored['y']}, not [1, 0]"
        for wl_class in set(classes):
            if self._owner_of_class.setdefault(wl_class, where) != where:
                yield "no repeats", f"a graph is 1-WL-equivalent to one of {self._owner_of_class[wl_class]}"

        masks = [shard.node_data["core_mask"][shard.nodes_of(row)].astype(bool) for row in rows]
        cores = [_Keyed(subgraph(graph, mask)) for graph, mask in zip(graphs, masks, strict=True)]
        padding = [_Keyed(subgraph(graph, ~mask)) for graph, mask in zip(graphs, masks, strict=True)]
        # A corrupted graph's added literals may join its core to its padding.
        detached = all(
            graphs[i].num_edges == cores[i].graph.num_edges + padding[i].graph.num_edges for i in (corrupted > 0, 1)
        )
        sound = detached and padding[0] == padding[1]
        if not sound:
            yield "core", "the graphs also differ outside core_mask, or it cuts through a component"
        yield from self._core_id_faults(stored["core_id"][0], cores, bool(corrupted))

        found: int | None = 1
        if classes[0] == classes[1]:
            key = cores[0].key + cores[1].key, level
            if sound and key not in self._core_level:
                self._core_level[key] = level_above_one(cores[0].graph, cores[1].graph, level)
            found = self._core_level[key] if sound else level_above_one(graphs[0], graphs[1], level)
        if found != level or (corrupted and level != 1):
            outcome = f"is separated at level {found}" if found else "is not separated at it"
            yield (
                "level",
                f"the pair is {'corrupted and ' if corrupted else ''}marked level {level}, but {outcome}",
            )
        parts = [*cores, padding[0]] if sound and not corrupted else map(_Keyed, graphs)
        if stored["planar"][0] and not all(map(self._planar, parts)):
            yield "planar", "a graph is not planar"
        if stored["connected"][0] and any(component_roots(graph).any() for graph in graphs):
            yield "connected", "a graph is not connected"

    def _core_id_faults(self, core_id: int, cores: list["_Keyed"], corrupted: bool) -> Faults:
        if self._unsat_core_of_id.setdefault(core_id, cores[1].key) != cores[1].key:
            yield "core_id", f"its core is not isomorphic to the first one numbered {core_id}"
        elif not corrupted:
            key = cores[0].key + cores[1].key
            if self._core_of_id.setdefault(core_id, key) != key:
                yield "core_id", f"its core is not isomorphic to the first one numbered {core_id}"
            elif self._id_of_core.setdefault(key, core_id) != core_id:
                yield (
                    "core_id",
                    f"its core is numbered {core_id}, but is isomorphic to core {self._id_of_core[key]}",
                )


class _Keyed:
    """A graph that compares and hashes up to isomorphism."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.key = graph, canonical_key(graph)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Keyed) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

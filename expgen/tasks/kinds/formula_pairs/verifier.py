"""Checking the claims about a stored formula pair.

Each claim is checked by another method than the certifier's: CaDiCaL replaces MiniSat, networkx replaces the rotation
system, and BLISS replaces the 1-WL class of a core.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from expgen.graphs.graph import component_roots, subgraph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.graphs.planarity import is_planar
from expgen.graphs.statistics import bias_report, cheap_statistics
from expgen.sat.encoding import decode_all
from expgen.sat.formula import Formula
from expgen.sat.solver import second_opinion
from expgen.store.manifest import Json
from expgen.store.reader import Store
from expgen.tasks.kinds.formula_pairs.core_claims import have_same_padding, is_corrupted_copy, share_no_component
from expgen.tasks.kinds.formula_pairs.plan import stored_plan
from expgen.tasks.mechanism.claims import opposite_labels_fault
from expgen.tasks.mechanism.verifier import Faults, Item, Verifier, stored_value_faults
from expgen.wl.refinement import class_keys


class PairVerifier(Verifier):
    def __init__(self, manifest: Json) -> None:
        plan = stored_plan(manifest["options"])
        super().__init__(manifest, plan)
        self._families = {family.split: family for family, _ in plan.splits}
        self._core_ids: dict[tuple[bytes, ...], int] = {}
        self._known: dict[tuple[Any, ...], Any] = {}
        self._sign_sums: dict[str, Any] = defaultdict(float)

    def begin_shard(self, split: str, shard: GraphSet, first: int) -> None:
        super().begin_shard(split, shard, first)
        self._classes = dict(enumerate(class_keys(shard).reshape(-1, 2).tolist(), first))
        self._formulas: dict[int, Formula] = {}
        with suppress(ValueError, LookupError):  # then each pair is decoded alone, which names the faulty one
            self._formulas = dict(enumerate(decode_all(shard), 2 * first))
        if self._families[split].traits.reports_bias:
            table = cheap_statistics(shard)
            self._sign_sums[split] += np.sign(table[::2] - table[1::2]).sum(axis=0)

    def _once(self, key: tuple[Any, ...], compute: Callable[[], Any]) -> Any:
        """Compute an answer once for each key. Cores recur, and isomorphic cores have the same answers."""
        if key not in self._known:
            self._known[key] = compute()
        return self._known[key]

    def item_faults(self, item: Item) -> Faults:
        family, graphs, classes = self._families[item.split], item.graphs, self._classes[item.position]
        masks = np.split(item.stored.node_data["core_mask"], [graphs[0].num_nodes])
        rows = 2 * item.position, 2 * item.position + 1
        sat, unsat = [self._formulas[row] for row in rows] if self._formulas else decode_all(GraphSet.of(graphs))
        corrupted = family.is_corrupted(item.position)
        stored = {name: values.tolist() for name, values in item.stored.graph_data.items()}

        if stored["y"] != [1, 0]:
            yield "label", f"the labels are {stored['y']}, not [1, 0]"
        if fault := opposite_labels_fault(sat.clauses, unsat.clauses, second_opinion):
            yield "label", f"the formulas are {fault}"
        if fault := family.shape_fault(sat) or family.shape_fault(unsat):
            yield "size", f"a formula is {fault}"
        yield from self.repeats(item, classes, "1-WL-equivalent")
        expected = family.claims(corrupted, padded=not masks[1].all())
        if family.traits.stores_profile:
            expected |= family.separation.profile(graphs[0], graphs[1])
        yield from stored_value_faults(item.stored, expected)

        cores = [subgraph(graph, mask == 1) for graph, mask in zip(graphs, masks, strict=True)]
        keys = [canonical_key(core) for core in cores]
        if any(mask.max(initial=0) > 1 or mask.min(initial=0) < 0 for mask in masks):
            true_cores = False
        elif corrupted:
            true_cores = is_corrupted_copy(graphs, masks, cores[1])
        else:
            true_cores = have_same_padding(graphs, masks) and self._once(
                ("apart", *keys), lambda: share_no_component(cores)
            )
        if not true_cores:
            yield "core", "core_mask does not mark just the components in which the graphs differ"
        # A corrupted pair shows only its source's unsatisfiable core, so in CEXP that names the core.
        name_of_core = tuple(keys[1:] if family.is_corrupted(0) else keys)
        number = self._core_ids.setdefault(name_of_core, len(self._core_ids))
        if stored["core_id"] != [number] * 2:
            yield "core_id", f"its core is number {number} in order of first appearance, not {stored['core_id']}"

        separation = family.separation_of(corrupted)
        alike = classes[0] == classes[1]
        by_cores = true_cores and not corrupted
        if by_cores and separation.by_components and not family.traits.stores_profile:
            fault = self._once((separation, alike, *keys), lambda: separation.fault(cores[0], cores[1], alike))
        else:
            fault = separation.fault(graphs[0], graphs[1], alike)
        if fault:
            yield "level", f"the pair should be {separation}, but is {fault}"
        if stored["planar"][0]:
            planar = all(
                self._once((key,), partial(is_planar, core.edges.tolist()))
                for key, core in zip(keys, cores, strict=True)
            )
            rest = [subgraph(graphs[0], masks[0] == 0)] if by_cores else graphs
            if not (planar and all(is_planar(graph.edges.tolist()) for graph in rest)):
                yield "planar", "a graph is not planar"
        if stored["connected"][0] and any(component_roots(graph).any() for graph in graphs):
            yield "connected", "a graph is not connected"

    def dataset_faults(self, store: Store) -> Faults:
        yield from super().dataset_faults(store)
        for split in self.manifest["splits"]:
            name, summary = split["name"], split["summary"]
            bias = bias_report(self._sign_sums[name], split["graphs"] // 2) if name in self._sign_sums else None
            if bias != summary.get("bias"):
                yield "bias", f"the bias reported for {name} is not that of its graphs"
            if summary["distinct_cores"] > (self.manifest["options"].get("distinct_cores") or split["graphs"]):
                yield "counts", f"{name} has more cores than the options call for"

"""CSL as a kind of dataset."""

from collections.abc import Callable, Iterator

import numpy as np

from expgen.arrays import Array
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.kinds.base import Faults, Kind
from expgen.kinds.claims import checked, plan_faults
from expgen.kinds.graph_tasks.csl import csl_graph, plan_csl
from expgen.store.manifest import Json
from expgen.store.reader import Store
from expgen.store.splits import MAIN, STANDARD
from expgen.wl.classes import refined
from expgen.wl.refinement import class_keys
from expgen.wl.registry import up_to_level


class CslVerifier:
    def __init__(self, manifest: Json) -> None:
        self._manifest, self._plan = manifest, plan_csl(manifest["options"])
        self._forms = [canonical_key(csl_graph(self._plan.nodes, skip)) for skip in self._plan.skips]

    def shard_checks(self, split: str, shard: GraphSet, first: int) -> Callable[[int, str], Faults]:
        def check(item: int, where: str) -> Faults:
            label = (first + item) % len(self._forms)
            if shard.graph_data["y"][item] != label:
                yield "label", f"it is labelled {shard.graph_data['y'][item]}, not {label}"
            if canonical_key(checked(shard[item])) != self._forms[label]:
                yield "label", f"it is not the graph of skip {self._plan.skips[label]}"

        return check

    def manifest_faults(self) -> Faults:
        return plan_faults(self._manifest, self._plan)


def _classes_by_test(store: Store) -> Json:
    """How many of the classes each test tells apart."""
    split = store.splits[MAIN]
    graphs = GraphSet.of([shard[place] for shard, place in map(split.locate, range(store.manifest["classes"]))])
    start = class_keys(graphs)
    found = {test.name: start if test.level == 1 else refined(graphs, start, test) for test in up_to_level(2)}
    return {"classes_by_test": {name: len(np.unique(classes)) for name, classes in found.items()}}


def _describe(manifest: Json) -> Iterator[str]:
    classes, counts = manifest["classes"], manifest["summary"]["classes_by_test"]
    skips = ", ".join(map(str, manifest["options"]["skip"]))
    yield f"Classes: the skips {skips}, in that order; no two are isomorphic."
    yield "Every test graph is a relabelled copy of a training graph. CSL tests separation, not generalisation."
    enough = ", ".join(name for name, found in counts.items() if found == classes)
    yield f"Tests that tell all {classes} classes apart: {enough or 'none up to 2-fwl'}."
    yield f"Classes that the others find: {', '.join(f'{name}: {n}' for name, n in counts.items() if n < classes)}."


def copy_numbers(manifest: Json, positions: Array) -> Array:
    return np.asarray(positions // manifest["classes"])


def _standard_split(manifest: Json, positions: Array) -> dict[str, Array]:
    """Of every five copies of each class, three train, one validates and one tests."""
    part = np.maximum(copy_numbers(manifest, positions) % 5 - 2, 0)
    return {name: np.flatnonzero(part == index) for index, name in enumerate(STANDARD)}


CSL = Kind(
    name="csl",
    graphs_per_item=1,
    arrays=frozenset({"y"}),
    plan=plan_csl,
    verifier=CslVerifier,
    claims=("each graph's class", "no two classes isomorphic", "the classes that each test finds"),
    describe=_describe,
    task="Classify 4-regular circulant graphs by their skip length. The metric is accuracy.",
    credit=lambda manifest: ["Murphy, Srinivasan, Rao and Ribeiro (2019), for CSL"],
    loader="load({path})",
    column=("classes", lambda summary: str(len(summary["labels"]))),
    totals=_classes_by_test,
    own_split=_standard_split,
)

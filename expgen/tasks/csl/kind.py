"""CSL as a kind of dataset."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from expgen.graphs.graph import Graph
from expgen.graphs.isomorphism import canonical_key
from expgen.graphs.splits import MAIN, Division
from expgen.store.manifest import Json
from expgen.store.reader import Store
from expgen.target import Target
from expgen.tasks.base import Kind
from expgen.tasks.csl.plan import CslPlan, plan_csl
from expgen.tasks.verifier import Faults, Item, Verifier
from expgen.wl.classes import refined
from expgen.wl.refinement import class_keys
from expgen.wl.registry import LADDER


def _target(manifest: Json) -> Target:
    """Return the task. The graphs come in groups with one copy of each class, and the groups are split 3 : 1 : 1."""
    skips = manifest["options"]["skip"]
    division = Division(len(skips), (3, 1, 1), stratified=True, block_validates=True)
    return Target(("y",), classes=len(skips), meaning=f"the skips {', '.join(map(str, skips))}", division=division)


@cache
def _circulant_form(nodes: int, skip: int) -> bytes:
    import networkx

    return canonical_key(Graph.from_networkx(networkx.circulant_graph(nodes, [1, skip])))


class CslVerifier(Verifier[CslPlan]):
    planned = staticmethod(plan_csl)

    def item_faults(self, item: Item) -> Faults:
        label, stored = item.position % len(self.plan.skips), item.stored.graph_data["y"][0]
        if stored != label:
            yield "label", f"it is labelled {stored}, not {label}"
        if canonical_key(item.graphs[0]) != _circulant_form(self.plan.nodes, self.plan.skips[label]):
            yield "label", f"it is not the graph of skip {self.plan.skips[label]}"


def _classes_by_test(store: Store) -> Json:
    """How many of the classes each test tells apart."""
    graphs = store.splits[MAIN].read_shard(0).take(range(store.manifest["classes"]))
    start = class_keys(graphs)
    found = {test.name: start if test.level == 1 else refined(graphs, start, test) for test in LADDER}
    return {"classes_by_test": {name: len(np.unique(classes)) for name, classes in found.items()}}


def _describe(manifest: Json) -> Iterator[str]:
    classes, counts = manifest["classes"], manifest["summary"]["classes_by_test"]
    skips = ", ".join(map(str, manifest["options"]["skip"]))
    yield f"Classes: the skips {skips}, in that order; no two are isomorphic."
    yield "Every test graph is a relabelled copy of a training graph. CSL tests separation, not generalisation."
    enough = ", ".join(name for name, found in counts.items() if found == classes)
    yield f"Tests that tell all {classes} classes apart: {enough or 'none up to 2-fwl'}."
    yield f"Classes that the others find: {', '.join(f'{name}: {n}' for name, n in counts.items() if n < classes)}."


CSL = Kind(
    name="csl",
    plan=plan_csl,
    target=_target,
    verifier=CslVerifier,
    claims=("each graph's class", "no two classes isomorphic", "the classes that each test finds"),
    describe=_describe,
    task="Classify 4-regular circulant graphs by their skip length. The metric is accuracy.",
    credit=lambda manifest: ["Murphy, Srinivasan, Rao and Ribeiro (2019), for CSL"],
    column=("classes", lambda summary: str(len(summary["labels"]))),
    totals=_classes_by_test,
)

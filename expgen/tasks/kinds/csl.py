"""The circular skip links (CSL) of Murphy et al. (2019).

Node i is joined to i + 1 and to i + skip, modulo the size, and a graph's class is its skip. The classes take turns, so
asking for more copies only adds graphs at the end.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np

from expgen.engine.schedule import Schedule
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.graphs.splits import MAIN, Division
from expgen.store.manifest import About, Json
from expgen.store.reader import Store
from expgen.support.errors import OptionError, whole_number
from expgen.support.options import command_line
from expgen.support.randomness import Stream
from expgen.target import Target
from expgen.tasks.labels.base import ArrayLabel
from expgen.tasks.mechanism.kind import TaskKind
from expgen.tasks.mechanism.task import Proposer, Task
from expgen.tasks.mechanism.verifier import Faults
from expgen.wl.classes import refined
from expgen.wl.refinement import class_keys
from expgen.wl.registry import LADDER

PUBLISHED: Json = {"nodes": 41, "skip": [2, 3, 4, 5, 6, 9, 11, 12, 13, 16], "copies": 15, "seed": 0}
MAX_CLASSES = 100


def csl_task(options: Json) -> Task:
    nodes, copies, seed = options["nodes"], options["copies"], options["seed"]
    skips = _checked_skips(nodes, options["skip"])
    options = {"nodes": nodes, "skip": skips, "copies": copies, "seed": seed}
    originals = GraphSet.of([csl_graph(nodes, skip) for skip in skips]).with_data(graphs={"y": np.arange(len(skips))})
    schedule = Schedule(seconds=2e-6 * nodes, chunk=256)
    return Task(
        name=f"expgen-csl-{nodes}x{len(skips)}x{copies}-s{seed}",
        proposers=[Proposer(partial(_copy, originals), (MAIN,), copies * len(skips), MAIN, "csl", schedule=schedule)],
        label=ArrayLabel(None, partial(_recognised, nodes, skips)),
        target=_target({"options": options}),
        seed=seed,
        repeats=None,
        dataset_faults=_turn_faults,
        has_user_proposer=False,
        header={
            "format_version": 2,
            "kind": "csl",
            "recipe": {"name": "csl", "version": 1},
            "options": options,
            "command": command_line("make-csl", options, {"skip": PUBLISHED["skip"]}),
            "arrays": {"node": [], "graph": ["y"]},
            "classes": len(skips),
        },
    )


def _target(manifest: Json) -> Target:
    """Return the task. The graphs come in groups with one copy of each class, and the groups are split 3 : 1 : 1."""
    skips = manifest["options"]["skip"]
    division = Division(len(skips), (3, 1, 1), stratified=True, block_validates=True)
    return Target(("y",), classes=len(skips), meaning=f"the skips {', '.join(map(str, skips))}", division=division)


def csl_graph(nodes: int, skip: int) -> Graph:
    return Graph(nodes, [(node, (node + step) % nodes) for node in range(nodes) for step in (1, skip)])


def _checked_skips(nodes: int, given: Sequence[int]) -> list[int]:
    if not given and nodes != PUBLISHED["nodes"]:
        raise OptionError(f"the published skips are for {PUBLISHED['nodes']} nodes: give --skip for each class")
    skips = [whole_number(f"--skip on {nodes} nodes", skip, 2, nodes - 2) for skip in given or PUBLISHED["skip"]]
    if not 2 <= len(skips) <= MAX_CLASSES:
        raise OptionError(f"give --skip 2 to {MAX_CLASSES} times, once for each class")
    skip_of_form: dict[bytes, int] = {}
    for skip in skips:
        if 2 * skip == nodes:
            raise OptionError(f"--skip {skip} is half of --nodes, which gives a graph of degree 3, not 4")
        form = canonical_key(csl_graph(nodes, skip))
        if form in skip_of_form:
            raise OptionError(f"--skip {skip_of_form[form]} and --skip {skip} give isomorphic graphs on {nodes} nodes")
        skip_of_form[form] = skip
    return skips


def _copy(originals: GraphSet, rng: Stream, index: int) -> GraphSet:
    return originals.single(index % len(originals))


def _recognised(nodes: int, skips: list[int], graphs: GraphSet) -> GraphSet:
    """Find a graph's class by comparing it with networkx's circulant graphs. A graph of no class gets -1."""
    classes = {_circulant_form(nodes, skip): number for number, skip in enumerate(skips)}
    return graphs.with_data(graphs={"y": np.array([classes.get(canonical_key(graphs[0]), -1)])})


@cache
def _circulant_form(nodes: int, skip: int) -> bytes:
    import networkx

    return canonical_key(Graph.from_networkx(networkx.circulant_graph(nodes, [1, skip])))


def _turn_faults(store: Store) -> Faults:
    labels = np.concatenate([shard.graph_data["y"] for shard in store.splits[MAIN].shards()])
    for row in np.flatnonzero(labels != np.arange(len(labels)) % store.manifest["classes"])[:1]:
        yield "label", f"the classes do not take turns at graph {row}"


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


_ABOUT = About(
    "Classify 4-regular circulant graphs by their skip length. The metric is accuracy.",
    ["Murphy, Srinivasan, Rao and Ribeiro (2019), for CSL"],
)

CSL = TaskKind(
    name="csl",
    task=csl_task,
    target=_target,
    about=lambda manifest: _ABOUT,
    claims=("each graph's class", "no two classes isomorphic", "the classes that each test finds"),
    describe=_describe,
    column=("classes", lambda summary: str(len(summary["labels"]))),
    totals=_classes_by_test,
)

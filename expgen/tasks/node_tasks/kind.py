"""Node tasks as a kind of dataset."""

from collections.abc import Iterator

from expgen.store.manifest import Json
from expgen.target import Target
from expgen.tasks.base import Kind
from expgen.tasks.node_tasks.labels import TASKS
from expgen.tasks.node_tasks.plan import plan_node_task
from expgen.tasks.node_tasks.verifier import NodeTaskVerifier


def _target(manifest: Json) -> Target:
    task = manifest["options"]["task"]
    ranks = "rank" if TASKS[task].ranked else None
    return Target(("label",), per_node=True, classes=manifest["classes"], meaning=f"the {task} task", ranks=ranks)


def _describe(manifest: Json) -> Iterator[str]:
    options = manifest["options"]
    yield f"Task: {options['task']}, {manifest['classes']} classes. Metric: {manifest['metric']}, not accuracy."
    sampling = "drawn uniformly"
    if not manifest["uniform"]:
        sampling = f"not uniform, but steered to {options['positive_rate']:.1%} positive nodes"
    yield f"Graphs: {options['degree']}-regular, {sampling}; no two are isomorphic."


NODE_TASKS = Kind(
    name="node-task",
    plan=plan_node_task,
    target=_target,
    verifier=NodeTaskVerifier,
    claims=("regularity", "labels", "no isomorphic repeats"),
    describe=_describe,
    task="Classify each node of a random regular graph, on which 1-WL sees nothing. The metric is ROC-AUC.",
    credit=lambda manifest: ["Sato, Yamada and Kashima (2021), for the tasks"],
    loader='TriangleDataset({path}, split="train")',
)

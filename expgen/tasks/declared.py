"""Making a task that its author has declared. Its manifest describes it, so every command works without its code."""

import re
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import replace

from expgen.engine.build import MadeDataset
from expgen.engine.run import SearchRunner
from expgen.engine.workers import Workers
from expgen.store.manifest import Json
from expgen.support.errors import OptionError, whole_number
from expgen.support.files import PathLike
from expgen.support.options import naming_keywords
from expgen.tasks.kind import TaskKind, stored_target
from expgen.tasks.labels.function import Label
from expgen.tasks.plan import TaskPlan
from expgen.tasks.repeats import ISOMORPHIC
from expgen.tasks.task import Proposer, Task
from expgen.text.terminal import Progress
from expgen.wl.registry import named_test

_HEADER_FIELDS = ("format_version", "kind", "recipe", "options", "command", "arrays")


@naming_keywords
def make(
    task: Task,
    out: PathLike,
    *,
    force: bool = False,
    jobs: int = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> MadeDataset:
    """Make the dataset of a task that you have declared. The keywords are those of `expgen.make_exp`."""
    splits = [split for proposer in task.proposers for split in proposer.splits]
    if not splits or len(set(splits)) < len(splits) or not all(re.fullmatch("[a-z0-9-]+", name) for name in splits):
        raise OptionError("a task needs splits with different names, of small letters, digits and dashes")
    if not isinstance(task.label, Label):
        raise OptionError("a task needs a label: give label=Label(function)")

    target = task.label.described(task.target)
    tests = tuple(named_test(name, "a claim").name for name in target.claims.equivalent_under)
    if (tests or target.claims.separated_by) and not target.paired:
        raise OptionError("claims about tests are about pairs: give Target(paired=True)")
    division = replace(target.division, together=target.graphs_per_item, opens_together="train" in splits)
    target = replace(target, division=division, claims=replace(target.claims, equivalent_under=tests))
    options = {
        "seed": whole_number("seed", task.seed, 0),
        "items": {split: whole_number("items", one.items, 1) for one in task.proposers for split in one.splits},
        "label": task.label.record,
        "distinct": task.repeats is not None,
    }
    header = {
        "kind": DECLARED.name,
        "recipe": {"name": task.name, "version": 1},
        "options": options,
        "arrays": task.label.schema(target),
    }
    plan = TaskPlan(replace(task, target=target, header=header))
    return DECLARED.make(plan, out, SearchRunner(Workers(whole_number("jobs", jobs, 1), executor), progress), force)


def self_described(manifest: Json) -> Task:
    """Return what a manifest says of its task. Nothing in it proposes or labels graphs."""
    target = stored_target(manifest)
    items = manifest["options"]["items"]
    streams = {split["name"]: split["summary"].get("search", {}).get("stream") for split in manifest["splits"]}
    proposers = [Proposer(lambda rng, index: None, (split,), items[split], streams.get(split) or "") for split in items]
    return Task(
        manifest["name"],
        proposers=proposers,
        target=target,
        repeats=ISOMORPHIC if manifest["options"].get("distinct") else None,
        header={name: manifest.get(name) for name in _HEADER_FIELDS},
    )


def _describe(manifest: Json) -> Iterator[str]:
    target = stored_target(manifest)
    yield f"Labels: {target}, from {manifest['options']['label']['name']}."
    if target.paired:
        claims = ["of different labels"]
        claims += [f"equivalent under {name}" for name in target.claims.equivalent_under]
        claims += [f"separated by {name}" for name in filter(None, [target.claims.separated_by])]
        yield f"Every pair is {', '.join(claims)}."
    if manifest["options"]["distinct"]:
        yield "No graph is isomorphic to a graph of another item."


DECLARED = TaskKind(
    name="declared",
    task=self_described,
    stored_task=self_described,
    claims=("what is claimed of pairs and repeats",),
    describe=_describe,
)

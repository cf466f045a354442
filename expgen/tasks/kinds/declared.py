"""Making a task that its author has declared. Its manifest describes it, so every command works without its code."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import fields, replace

from expgen.engine.build import MadeDataset
from expgen.engine.run import SearchRunner
from expgen.engine.workers import Workers
from expgen.graphs.convert import Keep
from expgen.graphs.legend import Legend
from expgen.graphs.splits import ALL
from expgen.store.manifest import Json
from expgen.support.errors import OptionError, whole_number
from expgen.support.files import PathLike
from expgen.support.options import listed, naming_keywords
from expgen.target import Target
from expgen.tasks.labels.function import Label, label_schema, labelled_target
from expgen.tasks.labels.values import NumbersError
from expgen.tasks.mechanism.door import with_widening_legend
from expgen.tasks.mechanism.kind import Kind, stored_about, stored_target, with_findings
from expgen.tasks.mechanism.plan import StoredPlan, TaskPlan
from expgen.tasks.mechanism.repeats import ISOMORPHIC
from expgen.tasks.mechanism.target_faults import target_faults
from expgen.tasks.mechanism.task import Task
from expgen.tasks.mechanism.task_verifier import TaskVerifier
from expgen.tasks.mechanism.verifier import Verifier
from expgen.text.terminal import Progress
from expgen.wl.registry import named_test

_HEADER_FIELDS = ("format_version", "kind", "recipe", "options", "command", "arrays")


class _DeclaredPlan(TaskPlan):
    def changed_declaration(self, manifest: Json) -> str | None:
        stored = stored_target(manifest)
        declared = with_findings(stored_target(self.header()), manifest)
        changed = [
            entry.name for entry in fields(stored) if getattr(stored, entry.name) != getattr(declared, entry.name)
        ]
        if stored_about(manifest).task != self.task.description:
            changed.append("description")
        return f"the task is now declared differently ({', '.join(changed)})" if changed else None


@naming_keywords
def make(
    task: Task,
    out: PathLike,
    *,
    node_attr: str | Sequence[str] = (),
    edge_attr: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    force: bool = False,
    jobs: int = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> MadeDataset:
    """Make the dataset of a task that you have declared.

    `node_attr` and `edge_attr` name the attributes of the proposed graphs that are their types, in place of `colour`
    and `type`. Any other attribute must be named in `drop`. The other keywords are those of `expgen.make_exp`.
    """
    splits = [split for proposer in task.proposers for split in proposer.split_names]
    if not splits or not all(one.split_names for one in task.proposers):
        raise OptionError("a task needs proposers, each with at least one split")
    if len(set(splits)) < len(splits) or not all(re.fullmatch("[a-z0-9-]+", name) for name in splits):
        raise OptionError("a task needs splits with different names, of small letters, digits and dashes")
    if ALL in splits and len(splits) > 1:
        raise OptionError(f"the name {ALL!r} stands for the whole dataset, so no split can have it")
    for names in ([one.stream for one in task.proposers], [one.random_key or one.stream for one in task.proposers]):
        if repeated := [name for name in names if names.count(name) > 1]:
            raise OptionError(f"two proposers have the name {repeated[0]!r}, and would draw alike: name them apart")
    if not isinstance(task.label, Label):
        raise OptionError("a task needs a label: give label=Label(function)")

    label, target = task.label, replace(task.target, values=tuple(listed(task.target.values)))
    tests = tuple(named_test(name, "a claim").name for name in target.claims.equivalent_under)
    if (tests or target.claims.separated_by) and not target.paired:
        raise OptionError("claims about tests are about pairs: give Target(paired=True)")
    division = replace(target.division, together=target.graphs_per_item, opens_together="train" in splits)
    target = replace(target, division=division, claims=replace(target.claims, equivalent_under=tests))
    options = {
        "seed": whole_number("seed", task.seed, 0),
        "items": {split: whole_number("items", one.items, 1) for one in task.proposers for split in one.split_names},
        "label": task.label.record,
        "distinct": task.repeats is not None,
    }
    keep = Keep.of(node_attr, edge_attr, drop)
    runner = SearchRunner(Workers(whole_number("jobs", jobs, 1), executor), progress)

    def made(legend: Legend) -> MadeDataset:
        own = label.for_task(replace(target, legend=legend))
        recipe = {"name": task.name, "version": 1}
        header: Json = {"kind": DECLARED.name, "recipe": recipe, "options": options, "arrays": label_schema(own.target)}
        for fault in target_faults(own.target, header["arrays"]):
            raise OptionError(fault)
        invariant = task.invariant and replace(task.invariant, legend=legend)
        declared = replace(task, label=own, target=own.target, keep=keep, invariant=invariant, header=header)
        return DECLARED.make(_DeclaredPlan(declared), out, runner, force)

    try:
        return with_widening_legend(made)
    except NumbersError as error:
        raise OptionError(f"{error}: name each number to predict in Target(values=...)") from None


class SelfDescribed(Kind):
    """A kind whose manifest says all that is claimed, so that `verify` needs none of its author's code."""

    def verifier(self, manifest: Json) -> Verifier:
        task = Task(
            manifest["name"],
            target=stored_target(manifest),
            repeats=ISOMORPHIC if manifest["options"].get("distinct") else None,
            header={name: manifest.get(name) for name in _HEADER_FIELDS},
        )
        streams = {split["name"]: split["summary"].get("search", {}).get("stream") for split in manifest["splits"]}
        items = manifest["options"]["items"]
        splits = [(name, items[name] * task.target.graphs_per_item, streams.get(name) or name) for name in items]
        return TaskVerifier(manifest, StoredPlan(task, splits), dict.fromkeys(items, ()), {})


def _labelled_target(manifest: Json) -> Target:
    stored = stored_target(manifest)
    return labelled_target(stored, manifest["options"]["label"]["name"], stored.per)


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


DECLARED = SelfDescribed(
    name="declared",
    target=_labelled_target,
    has_findings=True,
    claims=("what is claimed of pairs and repeats",),
    describe=_describe,
)

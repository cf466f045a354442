"""The kind of dataset that `make-task` stores: how it is verified and summarised."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.store.reader import Store
from expgen.store.summary import label_text, split_summary
from expgen.target import START_ID, Target
from expgen.tasks.kinds.any_label.conditions import chosen_condition
from expgen.tasks.kinds.any_label.description import about, certified, describe, method
from expgen.tasks.kinds.any_label.specification import KIND, Specification
from expgen.tasks.labels.built_in import BuiltInLabel
from expgen.tasks.labels.certificate import unavoidable_errors
from expgen.tasks.mechanism.kind import Kind, pair_totals, stored_target, with_findings
from expgen.tasks.mechanism.plan import StoredPlan
from expgen.tasks.mechanism.task import Check
from expgen.tasks.mechanism.task_verifier import TaskVerifier
from expgen.tasks.mechanism.verifier import Verifier


def _specification(manifest: Json) -> Specification:
    return Specification(manifest["options"], manifest["recipe"]["version"])


def _target(manifest: Json) -> Target:
    stored = stored_target(manifest)
    has_train = any(split["name"] == "train" for split in manifest["splits"])
    return with_findings(_specification(manifest).target(stored.legend, len(stored.values), has_train), manifest)


class _AnyLabel(Kind):
    def verifier(self, manifest: Json) -> Verifier:
        specification, target = _specification(manifest), _target(manifest)
        task = specification.task(target)
        if isinstance(specification["label"], str):
            task = replace(task, label=BuiltInLabel(specification["label"]).for_task(target))

        built_in = [chosen_condition(one, target.legend) for one in specification["where"] if isinstance(one, str)]
        conditions: list[Check] = [partial(condition.faults, again=True) for condition in built_in]
        parts = specification.parts({split["name"]: split["graphs"] // 2 for split in manifest["splits"]})
        checks: dict[str, list[Check]] = {
            part.name: [partial(specification.shape_faults, part.sizes), *conditions] for part in parts
        }
        plan = StoredPlan(task, [(part.name, 2 * part.pairs, specification.stream(part)) for part in parts])
        return TaskVerifier(manifest, plan, checks, {})


def _start_numbers(shards: Iterable[GraphSet]) -> set[int]:
    return {
        number for shard in shards if START_ID in shard.graph_data for number in shard.graph_data[START_ID].tolist()
    }


def _counts(shards: Iterable[GraphSet], target: Target) -> Json:
    listed = list(shards)
    counts = split_summary(listed, target)
    if target.groups:
        counts["starts"] = len(_start_numbers(listed))
    if target.values:
        errors = np.concatenate([unavoidable_errors(shard, target) for shard in listed]).T
        counts["floor"] = {name: math.fsum(own) / len(own) for name, own in zip(target.values, errors, strict=True)}
    return counts


def _totals(store: Store) -> Json:
    numbers = {name: _start_numbers(split.shards()) for name, split in store.splits.items()}
    trained = numbers.pop("train", set())
    held_out = set().union(*numbers.values())
    return pair_totals(store) | {"starts": len(trained | held_out), "starts_also_in_train": len(trained & held_out)}


ANY_LABEL = _AnyLabel(
    name=KIND,
    target=_target,
    has_findings=True,
    about=about,
    describe=describe,
    certified=certified,
    method=method,
    claims=(
        "built-in labels and conditions (second computation)",
        "equivalence and the certificate",
        "no class repeated",
    ),
    column=("labels", partial(label_text, spreads=True)),
    loader='load({path}, split="train")',
    counts=_counts,
    totals=_totals,
)

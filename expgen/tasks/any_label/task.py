"""The declaration of `make-task`."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from expgen.engine.run import SearchRunner
from expgen.engine.schedule import Schedule
from expgen.engine.search import Selector
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import Division
from expgen.store.manifest import Json
from expgen.store.reader import Store
from expgen.store.summary import split_summary
from expgen.support.errors import OptionError
from expgen.support.randomness import Stream
from expgen.support.user_functions import UserFunction
from expgen.target import Claims, Target
from expgen.tasks.any_label import own_graphs, request
from expgen.tasks.any_label.connectivity import is_about_connectivity
from expgen.tasks.any_label.description import about, describe
from expgen.tasks.any_label.growth import START_ID, Grower
from expgen.tasks.any_label.judge import Judge, Pair
from expgen.tasks.any_label.request import Part
from expgen.tasks.any_label.selection import BalancingSelector, statistics_notes
from expgen.tasks.any_label.starts import StartFinder
from expgen.tasks.invariants import name_and_function
from expgen.tasks.kind import TaskKind, pair_totals, with_findings
from expgen.tasks.labels.built_in import BuiltInLabel
from expgen.tasks.labels.function import labelled_target
from expgen.tasks.repeats import equivalent_under
from expgen.tasks.task import Proposer, Task
from expgen.tasks.verifier import Faults
from expgen.text.words import counted
from expgen.wl.registry import named_test

_ALTERNATIVES = 16
_MOST_STARTS = 150
_ENOUGH_TO_KEEP_APART = 20
_HELD_OUT_STARTS = 7  # one start in so many goes to valid, and one to test

log = logging.getLogger("expgen")


def label_task(options: Json) -> Task:
    if options["family"] is not None and options["among"] is not None:
        raise OptionError("give --family or --among, not both")
    label = request.chosen_label(options["label"], options["per"]).for_task(Target(paired=True))
    test, invariant = name_and_function(options["equivalent_under"])
    family = None if options["family"] is None else UserFunction.of(options["family"])
    sizes = request.size_options(options, options["pairs"] or request.PAIRS)
    judge = Judge(label, named_test(test or "1-wl", "--equivalent-under"), invariant, not is_about_connectivity(label))

    given = None if options["among"] is None else _pairs_among(options | sizes, judge)
    normal = {
        "label": label.record,
        "per": label.per,
        "pairs": len(given) if given else options["pairs"] or request.PAIRS,
        "seed": options["seed"],
        **sizes,
        "equivalent_under": judge.test.name,
        "invariants": [invariant.record] if invariant else [],
        "family": family and family.record,
        "among": options.get("given") and {"name": options["given"].file_name, "digest": options["given"].data.digest},
        "balance": options["balance"] and label.per == "graph" and not given,
        "connected": judge.needs_connected,
    }
    label = label.for_task(_target(normal))
    task = _declared(normal, label.target)
    arrays = label.schema([START_ID] * _is_grown(normal))
    task = replace(task, label=label, invariant=invariant, header=task.header | {"arrays": arrays})
    if given:
        return _proposing(task, _listed_proposers(normal, judge, given))
    if family:
        return replace(task, prepared=partial(_with_family, normal, judge, family), has_user_proposer=True)
    return replace(task, prepared=partial(_with_starts, normal, judge))


def _stored_task(manifest: Json) -> Task:
    options = manifest["options"]
    target = _whole_target(manifest)
    label = BuiltInLabel(options["label"]).for_task(target) if isinstance(options["label"], str) else None
    return replace(_declared(options, target), label=label)


def _whole_target(manifest: Json) -> Target:
    options = manifest["options"]
    return with_findings(labelled_target(_target(options), request.name_of(options["label"]), options["per"]), manifest)


def _declared(options: Json, target: Target) -> Task:
    """Return the task without the parts that run code of the user's."""
    name = request.short_name(options)
    return Task(
        name=f"expgen-task-{name}-{options['pairs']}-s{options['seed']}",
        proposers=[_proposer(options, part) for part in request.parts_of(options)],
        target=target,
        seed=options["seed"],
        repeats=equivalent_under(named_test(options["equivalent_under"])),
        notes=statistics_notes if options["balance"] else None,
        has_user_proposer=False,
        folder=f"data/TASK-{name.upper()}",
        header={
            "kind": ANY_LABEL.name,
            "recipe": {"name": "task", "version": 1},
            "options": options,
            "command": request.command_of(options),
        },
    )


def _is_grown(options: Json) -> bool:
    return not options["family"] and not options["among"]


def _target(options: Json) -> Target:
    return Target(
        paired=True,
        claims=Claims(equivalent_under=(options["equivalent_under"],)),
        # Folds would put pairs of one start on both sides.
        division=Division(2, pooled="never", opens_together=options["pairs"] > 2),
        groups=START_ID if _is_grown(options) else None,
        annotations=(START_ID,) if _is_grown(options) else (),
        protocol="task",
    )


def _proposer(options: Json, part: Part) -> Proposer:
    if options["family"]:
        advice = "lower --pairs, or draw graphs of more sizes and shapes: all regular graphs of one size and degree"
        advice += " are 1-WL-equivalent, so 1-WL allows them one pair"
    else:
        advice = "lower --pairs, or widen the range from --min-nodes to --max-nodes"
    return Proposer(
        lambda rng, index: None,
        (part.name,),
        part.pairs,
        checks=[partial(_shape_faults, part, options["connected"])],
        selector=BalancingSelector if options["balance"] else Selector,
        schedule=Schedule(0.02, chunk=8, shard=256, patience=own_graphs.PATIENCE if options["family"] else 100),
        advice=advice,
    )


def _shape_faults(part: Part, needs_connected: bool, pair: GraphSet) -> Faults:
    if not part.sizes.least <= pair.num_nodes.min() <= pair.num_nodes.max() <= part.sizes.most:
        yield "size", f"not of {part.sizes.least} to {part.sizes.most} nodes"
    if needs_connected and (pair.component_counts() > 1).any():
        yield "connected", "disconnected"


def _proposing(task: Task, functions: Iterable[Any]) -> Task:
    proposers = [replace(one, propose=function) for one, function in zip(task.proposers, functions, strict=True)]
    return replace(task, proposers=proposers, prepared=None)


def _with_starts(options: Json, judge: Judge, task: Task, runner: SearchRunner) -> Task:
    pairs = options["pairs"]
    wanted = min(max(pairs // 4, _ENOUGH_TO_KEEP_APART + 4), pairs + 4, _MOST_STARTS)
    starts = list(enumerate(StartFinder(judge, task.seed, options["max_nodes"], wanted, runner.progress).starts()))
    own = dict.fromkeys(("train", "valid", "test"), starts)
    if len(starts) >= _ENOUGH_TO_KEEP_APART:
        held_out = len(starts) // _HELD_OUT_STARTS
        own = {"test": starts[:held_out], "valid": starts[held_out : 2 * held_out], "train": starts[2 * held_out :]}
    alternatives = _ALTERNATIVES if options["balance"] else 1
    parts = request.parts_of(options)
    return _proposing(
        task, [Grower(judge, own.get(part.name, own["test"]), part.sizes, alternatives) for part in parts]
    )


def _with_family(options: Json, judge: Judge, family: UserFunction, task: Task, runner: SearchRunner) -> Task:
    alternatives = _ALTERNATIVES if options["balance"] else 1
    proposers = [
        own_graphs.FamilyProposer(judge, family, part.sizes, alternatives) for part in request.parts_of(options)
    ]
    proposers[0].require_any_pair(task.seed)
    return _proposing(task, proposers)


def _pairs_among(options: Json, judge: Judge) -> list[Pair]:
    data = options["given"].data
    wanted = options["pairs"]
    sizes = data.graphs.num_nodes
    graphs = data.graphs.take(np.flatnonzero((options["min_nodes"] <= sizes) & (sizes <= options["max_nodes"])))
    if len(graphs) < len(data):
        limits = options["min_nodes"], options["max_nodes"]
        log.warning(
            "skipped in %s: %s not of %d to %d nodes", data.name, counted(len(data) - len(graphs), "graph"), *limits
        )
    if judge.needs_connected and (disconnected := int((graphs.component_counts() != 1).sum())):
        log.warning("skipped in %s: %s", data.name, counted(disconnected, "disconnected graph"))
    name = f"{data.name} that have {options['min_nodes']} to {options['max_nodes']} nodes"
    pairs = own_graphs.pairs_among(graphs, name, judge, options["seed"], options["given"].progress)
    if wanted and wanted > len(pairs):
        raise OptionError(f"the graphs of {data.name} give {len(pairs):,} pairs, one for each class: lower --pairs")
    return pairs[:wanted]


def _listed_proposers(options: Json, judge: Judge, pairs: list[Pair]) -> Iterator[Any]:
    first = 0
    for part in request.parts_of(options):
        yield partial(_listed_pair, judge.graph_set(pairs[first : first + part.pairs]))
        first += part.pairs


def _listed_pair(graphs: GraphSet, rng: Stream, index: int) -> GraphSet | None:
    return graphs.take([2 * index, 2 * index + 1]) if 2 * index < len(graphs) else None


def _start_numbers(shards: Iterable[GraphSet]) -> set[int]:
    return {
        number for shard in shards if START_ID in shard.graph_data for number in shard.graph_data[START_ID].tolist()
    }


def _counts(shards: Iterable[GraphSet], target: Target) -> Json:
    listed = list(shards)
    return split_summary(listed, target) | ({"starts": len(_start_numbers(listed))} if target.groups else {})


def _totals(store: Store) -> Json:
    numbers = {name: _start_numbers(split.shards()) for name, split in store.splits.items()}
    trained = numbers.pop("train", set())
    held_out = set().union(*numbers.values())
    return pair_totals(store) | {"starts": len(trained | held_out), "starts_also_in_train": len(trained & held_out)}


ANY_LABEL = TaskKind(
    name="task",
    task=label_task,
    stored_task=_stored_task,
    target=_whole_target,
    has_findings=True,
    about=about,
    describe=describe,
    claims=("built-in labels (second computation)", "equivalence and the certificate", "no class repeated"),
    loader='load({path}, split="train")',
    counts=_counts,
    totals=_totals,
)

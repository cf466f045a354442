"""The loop that workers run for every task: propose, label, shuffle and certify."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from expgen.engine.search import Candidates
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import owners
from expgen.support.errors import ExpgenError, called
from expgen.support.randomness import Stream
from expgen.support.watchdog import watched
from expgen.tasks.mechanism.door import Door, WiderLegendError
from expgen.tasks.mechanism.pair_claims import label_faults, profile_of, separation_faults
from expgen.tasks.mechanism.repeats import KEYS_NOTE
from expgen.tasks.mechanism.task import Proposer, Task
from expgen.wl.refinement import class_keys


def candidates(task: Task, proposer: Proposer, start: int, stop: int, given: Sequence[Any] | None = None) -> Candidates:
    """Return the certified items of the candidates from `start` up to `stop`.

    `given` has their entries, if the proposer has such a list.
    """
    proposals: list[GraphSet | str] = []
    words: list[int] = []
    try:
        for index, entry in enumerate(range(start, stop) if given is None else given, start):
            proposals.append(_proposed(task, proposer, index, entry, words))
    except WiderLegendError as wider:
        batch = _certified_items(task, proposer, proposals, words)
        return replace(batch, outcomes=[*batch.outcomes, wider])
    return _certified_items(task, proposer, proposals, words)


def _certified_items(task: Task, proposer: Proposer, proposals: list[GraphSet | str], words: list[int]) -> Candidates:
    per_item = task.target.graphs_per_item
    drawn = [proposal for proposal in proposals if isinstance(proposal, GraphSet)]
    reasons = [proposal if isinstance(proposal, str) else "" for proposal in proposals]
    if not drawn:
        return Candidates(GraphSet.of([]), {}, list(reasons))

    graphs = GraphSet.joined(drawn)
    if task.label:
        graphs = task.label.labelled(graphs, task.target)
    if task.shuffles:
        graphs = graphs.shuffled(np.array(words, np.uint64))
    faults, profiles = _certified(task, proposer, graphs)

    # A candidate's outcome is the rows of its alternatives that passed, or else the reason why its last one did not.
    alternatives = np.array([0 if isinstance(one, str) else len(one) // per_item for one in proposals])
    passed: list[list[int]] = [[] for _ in proposals]
    kept: list[int] = []
    for item, candidate in enumerate(owners(alternatives).tolist()):
        if faults[item]:
            reasons[candidate] = faults[item]
        else:
            passed[candidate].append(len(kept) // per_item)
            kept += range(item * per_item, (item + 1) * per_item)
    outcomes = [rows or reason for rows, reason in zip(passed, reasons, strict=True)]
    if not kept:
        return Candidates(GraphSet.of([]), {}, outcomes)

    graphs = graphs.take(kept)
    if profiles:
        graphs = graphs.with_data(graphs={name: np.repeat([one[name] for one in profiles], 2) for name in profiles[0]})
    notes = task.notes(graphs) if task.notes else {}
    if task.repeats:
        notes[KEYS_NOTE] = task.repeats.keys(graphs).reshape(len(graphs) // per_item, -1)
    return Candidates(graphs, notes, outcomes)


def _proposed(task: Task, proposer: Proposer, index: int, entry: Any, words: list[int]) -> GraphSet | str:
    """Return a candidate's graphs or the reason why it has none, and add a word to shuffle each graph to `words`."""
    rng = Stream.at(task.seed, proposer.random_key or proposer.stream, index)
    if task.has_user_proposer:
        with watched(lambda: "the proposer"):
            proposal = called("the proposer", proposer.propose, rng, entry)
    else:
        proposal = proposer.propose(rng, entry)
    graphs = _as_graph_set(proposal, task)
    if task.shuffles and isinstance(graphs, GraphSet):
        words += [rng.word() for _ in range(len(graphs))]
    return graphs


def _as_graph_set(proposal: Any, task: Task) -> GraphSet | str:
    if proposal is None:
        return "nothing proposed"
    if isinstance(proposal, GraphSet | str):
        return proposal
    if task.has_user_proposer:
        graphs = Door(task.keep, task.target.legend).admitted(proposal)
    else:
        graphs = GraphSet.of(proposal if isinstance(proposal, tuple | list) else [proposal])
    if len(graphs) != task.target.graphs_per_item:
        raise ExpgenError(f"the proposer must return {'two graphs' if task.target.paired else 'one graph'}, or None")
    return graphs


def _certified(task: Task, proposer: Proposer, graphs: GraphSet) -> tuple[list[str], list[dict[str, int]]]:
    """Return each item's first fault or "", and the profile of each pair without a fault if profiles are stored."""
    target = task.target
    if not target.paired:
        singles = map(graphs.single, range(len(graphs)))
        return [_first(chain(*(check(one) for check in proposer.checks))) for one in singles], []

    classes = class_keys(graphs).reshape(-1, 2)
    faults, profiles = [], []
    for number, (one, other) in enumerate(classes.tolist()):
        pair = graphs.run(2 * number, 2 * number + 2)
        claims = [
            *(check(pair) for check in proposer.checks),
            label_faults(pair, target),
            separation_faults(pair, target, proposer.separation, one == other),
        ]
        fault = _first(chain(*claims))
        if not fault and target.certified and not target.scored(pair).any():
            fault = f"without a certified {target.per}"
        if not fault and task.invariant and not target.is_easier(pair)[0]:
            fault = task.invariant.fault(pair[0], pair[1]) or ""
        if not fault and proposer.separation:
            profiles.append(profile_of(pair, target, proposer.separation))
        faults.append(fault)
    return faults, profiles


def _first(faults: "chain[tuple[str, str]]") -> str:
    return next((detail for _, detail in faults), "")

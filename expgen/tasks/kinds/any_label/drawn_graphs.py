"""Pairs from the graphs that an author's function draws: with `--family`, and as lifts with `--like`."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from expgen.engine.run import ExhaustedError, SearchRunner
from expgen.graphs.foreign import is_networkx
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import Legend
from expgen.support.errors import ExpgenError, called
from expgen.support.randomness import Stream
from expgen.support.user_functions import UserFunction
from expgen.support.watchdog import watched
from expgen.tasks.kinds.any_label.classes import pair_within
from expgen.tasks.kinds.any_label.description import reasons_text
from expgen.tasks.kinds.any_label.growth import ALTERNATIVES
from expgen.tasks.kinds.any_label.judge import Judge, Pair
from expgen.tasks.kinds.any_label.lifts import ALTERNATIVES as LIFT_ALTERNATIVES
from expgen.tasks.kinds.any_label.lifts import Lifter
from expgen.tasks.kinds.any_label.moves import switch_in_other
from expgen.tasks.kinds.any_label.origin import Origin
from expgen.tasks.kinds.any_label.selection import SWITCHED
from expgen.tasks.kinds.any_label.specification import LIMITS, Part
from expgen.tasks.kinds.any_label.starts import PATIENCE_SECONDS
from expgen.tasks.kinds.any_label.twins import Twins
from expgen.tasks.mechanism.door import Door, WiderLegendError
from expgen.tasks.mechanism.sizes import Sizes
from expgen.tasks.mechanism.task import Proposer
from expgen.wl.classes import classes_under

_PATIENCE = 300  # the candidates in a row that may fail
_SWITCHES = 60
_SECONDS_ON_WRONG_SIZES = 3  # for which a function may give nothing but graphs that are too large
_TOO_LARGE = f"not of 1 to {LIMITS.most} nodes"
_FIRST_DRAWS = 16

Propose = Callable[[Stream, int], GraphSet | str]


@dataclass(frozen=True)
class GraphFunction:
    function: UserFunction
    door: Door

    def drawn(self, rng: Stream) -> list[Any] | str:
        """Return what the function draws, or the reason why that is of no use."""
        # The function gets a generator of its own, so that its draws do not shift expgen's.
        with watched(lambda: self.function.name):
            returned = called(self.function.name, self.function.loaded(), Stream(rng.word()))
        if returned is None:
            return "skipped by the function"
        graphs = list(returned) if isinstance(returned, tuple | list) else [returned]
        # Converting a large graph could take long.
        return _TOO_LARGE if any(is_networkx(graph) and len(graph) > LIMITS.most for graph in graphs) else graphs

    def admitted(self, rng: Stream, most: int) -> GraphSet | str:
        drawn = self.drawn(rng)
        if isinstance(drawn, str):
            return drawn
        if not 0 < len(drawn) <= most:
            wanted = "one graph or two" if most == 2 else "one graph"
            raise ExpgenError(f"{self.function.name} must return {wanted}, and it returned {len(drawn)}")
        return self.door.admitted(drawn)

    def likely_legend(self, seed: int, parts: list[Part]) -> Legend:
        """Return the legend of the first candidates. Each type that comes up only later costs a new run."""
        legend = self._legend_of(seed, [(parts[0].name, _FIRST_DRAWS)])
        if legend.nodes.names or legend.edges.names:
            return self._legend_of(seed, [(part.name, 2 * part.pairs + _FIRST_DRAWS) for part in parts])
        return legend

    def _legend_of(self, seed: int, counts: list[tuple[str, int]]) -> Legend:
        graphs: list[Any] = []
        for stream, index in ((stream, index) for stream, count in counts for index in range(count)):
            drawn = self.drawn(Stream.at(seed, stream, index))
            if drawn == _TOO_LARGE and not graphs:
                break
            graphs += [] if isinstance(drawn, str) else drawn
        try:
            self.door.admitted(graphs)
        except WiderLegendError as wider:
            return wider.legend
        return self.door.legend


@dataclass(frozen=True)
class DrawnGraphs(Origin):
    function: GraphFunction

    def proposers(self, runner: SearchRunner) -> list[Proposer]:
        parts = self.specification.parts()
        functions = [self._propose(part, number, len(parts)) for number, part in enumerate(parts)]
        self._require_any_pair(parts[0], functions[0])
        advice = "lower --pairs, or draw graphs of more sizes and shapes: all regular graphs of one size and degree"
        advice += " are 1-WL-equivalent, so 1-WL allows them one pair"
        return [self._proposer(part, own, advice, _PATIENCE) for part, own in zip(parts, functions, strict=True)]

    def _propose(self, part: Part, number: int, parts: int) -> Propose:
        if self.specification["like"]:
            lifter = Lifter(self.judge, part.copies, part.sizes, self._alternatives(LIFT_ALTERNATIVES))
            return _LiftsOfDraws(self.function, lifter, number, parts)
        return _Family(self.judge, self.function, part.sizes, self._alternatives(ALTERNATIVES))

    def _require_any_pair(self, part: Part, propose: Propose) -> None:
        started = time.monotonic()
        reasons: Counter[str] = Counter()
        while reasons.total() < _PATIENCE and time.monotonic() < started + PATIENCE_SECONDS:
            proposal = propose(Stream.at(self.specification["seed"], part.name, reasons.total()), reasons.total())
            if not isinstance(proposal, str):
                for graph in proposal.take([0, 1]):
                    self.judge.label.require_invariance(graph)
                return
            reasons[proposal] += 1
            if time.monotonic() > started + _SECONDS_ON_WRONG_SIZES and reasons.keys() == {_TOO_LARGE}:
                break
        raise ExhaustedError(
            f"no pair was found in {reasons.total():,} draws of {self.function.function.name}, and nothing was stored. "
            f"{self.judge.constancy}They were {reasons_text(reasons)}. That is a sample, and proves nothing about "
            "other graphs"
        )


@dataclass(frozen=True)
class _LiftsOfDraws:
    function: GraphFunction
    lifter: Lifter
    split: int
    splits: int

    def __call__(self, rng: Stream, index: int) -> GraphSet | str:
        drawn = self.function.admitted(rng, most=1)
        return drawn if isinstance(drawn, str) else self.lifter(rng, (index * self.splits + self.split, drawn[0]))


@dataclass(frozen=True)
class _Family:
    judge: Judge
    function: GraphFunction
    sizes: Sizes
    alternatives: int

    def __call__(self, rng: Stream, index: int) -> GraphSet | str:
        judge, graphs = self.judge, self.function.admitted(rng, most=2)
        if isinstance(graphs, str):
            return graphs
        if not self.sizes.least <= graphs.num_nodes.min() <= graphs.num_nodes.max() <= self.sizes.most:
            return f"not of {self.sizes.least} to {self.sizes.most} nodes"
        if judge.needs_connected and (graphs.component_counts() > 1).any():
            return "disconnected"
        for condition in judge.conditions:
            for _, fault in condition.faults(graphs):
                return fault
        found = self._with_partners(rng, graphs[0]) if len(graphs) == 1 else self._as_given(graphs)
        if isinstance(found, str):
            return found
        return judge.graph_set(found).with_data(graphs={SWITCHED: np.full(2 * len(found), len(graphs) == 1)})

    def _as_given(self, graphs: GraphSet) -> list[Pair] | str:
        if len(set(classes_under(self.judge.base_test, graphs).tolist())) > 1:
            return "separated by 1-wl-in" if self.judge.space.incoming_only else "separated by 1-WL"
        pair = pair_within(graphs, self.judge)
        return [pair] if pair else self.judge.no_pair

    def _with_partners(self, rng: Stream, graph: Graph) -> list[Pair] | str:
        judge, twins = self.judge, Twins.of_graph(graph, self.judge.space)
        labels = judge.labels(twins, twins.one)
        if labels is None:
            return "beyond the label's budget"
        found: dict[Twins, Pair] = {}
        has_switch = False
        for _ in range(_SWITCHES):
            switched = switch_in_other(rng, twins)
            has_switch = has_switch or switched is not None
            if switched is None or not judge.fits(switched, switched.other):
                continue
            twins = switched
            partners = judge.labels(twins, twins.other)
            if partners is not None and (pair := judge.judged(Pair(twins, (labels, partners)))):
                found[twins] = pair
            if len(found) == self.alternatives:
                break
        if found:
            return list(found.values())
        return judge.no_pair if has_switch else "without a switch, because 1-WL tells nearly all its nodes apart"

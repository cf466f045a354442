"""Finding *starts*: the small pairs from which a task's pairs are grown."""

import time
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from expgen.engine.run import ExhaustedError, SearchRunner
from expgen.engine.schedule import Schedule
from expgen.engine.search import Search, Selector
from expgen.engine.workers import Workers
from expgen.graphs.graphset import GraphSet
from expgen.support.randomness import Stream
from expgen.tasks.kinds.any_label import moves
from expgen.tasks.kinds.any_label.classes import base_classes, pair_within, subclasses
from expgen.tasks.kinds.any_label.judge import Judge, Pair
from expgen.tasks.kinds.any_label.partners import partners, partners_of_side
from expgen.tasks.kinds.any_label.walk import Experience, Walk
from expgen.tasks.known_graphs.pools import LARGER, SHARED_NODES, larger_pools, listed_graphs
from expgen.tasks.labels.values import Labels
from expgen.wl.refinement import class_keys

PATIENCE_SECONDS = 45
"""After so long without any pair, a search gives up. The clock never decides which pairs a dataset has."""

SMALLEST = 5  # no two 1-WL-equivalent graphs are smaller
_LARGEST_DRAW = 16
_FIRST_DRAWS = 500
_TRIAL_DRAWS = 200  # that hold each of two values
_LATER_DRAWS = 6000
# The starts up to which the longest list is used. On nodes or links, that can take longer than growing all the pairs.
_ENOUGH_FOR_CLASSES, _ENOUGH_OTHERWISE = 170, 50
_GROWN_DRAWS = 1500
_GROWN_SIZES = 16, 26
_DRAWS_FOR_A_START = 20  # roughly
_SWITCHES = 5
_HOLDING_MOVES = (
    *[moves.add_cell] * 3,
    moves.add_edges,
    moves.subdivide,
    moves.add_triangles,
    moves.add_hub,
    moves.add_tails,
    moves.switch_in_both,
)
_INVARIANCE_CHECKS = 20  # the stored graphs are all checked in the end, but a fault should show early

Attempts = Iterator[list[Pair]]
"""The pairs that each short piece of a search finds."""

Draw = Callable[[Judge, Stream, int], list[Pair]]
"""One such piece, which also gets the most nodes that a start may have."""


class StartFinder:
    def __init__(self, judge: Judge, seed: int, max_nodes: int, wanted: int, runner: SearchRunner) -> None:
        self._judge = judge
        self._seed = seed
        self._max_nodes = max_nodes
        self._wanted = wanted
        self._runner = runner
        self._progress = runner.progress

        self._has_lists = judge.space.is_plain  # which hold plain graphs only
        self._starts: dict[int, Pair] = {}  # by 1-WL class
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        self._complete_up_to = SMALLEST - 1
        self._draws = 0
        self._has_tried_pools = False

    def starts(self) -> list[Pair]:
        """Return the starts in a random order. The slower sources are used only for a label that has few."""
        with closing(self._drawn(_small_draw, seconds=0.0005)) as draws:
            self._search(draws)
        if not self._starts:
            raise ExhaustedError(self._failure())
        return Stream.at(self._seed, "starts").shuffled(self._starts.values())

    def _search(self, draws: Attempts) -> None:
        small = self._listed(SMALLEST, SHARED_NODES - 1)
        few = self._wanted // 3
        self._take(small, self._wanted // 2)
        self._take(islice(draws, _FIRST_DRAWS), self._wanted)
        self._take(small, self._wanted)
        if self._judge.further_tests and self._has_lists:
            self._take(self._pooled(), few)
        if self._judge.further_tests and len(self._starts) < few:
            with closing(self._grown()) as grown:
                self._take(islice(grown, _GROWN_DRAWS), few)
        enough = few if self._judge.further_tests else self._wanted
        has_classes = self._judge.label.per == "graph" and not self._judge.label.target.values
        longest = self._listed(SHARED_NODES, SHARED_NODES)
        self._take(islice(draws, _LATER_DRAWS), 1 if has_classes else enough)
        self._take(longest, 1)
        if has_classes and self._starts:
            self._take_rare(enough)
        self._take(longest, min(enough, _ENOUGH_FOR_CLASSES) if has_classes else min(few, _ENOUGH_OTHERWISE))

    def _take_rare(self, enough: int) -> None:
        """Draw graphs that hold one value of the label. The rarer value gives many more starts, so find out which."""
        with ExitStack() as stack:
            gains: dict[Attempts, int] = {}
            for labels in next(iter(self._starts.values())).labels:
                draws = stack.enter_context(closing(self._drawn(partial(_held_draw, labels), seconds=0.0005)))
                before = len(self._starts)
                self._take(islice(draws, _TRIAL_DRAWS), enough)
                gains[draws] = len(self._starts) - before
            self._take(islice(max(gains, key=gains.__getitem__), _LATER_DRAWS), enough)

    def _take(self, attempts: Attempts, enough: int) -> None:
        while len(self._starts) < enough and (self._starts or time.monotonic() < self._deadline):
            found = next(attempts, None)
            if found is None:
                return
            for pair in found:
                graphs = pair.graphs()
                for graph in graphs if len(self._starts) < _INVARIANCE_CHECKS else ():
                    self._judge.label.require_invariance(graph)
                self._starts.setdefault(int(class_keys(GraphSet.of(graphs), self._judge.space.incoming_only)[0]), pair)
            if self._progress:
                self._progress("starts", min(len(self._starts), self._wanted), self._wanted)

    def _within(self, graphs: GraphSet) -> Attempts:
        judge = self._judge
        for rows in Stream.at(self._seed, "classes").shuffled(base_classes(graphs, judge)):
            yield [pair for own in subclasses(graphs.take(rows), judge) if (pair := pair_within(own, judge))]

    def _listed(self, least: int, most: int) -> Attempts:
        for nodes in range(least, min(most, self._max_nodes) + 1) if self._has_lists else ():
            yield from self._within(listed_graphs(nodes, shared=True))
            self._complete_up_to = nodes

    def _pooled(self) -> Attempts:
        for pool in larger_pools():
            if pool.graphs.num_nodes[0] <= self._max_nodes and not pool.graphs.colours.any():
                yield from self._within(pool.graphs)
        self._has_tried_pools = True

    def _grown(self) -> Generator[list[Pair], None, None]:
        """Small pairs are rarely equivalent under a further test, and pairs that have grown are so more often."""
        weaker = replace(self._judge, test=self._judge.base_test, invariant=None)
        starts = StartFinder(weaker, self._seed, self._max_nodes, self._wanted // 3 + 1, self._runner).starts()
        return self._drawn(partial(_grown_draw, weaker, starts), seconds=0.01)

    def _drawn(self, draw: Draw, seconds: float) -> Generator[list[Pair], None, None]:
        judge = self._judge
        search = Search(
            name="starts",
            splits=(),
            items_per_split=self._wanted,
            graphs_per_item=2,
            source=partial(_draws, draw, judge, self._seed, self._max_nodes),
            selector=Selector(),
            schedule=Schedule(seconds, chunk=32),
            advice="",
            has_user_code=judge.has_user_code,
        )

        def still_needed() -> float:
            return max(1, self._wanted - len(self._starts)) * _DRAWS_FOR_A_START

        # The searches take turns, so each needs workers of its own.
        workers = Workers(self._runner.workers.jobs, self._runner.workers.executor)
        batches: Generator[Any, None, None] = workers.batches(search, 0, still_needed)
        with closing(workers), closing(batches):
            for attempts, values in batches:
                judge.seen.update(values)
                for found in attempts:
                    self._draws += 1
                    yield found

    def _failure(self) -> str:
        judge = self._judge
        tried = [f"switches in {self._draws:,} random graphs"]
        if self._has_tried_pools:
            tried.append(LARGER)
        subject = "Beyond that size, expgen" if self._has_lists else "expgen"
        sample = f" {subject} tried only {', and '.join(tried)}, which proves nothing." if self._draws else ""
        is_late = time.monotonic() >= self._deadline
        ending = f" The search stopped after {PATIENCE_SECONDS} seconds." if is_late else ""
        return (
            f"no pair was found for {judge.label.name}, and nothing was stored. {self._finding()}.{sample}{ending} "
            "If you know of graphs that could give a pair, offer them with --like, --family or --among"
        )

    def _finding(self) -> str:
        judge, graphs = self._judge, self._judge.graphs_meant
        if not self._has_lists:
            determined = f"{judge.tests} determines this label on all the {graphs} that were tried"
            return judge.constancy.removesuffix(". ") or determined + self._gap
        if judge.constancy:
            return f"{judge.constancy}Those were the {graphs} of up to {self._complete_up_to} nodes that share a class"
        proof = f"{judge.tests} determines this label on all {graphs} of up to {self._complete_up_to} nodes{self._gap}"
        return proof if judge.label.per == "graph" else f"{proof}, in that no two have a certified {judge.label.per}"

    @property
    def _gap(self) -> str:
        return ", to within --min-gap" if self._judge.label.target.claims.min_gap else ""


def _draws(
    draw: Draw, judge: Judge, seed: int, max_nodes: int, start: int, stop: int
) -> tuple[list[list[Pair]], set[Hashable]]:
    """Return what each of some draws finds, and the first values that the label gave."""
    return [draw(judge, Stream.at(seed, "draw", number), max_nodes) for number in range(start, stop)], judge.seen


def _small_draw(judge: Judge, rng: Stream, max_nodes: int) -> list[Pair]:
    """Draw a graph with large cells, and try a few switches in it."""
    size = min(rng.between(8, _LARGEST_DRAW), max_nodes)
    twins = moves.first_cell(rng, judge.space, size)
    for _ in range(size):
        grown = rng.pick((moves.add_cell, moves.add_cell, moves.add_edges))(rng, twins)
        if grown and len(grown.one) <= 2 * size:
            twins = grown
        if twins.nodes == size:
            break
    switched = moves.switch_in_other(rng, twins)
    if switched is None or not judge.fits(twins, twins.one):
        return []
    labels = judge.labels(twins, twins.one)
    if labels is None:
        return []
    unswitched = Pair(twins, (labels, labels))
    for _ in range(_SWITCHES):
        if pair := judge.pair_of(switched, unswitched):
            return [pair]
        switched = moves.switch_in_other(rng, switched) or switched
    return []


def _held_draw(labels: Labels, judge: Judge, rng: Stream, max_nodes: int) -> list[Pair]:
    """Grow a graph from nothing by moves after which it has these labels, and look for its partner."""
    size = min(rng.between(10, _LARGEST_DRAW), max_nodes)
    twins, has_labels = moves.first_cell(rng, judge.space, size), False
    for _ in range(size):
        grown = (rng.pick(_HOLDING_MOVES) if twins.one else moves.add_cell)(rng, twins)
        if grown is None or len(grown.one) > 2 * size:
            continue
        if not judge.fits(grown, grown.one):
            twins = twins if has_labels else grown
        elif judge.labels(grown, grown.one) == labels:
            twins, has_labels = grown, True
        if has_labels and twins.room <= 1:
            break
    return partners(judge, rng, twins, labels, wanted=1) if has_labels else []


def _grown_draw(weaker: Judge, starts: list[Pair], judge: Judge, rng: Stream, max_nodes: int) -> list[Pair]:
    size = min(rng.between(*_GROWN_SIZES), max_nodes)
    walk = Walk(weaker, rng, rng.pick(starts), Experience(), size)
    walk.grow(size)
    pairs = [walk.pair]
    for side in (0, 1) if judge.label.per == "graph" else ():
        pairs += partners_of_side(weaker, rng, walk.pair, side, wanted=2)
    return list(islice(filter(None, map(judge.judged, pairs)), 1))

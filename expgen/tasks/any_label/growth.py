"""Growing a start to the wanted size, by random moves after which it is still a pair."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from expgen.engine.run import SearchRunner
from expgen.graphs.graphset import GraphSet
from expgen.support.randomness import Stream
from expgen.tasks.any_label.judge import Judge, Pair
from expgen.tasks.any_label.moves import GROWING, MIXING, Move
from expgen.tasks.any_label.origin import Origin
from expgen.tasks.any_label.specification import START_ID
from expgen.tasks.any_label.starts import StartFinder
from expgen.tasks.sizes import Sizes
from expgen.tasks.task import Proposer

ALTERNATIVES = 16

_TRIES_FOR_EACH_NODE = 12
_TRIES_FOR_EACH_ALTERNATIVE = 4
_FIRST_MIXING_TRIES = 8
_MOST_STARTS = 400
_ENOUGH_TO_KEEP_APART = 20
_HELD_OUT_STARTS = 7  # one start in so many goes to valid, one to test, and one to the larger graphs
_DENSITIES = 1.3, 2.0  # the range of the most edges for each node


class Grown(Origin):
    def proposers(self, runner: SearchRunner) -> list[Proposer]:
        specification = self.specification
        pairs = specification["pairs"]
        wanted = min(max(pairs // 6, _ENOUGH_TO_KEEP_APART + 4), pairs + 4, _MOST_STARTS)
        finder = StartFinder(self.judge, specification["seed"], specification["max_nodes"], wanted, runner.progress)
        starts = list(enumerate(finder.starts()))

        own = dict.fromkeys(("train", "valid", "test", "larger"), starts)
        if len(starts) >= _ENOUGH_TO_KEEP_APART:
            held_out = len(starts) // _HELD_OUT_STARTS
            for name in ("test", "valid", "larger")[: 2 + bool(specification["extrapolate"])]:
                own[name], starts = starts[:held_out], starts[held_out:]
            own["train"] = starts

        proposers = []
        for part in specification.parts():
            grower = Grower(self.judge, own.get(part.name, own["larger"]), part.sizes, self._alternatives(ALTERNATIVES))
            advice = "lower --pairs, or widen the range from --min-nodes to --max-nodes"
            proposers.append(self._proposer(part, grower, advice, patience=100))
        return proposers


@dataclass(frozen=True)
class Grower:
    """Proposes the alternatives of one candidate, which all grow from one start."""

    judge: Judge
    starts: Sequence[tuple[int, Pair]]  # with their numbers
    sizes: Sizes
    alternatives: int

    def __call__(self, rng: Stream, index: int) -> GraphSet | str:
        number, start = self.starts[index % len(self.starts)]
        size = rng.between(max(self.sizes.least, start.twins.nodes), self.sizes.most)
        walk = _Walk(self.judge, rng, start, min(size + 2, self.sizes.most))
        for _ in range(_TRIES_FOR_EACH_NODE * size):
            if walk.pair.twins.nodes >= size:
                break
            walk.step(GROWING | MIXING if rng.random() < 0.5 else GROWING)
        if walk.pair.twins.nodes < self.sizes.least:
            return "unable to grow to the wanted size"

        for _ in range(_FIRST_MIXING_TRIES):
            walk.step(MIXING)
        found = {walk.pair.twins: walk.pair}
        for _ in range(_TRIES_FOR_EACH_ALTERNATIVE * self.alternatives):
            if len(found) == self.alternatives:
                break
            walk.step(MIXING)
            found[walk.pair.twins] = walk.pair
        graphs = self.judge.graph_set(list(found.values()))
        return graphs.with_data(graphs={START_ID: np.full(len(graphs), number)})


class _Walk:
    """A pair that changes by moves. The moves that have been kept most often are tried most often."""

    def __init__(self, judge: Judge, rng: Stream, start: Pair, max_nodes: int) -> None:
        self.pair = start
        self._judge = judge
        self._rng = rng
        self._max_nodes = max_nodes
        low, high = _DENSITIES
        self._density = low + (high - low) * rng.random()
        self._spare_edges = max(2.0, len(start.twins.one) - self._density * start.twins.nodes + 2)
        self._tried: Counter[Move] = Counter()
        self._kept: Counter[Move] = Counter()

    def step(self, moves: dict[Move, int]) -> None:
        weights = [weight * (self._kept[move] + 1) / (self._tried[move] + 2) for move, weight in moves.items()]
        bounds = list(accumulate(weights))
        drawn = self._rng.random() * bounds[-1]
        move = next(move for move, bound in zip(moves, bounds, strict=True) if drawn <= bound)

        twins = move(self._rng, self.pair.twins)
        if twins is None or twins.nodes > self._max_nodes:
            return
        if len(twins.one) > self._density * twins.nodes + self._spare_edges:
            self._spare_edges += 0.2  # some labels, such as a small diameter, need dense graphs
            return
        self._tried[move] += 1
        if pair := self._judge.pair_of(twins, self.pair):
            self._kept[move] += 1
            self.pair = pair

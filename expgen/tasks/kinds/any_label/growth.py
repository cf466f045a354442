"""Growing a start to the wanted size, by random moves after which it is still a pair."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from expgen.engine.run import SearchRunner
from expgen.graphs.graphset import GraphSet
from expgen.support.randomness import Stream
from expgen.target import START_ID
from expgen.tasks.kinds.any_label.judge import Judge, Pair
from expgen.tasks.kinds.any_label.origin import Origin
from expgen.tasks.kinds.any_label.partners import partners
from expgen.tasks.kinds.any_label.starts import StartFinder
from expgen.tasks.kinds.any_label.walk import Experience, Walk, higher_first
from expgen.tasks.mechanism.sizes import Sizes
from expgen.tasks.mechanism.task import Proposer

ALTERNATIVES = 16

_PARTNERS = 6
_PILOT_PAIRS = 16
_TRIES_FOR_EACH_ALTERNATIVE = 4
_MOST_STARTS = 400
_ENOUGH_TO_KEEP_APART = 20
_HELD_OUT_STARTS = 10  # one start in so many goes to valid, one to test, and one to the larger graphs
_TEST_STARTS = 54  # but test gets this many if they can be spared


class Grown(Origin):
    def proposers(self, runner: SearchRunner) -> list[Proposer]:
        specification = self.specification
        pairs = specification["pairs"]
        wanted = min(max(pairs // 6, _ENOUGH_TO_KEEP_APART + 4), pairs + 4, _MOST_STARTS)
        finder = StartFinder(self.judge, specification["seed"], specification["max_nodes"], wanted, runner)
        starts = list(enumerate(map(higher_first, finder.starts())))
        experience = self._pilot([start for _, start in starts])

        own = dict.fromkeys(("train", "valid", "test", "larger"), starts)
        if len(starts) >= _ENOUGH_TO_KEEP_APART:
            held_out = len(starts) // _HELD_OUT_STARTS
            counts = {"test": max(held_out, min(_TEST_STARTS, len(starts) // 4)), "valid": held_out}
            for name, count in (counts | {"larger": held_out if specification["extrapolate"] else 0}).items():
                own[name], starts = starts[:count], starts[count:]
            own["train"] = starts

        proposers = []
        for part in specification.parts():
            grower = Grower(
                self.judge, experience, own.get(part.name, own["larger"]), part.sizes, self._alternatives(ALTERNATIVES)
            )
            advice = "lower --pairs, or widen the range from --min-nodes to --max-nodes"
            proposers.append(self._proposer(part, grower, advice, patience=100))
        return proposers

    def _pilot(self, starts: Sequence[Pair]) -> Experience:
        experience, sizes = Experience(), self.specification.sizes
        for number in range(min(_PILOT_PAIRS, self.specification["pairs"])):
            rng = Stream.at(self.specification["seed"], "pilot", number)
            walk = Walk(self.judge, rng, starts[number % len(starts)], experience, sizes.most)
            walk.grow(rng.between(sizes.least, sizes.most), is_pilot=True)
        return experience


@dataclass(frozen=True)
class Grower:
    """Proposes the alternatives of one candidate, which all grow from one start."""

    judge: Judge
    experience: Experience
    starts: Sequence[tuple[int, Pair]]  # with their numbers
    sizes: Sizes
    alternatives: int

    def __call__(self, rng: Stream, index: int) -> GraphSet | str:
        number, start = self.starts[index % len(self.starts)]
        size = rng.between(max(self.sizes.least, start.twins.nodes), self.sizes.most)
        walk = Walk(self.judge, rng, start, self.experience, min(size + 2, self.sizes.most))
        walk.grow(size)
        if walk.pair.twins.nodes < self.sizes.least:
            return "unable to grow to the wanted size"
        is_simple = self.judge.label.per == "graph" and not self.judge.further_tests
        found = self._by_switches(rng, walk.pair) if is_simple else self._by_mixing(walk)
        if not found:
            return "alike in their labels after growing"
        graphs = self.judge.graph_set(found)
        return graphs.with_data(graphs={START_ID: np.full(len(graphs), number)})

    def _by_switches(self, rng: Stream, pair: Pair) -> list[Pair]:
        fragile = self.experience.fragile_side
        side = rng.below(2) if fragile is None else fragile
        twins = pair.twins.with_sides(pair.twins.sides[side], pair.twins.sides[1 - side])
        # Between numbers, the closest partner would have the smallest gap.
        steers = self.alternatives > 1 and not self.judge.label.target.values
        return partners(self.judge, rng, twins, pair.labels[side], min(self.alternatives, _PARTNERS), steers)

    def _by_mixing(self, walk: Walk) -> list[Pair]:
        """A switch in one graph is nearly always seen by a stronger test, and most moves in both graphs are not."""
        found = {walk.pair.twins: walk.pair}
        for _ in range(_TRIES_FOR_EACH_ALTERNATIVE * self.alternatives):
            if len(found) == self.alternatives:
                break
            walk.mix()
            found[walk.pair.twins] = walk.pair
        return list(found.values())

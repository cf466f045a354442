"""Growing a start to the wanted size, by random moves after which it is still a pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from expgen.engine.run import SearchRunner
from expgen.graphs.graphset import GraphSet
from expgen.graphs.statistics import cheap_statistics
from expgen.support.randomness import Stream
from expgen.target import START_ID
from expgen.tasks.kinds.any_label.judge import Judge, Pair
from expgen.tasks.kinds.any_label.origin import Origin
from expgen.tasks.kinds.any_label.partners import partners, partners_of_side
from expgen.tasks.kinds.any_label.selection import CANDIDATE, ENOUGH_STARTS, GrownSelector
from expgen.tasks.kinds.any_label.starts import StartFinder
from expgen.tasks.kinds.any_label.walk import Experience, Walk, higher_first
from expgen.tasks.mechanism.sizes import Sizes
from expgen.tasks.mechanism.task import Proposer

ALTERNATIVES = 16

_PARTNERS, _FEW_PARTNERS = 6, 2
_PILOT_PAIRS = 40
_TRIAL_PAIRS = 64
_LOOSE_ENOUGH = 20  # of the pilot's pairs
_TRIES_FOR_EACH_ALTERNATIVE = 4
_MOST_STARTS = 300
_ENOUGH_TO_KEEP_APART = 20
_HELD_OUT_STARTS = 10  # one start in so many goes to valid, one to test, and one to the larger graphs

Starts = Sequence[tuple[int, Pair]]
"""Starts with their numbers."""


class Grown(Origin):
    def proposers(self, runner: SearchRunner) -> list[Proposer]:
        specification = self.specification
        pairs = specification["pairs"]
        wanted = min(max(pairs // 6, _ENOUGH_TO_KEEP_APART + 4), pairs + 4, _MOST_STARTS)
        finder = StartFinder(self.judge, specification["seed"], specification["max_nodes"], wanted, runner)
        starts = list(enumerate(map(higher_first, finder.starts())))
        experience = self._pilot(starts)
        alternatives = self._useful_alternatives(experience, starts)

        own = dict.fromkeys(("train", "valid", "test", "larger"), starts)
        if len(starts) >= _ENOUGH_TO_KEEP_APART:
            held_out = len(starts) // _HELD_OUT_STARTS
            counts = {"test": max(held_out, min(ENOUGH_STARTS, len(starts) // 3)), "valid": held_out}
            for name, count in (counts | {"larger": held_out if specification["extrapolate"] else 0}).items():
                own[name], starts = starts[:count], starts[count:]
            own["train"] = starts

        proposers = []
        balancing = {part.sizes: self._balancing() for part in specification.parts()}  # so that the splits are alike
        for part in specification.parts():
            numbered = own.get(part.name, own["larger"])
            grower = Grower(self.judge, experience, numbered, part.sizes, alternatives)
            advice = "lower --pairs, or widen the range from --min-nodes to --max-nodes"
            selector = partial(GrownSelector, self.judge.label, balancing[part.sizes], part.pairs, len(numbered))
            proposers.append(replace(self._proposer(part, grower, advice, patience=100), selector=selector))
        return proposers

    def _trial(self, experience: Experience, starts: Starts, candidates: int) -> list[GraphSet]:
        """Return the pairs that some candidates give."""
        grower = Grower(self.judge, experience, starts, self.specification.sizes, alternatives=1)
        found = (grower(Stream.at(self.specification["seed"], "trial", index), index) for index in range(candidates))
        return [pair for pair in found if isinstance(pair, GraphSet)]

    def _useful_alternatives(self, experience: Experience, starts: Starts) -> int:
        """Many partners are worth their calls only if no statistic follows the label anyway."""
        if not self.judge.takes_any_switch or not self.specification["balance"]:
            return self._alternatives(ALTERNATIVES)
        pairs = self._trial(experience, starts, min(_TRIAL_PAIRS, self.specification["pairs"]))
        label = self.judge.label
        statistics = cheap_statistics(GraphSet.joined([label.labelled(pair, label.target) for pair in pairs]))
        follows = np.abs(np.sign(statistics[::2] - statistics[1::2]).sum(axis=0)) == len(pairs)
        return _FEW_PARTNERS if follows.any() else _PARTNERS

    def _pilot(self, starts: Starts) -> Experience:
        seed, sizes = self.specification["seed"], self.specification.sizes
        experience = Experience()
        if self.judge.takes_any_switch:
            experience.has_two_values = len({labels[()] for _, start in starts for labels in start.labels}) == 2
            loose = Experience(is_loose=True)
            if not experience.has_two_values and len(self._trial(loose, starts, _PILOT_PAIRS)) >= _LOOSE_ENOUGH:
                return loose
        for number in range(min(_PILOT_PAIRS, self.specification["pairs"])):
            rng = Stream.at(seed, "pilot", number)
            walk = Walk(self.judge, rng, starts[number % len(starts)][1], experience, sizes.most)
            walk.grow(rng.between(sizes.least, sizes.most), is_pilot=True)
        return experience


@dataclass(frozen=True)
class Grower:
    """Proposes the alternatives of one candidate, which all grow from one start."""

    judge: Judge
    experience: Experience
    starts: Starts
    sizes: Sizes
    alternatives: int

    def __call__(self, rng: Stream, index: int) -> GraphSet | str:
        number, start = self.starts[index % len(self.starts)]
        size = rng.between(max(self.sizes.least, start.twins.nodes), self.sizes.most)
        walk = Walk(self.judge, rng, start, self.experience, min(size + 2, self.sizes.most))
        walk.grow(size)
        if walk.pair.twins.nodes < self.sizes.least:
            return "unable to grow to the wanted size"
        found = self._by_switches(rng, walk.pair) if self.judge.takes_any_switch else self._by_mixing(walk)
        if not found:
            return "alike in their labels after growing"
        graphs = self.judge.graph_set(found)
        return graphs.with_data(graphs={START_ID: np.full(len(graphs), number), CANDIDATE: np.full(len(graphs), index)})

    def _by_switches(self, rng: Stream, pair: Pair) -> list[Pair]:
        """The alternatives are the grown pair, and each of its graphs with some partners."""
        if self.experience.is_loose:
            labels = self.judge.labels(pair.twins, pair.twins.one)
            return [] if labels is None else partners(self.judge, rng, pair.twins, labels, self.alternatives)
        found, sides = [pair], self.experience.changeable_sides
        for side in sides if self.alternatives > 1 else ():
            found += partners_of_side(self.judge, rng, pair, side, self.alternatives // len(sides))
        return found

    def _by_mixing(self, walk: Walk) -> list[Pair]:
        """A switch in one graph is nearly always seen by a stronger test, and most moves in both graphs are not."""
        found = {walk.pair.twins: walk.pair}
        for _ in range(_TRIES_FOR_EACH_ALTERNATIVE * self.alternatives):
            if len(found) == self.alternatives:
                break
            walk.mix()
            found[walk.pair.twins] = walk.pair
        return list(found.values())

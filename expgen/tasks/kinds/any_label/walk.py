"""A pair that changes by random moves, and is still a pair afterwards.

The label is the costly part, so a walk calls it as seldom as a pilot has shown to be safe enough. The labels that are
stored never rest on that: they are computed on the final graphs.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate

from expgen.support.randomness import Stream
from expgen.tasks.kinds.any_label.judge import Judge, Pair
from expgen.tasks.kinds.any_label.moves import GROWING, MIXING, Move
from expgen.tasks.kinds.any_label.twins import Twins
from expgen.tasks.labels.values import code_of

_TRIES_FOR_EACH_NODE = 12
_MIXING_TRIES = 4
_DENSITIES = 1.3, 2.0  # the range of the most edges for each node
_SAFE_ENOUGH = 0.7  # the chance that a run of moves has kept the pair, below which the run is checked
_FRAGILE = 4  # times as often as the other graph does a fragile graph lose its label
_ALL_MOVES = GROWING | MIXING


@dataclass
class Experience:
    """How often each move kept a pair, and how often the graph with the higher or the lower label lost that label."""

    tried: Counter[Move] = field(default_factory=Counter)
    kept: Counter[Move] = field(default_factory=Counter)
    losses: list[int] = field(default_factory=lambda: [0, 0])

    def chance(self, move: Move) -> float:
        return (self.kept[move] + 1) / (self.tried[move] + 2)

    @property
    def fragile_side(self) -> int | None:
        return next((side for side in (0, 1) if self.losses[side] > _FRAGILE * (self.losses[1 - side] + 1)), None)


def higher_first(pair: Pair) -> Pair:
    ours, theirs = (sorted(map(code_of, labels.values())) for labels in pair.labels)
    if ours >= theirs:
        return pair
    return Pair(pair.twins.with_sides(pair.twins.other, pair.twins.one), (pair.labels[1], pair.labels[0]))


class Walk:
    """The moves that have been kept most often are tried most often."""

    def __init__(self, judge: Judge, rng: Stream, start: Pair, experience: Experience, max_nodes: int) -> None:
        self.pair = start  # if one graph is fragile, the other may have lost its label
        self._judge = judge
        self._rng = rng
        self._experience = experience
        self._max_nodes = max_nodes
        low, high = _DENSITIES
        self._density = low + (high - low) * rng.random()
        self._spare_edges = max(2.0, len(start.twins.one) - self._density * start.twins.nodes + 2)
        self._failures: Counter[Move] = Counter()  # of this walk, whose graphs may not suit a move

    def grow(self, size: int, is_pilot: bool = False) -> None:
        """Try to reach a size, and then mix the edges. A pilot checks every move, and adds to the experience."""
        tries = _TRIES_FOR_EACH_NODE * size
        while tries > 0 and self.pair.twins.nodes < size:
            tries -= self._run(size, tries, is_pilot)
        tries = _MIXING_TRIES
        while tries > 0:
            tries -= self._run(None, tries, is_pilot)

    def mix(self) -> None:
        self._run(None, 1, False)

    def _run(self, size: int | None, most: int, is_pilot: bool) -> int:
        """Make moves until a check is due, and keep all of them or none. Return how many were drawn."""
        twins, chance, drawn = self.pair.twins, 1.0, 0
        moves: list[Move] = []
        while (
            drawn < most and chance >= _SAFE_ENOUGH and not (size and twins.nodes >= size) and not (is_pilot and moves)
        ):
            drawn += 1
            move = self._drawn(MIXING if size is None else _ALL_MOVES if self._rng.below(2) else GROWING)
            if moved := self._moved(move, twins):
                twins, chance = moved, chance * self._chance(move)
                moves.append(move)
        if moves:
            pair = self._learned_from(moves[0], twins) if is_pilot else self._checked(twins)
            self._failures.update(() if pair or is_pilot else moves)
            self.pair = pair or self.pair
        return drawn

    def _chance(self, move: Move) -> float:
        return self._experience.chance(move) * 4 / (4 + self._failures[move])

    def _drawn(self, moves: dict[Move, int]) -> Move:
        bounds = list(accumulate([weight * self._chance(move) for move, weight in moves.items()]))
        drawn = self._rng.random() * bounds[-1]
        return next(move for move, bound in zip(moves, bounds, strict=True) if drawn <= bound)

    def _moved(self, move: Move, twins: Twins) -> Twins | None:
        moved = move(self._rng, twins)
        if moved is None or moved.nodes > self._max_nodes:
            return None
        if len(moved.one) > self._density * moved.nodes + self._spare_edges:
            self._spare_edges += 0.2  # some labels, such as a small diameter, need dense graphs
            return None
        return moved

    def _checked(self, twins: Twins) -> Pair | None:
        side = self._experience.fragile_side
        if side is None:
            return self._judge.pair_of(twins, self.pair)
        edges = twins.sides[side]
        is_kept = (edges, twins.nodes) == (self.pair.twins.sides[side], self.pair.twins.nodes) or (
            self._judge.fits(twins, edges) and self._judge.labels(twins, edges) == self.pair.labels[side]
        )
        return Pair(twins, self.pair.labels) if is_kept else None

    def _learned_from(self, move: Move, twins: Twins) -> Pair | None:
        judge, experience = self._judge, self._experience
        labelled = judge.labelled(twins, self.pair)
        pair = labelled and judge.judged(labelled)
        experience.tried[move] += 1
        experience.kept[move] += pair is not None
        # Only a class of the whole graph can be fragile, and only if no further test has a say.
        if labelled and judge.label.per == "graph" and not judge.label.target.values and not judge.further_tests:
            for side in (0, 1):
                experience.losses[side] += labelled.labels[side] != self.pair.labels[side]
        return pair and higher_first(pair)

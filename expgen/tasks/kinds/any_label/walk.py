"""A pair that changes by random moves, and is still a pair afterwards.

The label is the costly part, so a walk calls it as seldom as a pilot has shown to be safe enough. The labels that are
stored never rest on that: they are computed on the final graphs.
"""

from bisect import bisect
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate

from expgen.support.randomness import Stream
from expgen.tasks.kinds.any_label.judge import Judge, Pair
from expgen.tasks.kinds.any_label.moves import GROWING, MIXING, Move
from expgen.tasks.kinds.any_label.twins import Twins
from expgen.tasks.labels.values import code_of

_TRIES_FOR_EACH_NODE = 6
_MIXING_TRIES = 4
_DENSITIES = 1.3, 2.0  # the range of the most edges for each node
_EDGES_FOR_A_FAILURE = 0.3  # that a walk may have beyond that, since some labels need dense graphs
_MIXING_SHARE = 0.2  # of the moves during growth
_FRAGILE = 2.5  # times as often as the other graph does a fragile graph lose its label
_SAFE_ENOUGH = 0.5  # the chance that a run of moves has kept the pair, below which the run is checked


@dataclass
class Experience:
    """How often each move kept a pair, and how often the graph with the higher or the lower label lost that label."""

    tried: Counter[Move] = field(default_factory=Counter)
    kept: Counter[Move] = field(default_factory=Counter)
    losses: list[int] = field(default_factory=lambda: [0, 0])
    has_two_values: bool = False  # only then can one graph be fragile
    is_loose: bool = False  # whether most graphs have a partner, so that a walk needs no labels at all

    def chance(self, move: Move) -> float:
        return (self.kept[move] + 1) / (self.tried[move] + 2)

    @property
    def sides(self) -> list[int]:
        """The two graphs, and first the one that loses its label more often."""
        return [1, 0] if self.losses[1] > self.losses[0] else [0, 1]

    @property
    def changeable_sides(self) -> list[int]:
        """The graphs in which a switch has a fair chance to change the label."""
        return [side for side in self.sides if _FRAGILE * self.losses[side] >= max(self.losses)]


def higher_first(pair: Pair) -> Pair:
    ours, theirs = (sorted(map(code_of, labels.values())) for labels in pair.labels)
    if ours >= theirs:
        return pair
    return Pair(pair.twins.with_sides(pair.twins.other, pair.twins.one), (pair.labels[1], pair.labels[0]))


class Walk:
    """The moves that have been kept most often are tried most often."""

    def __init__(self, judge: Judge, rng: Stream, start: Pair, experience: Experience, max_nodes: int) -> None:
        # A loose walk does not bring these labels up to date.
        self.pair = Pair(start.twins._replace(most_nodes=max_nodes), start.labels)
        self._judge = judge
        self._rng = rng
        self._experience = experience
        low, high = _DENSITIES
        self._density = low + (high - low) * rng.random()
        self._spare_edges = max(2.0, len(start.twins.one) - self._density * start.twins.nodes + 2)
        self._failures: Counter[Move] = Counter()  # of this walk, whose graphs may not suit a move
        self._chances = {move: experience.chance(move) for move in GROWING | MIXING}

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
            move = self._drawn(MIXING if size is None or self._rng.random() < _MIXING_SHARE else GROWING)
            if moved := self._moved(move, twins):
                twins, chance = moved, chance * self._chances[move]
                moves.append(move)
        if moves:
            pair = self._learned_from(moves[0], twins) if is_pilot else self._checked(twins)
            self.pair = pair or self.pair
            self._spare_edges += _EDGES_FOR_A_FAILURE * (pair is None)
            for move in moves:
                self._failures[move] += pair is None and not is_pilot
                self._chances[move] = self._experience.chance(move) * 4 / (4 + self._failures[move])
        return drawn

    def _drawn(self, moves: dict[Move, int]) -> Move:
        weights = [weight * self._chances[move] for move, weight in moves.items()]
        bounds = list(accumulate(weights))
        return list(moves)[bisect(bounds, self._rng.random() * bounds[-1])]

    def _moved(self, move: Move, twins: Twins) -> Twins | None:
        moved = move(self._rng, twins)
        if moved is None:
            return None
        if len(moved.one) > self._density * moved.nodes + self._spare_edges:
            self._spare_edges += _EDGES_FOR_A_FAILURE
            return None
        return moved

    def _checked(self, twins: Twins) -> Pair | None:
        if self._experience.is_loose:
            return Pair(twins, self.pair.labels) if self._judge.fits(twins, twins.one) else None
        if not self._experience.has_two_values:
            return self._judge.pair_of(twins, self.pair)
        is_kept = all(self._has_kept_its_label(twins, side) for side in self._experience.sides)
        return Pair(twins, self.pair.labels) if is_kept else None

    def _has_kept_its_label(self, twins: Twins, side: int) -> bool:
        edges = twins.sides[side]
        return (edges, twins.nodes) == (self.pair.twins.sides[side], self.pair.twins.nodes) or (
            self._judge.fits(twins, edges) and self._judge.labels(twins, edges) == self.pair.labels[side]
        )

    def _learned_from(self, move: Move, twins: Twins) -> Pair | None:
        judge, experience = self._judge, self._experience
        labelled = judge.labelled(twins, self.pair)
        pair = labelled and judge.judged(labelled)
        experience.tried[move] += 1
        experience.kept[move] += pair is not None
        if labelled and experience.has_two_values:
            for side in (0, 1):
                experience.losses[side] += labelled.labels[side] != self.pair.labels[side]
        return pair and higher_first(pair)

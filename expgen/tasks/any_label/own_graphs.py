"""Pairs of an author's own graphs, which a function draws or a file holds."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from expgen.dataset import Dataset
from expgen.engine.run import ExhaustedError
from expgen.graphs.foreign import is_networkx
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.support.errors import ExpgenError, called
from expgen.support.randomness import Stream
from expgen.support.user_functions import UserFunction
from expgen.support.watchdog import watched
from expgen.tasks.any_label.classes import pairs_within, shared_classes
from expgen.tasks.any_label.judge import Judge, Pair
from expgen.tasks.any_label.moves import Twins, switch_in_other
from expgen.tasks.any_label.request import LIMITS
from expgen.tasks.any_label.starts import PATIENCE_SECONDS
from expgen.tasks.door import Door
from expgen.tasks.sizes import Sizes
from expgen.text.terminal import Progress
from expgen.wl.refinement import class_keys

PATIENCE = 300  # the candidates in a row that may fail
_SWITCHES = 60
_SECONDS_ON_WRONG_SIZES = 3  # for which a family may give nothing but graphs of other sizes


class GivenGraphs(NamedTuple):
    """The graphs of the option `among`."""

    data: Dataset
    file_name: str  # empty if the graphs were in memory
    progress: Progress | None  # of the search for pairs among them


@dataclass(frozen=True)
class FamilyProposer:
    judge: Judge
    family: UserFunction
    sizes: Sizes
    alternatives: int

    def __call__(self, rng: Stream, index: int) -> GraphSet | str:
        # The function gets a generator of its own, so that its draws do not shift the switches.
        with watched(lambda: self.family.name):
            returned = called(self.family.name, self.family.loaded(), Stream(rng.word()))
        if returned is None:
            return "skipped by the family"
        for graph in returned if isinstance(returned, tuple | list) else [returned]:
            if is_networkx(graph) and len(graph) > LIMITS.most:  # converting it could take long
                return self._wrong_size
        graphs = list(Door().admitted(returned))
        if len(graphs) not in (1, 2):
            raise ExpgenError(f"{self.family.name} must return one graph or two, and it returned {len(graphs)}")
        if not all(self.sizes.least <= graph.num_nodes <= self.sizes.most for graph in graphs):
            return self._wrong_size
        together = GraphSet.of(graphs)
        if self.judge.needs_connected and (together.component_counts() > 1).any():
            return "disconnected"
        if index < 3:
            self.judge.label.require_invariance(graphs[0])
        if len(graphs) == 1:
            return self._with_partners(rng, graphs[0])
        if len(set(class_keys(together).tolist())) > 1:
            return "separated by 1-WL"
        pairs = list(pairs_within(together, self.judge))
        return self.judge.graph_set(pairs) if pairs else self._no_pair

    @property
    def _wrong_size(self) -> str:
        return f"not of {self.sizes.least} to {self.sizes.most} nodes"

    @property
    def _no_pair(self) -> str:
        if self.judge.test.level == 1 and not self.judge.invariant:
            return "alike in their labels"
        return f"alike in their labels, or separated by {self.judge.tests}"

    def _with_partners(self, rng: Stream, graph: Graph) -> GraphSet | str:
        twins = Twins.of_graph(graph)
        colours = tuple(graph.colours.tolist())
        labels = self.judge.labels(twins, twins.one, colours)
        if labels is None:
            return "beyond the label's budget"
        unswitched = Pair(twins, (labels, labels))
        found: dict[Twins, Pair] = {}
        has_switch = False
        for _ in range(_SWITCHES):
            switched = switch_in_other(rng, twins)
            if switched is None:
                continue
            has_switch = True
            if self.judge.fits(switched.nodes, switched.other):
                twins = switched
                if pair := self.judge.pair_of(twins, unswitched, colours):
                    found[twins] = pair
            if len(found) == self.alternatives:
                break
        if found:
            return self.judge.graph_set(list(found.values()))
        return self._no_pair if has_switch else "without a switch, because 1-WL tells nearly all its nodes apart"

    def require_any_pair(self, seed: int) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        reasons: Counter[str] = Counter()
        while reasons.total() < PATIENCE and time.monotonic() < deadline:
            proposal = self(Stream.at(seed, "pilot", reasons.total()), reasons.total())
            if not isinstance(proposal, str):
                return
            reasons[proposal] += 1
            is_slow = time.monotonic() > deadline - PATIENCE_SECONDS + _SECONDS_ON_WRONG_SIZES
            if is_slow and reasons.keys() == {self._wrong_size}:
                break
        raise ExhaustedError(
            f"no pair was found in {reasons.total():,} draws of {self.family.name}, and nothing was stored. "
            f"{self.judge.constancy}They were "
            f"{'; '.join(f'{reason} ({count:,})' for reason, count in reasons.most_common())}. That is a sample, and "
            "proves nothing about other graphs"
        )


def pairs_among(graphs: GraphSet, name: str, judge: Judge, seed: int, progress: Progress | None) -> list[Pair]:
    """Return one pair from each class that has any, in a random order."""
    classes = shared_classes(graphs, judge)
    pairs: list[Pair] = []
    for done, rows in enumerate(classes, 1):
        if done <= 3:
            judge.label.require_invariance(graphs[rows[0]])
        pairs += pairs_within(graphs.take(rows), judge)
        if progress:
            progress("classes", done, len(classes))
    if not pairs:
        kind = "connected graphs" if judge.needs_connected else "graphs"
        cause = judge.constancy or f"{judge.tests} determines {judge.label.name} on the {kind} that were tried. "
        raise ExhaustedError(
            f"no pair was found, and nothing was stored. {cause}Among the {len(graphs):,} graphs of {name}, "
            f"{sum(map(len, classes)):,} share a 1-WL class with another"
        )
    return Stream.at(seed, "among").shuffled(pairs)

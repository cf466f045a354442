"""Pairs from a list of an author's graphs: two of those graphs with `--among`, and two lifts of one with `--like`."""

import logging
from dataclasses import dataclass
from functools import partial

import numpy as np

from expgen.engine.run import ExhaustedError, SearchRunner
from expgen.graphs.graphset import GraphSet
from expgen.support.randomness import Stream
from expgen.tasks.kinds.any_label.classes import base_classes, pair_within, subclasses
from expgen.tasks.kinds.any_label.judge import Judge
from expgen.tasks.kinds.any_label.lifts import ALTERNATIVES, Lifter
from expgen.tasks.kinds.any_label.origin import Origin
from expgen.tasks.kinds.any_label.specification import HELD_OUT, POOL, Part
from expgen.tasks.mechanism.task import Proposer
from expgen.text.words import counted

_ADVICE = "give graphs that yield a pair more often"
_INVARIANCE_CHECKS = 3

log = logging.getLogger("expgen")


@dataclass(frozen=True)
class GivenGraphs(Origin):
    graphs: GraphSet
    name: str

    def _pool(self, candidates: int) -> Part:
        return Part(POOL, self.specification["pairs"] or candidates, self.specification.sizes)


class Among(GivenGraphs):
    """Each class of equivalent graphs is a candidate."""

    def proposers(self, runner: SearchRunner) -> list[Proposer]:
        judge, (least, most) = self.judge, self.specification.sizes
        graphs = self.graphs.take(np.flatnonzero((least <= self.graphs.num_nodes) & (self.graphs.num_nodes <= most)))
        if len(graphs) < len(self.graphs):
            skipped = counted(len(self.graphs) - len(graphs), "graph")
            log.warning("skipped in %s: %s not of %d to %d nodes", self.name, skipped, least, most)
        if judge.needs_connected and (disconnected := int((graphs.component_counts() != 1).sum())):
            log.warning("skipped in %s: %s", self.name, counted(disconnected, "disconnected graph"))

        classes = [own for rows in base_classes(graphs, judge) for own in subclasses(graphs.take(rows), judge)]
        if not classes:
            raise ExhaustedError(
                f"no pair was found, and nothing was stored. {judge.tests} separates all the {judge.graphs_meant} of "
                f"{self.name} that have {least} to {most} nodes. --like makes pairs that look like such graphs"
            )
        for members in classes[:_INVARIANCE_CHECKS]:
            judge.label.require_invariance(members[0])
        given = Stream.at(self.specification["seed"], "among").shuffled(classes)
        return [self._proposer(self._pool(len(given)), partial(_pair_of_class, judge), _ADVICE, len(given), given)]


def _pair_of_class(judge: Judge, rng: Stream, members: GraphSet) -> GraphSet | str:
    pair = pair_within(members, judge)
    if pair is None:
        return f"{judge.no_pair}, or outside --where" if judge.conditions else judge.no_pair
    return judge.graph_set([pair])


class LiftsOfGraphs(GivenGraphs):
    """Each graph is a candidate, for one search only."""

    def proposers(self, runner: SearchRunner) -> list[Proposer]:
        specification = self.specification
        sources = Stream.at(specification["seed"], "like").shuffled(enumerate(self.graphs))
        larger = specification.larger_parts(specification["pairs"] or 0)
        kept = len(sources) - len(sources) // (HELD_OUT + 1) * len(larger)
        searches = [(self._pool(kept), sources[:kept])]
        for part in larger if sources[kept:] else ():
            searches.append(
                (part if specification["pairs"] else part._replace(pairs=len(sources) - kept), sources[kept:])
            )

        proposers = []
        for part, given in searches:
            lifter = Lifter(self.judge, part.copies, part.sizes, self._alternatives(ALTERNATIVES))
            proposers.append(self._proposer(part, lifter, _ADVICE, len(given), given))
        return proposers

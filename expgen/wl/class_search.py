"""Finding the classes of two or more graphs that several tests, among them a user's functions, all leave together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.statistics import adjacency_stacks
from expgen.support.arrays import Array, hashed
from expgen.wl import refinement, walks
from expgen.wl.base import WLTest
from expgen.wl.classes import classes_under, refined
from expgen.wl.invariant import Invariant
from expgen.wl.node_tests import RWSE
from expgen.wl.registry import refines


@dataclass
class ClassSearch:
    """The graphs have one size, unless colour refinement is the only test."""

    progress: Callable[[int, int], None] = lambda done, total: None  # of a user's function
    undecided: int = 0  # the comparisons of such a function that were too close to call

    def classes(self, tests: Sequence[WLTest], graphs: GraphSet) -> list[Array]:
        """Return the rows of each class. Each test runs only on graphs that earlier tests left together."""
        rows = np.arange(len(graphs))
        keys = np.zeros(len(graphs), np.int64)
        for test in sorted(tests, key=lambda test: isinstance(test, Invariant)):
            if len(rows):
                keys = np.unique([keys, self.keys(test, graphs.take(rows))], axis=1, return_inverse=True)[1].ravel()
                shared = np.bincount(keys)[keys] > 1
                rows, keys = rows[shared], keys[shared]
        order = np.argsort(keys, kind="stable")
        return np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(rows) else []

    def keys(self, test: WLTest, graphs: GraphSet) -> Array:
        """Return the number of each graph's class under one test."""

        def counted() -> Iterator[Graph]:
            for done, graph in enumerate(graphs, 1):
                yield graph
                self.progress(done, len(graphs))

        if isinstance(test, Invariant):
            keys, undecided = test.classes(counted())
            self.undecided += undecided
            return keys
        if isinstance(test, refinement.ColourRefinement):
            return classes_under(test, graphs)
        keys = refinement.class_keys(graphs)
        if refines(test, RWSE) and not graphs.arcs:  # which separates nearly all small graphs, and runs on many at once
            keys += _walk_hashes(graphs)
        return refined(graphs, keys, test)


def _walk_hashes(graphs: GraphSet) -> Array:
    """Hash the return probabilities of graphs of one size. Unequal hashes prove that the probabilities differ."""
    point = walks.fixed_point(int(graphs.num_nodes[0]), 0)
    stacks = adjacency_stacks(graphs)
    return np.concatenate([hashed(walks.fingerprints(stack, point, diagonal=True)).sum(1) for *_, stack in stacks])

"""Comparing two graphs under a test."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from expgen.graphs.convert import Keep, as_graphs
from expgen.graphs.graph import Graph, component_roots, degrees, recoloured
from expgen.graphs.graphset import GraphSet, components
from expgen.graphs.isomorphism import isomorphic
from expgen.support.arrays import Array, dense_ids
from expgen.support.errors import OptionError, whole_number
from expgen.wl import refinement
from expgen.wl.base import WLTest
from expgen.wl.folklore import Folklore
from expgen.wl.registry import folklore_test, implied_verdict, level_test, named_test, up_to_level
from expgen.wl.steps import have_arcs

Names = str | Sequence[str] | None

_MARKING_NODES = 24  # below this the level itself is as quick
_MARKED_CLASS = 40
_MARKING_TRIES = 8


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`.

    `round` is the first round whose colour histograms differ, or None. Round 0 is the initial colours. `level` is None
    for a test between the levels.
    """

    level: int | None
    equivalent: bool
    round: int | None
    test: str = field(default="", compare=False)


def equivalent(
    g: Any,
    h: Any,
    level: int = 1,
    *,
    node_attr: Names = None,
    edge_attr: Names = None,
    ignore_edge_attrs: bool = False,
    ignore_directions: bool = False,
    test: str | None = None,
) -> bool:
    """Return whether a level, or else the test of that name, cannot tell two graphs apart.

    The initial colours are a `Graph`'s `colours`, the rows of a PyG graph's `x`, or a networkx graph's node attribute
    `colour` or `color`. `node_attr` names another attribute. A constant colour counts as no colour when the other graph
    has no colours.

    The tests see directions, loops and the types of the edges. The types are a PyG graph's `edge_type` or the rows of
    its `edge_attr`, or a networkx graph's edge attribute `type`. `edge_attr` names another attribute. Graphs whose
    edges differ in an attribute that is not named are refused. `ignore_edge_attrs` leaves out all edge attributes, and
    `ignore_directions` takes each arc for an undirected edge.

    False is always exact. True is exact for 1-wl, spd-wl and the local tests. For the other tests it is wrong with a
    probability below 2**-64 per confirmation, for any input.
    """
    chosen = _chosen(level, test)
    one, other = _converted([g, h], node_attr, edge_attr, ignore_edge_attrs, ignore_directions)
    if chosen.level is not None:
        return separating_level(one, other, chosen.level) is None
    return first_round(chosen, one, other) is None


def _converted(
    sources: list[Any], node_attr: Names, edge_attr: Names, ignore_edge_attrs: bool, ignore_directions: bool
) -> list[Graph]:
    keep = Keep.of(node_attr, edge_attr, ignores_edge_attrs=ignore_edge_attrs, ignores_directions=ignore_directions)
    return as_graphs(sources, keep, checks=True)


def _chosen(level: int, test: str | None) -> WLTest:
    if test is None:
        return level_test(whole_number("level", level, 1))
    if level != 1:
        raise OptionError("give a level or a test, not both")
    return named_test(test)


def separating_level(
    g: Any,
    h: Any,
    max_level: int = 3,
    *,
    node_attr: Names = None,
    edge_attr: Names = None,
    ignore_edge_attrs: bool = False,
    ignore_directions: bool = False,
) -> int | None:
    """The smallest level that separates two graphs, or None if none up to `max_level` does."""
    max_level = whole_number("max_level", max_level, 1)
    one, other = _converted([g, h], node_attr, edge_attr, ignore_edge_attrs, ignore_directions)
    if one.num_nodes != other.num_nodes or refinement.separating_round(one, other) is not None:
        return 1
    return level_above_one(one, other, max_level)


def separating_tests(
    g: Any,
    h: Any,
    max_level: int = 2,
    *,
    node_attr: Names = None,
    edge_attr: Names = None,
    ignore_edge_attrs: bool = False,
    ignore_directions: bool = False,
) -> list[str]:
    """The pair's profile: the names of the tests up to `max_level` that separate it, weakest first."""
    one, other = _converted([g, h], node_attr, edge_attr, ignore_edge_attrs, ignore_directions)
    tests = up_to_level(whole_number("max_level", max_level, 1), one.is_directed or other.is_directed)
    level = separating_level(one, other, max_level)
    verdicts = ((test, implied_verdict(test, level, max_level)) for test in tests)
    return [
        test.name for test, known in verdicts if known or (known is None and first_round(test, one, other) is not None)
    ]


def compare(
    g: Any,
    h: Any,
    level: int = 1,
    *,
    node_attr: Names = None,
    edge_attr: Names = None,
    ignore_edge_attrs: bool = False,
    ignore_directions: bool = False,
    test: str | None = None,
) -> Comparison:
    """Return the verdict and the separating round.

    `equivalent` can be cheaper, since it need not refine the whole graphs.
    """
    chosen = _chosen(level, test)
    found = first_round(chosen, *_converted([g, h], node_attr, edge_attr, ignore_edge_attrs, ignore_directions))
    return Comparison(chosen.level, found is None, found, chosen.name)


def first_round(test: WLTest, one: Graph, other: Graph) -> int | None:
    test.require_defined(not test.takes_directed and (one.is_directed or other.is_directed))
    if one.num_nodes != other.num_nodes:
        return 0
    return None if one == other else test.separating_round(one, other)


def stable_colours(
    g: Any,
    level: int = 1,
    *,
    node_attr: Names = None,
    edge_attr: Names = None,
    ignore_edge_attrs: bool = False,
    ignore_directions: bool = False,
    test: str | None = None,
) -> Array:
    """Return each node's stable colour under a level, or else under the test of that name.

    The colours are numbered from 0, and the numbers mean nothing outside this graph.
    """
    chosen = _chosen(level, test)
    (graph,) = _converted([g], node_attr, edge_attr, ignore_edge_attrs, ignore_directions)
    chosen.require_defined(graph.is_directed)
    if isinstance(chosen, refinement.ColourRefinement):
        return refinement.node_colours(graph, chosen.incoming_only)
    if chosen.level is None and graph.num_nodes > 1:
        return dense_ids(chosen.node_hashes(graph))
    if isinstance(chosen, Folklore) and graph.num_nodes > 1:
        return chosen.node_colours(graph)
    return refinement.node_colours(graph)


def level_above_one(one: Graph, other: Graph, max_level: int) -> int | None:
    """Return `separating_level` for graphs that are known to be 1-WL-equivalent.

    From level 2 up, graphs are equivalent exactly if their components can be matched into equivalent pairs.
    """
    if max_level == 1 or one == other:
        return None
    groups = _rival_components(one, other)
    if any(len(ours) != len(theirs) for ours, theirs in groups):
        return 2
    for level in range(2, max_level + 1):
        if level == 3:  # an isomorphism test is far cheaper than any level from here on
            rests = [_unmatched(*group, None) for group in groups]
            groups = [(left, rivals) for left, rivals in rests if left]
        if not groups:
            break
        if any(_unmatched(*group, level)[0] for group in groups):
            return level
    return None


def _rival_components(one: Graph, other: Graph) -> list[tuple[list[Graph], list[Graph]]]:
    """Both graphs' components, grouped by 1-WL class. Plain trees are left out: level 1 identifies them."""
    with_trees = have_arcs([one, other])
    if not component_roots(one).any() and not component_roots(other).any():
        return [([one], [other])] if with_trees or one.num_edges >= one.num_nodes else []
    sides = components(one), components(other)
    parts = GraphSet.joined(sides)
    keys = refinement.class_keys(parts)
    groups: dict[int, tuple[list[Graph], list[Graph]]] = defaultdict(lambda: ([], []))
    # A tree's node colours occur in no other component, so equivalent graphs have the same trees.
    for index in np.flatnonzero(with_trees | (parts.num_edges >= parts.num_nodes)).tolist():
        groups[int(keys[index])][index >= len(sides[0])].append(parts[index])
    return list(groups.values())


def _unmatched(ours: list[Graph], theirs: list[Graph], level: int | None) -> tuple[list[Graph], list[Graph]]:
    """Pair off the equivalent components, and return the rest. With no level, they must be isomorphic."""
    left, rivals = [], list(theirs)
    for part in ours:
        for index, rival in enumerate(rivals):
            if isomorphic(part, rival) if level is None else not _separated(part, rival, level):
                del rivals[index]
                break
        else:
            left.append(part)
    return left, rivals


def _separated(one: Graph, other: Graph, level: int) -> bool:
    """Return whether this level separates two graphs that are 1-WL-equivalent."""
    shortcut = level > 2 and one.num_nodes >= _MARKING_NODES and _separated_by_marking(one, other, level - 1)
    return shortcut or first_round(level_test(level), one, other) is not None


def _separated_by_marking(one: Graph, other: Graph, level: int) -> bool:
    """A cheap proof that the next level separates the graphs. False proves nothing.

    If the next level finds them equivalent, then for any marked node of one graph the other has a node of the
    same colour which, when marked, leaves them equivalent at this level.
    """
    ours, theirs = refinement.node_hashes(GraphSet.of([one, other])).view(np.int64).reshape(2, -1)
    _, firsts, sizes = np.unique(ours, return_index=True, return_counts=True)
    test, degree = folklore_test(level), degrees(one)

    def marked(graph: Graph, colours: Array, node: int) -> Graph:
        return recoloured(graph, colours + (np.arange(graph.num_nodes) == node))

    # Large classes, and nodes of high degree, tend to lie where a mark tells most.
    tried = sorted(
        firsts[sizes <= _MARKED_CLASS].tolist(), key=lambda v: (-np.count_nonzero(ours == ours[v]), -degree[v])
    )
    return any(
        test.separates_from_all(
            marked(one, ours, node),
            [marked(other, theirs, rival) for rival in np.flatnonzero(theirs == ours[node]).tolist()],
        )
        for node in tried[:_MARKING_TRIES]
    )

"""The certificate of a pair whose labels are on nodes or links.

The certified nodes of one graph can be matched with those of the other, so that the test gives each two the same colour
and their labels differ. Two links are alike if their ends have the same colours, and the same arcs join those ends.
A model that the test bounds gives each two one output, so it gets at most half of the certified items right.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array, hashed, owners
from expgen.target import Target
from expgen.tasks.labels.values import differ
from expgen.tasks.mechanism.verifier import Faults
from expgen.wl import refinement
from expgen.wl.base import WLTest
from expgen.wl.registry import named_test, strongest
from expgen.wl.steps import Steps

Items = Sequence[tuple[Hashable, Any]]
"""The colour and the label of each of a graph's nodes or links."""


def claimed_test(target: Target) -> WLTest:
    tests = [named_test(name) for name in target.claims.equivalent_under or ("1-wl",)]
    return strongest(tests, target.legend.multigraph)[0]


def label_list(graphs: GraphSet, target: Target) -> list[Any]:
    """Return the class of each graph, node or link, or the tuple of its numbers."""
    labels = target.labels(graphs).tolist()
    return list(map(tuple, labels)) if target.values else list(labels)


def item_colours(graphs: GraphSet, test: WLTest, per: str) -> Array:
    """Return a hash for each node or link, which is equal wherever the test cannot tell two of them apart."""
    if isinstance(test, refinement.ColourRefinement):
        colours = refinement.node_hashes(graphs, test.incoming_only)
    else:
        colours = np.concatenate([test.node_hashes(graph) for graph in graphs if graph.num_nodes])
    return colours if per == "node" else link_colours(graphs, colours)


def link_colours(graphs: GraphSet, node_colours: Array) -> Array:
    links, steps = graphs.labelled_links, Steps.of(graphs.union())
    sources, targets = links.in_union(graphs.node_bounds).T
    codes = steps.nodes << 32 | steps.others
    order = np.argsort(codes)
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(steps.weights(0)[order])])
    first, last = (np.searchsorted(codes[order], sources << 32 | targets, side) for side in ("left", "right"))
    joins = running[last] - running[first]
    return np.asarray(hashed(node_colours[sources], links.ordered) + hashed(node_colours[targets]) + joins)


def certified_mask(graphs: GraphSet, target: Target) -> Array:
    """Mark the certified nodes or links of some pairs."""
    colours = item_colours(graphs, claimed_test(target), target.per).tolist()
    items = list(zip(colours, label_list(graphs, target), strict=True))
    ends = np.cumsum([0, *graphs.counts_per(target.per)]).tolist()
    mask = np.zeros(len(items), bool)
    for start, middle, stop in zip(ends[::2], ends[1::2], ends[2::2], strict=False):
        ours, theirs = unmatched(items[start:middle], items[middle:stop], target.claims.min_gap)
        mask[[start + place for place in ours]] = True
        mask[[middle + place for place in theirs]] = True
    return mask


def unmatched(one: Items, other: Items, min_gap: float = 0.0) -> list[list[int]]:
    """Return the places of the certified items in each of two graphs.

    Items that the other graph has too, with the same colour and label, cancel. Numbers are matched in their order. So
    the certificate never rests on how the nodes happen to be numbered.
    """
    surplus = Counter(one)
    surplus.subtract(other)
    by_colour: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, (items, sign) in enumerate(((one, 1), (other, -1))):
        for place, item in enumerate(items):
            if sign * surplus[item] > 0:
                surplus[item] -= sign
                by_colour[item[0]][side].append(place)
    matches: list[tuple[int, int]] = []
    for ours, theirs in by_colour.values():
        if ours and isinstance(one[ours[0]][1], tuple):
            ours.sort(key=lambda place: one[place][1])
            theirs.sort(key=lambda place: other[place][1])
        matches += [(u, v) for u, v in zip(ours, theirs, strict=False) if differ(one[u][1], other[v][1], min_gap)]
    return [[ours for ours, _ in matches], [theirs for _, theirs in matches]]


def median_errors(class_of: Array, values: Array) -> Array:
    """Return how far each value is from the median of its class, which is the best one answer for that class."""
    order = np.lexsort((values, class_of))
    _, starts, sizes = np.unique(class_of[order], return_index=True, return_counts=True)
    errors = np.empty(len(values))
    errors[order] = np.abs(values[order] - np.repeat(values[order][starts + sizes // 2], sizes))
    return errors


def unavoidable_errors(pairs: GraphSet, target: Target) -> Array:
    """Return the errors of the best bounded model on the scored numbers of some pairs. Their mean is the *floor*."""
    scored = target.scored(pairs)
    classes = owners(pairs.counts_per(target.per)).astype(np.uint64) // 2
    if target.per != "graph":
        classes = hashed(classes) + item_colours(pairs, claimed_test(target), target.per)
    return np.column_stack([median_errors(classes[scored], column) for column in target.labels(pairs)[scored].T])


def certificate_faults(pair: GraphSet, target: Target) -> Faults:
    """Check the marks of a stored pair."""
    marked = target.scored(pair)
    colours = item_colours(pair, claimed_test(target), target.per).tolist()
    items = [
        item for item, mark in zip(zip(colours, label_list(pair, target), strict=True), marked, strict=True) if mark
    ]
    first = int(marked[: pair.counts_per(target.per)[0]].sum())
    ours, theirs = sorted(items[:first]), sorted(items[first:])
    if not items:
        yield "certificate", f"no {target.per} is certified"
    elif [colour for colour, _ in ours] != [colour for colour, _ in theirs]:
        yield "certificate", f"the certified {target.per}s of the two graphs differ in their colours"
    elif set(ours) & set(theirs) or not all(
        differ(a[1], b[1], target.claims.min_gap) for a, b in zip(ours, theirs, strict=True)
    ):
        yield "certificate", f"two certified {target.per}s of one colour have the same label"

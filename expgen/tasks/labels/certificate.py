"""The certificate of a pair whose labels are on nodes or links.

The certified nodes of one graph can be matched with those of the other, so that the test gives each two the same colour
and their labels differ. Two links are alike if their ends have the same colours, and both or neither is an edge.
A model that the test bounds gives each two one output, so it gets at most half of the certified items right.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array, hashed
from expgen.target import Target
from expgen.tasks.verifier import Faults
from expgen.wl import refinement
from expgen.wl.base import WLTest
from expgen.wl.registry import named_test, strongest

MASK = "certified_mask"


def claimed_test(target: Target) -> WLTest:
    return strongest([named_test(name) for name in target.claims.equivalent_under or ("1-wl",)])[0]


def item_colours(graphs: GraphSet, test: WLTest, per: str) -> Array:
    """Return a hash for each node or link, which is equal wherever the test cannot tell two of them apart."""
    if test.level == 1:
        colours = refinement.node_hashes(graphs)
    else:
        colours = np.concatenate([test.node_hashes(graph) for graph in graphs if graph.num_nodes])
    if per == "node":
        return colours
    ends = graphs.labelled_links.in_union(graphs.node_bounds)
    as_number = np.array([len(colours), 1])
    is_edge = np.isin(ends @ as_number, graphs.union().edges @ as_number)
    return np.asarray(hashed(colours[ends]).sum(axis=1) + is_edge)


def certified_mask(graphs: GraphSet, target: Target) -> Array:
    """Mark the certified nodes or links of some pairs."""
    colours = item_colours(graphs, claimed_test(target), target.per).tolist()
    items = list(zip(colours, target.labels(graphs).tolist(), strict=True))
    ends = np.cumsum([0, *graphs.counts_per(target.per)]).tolist()
    mask = np.zeros(len(items), bool)
    for start, middle, stop in zip(ends[::2], ends[1::2], ends[2::2], strict=False):
        ours, theirs = unmatched(items[start:middle], items[middle:stop])
        mask[[start + place for place in ours]] = True
        mask[[middle + place for place in theirs]] = True
    return mask


def unmatched(one: Sequence[tuple[Hashable, Hashable]], other: Sequence[tuple[Hashable, Hashable]]) -> list[list[int]]:
    """Return the places of the certified items in each of two graphs, given each item's colour and label.

    Items that the other graph has too, with the same colour and label, cancel. So the certificate never rests on how
    the nodes happen to be numbered.
    """
    surplus = Counter(one)
    surplus.subtract(other)
    by_colour: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, (items, sign) in enumerate(((one, 1), (other, -1))):
        for place, item in enumerate(items):
            if sign * surplus[item] > 0:
                surplus[item] -= sign
                by_colour[item[0]][side].append(place)
    matches = [match for ours, theirs in by_colour.values() for match in zip(ours, theirs, strict=False)]
    return [[ours for ours, _ in matches], [theirs for _, theirs in matches]]


def certificate_faults(pair: GraphSet, target: Target) -> Faults:
    """Check the marks of a stored pair."""
    marked = target.scored(pair)
    colours = item_colours(pair, claimed_test(target), target.per)[marked].tolist()
    labels = target.labels(pair)[marked].tolist()
    first = int(marked[: pair.counts_per(target.per)[0]].sum())
    if not colours:
        yield "certificate", f"no {target.per} is certified"
    elif Counter(colours[:first]) != Counter(colours[first:]):
        yield "certificate", f"the certified {target.per}s of the two graphs differ in their colours"
    else:
        items = list(zip(colours, labels, strict=True))
        if set(items[:first]) & set(items[first:]):
            yield "certificate", f"two certified {target.per}s of one colour have the same label"

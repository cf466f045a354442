"""Reading the labels of an item that has been through a user's transforms, which may have reordered it.

The labels, the mask of the scored labels and the model's input must all come from the same access to the item.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.pyg.items import label_name
from expgen.pyg.link_data import LINKS
from expgen.pyg.node_order import appended_nodes, is_renumbered, keeps_edges, own_graph
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.target import Target
from expgen.wl import equivalent


class ItemLabels(NamedTuple):
    values: Array  # in one dimension
    scored: Array  # for each graph, node or link, whether its label counts in the score


def labels_of(item: Any, stored: GraphSet, target: Target) -> ItemLabels:
    """Return an item's labels, without those of any nodes that the transforms added. `stored` holds its one graph."""
    name = label_name(target)
    if getattr(item, name, None) is None:
        raise ExpgenError(f"the transform removes {name}, so the labels cannot be matched with the model's input")
    values = _own_rows(item, name, stored[0], target).ravel()
    return ItemLabels(values, _scored(item, values, stored, target))


def _own_rows(item: Any, name: str, graph: Graph, target: Target) -> Array:
    rows = torch.as_tensor(getattr(item, name)).detach().cpu().double()
    if target.per_node and "adj" in item and "mask" in item:  # ToDense pads
        rows = rows[item.mask]
    elif target.per_node and appended_nodes(item, graph) and len(rows) == item.num_nodes:
        rows = rows[: graph.num_nodes]
    return rows.numpy()


def _scored(item: Any, values: Array, stored: GraphSet, target: Target) -> Array:
    mask, graph = target.scored(stored), stored[0]
    if not target.certified:
        return mask
    if target.per == "link" and keeps_edges(item, graph):  # a link is then known by its ends
        links = stored.labelled_links
        ours, certified = (_link_codes(ends, links.ordered) for ends in (_links_of(item), links.ends[mask]))
        return np.isin(ours, certified)
    if getattr(item, target.certified, None) is not None:
        return np.asarray(_own_rows(item, target.certified, graph, target).ravel() != 0)
    if keeps_edges(item, graph) or np.array_equal(values, target.labels(stored)):
        return mask
    raise ExpgenError(
        f"the transform changes the order of the {target.per}s and removes {target.certified}, which says which of "
        "them are scored: let it reorder that mask too"
    )


def _links_of(item: Any) -> Array:
    links = getattr(item, LINKS, None)
    if not isinstance(links, Tensor):
        raise ExpgenError(f"the transform removes {LINKS}, which says which links have the labels")
    return np.asarray(links.cpu().numpy().T)


def _link_codes(ends: Array, ordered: bool) -> Array:
    return np.asarray((ends if ordered else np.sort(ends, axis=1)).astype(np.int64) @ [1 << 32, 1])


def require_in_step(before: Any, after: Any, stored: GraphSet, target: Target) -> None:
    """Refuse transforms that reorder a graph's nodes or links, and leave their labels or their mask behind.

    `before` and `after` are the item on either side of the transforms.
    """
    if target.per == "graph":
        return
    ours, theirs = labels_of(before, stored, target), labels_of(after, stored, target)
    if ours.values.shape != theirs.values.shape or ours.scored.shape != theirs.scored.shape:
        return
    name = _left_behind(before, after, ours, theirs, stored[0], target)
    if name:
        example = "" if name == label_name(target) and target.per == "link" else ", as data.subgraph(order) does"
        raise ExpgenError(
            f"the transform reorders the {'nodes' if name == LINKS else f'{target.per}s'} and leaves {name} as it was, "
            f"so no score could be trusted: let it change {name} too{example}"
        )


def _left_behind(before: Any, after: Any, ours: ItemLabels, theirs: ItemLabels, graph: Graph, target: Target) -> str:
    """Return the name of an array that is unchanged, although it no longer marks the same places of the graph."""
    has_new_links = target.per == "link" and not np.array_equal(_links_of(before), _links_of(after))
    has_new_nodes = not np.array_equal(own_graph(before, graph).edges, own_graph(after, graph).edges)
    is_copy = is_renumbered(after, graph) if has_new_nodes else has_new_links
    if is_copy:
        arrays = [(label_name(target), ours.values, theirs.values), (target.certified, ours.scored, theirs.scored)]
        for name, old, new in arrays:
            marks = np.unique(old.reshape(len(ours.scored), -1), axis=0, return_inverse=True)[1].ravel()
            one, other = (_marked(item, graph, marks, target) for item in (before, after))
            if np.array_equal(old, new) and not equivalent(one, other):
                return LINKS if target.per == "link" and not has_new_links else str(name)
    # Whatever else a transform does to the graph, labels that are only reordered take their marks along.
    is_reordered = np.array_equal(np.sort(ours.values), np.sort(theirs.values))
    if target.certified and is_reordered and np.array_equal(ours.scored, theirs.scored):
        is_flipped = np.array_equal(ours.values, 1 - theirs.values)
        if not is_flipped and sorted(ours.values[ours.scored]) != sorted(theirs.values[theirs.scored]):
            return target.certified
    return ""


def _marked(item: Any, graph: Graph, marks: Array, target: Target) -> Graph:
    """Return the item's graph with the marks as colours. A link becomes a further node, joined to its two ends."""
    own = own_graph(item, graph)
    if target.per_node:
        return Graph(own.num_nodes, own.edges, marks)
    joins = {(end, own.num_nodes + number) for number, ends in enumerate(_links_of(item).tolist()) for end in ends}
    colours = np.concatenate([np.full(own.num_nodes, -1), marks])
    return Graph(len(colours), [*own.edges.tolist(), *joins], colours)

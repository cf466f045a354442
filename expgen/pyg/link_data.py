"""The PyG item of a link task.

PyG takes any array that is as long as the edges or the nodes for an attribute of those. Its transforms would then pad,
merge or reorder the links of each graph that happens to have as many links as arcs or as nodes.
"""

from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.data.storage import GlobalStorage

from expgen.target import MASK

LINKS = "edge_label_index"


def is_of_links(key: str) -> bool:
    return key == MASK or key.startswith(("edge_label", "link"))


class LinkStorage(GlobalStorage):
    def is_node_attr(self, key: str) -> bool:
        return not is_of_links(key) and bool(super().is_node_attr(key))

    def is_edge_attr(self, key: str) -> bool:
        return not is_of_links(key) and bool(super().is_edge_attr(key))


class LinkData(Data):
    """A graph with labelled links. `certified_mask` belongs to the links, as do the attributes whose names start with
    "edge_label" or "link".
    """

    def __init__(self, *arguments: Any, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.__dict__["_store"] = LinkStorage(self._store.to_dict(), _parent=self)

    def subgraph(self, subset: Tensor) -> Any:
        """As in PyG, but the links get the new numbers of their ends, and a link is left out if an end is."""
        result = super().subgraph(subset)
        kept = torch.arange(self.num_nodes, device=subset.device)[subset]
        new_names = kept.new_full((self.num_nodes,), -1)
        new_names[kept] = torch.arange(len(kept), device=subset.device)
        result[LINKS] = new_names[self[LINKS]]
        has_ends = (result[LINKS] >= 0).all(0)
        for key in filter(is_of_links, self.keys()):
            result[key] = result[key][:, has_ends] if key == LINKS else result[key][has_ends]
        return result


def as_link_data(item: Any) -> Any:
    """Return a plain `Data` that has links as a `LinkData`, and anything else as it is."""
    return LinkData(**item.to_dict()) if type(item) is Data and LINKS in item else item

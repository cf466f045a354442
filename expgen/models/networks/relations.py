"""How the built-in networks read the types and the directions of arcs."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor


@dataclass(frozen=True)
class Relations:
    """A *relation* is a type of arc, followed in one direction. Plain graphs have one relation."""

    types: int = 1
    directed: bool = False

    @property
    def count(self) -> int:
        return self.types * (1 + self.directed)

    def steps(self, batch: Any) -> tuple[Tensor, Tensor | None]:
        """Return the senders and the receivers of all messages, and the relation of each if there are several."""
        if self.count == 1:
            return batch.edge_index, None
        if not self.directed:
            return batch.edge_index, batch.edge_type
        both_ways = torch.cat([batch.edge_index, batch.edge_index.flip(0)], dim=1)
        return both_ways, torch.cat([batch.edge_type, batch.edge_type + self.types])

    def planes(self, batch: Any) -> Tensor:
        """Return whether v sends to w under each relation, as [graph, relation, v, w]."""
        (senders, receivers), relations = self.steps(batch)
        graphs, size = batch.batch[senders], int(batch.ptr.diff().max())
        planes = batch.x.new_zeros(len(batch.ptr) - 1, self.count, size, size)
        relations = torch.zeros_like(graphs) if relations is None else relations
        places = graphs, relations, senders - batch.ptr[graphs], receivers - batch.ptr[graphs]
        return planes.index_put(places, planes.new_ones(len(graphs)), accumulate=True)  # type: ignore[no-any-return]


ONE_RELATION = Relations()


def skeleton_of(planes: Tensor) -> Tensor:
    """Return the adjacency matrices [graph, v, w] without types, directions and loops."""
    return planes.amax(1).clamp(max=1) * (1 - torch.eye(planes.size(2)).to(planes))

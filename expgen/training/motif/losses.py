"""The auxiliary losses of a motif task, which teach a model where the parts of the pattern lie."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from expgen.graphs.colourful import Edges, in_copies
from expgen.graphs.graph import unchecked_graph
from expgen.graphs.graphset import GraphSet
from expgen.pyg.node_order import is_renumbered, keeps_edges, own_graph
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.support.options import spelled
from expgen.training.examples import Examples
from expgen.training.predicting import like
from expgen.wl import equivalent

_WEIGHT = 5


def _marks(examples: Examples, patterns: Sequence[Edges], train: Array) -> Array:
    """Return a row for each node up to the last training graph's, with a column for each part.

    An entry is 1 if the node lies in a copy of the part, 0 if it does not, and -1 if the part lacks the node's colour.
    """
    return in_copies(examples.graphs.take(np.arange(train.max() + 1)), patterns)


class NodeLoss:
    """For a model that scores each node: does the node lie in a copy of each part?"""

    def __init__(self, examples: Examples, patterns: Sequence[Edges], train: Array) -> None:
        self._examples = examples
        self._marks = _marks(examples, patterns, train)
        self._patterns = patterns

    def _marks_of(self, row: int, item: Any) -> Array:
        """Return the marks in the order that the transforms have given the graph's nodes."""
        graphs = self._examples.graphs
        graph = graphs[row]
        if not self._examples.is_transformed or keeps_edges(item, graph) or not is_renumbered(item, graph):
            return self._marks[graphs.nodes_of(row)]
        types = np.array(self._examples.target.node_types)
        columns = item.x[: graph.num_nodes].reshape(graph.num_nodes, -1)[:, : len(types)]
        renumbered = unchecked_graph(own_graph(item, graph).edges, types[columns.argmax(1).cpu().numpy()])
        if not equivalent(renumbered, graph):
            raise ExpgenError(
                "the transform reorders the nodes and changes x, so the node labels cannot follow: keep the node "
                f"types in the first columns of x, or pass {spelled('node_labels', False)}"
            )
        return in_copies(GraphSet.of([renumbered]), self._patterns)

    def __call__(self, scores: Tensor, rows: Array, items: list[Any]) -> Tensor:
        labels = torch.from_numpy(np.concatenate(list(map(self._marks_of, rows.tolist(), items))))
        logits = scores.reshape(len(labels), -1)
        if logits.size(1) > labels.size(1):  # two class scores
            logits = logits[:, 1:] - logits[:, :1]
        labels = like(labels, logits)
        return _WEIGHT * functional.binary_cross_entropy_with_logits(logits[labels >= 0], labels[labels >= 0])


class ShareLoss:
    """For a model that gives a row for each graph: what share of the graph's nodes lies in a copy of each part?

    The shares are standardised over the training graphs.
    """

    def __init__(self, examples: Examples, patterns: Sequence[Edges], train: Array) -> None:
        graphs, marks = examples.graphs, _marks(examples, patterns, train)
        shares = np.array([(marks[graphs.nodes_of(row)] == 1).mean(axis=0) for row in train])
        deviations = shares.std(axis=0)
        self._wanted = np.zeros((train.max() + 1, marks.shape[1]))
        self._wanted[train] = (shares - shares.mean(axis=0)) / np.where(deviations > 0, deviations, 1)

    def __call__(self, scores: Tensor, rows: Array, items: list[Any]) -> Tensor:
        return _WEIGHT * functional.mse_loss(scores, like(torch.from_numpy(self._wanted[rows]), scores))

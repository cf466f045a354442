"""The auxiliary losses of a motif task, which teach a model where the parts of the pattern lie.

Both take `marks`, which has a row for each node and a column for each part. An entry is 1 if the node lies in a copy of
the part, 0 if it does not, and -1 if the part lacks the node's colour.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array
from expgen.training.examples import Examples
from expgen.training.predicting import like


class NodeLoss:
    """For a model that scores each node: does the node lie in a copy of each part?"""

    def __init__(self, examples: Examples, marks: Array) -> None:
        self._examples = examples
        self._marks = marks

    def __call__(self, scores: Tensor, rows: Array) -> Tensor:
        labels = torch.from_numpy(self._marks[self._examples.nodes(rows)])
        logits = scores.reshape(len(labels), -1)
        if logits.size(1) > labels.size(1):  # two class scores
            logits = logits[:, 1:] - logits[:, :1]
        labels = like(labels, logits)
        return functional.binary_cross_entropy_with_logits(logits[labels >= 0], labels[labels >= 0])


class ShareLoss:
    """For a model that gives a row for each graph: what share of the graph's nodes lies in a copy of each part?

    The shares are standardised over the training graphs.
    """

    def __init__(self, graphs: GraphSet, marks: Array, train: Array) -> None:
        shares = np.array([(marks[graphs.nodes_of(row)] == 1).mean(axis=0) for row in train])
        deviations = shares.std(axis=0)
        self._wanted = np.zeros((train.max() + 1, marks.shape[1]))
        self._wanted[train] = (shares - shares.mean(axis=0)) / np.where(deviations > 0, deviations, 1)

    def __call__(self, scores: Tensor, rows: Array) -> Tensor:
        return functional.mse_loss(scores, like(torch.from_numpy(self._wanted[rows]), scores))


PartLoss = NodeLoss | ShareLoss

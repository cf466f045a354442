"""The loss of one training step."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from expgen.support.arrays import Array
from expgen.training.predicting import Predictor

_NODE_WEIGHT = 5


class Loss:
    def __init__(self, predictor: Predictor, train: Array, ranks_pairs: bool, node_labels: Array | None) -> None:
        """`node_labels` has a row for each node of the dataset, for the auxiliary loss. A label of -1 is left out."""
        self._predictor = predictor
        self._examples = predictor.examples
        self._node_labels = node_labels
        target = self._examples.target
        self._ranks_pairs = ranks_pairs and target.paired and target.per == "graph" and not target.values
        self._class_weights = None
        if target.metric == "rocauc":
            counts = np.bincount(self._examples.labels(train), minlength=self._examples.outputs)
            self._class_weights = torch.tensor(1 / np.maximum(counts, 1))

    def of_step(self, batches: Array) -> Tensor:
        """Run the model on one batch, or on the two batches over which some pairs are spread, and return the loss."""
        outputs, node_losses = [], []
        for rows in batches:
            outputs.append(self._predictor.logits(rows))
            node_losses.append(self._of_nodes(rows))
        logits, rows = torch.cat(outputs), batches.ravel()
        loss = self._of_labels(logits, rows, self._class_weights) + sum(node_losses) / len(batches)
        return loss + self._of_ranking(logits, rows) if self._ranks_pairs else loss

    def of_validation(self, logits: Tensor, rows: Array) -> float:
        return float(self._of_labels(logits, rows, None))

    def _of_labels(self, outputs: Tensor, rows: Array, class_weights: Tensor | None) -> Tensor:
        wanted = self._predictor.wanted(rows)
        if self._examples.target.values:
            return functional.l1_loss(outputs, _like(wanted, outputs))
        wanted = wanted.to(outputs.device)
        loss = functional.cross_entropy(
            outputs, wanted, None if class_weights is None else _like(class_weights, outputs)
        )
        if self._examples.target.certified:  # those nodes or links are few, and they alone are scored
            scored = torch.from_numpy(np.flatnonzero(self._examples.scored(rows))).to(outputs.device)
            loss = loss + functional.cross_entropy(outputs[scored], wanted[scored])
        return loss

    def _of_ranking(self, logits: Tensor, rows: Array) -> Tensor:
        """Push each graph's lead for its own class above its partner's. That cancels all that the two graphs share."""
        own = self._predictor.wanted(rows).to(logits.device)[:, None]
        partners = own.view(2, -1).flip(0).reshape(-1, 1)
        leads = logits.gather(1, own) - logits.gather(1, partners)
        return functional.softplus(-leads.view(2, -1).sum(0)).mean()

    def _of_nodes(self, rows: Array) -> Tensor | float:
        """Return the loss of the node scores that the model's last call gave beside its graph scores."""
        if self._node_labels is None:
            return 0.0
        labels = torch.from_numpy(self._node_labels[self._examples.nodes(rows)])
        logits = self._predictor.instance.further[0].reshape(len(labels), -1)
        if logits.size(1) > labels.size(1):  # two class scores
            logits = logits[:, 1:] - logits[:, :1]
        labels = _like(labels, logits)
        return _NODE_WEIGHT * functional.binary_cross_entropy_with_logits(logits[labels >= 0], labels[labels >= 0])


def _like(values: Tensor, other: Tensor) -> Tensor:
    """Convert before moving, since not every device has float64."""
    return values.to(other.dtype).to(other.device)

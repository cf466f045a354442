"""The loss of one training step."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from expgen.support.arrays import Array
from expgen.training.predicting import Prediction, Predictor, like

FurtherLoss = Callable[[Tensor, Array, list[Any]], Tensor]
"""A protocol's own loss, of a model's further scores, the rows of the graphs, and their items."""


class Loss:
    def __init__(self, predictor: Predictor, train: Array, ranks_pairs: bool, further_loss: FurtherLoss | None) -> None:
        self._predictor = predictor
        self._examples = predictor.examples
        self._further_loss = further_loss
        target = self._examples.target
        self._ranks_pairs = ranks_pairs and target.has_paired_classes
        self._class_weights = None
        if target.metric == "rocauc":
            counts = np.bincount(self._examples.labels(train), minlength=self._examples.outputs)
            self._class_weights = torch.tensor(1 / np.maximum(counts, 1))

    def of_step(self, batches: Array) -> Tensor:
        """Run the model on one batch, or on the two batches over which some pairs are spread, and return the loss."""
        predictions, further_losses = [], []
        for rows in batches:
            drawn = self._examples.drawn(rows)
            predictions.append(self._predictor.on_batch(rows, drawn))
            further_losses.append(self._of_further_scores(rows, drawn.items))
        prediction = Prediction.joined(predictions)
        loss = self._of_labels(prediction, self._class_weights) + sum(further_losses) / len(batches)
        return loss + self._of_ranking(prediction) if self._ranks_pairs else loss

    def of_validation(self, prediction: Prediction) -> float:
        return float(self._of_labels(prediction, None))

    def _of_labels(self, prediction: Prediction, class_weights: Tensor | None) -> Tensor:
        outputs, wanted = prediction.logits, self._predictor.wanted(prediction.labels)
        if self._examples.target.values:
            return functional.l1_loss(outputs, like(wanted, outputs))
        wanted = wanted.to(outputs.device)
        loss = functional.cross_entropy(
            outputs, wanted, None if class_weights is None else like(class_weights, outputs)
        )
        if self._examples.target.certified:  # those nodes or links are few, and they alone are scored
            scored = torch.from_numpy(np.flatnonzero(prediction.scored)).to(outputs.device)
            loss = loss + functional.cross_entropy(outputs[scored], wanted[scored])
        return loss

    def _of_ranking(self, prediction: Prediction) -> Tensor:
        """Push each graph's lead for its own class above its partner's. That cancels all that the two graphs share."""
        logits = prediction.logits
        own = self._predictor.wanted(prediction.labels).to(logits.device)[:, None]
        partners = own.view(2, -1).flip(0).reshape(-1, 1)
        leads = logits.gather(1, own) - logits.gather(1, partners)
        return functional.softplus(-leads.view(2, -1).sum(0)).mean()

    def _of_further_scores(self, rows: Array, items: list[Any]) -> Tensor | float:
        """Return the loss of the scores that the model's last call gave beside its class scores."""
        if self._further_loss is None:
            return 0.0
        return self._further_loss(self._predictor.instance.further[0], rows, items)

"""Reading a model's outputs as predictions, and scoring the predictions."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from expgen.data import metrics
from expgen.data.metrics import Shares
from expgen.models.calling import Instance
from expgen.models.randomness import private_randomness
from expgen.models.weights import set_mode
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.training.batches import shuffled_batches
from expgen.training.examples import Drawn, Examples

_EVALUATION_NODES = 1200  # in one batch. A model on pairs of nodes slows down on more
_SINGLE_ROUNDING = 1e-4  # the relative error that a deep model may have in float32


def as_class_scores(outputs: Tensor, examples: Examples) -> Tensor:
    """Return the outputs with a column for each class that occurs, or for each value."""
    target, columns = examples.target, outputs.size(1)
    if columns == examples.outputs:
        return outputs
    if not target.values and columns == 1 and examples.outputs == 2:
        return torch.cat([torch.zeros_like(outputs), outputs], dim=1)
    if not target.values and columns == target.classes > examples.classes.max() and examples.classes.min() >= 0:
        return outputs[:, examples.classes]  # some of the dataset's classes never occur
    what = "number for each of the {} values" if target.values else "score for each of the {} classes"
    advice = "a builder that takes out_channels is given that number"
    raise ExpgenError(f"the model must give a {what.format(examples.outputs)}, not {columns}: {advice}")


def like(values: Tensor, outputs: Tensor) -> Tensor:
    """Give values the type and the device of a model's outputs."""
    return values.to(outputs.dtype).to(outputs.device)  # in this order, since not every device has float64


class Prediction(NamedTuple):
    """A model's class scores or values, with the labels of the items that it got."""

    logits: Tensor
    labels: Array
    scored: Array

    @classmethod
    def joined(cls, parts: list["Prediction"]) -> "Prediction":
        logits, labels, scored = zip(*parts, strict=True)
        return cls(torch.cat(logits), np.concatenate(labels), np.concatenate(scored))


class Predictor:
    """Predicts with one model.

    The model gives a value as so many standard deviations from the mean of the rows `train`.
    """

    def __init__(self, examples: Examples, instance: Instance, train: Array) -> None:
        self.examples = examples
        self.instance = instance
        self.trained_on = train  # the rows that give batch norm its statistics
        self._target = examples.target
        self.metric = examples.target.metric
        if self._target.values:
            self._set_scale(examples.labels(train))
        # In float64, the changing order of a GPU's sums cannot pass for randomness.
        with private_randomness(0), instance.evaluating(instance.precise):
            first, second = (self.on_batch(train[:4]).logits for _ in range(2))
        if self._target.per != "graph":  # a transform that only reorders the nodes or links makes no model random
            first, second = first.sort(0).values, second.sort(0).values
        self.is_random = bool((first - second).abs().max() > _SINGLE_ROUNDING * first.abs().max().clamp(min=0.1))

    def _set_scale(self, known: Array) -> None:
        # A model whose outputs cannot be negative gives its deviations from 0 instead.
        self._centre = 0 if self.instance.is_never_negative else known.mean(axis=0)
        self._deviations = known.std(axis=0)
        if not self._target.has_fixed_scale:
            statistics = {name: {"std": std} for name, std in zip(self._target.values, self._deviations, strict=True)}
            self._target = replace(self._target, statistics=statistics)
        if not self._deviations.any():
            self.metric = "mae"

    def on_batch(self, rows: Array, drawn: Drawn | None = None) -> Prediction:
        """Run the model on one batch, in the mode that the model is in."""
        examples = self.examples
        items, labels, scored = drawn or examples.drawn(rows)
        return Prediction(as_class_scores(self.instance(items, examples.sizes(rows)), examples), labels, scored)

    def wanted(self, labels: Array) -> Tensor:
        """The labels, in the form of the model's outputs."""
        if self._target.values:
            labels = (labels - self._centre) / np.where(self._deviations > 0, self._deviations, 1)
        return torch.from_numpy(labels)

    def predict(self, rows: Array) -> Prediction:
        """Predict in eval mode.

        A deterministic model runs in float64 and is rounded, so that rounding cannot separate a pair.
        """
        examples = self.examples
        mode = self.instance.mode if self.is_random else self.instance.precise
        steps = shuffled_batches(rows, self._target.graphs_per_item, self._graphs_at_once(rows))
        with self.instance.evaluating(mode):
            self._refresh_batch_norm()
            found = Prediction.joined([self.on_batch(batch) for batches in steps for batch in batches])
        order = examples.label_rows(np.concatenate([batches.ravel() for batches in steps]))
        places = np.argsort(order)[np.argsort(np.argsort(examples.label_rows(rows)))]
        logits = found.logits.cpu()[places]
        if mode.dtype == torch.float64:
            logits = logits.round(decimals=6)
        elif self._target.paired and self._target.per == "graph" and not self.is_random:
            logits = _without_rounding_gaps(logits)
        return Prediction(logits, found.labels[places], found.scored[places])

    def _graphs_at_once(self, rows: Array) -> int:
        return max(1, _EVALUATION_NODES // int(self.examples.num_nodes[rows].max()))

    def _refresh_batch_norm(self) -> None:
        """Compute batch norm's statistics afresh.

        Running averages lag behind the weights, most where features hardly vary.
        """
        module = self.instance.module
        train = self.trained_on
        set_mode(module, True)
        norms = [norm for norm in module.modules() if isinstance(norm, nn.modules.batchnorm._BatchNorm)]
        norms = [norm for norm in norms if norm.training and norm.track_running_stats]
        for norm in norms:
            norm.reset_running_stats()
            norm.momentum = None
        if norms:
            with private_randomness(0):
                size = max(2, self._graphs_at_once(train))
                batches = self.examples.protocol.refresh_batches
                sample = train[torch.randperm(len(train))[: batches * size].numpy()]
                for rows in np.array_split(sample, max(1, len(sample) // size)):
                    self.on_batch(rows)
        for norm in norms:
            # On regular graphs a channel can be constant, and then each layer would magnify rounding 300 times.
            mean = norm.get_buffer("running_mean")
            variance = norm.get_buffer("running_var")
            variance[variance <= 1e-12 * (1 + mean.square())] = 1
        set_mode(module, False)

    def shares(self, prediction: Prediction, rows: Array) -> Shares:
        examples = self.examples
        guess = prediction.logits.double().numpy()
        if self._target.values:
            guess = guess * self._deviations + self._centre
        arrays = prediction.labels, guess, examples.units(rows), examples.subsets(rows)
        shares = metrics.shares_of(self._target, *(array[prediction.scored] for array in arrays))
        return metrics.by_start(shares, examples.starts_of_units(rows))

    def constant_score(self, rows: Array) -> float:
        """The score of the best prediction that ignores the graph."""
        labels, scored = self.examples.labels(rows), self.examples.scored(rows)
        if self._target.values:
            shares = self.shares(Prediction(torch.zeros(labels.shape), labels, scored), rows)
            return metrics.means(shares)[f"constant_{self.metric}"]
        if self.metric == "rocauc":
            return 0.5
        return float(np.bincount(labels[scored]).max() / scored.sum())


def _without_rounding_gaps(logits: Tensor) -> Tensor:
    """Give both graphs of a pair one output, where their outputs differ by no more than rounding in float32."""
    pairs = logits.view(-1, 2, logits.size(1))
    gaps = (pairs[:, 0] - pairs[:, 1]).abs().amax(1)
    is_close = gaps <= _SINGLE_ROUNDING * pairs.abs().amax((1, 2)).clamp(min=0.1)
    return torch.where(is_close[:, None, None], pairs[:, :1], pairs).view_as(logits)

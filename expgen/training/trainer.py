"""Training one model: validation alone chooses among epochs and attempts, and the test sets are read once."""

import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from expgen.data import metrics
from expgen.graphs.splits import Parts
from expgen.models.calling import Instance, NotFiniteError
from expgen.models.checks import depends_on_batch
from expgen.models.training_settings import TrainingSettings
from expgen.models.weights import borrowed, checkpoint, set_mode, tensors_of
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError, called
from expgen.support.options import spelled
from expgen.text.terminal import Report
from expgen.training.batches import shuffled_batches
from expgen.training.examples import Examples
from expgen.training.predicting import Predictor

TEST_DRAWS = 5

_WARM_UP = 0.05  # the share of training in which the rate rises
_BEGUN, _FINISHED, _SOLVED = 0.6, 0.975, 0.995  # validation accuracies
_FIRST_FINISH, _BETWEEN_FINISHES = 3, 2  # epochs
_FINISHING_RATE = 0.4  # of the attempt's rate
_NODE_WEIGHT = 5
_LARGEST_PRECONDITIONED = 512
_DIVERGED_LOSS = 100  # guessing has a loss of 1 to 5
_BATCH_NOTE = (
    "in eval mode, its output for a graph depends on the other graphs in the batch. Look for a mean over padding, a "
    "sequence layer without batch_first=True, or a norm over the whole batch. Batches are drawn so that it gains "
    "nothing from this"
)


class _Validation(NamedTuple):
    score: float
    ends_training: bool  # because validation is solved, or the time is up
    is_blind: bool  # whether both graphs of every pair got one output


class _Best(NamedTuple):
    merit: tuple[float, float]  # the highest is scored
    score: float
    epoch: float
    rate: float
    trained_on: Array
    restore: Callable[[], None]


class Trainer:
    def __init__(
        self,
        examples: Examples,
        instance: Instance,
        training: TrainingSettings,
        parts: Parts,
        node_labels: Array | None,
    ) -> None:
        """`node_labels` has a row for each node of the dataset, for the auxiliary loss. A label of -1 is left out."""
        self.examples, self.instance, self.training, self.parts = examples, instance, training, parts
        self._node_labels, self._curve, self._started = node_labels, list[Json](), time.monotonic()
        self._best: _Best | None = None
        self.target, self.warnings, self._class_weights = examples.target, list[str](), None
        self.predictor = Predictor(examples, instance, parts["train"])
        if self.target.metric == "rocauc":
            counts = np.bincount(examples.labels(parts["train"]), minlength=examples.outputs)
            self._class_weights = torch.tensor(1 / np.maximum(counts, 1))

    def run(self, report: Report, seems_blind: bool, checks_batches: bool) -> Json:
        """Train and test the model. For each test set, the result's `shares` has the scores of its items in each draw.

        `seems_blind` says that the untrained model separated no validation pair. If the model still gives both graphs
        of each such pair one output after a whole epoch, it has nothing to learn from, and training stops.
        """
        module, predictor = self.instance.module, self.predictor
        start = hash(tuple(float(tensor.detach().double().sum()) for tensor in tensors_of(module)))
        # If the function hands out one object again and again, no fold may start from another's weights.
        with borrowed(module, self.instance.dtype, self.training.device):
            at_first = checks_batches and self._depends_on_batch()  # training can saturate the layer that mixes graphs
            record = self._train(report, seems_blind)
            self.warnings += [_BATCH_NOTE] if at_first or (checks_batches and self._depends_on_batch()) else []
            tests = {name: rows for name, rows in list(self.parts.items())[2:] if self._can_score(rows)}
            # A randomised model's score is the mean of single draws, never a vote among them.
            draws = range(TEST_DRAWS if predictor.is_random else 1)
            shares = {
                name: [predictor.shares(predictor.predict(rows), rows) for _ in draws] for name, rows in tests.items()
            }
        scores = {name: list(map(metrics.means, found)) for name, found in shares.items()}
        record["test"] = {
            name: {m: float(np.mean([s[m] for s in found])) for m in found[0]} for name, found in scores.items()
        }
        record["constant"] = {name: predictor.constant_score(rows) for name, rows in tests.items()}
        return {"record": record, "shares": shares, "start": start, "metric": predictor.metric}

    def _can_score(self, rows: Array) -> bool:
        return len(np.unique(self.examples.labels(rows))) > (self.target.metric == "rocauc")

    def _depends_on_batch(self) -> bool:
        rows = np.concatenate([self.examples.extremes, self.examples.rows[:: len(self.examples.rows) // 3 + 1]])
        return depends_on_batch(self.instance, self.examples.items(rows), self.examples.sizes(rows))

    def _train(self, report: Report, seems_blind: bool) -> Json:
        """Train the model, and leave it with the weights of the validation that is to be scored."""
        self._started, loss = time.monotonic(), 0.0
        for rate, epochs in self.training.attempts:
            restart = checkpoint(self.instance.module)
            try:
                is_over, loss = self._attempt(rate, epochs, report, seems_blind), self._curve[-1]["train_loss"]
            except NotFiniteError:
                is_over, loss = False, math.inf
            if is_over:
                break
            # The next attempt goes on with a model that has begun to learn, and otherwise it starts again.
            (self._best.restore if self._best and self._best.score >= _BEGUN else restart)()
        if (best := self._best) is None:
            raise ExpgenError(f"the model gave NaN or infinity at once, so training diverged: {_lower_rate()}")
        if loss > _DIVERGED_LOSS:
            self.warnings.append(f"training diverged, and an epoch before that is scored: {_lower_rate()}")
        best.restore()
        self.predictor.trained_on, seconds = best.trained_on, round(time.monotonic() - self._started, 1)
        chosen = {"best_epoch": best.epoch, "valid": best.score, "learning_rate": best.rate}
        return chosen | {"epochs": self._epoch, "seconds": seconds, "curve": self._curve}

    @property
    def _epoch(self) -> float:
        """The epochs that all attempts have used so far."""
        return self._curve[-1]["epoch"] if self._curve else 0

    def _attempt(self, rate: float, epochs: int, report: Report, seems_blind: bool) -> bool:
        """Train on all the training graphs, and return whether training is over."""
        next_finish = _FIRST_FINISH if self.training.finishing_passes and self.training.stop_early else math.inf
        for found in self._training(self.parts["train"], rate, epochs, report):
            if found.ends_training or (seems_blind and self._epoch == 1 and found.is_blind):
                return True
            if found.score >= _BEGUN and self._epoch >= next_finish:
                if self._finish(rate * _FINISHING_RATE, report):
                    return True
                next_finish = self._epoch + _BETWEEN_FINISHES
        return False

    def _finish(self, rate: float, report: Report) -> bool:
        """Train on the certified pairs alone, and return whether that did the job. If it did not, it is undone.

        The easier pairs get a model started, but they are smaller than the test pairs. A model that goes on with them
        keeps mistaking large graphs without a copy for graphs with one.
        """
        rows, undo, scores = self.parts["train"], checkpoint(self.instance.module), [0.0]
        for found in self._training(
            rows[self.examples.is_certified[rows]], rate, self.training.finishing_passes, report
        ):
            if found.ends_training:
                return True
            scores.append(found.score)
        undo()
        return max(scores) >= _FINISHED

    def _training(self, rows: Array, rate: float, passes: int, report: Report) -> Iterator[_Validation]:
        """Pass over these training graphs under one schedule, and yield each validation.

        A pass over a part of the training graphs counts as that part of an epoch.
        """
        training, optimiser, share = self.training, self._optimiser(), len(rows) / len(self.parts["train"])
        for finished in range(passes if len(rows) else 0):
            steps = shuffled_batches(rows, self.target.graphs_per_item, training.batch_size)
            stretches = np.array_split(np.arange(len(steps)), min(math.ceil(training.validations * share), len(steps)))
            for numbers in stretches:
                set_mode(self.instance.module, True)
                losses: list[float] = []
                for number in numbers.tolist():
                    # The rate decays with whichever runs out first, epochs or time.
                    done = max((finished + number / len(steps)) / passes, self._time_used)
                    if losses and done >= 1:
                        break
                    rise = min(1, done / _WARM_UP + 0.01) if training.schedule == "warm-up" else 1
                    decay = 1 if training.schedule == "constant" else (1 + math.cos(math.pi * min(done, 1))) / 2
                    optimiser.param_groups[0]["lr"] = rate * rise * decay
                    losses.append(self._step(optimiser, steps[number]))
                epoch = _tidied(self._epoch + share / len(stretches))
                yield self._validation(epoch, float(np.mean(losses)), rate, rows, report)

    @property
    def _time_used(self) -> float:
        return (time.monotonic() - self._started) / (self.training.time_budget or math.inf)

    def _validation(self, epoch: float, loss: float, rate: float, trained_on: Array, report: Report) -> _Validation:
        """Validate the model, add the result to the curve, and keep the weights if they are the best so far."""
        predictor, rows, training = self.predictor, self.parts["valid"], self.training
        predictor.trained_on = trained_on
        logits = predictor.predict(rows)
        score = metrics.means(predictor.shares(logits, rows))[predictor.metric]
        rank = {"best": -score if self.target.values else score, "last": epoch, "lowest loss": 0}[training.scored]
        merit = rank, -float(self._loss(logits, rows))
        if self._best is None or merit > self._best.merit:
            self._best = _Best(merit, score, epoch, rate, trained_on, checkpoint(self.instance.module))
        self._curve.append({"epoch": epoch, "train_loss": round(loss, 5), "valid": round(score, 5)})
        budget = max(math.ceil(epoch), sum(epochs for _, epochs in training.attempts))
        report("epoch", epoch, budget, f"loss {loss:.3g}, validation {metrics.score_text(predictor.metric, score)}")
        may_stop = training.stop_early and predictor.metric == "accuracy" and not predictor.is_random
        # Features in float32, such as PyG's encodings, leave rounding error in the outputs.
        is_blind = self.target.paired and torch.allclose(logits[::2], logits[1::2], rtol=0, atol=1e-3)
        return _Validation(score, (may_stop and score >= _SOLVED) or self._time_used >= 1, is_blind)

    def _optimiser(self) -> torch.optim.Optimizer:
        weights = [weight for weight in self.instance.module.parameters() if weight.requires_grad]
        if self.training.optimiser == "adam":
            return torch.optim.Adam(weights, foreach=True)
        # SOAP (Vyas et al. 2024) magnifies the faint directions of the gradient, in which a pair's graphs differ.
        from pytorch_optimizer import SOAP

        return SOAP(weights, betas=(0.9, 0.99), weight_decay=0, max_precondition_dim=_LARGEST_PRECONDITIONED)

    def _step(self, optimiser: torch.optim.Optimizer, batches: Array) -> float:
        outputs = [(self.predictor.logits(rows), self._node_loss(rows)) for rows in batches]
        logits = torch.cat([scores for scores, _ in outputs])
        loss = self._loss(logits, batches.ravel(), self._class_weights) + sum(by for _, by in outputs) / len(batches)
        if self.target.paired and self.training.ranking_loss:
            # Ranking a pair's two graphs cancels all that they share, which is nearly everything.
            signs = (2 * self.predictor.wanted(batches.ravel()) - 1).to(logits)
            loss = loss + functional.softplus(-((logits[:, 1] - logits[:, 0]) * signs).view(2, -1).sum(0)).mean()
        optimiser.zero_grad()
        called("the backward pass", loss.backward)
        if not nn.utils.clip_grad_norm_(self.instance.module.parameters(), 1.0, foreach=True).isfinite():
            raise NotFiniteError("the gradient is NaN or infinite")
        optimiser.step()
        return loss.item()

    def _node_loss(self, rows: Array) -> Tensor | float:
        """The loss of the node scores that the model's last call gave beside its graph scores."""
        if self._node_labels is None:
            return 0.0
        scores, labels = self.instance.further[0], torch.from_numpy(self._node_labels[self.examples.nodes(rows)])
        logits = scores.reshape(len(labels), -1)
        logits = logits[:, 1:] - logits[:, :1] if logits.size(1) > labels.size(1) else logits  # two class scores
        labels = labels.to(logits)
        return _NODE_WEIGHT * functional.binary_cross_entropy_with_logits(logits[labels >= 0], labels[labels >= 0])

    def _loss(self, outputs: Tensor, rows: Array, class_weights: Tensor | None = None) -> Tensor:
        wanted = self.predictor.wanted(rows).to(outputs.device)
        if self.target.values:
            return functional.l1_loss(outputs, wanted.to(outputs))
        return functional.cross_entropy(outputs, wanted, None if class_weights is None else class_weights.to(outputs))


def _tidied(epoch: float) -> float:
    """Round a sum of fractions of an epoch, so that whole epochs come out as whole numbers."""
    return round(epoch) if abs(epoch - round(epoch)) < 0.015 else round(epoch, 2)


def _lower_rate() -> str:
    return f"lower {spelled('learning_rate').rstrip('=')}"

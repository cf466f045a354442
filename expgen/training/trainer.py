"""Training one model: validation alone chooses among epochs and attempts, and the test sets are read once."""

import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from expgen import metrics
from expgen.arrays import Array
from expgen.errors import ExpgenError, called
from expgen.models.calling import Instance, NotFiniteError
from expgen.models.checks import depends_on_batch
from expgen.models.recipe import Recipe
from expgen.models.weights import borrowed, checkpoint, set_mode, tensors_of
from expgen.options import spelled
from expgen.splits import Parts
from expgen.store.manifest import Json
from expgen.terminal import Report
from expgen.training.batches import shuffled_batches
from expgen.training.examples import Examples
from expgen.training.predicting import Predictor

TEST_DRAWS = 5

_WARM_UP = 0.05  # the share of training in which the rate rises
_BEGUN, _SOLVED = 0.6, 0.995  # validation accuracies
_NODE_WEIGHT = 5
_LARGEST_PRECONDITIONED = 512
_DIVERGED_LOSS = 100  # guessing has a loss of 1 to 5
_BATCH_NOTE = (
    "in eval mode, its output for a graph depends on the other graphs in the batch. Look for a mean over padding, a "
    "sequence layer without batch_first=True, or a norm over the whole batch. Batches are drawn so that it gains "
    "nothing from this"
)


class _Validation(NamedTuple):
    merit: tuple[float, float]  # the highest is scored
    score: float
    is_solved: bool
    is_blind: bool  # whether both graphs of every pair got one output


class _Best(NamedTuple):
    merit: tuple[float, float]
    score: float
    epoch: float
    rate: float
    restore: Callable[[], None]


class Trainer:
    def __init__(
        self, examples: Examples, instance: Instance, recipe: Recipe, parts: Parts, node_labels: Array | None
    ) -> None:
        """`node_labels` has a row for each node of the dataset, for the auxiliary loss. A label of -1 is left out."""
        self.examples, self.instance, self.recipe, self.parts = examples, instance, recipe, parts
        self._node_labels = node_labels
        self.target, self.warnings, self._class_weights = examples.target, list[str](), None
        self.predictor = Predictor(examples, instance, parts["train"])
        if self.target.metric == "rocauc":
            counts = np.bincount(examples.labels(parts["train"]), minlength=examples.outputs)
            self._class_weights = torch.tensor(1 / np.maximum(counts, 1))

    def run(self, report: Report, seems_blind: bool) -> Json:
        """Train and test the model. For each test set, the result's `shares` has the scores of its items in each draw.

        `seems_blind` says that the untrained model separated no validation pair. If the model still gives both graphs
        of each such pair one output after a whole epoch, it has nothing to learn from, and training stops.
        """
        module, predictor = self.instance.module, self.predictor
        start = hash(tuple(float(tensor.detach().double().sum()) for tensor in tensors_of(module)))
        # If the function hands out one object again and again, no fold may start from another's weights.
        with borrowed(module, self.instance.dtype, self.recipe.device):
            at_first = self._depends_on_batch()  # training can saturate the layer that mixes the graphs
            record = self._train(report, seems_blind)
            self.warnings += [_BATCH_NOTE] if at_first or self._depends_on_batch() else []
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
        recipe, module, metric = self.recipe, self.instance.module, self.predictor.metric
        budget, started = sum(epochs for _, epochs in recipe.attempts), time.monotonic()
        curve, best, is_over = list[Json](), None, False
        for rate, epochs in recipe.attempts:
            restart, earlier = checkpoint(module), curve[-1]["epoch"] if curve else 0
            try:
                for done, loss in self._training(rate, epochs, started):
                    found = self._validation(epoch := earlier + done)
                    curve.append({"epoch": epoch, "train_loss": round(loss, 5), "valid": round(found.score, 5)})
                    report(
                        "epoch", epoch, budget, f"loss {loss:.3g}, validation {metrics.score_text(metric, found.score)}"
                    )
                    if best is None or found.merit > best.merit:
                        best = _Best(found.merit, found.score, epoch, rate, checkpoint(module))
                    is_late = time.monotonic() - started >= (recipe.time_budget or math.inf)
                    if is_over := is_late or found.is_solved or (seems_blind and epoch == 1 and found.is_blind):
                        break
            except NotFiniteError:
                loss = math.inf
            if is_over:
                break
            # The next attempt goes on with a model that has begun to learn, and otherwise it starts again.
            (best.restore if best and best.score >= _BEGUN else restart)()
        if best is None:
            raise ExpgenError(f"the model gave NaN or infinity at once, so training diverged: {_lower_rate()}")
        if loss > _DIVERGED_LOSS:
            self.warnings.append(f"training diverged, and an epoch before that is scored: {_lower_rate()}")
        best.restore()
        chosen = {"best_epoch": best.epoch, "valid": best.score, "learning_rate": best.rate}
        return chosen | {"epochs": curve[-1]["epoch"], "seconds": round(time.monotonic() - started, 1), "curve": curve}

    def _validation(self, epoch: float) -> _Validation:
        predictor, rows = self.predictor, self.parts["valid"]
        logits = predictor.predict(rows)
        score = metrics.means(predictor.shares(logits, rows))[predictor.metric]
        merit = {"best": -score if self.target.values else score, "last": epoch, "lowest loss": 0}[self.recipe.scored]
        may_stop = self.recipe.stop_early and predictor.metric == "accuracy" and not predictor.is_random
        # Features in float32, such as PyG's encodings, leave rounding error in the outputs.
        is_blind = self.target.paired and torch.allclose(logits[::2], logits[1::2], rtol=0, atol=1e-3)
        return _Validation((merit, -float(self._loss(logits, rows))), score, may_stop and score >= _SOLVED, is_blind)

    def _training(self, rate: float, epochs: int, started: float) -> Iterator[tuple[float, float]]:
        """Train for one attempt. At each validation, yield the epochs so far and the recent mean loss."""
        recipe, optimiser = self.recipe, self._optimiser()
        for epoch in range(epochs):
            steps = shuffled_batches(self.parts["train"], self.target.graphs_per_item, recipe.batch_size)
            stretches = np.array_split(np.arange(len(steps)), min(recipe.validations, len(steps)))
            for stretch, numbers in enumerate(stretches, 1):
                set_mode(self.instance.module, True)
                losses: list[float] = []
                for number in numbers.tolist():
                    # The rate decays with whichever runs out first, epochs or time.
                    time_used = (time.monotonic() - started) / (recipe.time_budget or math.inf)
                    done = max((epoch + number / len(steps)) / epochs, time_used)
                    if losses and done >= 1:
                        break
                    rise = min(1, done / _WARM_UP + 0.01) if recipe.schedule == "warm-up" else 1
                    decay = 1 if recipe.schedule == "constant" else (1 + math.cos(math.pi * min(done, 1))) / 2
                    optimiser.param_groups[0]["lr"] = rate * rise * decay
                    losses.append(self._step(optimiser, steps[number]))
                yield (
                    epoch + 1 if stretch == len(stretches) else round(epoch + stretch / len(stretches), 2),
                    float(np.mean(losses)),
                )

    def _optimiser(self) -> torch.optim.Optimizer:
        weights = [weight for weight in self.instance.module.parameters() if weight.requires_grad]
        if self.recipe.optimiser == "adam":
            return torch.optim.Adam(weights, foreach=True)
        # SOAP (Vyas et al. 2024) magnifies the faint directions of the gradient, in which a pair's graphs differ.
        from pytorch_optimizer import SOAP

        return SOAP(weights, betas=(0.9, 0.99), weight_decay=0, max_precondition_dim=_LARGEST_PRECONDITIONED)

    def _step(self, optimiser: torch.optim.Optimizer, batches: Array) -> float:
        outputs = [(self.predictor.logits(rows), self._node_loss(rows)) for rows in batches]
        logits = torch.cat([scores for scores, _ in outputs])
        loss = self._loss(logits, batches.ravel(), self._class_weights) + sum(by for _, by in outputs) / len(batches)
        if self.target.paired and self.recipe.ranking_loss:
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


def _lower_rate() -> str:
    return f"lower {spelled('learning_rate').rstrip('=')}"

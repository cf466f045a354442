"""Training one model: the epoch is selected on validation, and only that epoch sees the test sets."""

import math
import time

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from expgen import metrics
from expgen.arrays import Array
from expgen.errors import ExpgenError, called
from expgen.models.calling import Instance, NotFiniteError
from expgen.models.checks import depends_on_batch
from expgen.models.weights import borrowed, checkpoint, set_mode, tensors_of
from expgen.options import spelled
from expgen.splits import Parts
from expgen.store.manifest import Json
from expgen.terminal import Report
from expgen.training.batches import shuffled_batches
from expgen.training.examples import Examples
from expgen.training.predicting import Predictor
from expgen.training.recipe import Recipe

TEST_DRAWS = 5

_WARM_UP = 0.05  # the share of training in which the rate rises
_DIVERGED_LOSS = 100  # guessing has a loss of 1 to 5
_BATCH_NOTE = (
    "in eval mode, its output for a graph depends on the other graphs in the batch. Look for a mean over padding, a "
    "sequence layer without batch_first=True, or a norm over the whole batch. Batches are drawn so that it gains "
    "nothing from this"
)


class Trainer:
    def __init__(self, examples: Examples, instance: Instance, recipe: Recipe, parts: Parts) -> None:
        self.examples, self.instance, self.recipe, self.parts = examples, instance, recipe, parts
        self.target, self.warnings, self._class_weights = examples.target, list[str](), None
        self.predictor = Predictor(examples, instance, parts["train"])
        if self.target.metric == "rocauc":
            counts = np.bincount(examples.labels(parts["train"]), minlength=examples.outputs)
            self._class_weights = torch.tensor(1 / np.maximum(counts, 1))

    def run(self, report: Report) -> Json:
        """The run's record. For each test set, `shares` has the scores of its pairs or graphs in each draw."""
        module, predictor = self.instance.module, self.predictor
        start = hash(tuple(float(tensor.detach().double().sum()) for tensor in tensors_of(module)))
        # If the function hands out one object again and again, no fold may start from another's weights.
        with borrowed(module, self.instance.dtype, self.recipe.device):
            at_first = self._depends_on_batch()  # training can saturate the layer that mixes the graphs
            record = self._train(report)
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
        sizes = [len(self.examples.label_rows(row)) for row in rows[:, None]]
        return depends_on_batch(self.instance, self.examples.items(rows), sizes)

    def _train(self, report: Report) -> Json:
        """Leaves the model as it was after its best epoch."""
        recipe, module, valid, metric = self.recipe, self.instance.module, self.parts["valid"], self.predictor.metric
        betas = 0.9, 0.99 if self.target.node_labels else 0.999
        optimiser = torch.optim.Adam(module.parameters(), betas=betas, foreach=True)
        started, curve, best = time.monotonic(), [], None
        for epoch in range(1, recipe.epochs + 1):
            try:
                loss = self._epoch(optimiser, epoch, started)
                logits = self.predictor.predict(valid)
            except NotFiniteError as error:
                if best is None:
                    raise ExpgenError(f"in the first epoch {error}, so training diverged: {_lower_rate()}") from None
                loss = math.inf
                break
            score = metrics.means(self.predictor.shares(logits, valid))[metric]
            merit = -score if self.target.values else score, -float(self._loss(logits, valid))
            curve.append({"epoch": epoch, "train_loss": round(loss, 5), "valid": round(score, 5)})
            if best is None or merit > best[0]:
                best = merit, epoch, checkpoint(module)
            report("epoch", epoch, recipe.epochs, f"loss {loss:.3g}, validation {metrics.score_text(metric, score)}")
            if time.monotonic() - started >= (recipe.time_budget or math.inf):
                break
        assert best is not None
        if loss > _DIVERGED_LOSS:
            self.warnings.append(f"training diverged, and the best epoch until then is scored: {_lower_rate()}")
        best[2]()
        seconds = round(time.monotonic() - started, 1)
        return {"best_epoch": best[1], "valid": abs(best[0][0]), "seconds": seconds, "curve": curve}

    def _epoch(self, optimiser: torch.optim.Optimizer, epoch: int, started: float) -> float:
        """The mean loss."""
        recipe, losses = self.recipe, list[float]()
        steps = shuffled_batches(self.parts["train"], self.target.graphs_per_item, recipe.batch_size)
        set_mode(self.instance.module, True)
        for number, batches in enumerate(steps):
            # The rate decays with whichever runs out first, epochs or time.
            spent = (time.monotonic() - started) / (recipe.time_budget or math.inf)
            done = max((epoch - 1 + number / len(steps)) / recipe.epochs, spent)
            if losses and done >= 1:
                break
            rise = min(1, done / _WARM_UP + 0.01) if self.target.node_labels else 1
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * rise * (1 + math.cos(math.pi * min(done, 1))) / 2
            losses.append(self._step(optimiser, batches))
        return float(np.mean(losses))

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
        nn.utils.clip_grad_norm_(self.instance.module.parameters(), 1.0, foreach=True)
        optimiser.step()
        return loss.item()

    def _node_loss(self, rows: Array) -> Tensor | float:
        """The loss of the node scores that the model's last call gave beside its graph scores."""
        if not (self.target.node_labels and self.recipe.node_labels and self.instance.further):
            return 0.0
        scores, labels = self.instance.further[0], torch.from_numpy(self.examples.node_labels(rows))
        if scores.shape not in ((len(labels),), (len(labels), 1), (len(labels), 2)):
            self.warnings.append(
                "its second output is not one logit or two scores for each node, so node_y is not used"
            )
            return 0.0
        logits = scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores.flatten()
        return functional.binary_cross_entropy_with_logits(logits, labels.to(logits))

    def _loss(self, outputs: Tensor, rows: Array, class_weights: Tensor | None = None) -> Tensor:
        wanted = self.predictor.wanted(rows).to(outputs.device)
        if self.target.values:
            return functional.l1_loss(outputs, wanted.to(outputs))
        return functional.cross_entropy(outputs, wanted, None if class_weights is None else class_weights.to(outputs))


def _lower_rate() -> str:
    return f"lower {spelled('learning_rate').rstrip('=')}"

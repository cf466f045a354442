"""Training one model: the epoch is selected on validation, and only that epoch sees the test sets."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import update_bn

from expgen import metrics
from expgen.arrays import Array
from expgen.engine.run import Progress
from expgen.errors import ExpgenError
from expgen.kinds import NODE_TASK, PAIRS
from expgen.metrics import Shares
from expgen.pyg.running import called, checked_rows, private_randomness, working_in
from expgen.pyg.task import Parts, Task
from expgen.store.manifest import Json

TEST_DRAWS = 5

_EVALUATION_NODES = 4000


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float
    ranking_loss: bool  # on pairs, also push each satisfiable graph's score above its partner's
    device: torch.device
    seconds: float = math.inf


class Trainer:
    def __init__(self, task: Task, make_model: Callable[[], nn.Module], recipe: Recipe, parts: Parts) -> None:
        self.task, self.recipe, self.parts = task, recipe, parts
        built = called("building the model", make_model)
        if not isinstance(built, nn.Module) or next(built.parameters(), None) is None:
            raise ExpgenError("the function must return a torch.nn.Module that has parameters to train")
        # If the function hands out one object again and again, no fold may start from another's weights.
        self.model: nn.Module = called("copying the model", copy.deepcopy, built).to(recipe.device)
        self.metric = {NODE_TASK: "rocauc"}.get(task.kind, "accuracy")
        if task.is_regression:
            known = task.targets(parts["train"])
            self.centre, self.deviations = known.mean(axis=0), known.std(axis=0)
            self.metric = "normalised_mae" if self.deviations.any() else "mae"
        self.class_weights = None
        if task.kind == NODE_TASK:
            counts = np.bincount(task.targets(parts["train"]), minlength=len(task.labels))
            self.class_weights = torch.tensor(1 / np.maximum(counts, 1), dtype=torch.float32, device=recipe.device)
        sample = parts["valid"][:2]
        if any(map(nn.parameter.is_lazy, self.model.parameters())):
            self._logits(self.model.eval(), sample, torch.float32)
        with private_randomness(0):
            self.dtype = torch.float32
            draws = [self._predict(self.model, sample) for _ in range(2)]
            self.randomised = not torch.allclose(draws[0], draws[1], rtol=1e-4, atol=1e-5)
            if not self.randomised:
                self.dtype = self._widest_dtype(sample)

    def _widest_dtype(self, sample: Array) -> torch.dtype:
        self.dtype = torch.float64
        try:
            self._predict(self.model, sample)
        except (ExpgenError, TypeError):  # a device or an operation without float64
            return torch.float32
        return torch.float64

    def run(self, stage: str, progress: Progress | None) -> tuple[Json, dict[str, list[Shares]]]:
        """The run's record, and for each test set the scores of its pairs or graphs."""
        recipe, train, valid, per_item = (
            self.recipe,
            self.parts["train"],
            self.parts["valid"],
            self.task.graphs_per_item,
        )
        optimiser = torch.optim.Adam(self.model.train().parameters(), foreach=True)
        started, curve, best = time.monotonic(), [], None
        for epoch in range(1, recipe.epochs + 1):
            batches = torch.randperm(len(train) // per_item).split(max(1, recipe.batch_size // per_item))
            losses: list[float] = []
            for step, items in enumerate(batches):
                # The rate decays with whichever runs out first, epochs or time.
                done = max(
                    (epoch - 1 + step / len(batches)) / recipe.epochs, (time.monotonic() - started) / recipe.seconds
                )
                if done >= 1 and losses:
                    break
                optimiser.param_groups[0]["lr"] = recipe.learning_rate * (1 + math.cos(math.pi * min(done, 1))) / 2
                rows = train[(per_item * items[:, None] + torch.arange(per_item)).ravel().numpy()]
                losses.append(self._step(optimiser, rows))
            self._refresh_batch_norm(train)
            logits = self._predict(self.model, valid)
            score, loss = metrics.means(self._shares(logits, valid))[self.metric], float(self._loss(logits, valid))
            merit = -score if self.task.is_regression else score, -loss
            curve.append({"epoch": epoch, "train_loss": round(float(np.mean(losses)), 5), "valid": round(score, 5)})
            if best is None or merit > best[0]:
                best = merit, epoch, copy.deepcopy(self.model)
            if progress:
                progress(stage, epoch, recipe.epochs)
            if time.monotonic() - started >= recipe.seconds:
                break
        assert best is not None
        tests = {name: self._test(best[2], rows) for name, rows in list(self.parts.items())[2:] if len(rows)}
        record = {
            "best_epoch": best[1],
            "valid": abs(best[0][0]),
            "test": {name: test[0] for name, test in tests.items()},
        }
        record |= {"seconds": round(time.monotonic() - started, 1), "curve": curve}
        return record, {name: test[1] for name, test in tests.items()}

    def _logits(self, model: nn.Module, rows: Array, dtype: torch.dtype) -> Tensor:
        output = called("the model", model, self.task.batch(rows, self.recipe.device, dtype))
        noun, classes = "nodes" if self.task.per_node else "graphs", len(self.task.labels)
        logits = checked_rows(output, len(self.task.targets(rows)), noun)
        if logits.size(1) == 1 and classes == 2 and not self.task.is_regression:
            return torch.cat([torch.zeros_like(logits), logits], dim=1)
        if logits.size(1) != classes:
            wanted = (
                f"value for each of the {classes} patterns"
                if self.task.is_regression
                else f"score for each of the {classes} classes"
            )
            raise ExpgenError(f"model(batch) must give a {wanted}, not {logits.size(1)}")
        return logits

    def _loss(self, outputs: Tensor, rows: Array, class_weights: Tensor | None = None) -> Tensor:
        """For counts, the model gives each as so many deviations from the training mean."""
        targets = self.task.targets(rows)
        if self.task.is_regression:
            standard = (targets - self.centre) / np.where(self.deviations > 0, self.deviations, 1)
            return functional.l1_loss(outputs, torch.from_numpy(standard).to(outputs))
        return functional.cross_entropy(outputs, torch.from_numpy(targets).to(outputs.device), class_weights)

    def _step(self, optimiser: torch.optim.Optimizer, rows: Array) -> float:
        logits = self._logits(self.model, rows, torch.float32)
        loss = self._loss(logits, rows, self.class_weights)
        if self.task.kind == PAIRS and self.recipe.ranking_loss:
            # Ranking a pair's two graphs cancels all that they share, which is nearly everything.
            signs = torch.from_numpy(2 * self.task.targets(rows) - 1).to(logits)
            loss = loss + functional.softplus(-((logits[:, 1] - logits[:, 0]) * signs).view(-1, 2).sum(1)).mean()
        if not loss.isfinite():
            raise ExpgenError("training diverged: lower --learning-rate")
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0, foreach=True)
        optimiser.step()
        return loss.item()

    def _refresh_batch_norm(self, train: Array) -> None:
        """Running averages lag behind the weights, badly so where nearly constant features are normalised."""
        sample = train[torch.randperm(len(train))[: max(2, self._graphs_at_once(train))].numpy()]
        update_bn((self.task.batch(rows, self.recipe.device, torch.float32) for rows in [sample]), self.model)

    def _graphs_at_once(self, rows: Array) -> int:
        return max(1, _EVALUATION_NODES // int(self.task.graphs.num_nodes[rows].max()))

    def _predict(self, model: nn.Module, rows: Array) -> Tensor:
        """Deterministic models run in float64, rounded, so that rounding error cannot part what they cannot."""
        model, step = copy.deepcopy(model).to(self.dtype).eval(), self._graphs_at_once(rows)
        with torch.no_grad(), working_in(self.dtype):
            parts = [self._logits(model, rows[start : start + step], self.dtype) for start in range(0, len(rows), step)]
        logits = torch.cat(parts).cpu()
        return logits.round(decimals=6) if self.dtype == torch.float64 else logits

    def _shares(self, logits: Tensor, rows: Array) -> Shares:
        task, outputs = self.task, logits.double().numpy()
        truth, units = task.targets(rows), task.units(rows)
        if np.isnan(outputs).any():
            raise ExpgenError("model(batch) gave NaN")
        if task.is_regression:
            counts = outputs * self.deviations + self.centre
            return metrics.error_shares(truth, counts, units, task.labels.tolist(), self.deviations)
        if task.kind != NODE_TASK:
            corrupted = task.graphs.graph_data["corrupted"][rows]
            return metrics.accuracy_shares(outputs.argmax(axis=1) == truth, units, task.kind == PAIRS, corrupted)
        if len(np.unique(truth)) < 2:
            raise ExpgenError("ROC-AUC is undefined: the validation set holds only one class")
        return metrics.roc_auc_shares(truth, outputs, units)

    def _test(self, model: nn.Module, rows: Array) -> tuple[dict[str, float], list[Shares]]:
        """A randomised model's score is the mean of single draws, never a vote among them."""
        if self.task.kind == NODE_TASK and len(np.unique(self.task.targets(rows))) < 2:
            return {}, []
        draws = [self._shares(self._predict(model, rows), rows) for _ in range(TEST_DRAWS if self.randomised else 1)]
        scores = list(map(metrics.means, draws))
        return {name: float(np.mean([score[name] for score in scores])) for name in scores[0]}, draws

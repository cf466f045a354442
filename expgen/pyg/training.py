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

from expgen.arrays import Array
from expgen.engine.run import Progress
from expgen.errors import ExpgenError
from expgen.kinds import NODE_TASK, PAIRS
from expgen.pyg.evaluator import Evaluator
from expgen.pyg.intervals import UnitScores, unit_scores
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
        self.evaluator = Evaluator(task.kind)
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

    def run(self, stage: str, progress: Progress | None) -> tuple[Json, dict[str, UnitScores]]:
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
            score = self._scores(logits, valid)[self.evaluator.metric]
            loss = float(functional.cross_entropy(logits, torch.from_numpy(self.task.targets(valid))))
            curve.append({"epoch": epoch, "train_loss": round(float(np.mean(losses)), 5), "valid": round(score, 5)})
            if best is None or (score, -loss) > best[0]:
                best = (score, -loss), epoch, copy.deepcopy(self.model)
            if progress:
                progress(stage, epoch, recipe.epochs)
            if time.monotonic() - started >= recipe.seconds:
                break
        assert best is not None
        tests = {name: self._test(best[2], rows) for name, rows in list(self.parts.items())[2:] if len(rows)}
        record = {"best_epoch": best[1], "valid": best[0][0], "test": {name: test[0] for name, test in tests.items()}}
        record |= {"seconds": round(time.monotonic() - started, 1), "curve": curve}
        return record, {name: test[1] for name, test in tests.items()}

    def _logits(self, model: nn.Module, rows: Array, dtype: torch.dtype) -> Tensor:
        output = called("the model", model, self.task.batch(rows, self.recipe.device, dtype))
        noun, classes = "nodes" if self.task.kind == NODE_TASK else "graphs", len(self.task.labels)
        logits = checked_rows(output, len(self.task.targets(rows)), noun)
        if logits.size(1) == 1 and classes == 2:
            return torch.cat([torch.zeros_like(logits), logits], dim=1)
        if logits.size(1) != classes:
            raise ExpgenError(f"model(batch) must give a score for each of the {classes} classes, not {logits.size(1)}")
        return logits

    def _step(self, optimiser: torch.optim.Optimizer, rows: Array) -> float:
        logits = self._logits(self.model, rows, torch.float32)
        targets = torch.from_numpy(self.task.targets(rows)).to(self.recipe.device)
        loss = functional.cross_entropy(logits, targets, self.class_weights)
        if self.task.kind == PAIRS and self.recipe.ranking_loss:
            # Ranking a pair's two graphs cancels all that they share, which is nearly everything.
            margins = (logits[:, 1] - logits[:, 0]) * (2 * targets - 1)
            loss = loss + functional.softplus(-margins.view(-1, 2).sum(1)).mean()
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

    def _scores(self, logits: Tensor, rows: Array) -> dict[str, float]:
        flags = {name: values[rows] for name, values in self.task.graphs.graph_data.items() if name == "corrupted"}
        return self.evaluator.eval({"y_true": self.task.targets(rows), "y_pred": logits, **flags})

    def _test(self, model: nn.Module, rows: Array) -> tuple[dict[str, float], UnitScores]:
        """A randomised model's score is the mean of single draws, never a vote among them."""
        if self.task.kind == NODE_TASK and len(np.unique(self.task.targets(rows))) < 2:
            return {}, {}
        draws = [self._predict(model, rows) for _ in range(TEST_DRAWS if self.randomised else 1)]
        scores = [self._scores(logits, rows) for logits in draws]
        means = {name: float(np.mean([score[name] for score in scores])) for name in scores[0]}
        return means, unit_scores(self.task, rows, draws)

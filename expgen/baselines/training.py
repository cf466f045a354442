"""Training a baseline: the epoch is selected on validation, and only that epoch sees the test sets."""

import copy
import math
import time
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import update_bn

from expgen.baselines.settings import HIGHER_ORDER, Settings
from expgen.baselines.task import Parts, Task
from expgen.engine.run import Progress
from expgen.errors import ExpgenError, OptionError
from expgen.graphs.graphset import GraphSet
from expgen.kinds import NODE_TASK, PAIRS
from expgen.pyg.evaluator import Evaluator
from expgen.store.manifest import Json

TEST_DRAWS = 5

_EVALUATION_NODES = 4000


def run_baseline(
    task: Task,
    settings: Settings,
    *,
    seed: int = 0,
    folds: int | None = None,
    time_budget: float | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> Json:
    """Train one model on each fold. `time_budget` is in seconds of training, shared evenly by the folds."""
    settings, target = settings.completed(task), _usable_device(device)
    runs = []
    for number, parts in enumerate(task.parts(folds, seed)):
        torch.manual_seed((seed + number) % 2**63)
        stage = settings.label + (f", fold {number + 1}" if folds else "")
        trainer = _Trainer(task, settings, target, parts)
        runs.append(trainer.run((time_budget or math.inf) / (folds or 1), stage, progress))
    test = {
        split: {name: _spread([run["test"][split].get(name) for run in runs]) for name in scores}
        for split, scores in runs[0]["test"].items()
    }
    metric = Evaluator(task.kind).metric
    return {
        "model": settings.label,
        "settings": asdict(settings),
        "seed": seed,
        "metric": metric,
        "test": test,
        "runs": runs,
    }


def _spread(scores: list[float | None]) -> Json:
    values = [score for score in scores if score is not None]
    return {"mean": float(np.mean(values)), "std": float(np.std(values, ddof=1)) if len(values) > 1 else None}


def _usable_device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise OptionError(f"--device {name} cannot be used: {str(error).splitlines()[0][:120]}") from None
    return torch.device(name)


class _Trainer:
    def __init__(self, task: Task, settings: Settings, device: torch.device, parts: Parts) -> None:
        self.task, self.settings, self.device, self.parts = task, settings, device, parts
        self.model = settings.build(task).to(device)
        self.evaluator = Evaluator(task.kind)
        self.class_weights = None
        if task.kind == NODE_TASK:
            counts = np.bincount(task.targets(parts["train"]), minlength=len(task.labels))
            self.class_weights = torch.tensor(1 / np.maximum(counts, 1), dtype=torch.float32, device=device)

    def run(self, seconds: float, stage: str, progress: Progress | None) -> Json:
        settings, train = self.settings, self.parts["train"]
        optimiser = torch.optim.Adam(self.model.parameters(), foreach=True)
        per_item = 2 if self.task.kind == PAIRS else 1
        started, curve, best = time.monotonic(), [], None
        for epoch in range(1, settings.epochs + 1):
            batches = torch.randperm(len(train) // per_item).split(max(1, settings.batch_size // per_item))
            losses: list[float] = []
            for step, items in enumerate(batches):
                # The rate decays with whichever runs out first, epochs or time.
                done = max(
                    (epoch - 1 + step / len(batches)) / settings.epochs,
                    (time.monotonic() - started) / seconds,
                )
                if done >= 1 and losses:
                    break
                optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 + math.cos(math.pi * min(done, 1))) / 2
                graphs = train.take((per_item * items[:, None] + torch.arange(per_item)).ravel().numpy())
                losses.append(self._step(optimiser, graphs))
            self._refresh_batch_norm(train)
            logits = self._predict(self.model, self.parts["valid"])
            score = self._scores(logits, self.parts["valid"])[self.evaluator.metric]
            loss = float(functional.cross_entropy(logits, torch.from_numpy(self.task.targets(self.parts["valid"]))))
            curve.append({"epoch": epoch, "train_loss": round(float(np.mean(losses)), 5), "valid": round(score, 5)})
            if best is None or (score, -loss) > best[0]:
                best = (score, -loss), epoch, copy.deepcopy(self.model)
            if progress:
                progress(stage, epoch, settings.epochs)
            if time.monotonic() - started >= seconds:
                break
        assert best is not None
        tests = {name: self._test(best[2], graphs) for name, graphs in list(self.parts.items())[2:]}
        elapsed = round(time.monotonic() - started, 1)
        return {"best_epoch": best[1], "valid": best[0][0], "test": tests, "seconds": elapsed, "curve": curve}

    def _step(self, optimiser: torch.optim.Optimizer, graphs: GraphSet) -> float:
        batch = self.task.batch(graphs, self.device, torch.float32)
        logits = self.model(batch)
        loss = functional.cross_entropy(logits, batch.y, self.class_weights)
        if self.task.kind == PAIRS and self.settings.model in HIGHER_ORDER:
            # Ranking a pair's two graphs cancels all that they share, which is nearly everything.
            margins = (logits[:, 1] - logits[:, 0]) * (2 * batch.y - 1)
            loss = loss + functional.softplus(-margins.view(-1, 2).sum(1)).mean()
        if not loss.isfinite():
            raise ExpgenError("training diverged: lower --learning-rate")
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0, foreach=True)
        optimiser.step()
        return loss.item()

    def _refresh_batch_norm(self, train: GraphSet) -> None:
        """Running averages lag behind the weights, badly so where nearly constant features are normalised."""
        sample = torch.randperm(len(train))[: max(2, _EVALUATION_NODES // int(train.num_nodes.max()))]
        update_bn([self.task.batch(train.take(sample.numpy()), self.device, torch.float32)], self.model)

    def _predict(self, model: nn.Module, graphs: GraphSet) -> Tensor:
        """Deterministic models run in float64, rounded, so that rounding error cannot part what they cannot."""
        exact = not self.settings.rni and not self.settings.ids and self.device.type != "mps"
        dtype = torch.float64 if exact else torch.float32
        model = copy.deepcopy(model).to(dtype).eval()
        step = max(1, _EVALUATION_NODES // int(graphs.num_nodes.max()))
        with torch.no_grad():
            parts = (
                graphs.take(np.arange(start, min(start + step, len(graphs)))) for start in range(0, len(graphs), step)
            )
            logits = torch.cat([model(self.task.batch(part, self.device, dtype)).cpu() for part in parts])
        return logits.round(decimals=6) if exact else logits

    def _scores(self, logits: Tensor, graphs: GraphSet) -> dict[str, float]:
        flags = {name: values for name, values in graphs.graph_data.items() if name == "corrupted"}
        return self.evaluator.eval({"y_true": self.task.targets(graphs), "y_pred": logits, **flags})

    def _test(self, model: nn.Module, graphs: GraphSet) -> dict[str, float]:
        """A randomised model's score is the mean of single draws, never a vote among them."""
        if self.task.kind == NODE_TASK and len(np.unique(self.task.targets(graphs))) < 2:
            return {}
        draws = [
            self._scores(self._predict(model, graphs), graphs) for _ in range(TEST_DRAWS if self.settings.rni else 1)
        ]
        return {name: float(np.mean([draw[name] for draw in draws])) for name in draws[0]}

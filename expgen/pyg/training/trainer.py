"""Training one model: the epoch is selected on validation, and only that epoch sees the test sets."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from expgen import metrics
from expgen.arrays import Array
from expgen.errors import ExpgenError, OptionError, whole_number
from expgen.metrics import Shares
from expgen.pyg.models.building import require_device
from expgen.pyg.models.calling import TUPLE_NOTE, Convention, Model
from expgen.pyg.models.first_call import first_call
from expgen.pyg.models.guarding import called, private_randomness
from expgen.pyg.models.precision import working_in
from expgen.pyg.models.weights import borrowed, checkpoint, tensors_of
from expgen.pyg.training.batches import shuffled_batches
from expgen.pyg.training.task import Parts, Task
from expgen.store.manifest import Json
from expgen.terminal import Progress

TEST_DRAWS = 5

_EVALUATION_NODES = 4000
_WARM_UP = 0.05  # the share of training in which the rate rises
_DIVERGED_LOSS = 100  # guessing has a loss of 1 to 5
_BATCH_NOTE = (
    "in eval mode, its output for a graph depends on the other graphs in the batch. Look for a sequence layer without "
    "batch_first=True, or a sum or norm over the whole batch. Batches are drawn so that it gains nothing from this"
)


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float
    ranking_loss: bool  # on pairs, also push each satisfiable graph's score above its partner's
    device: str = "cpu"
    seconds: float | None = None
    convention: Convention = field(default_factory=Convention)
    node_loss: bool = True  # where the dataset has node labels, and the model gives node scores
    short: bool = False  # for a few hundred steps at a high rate: warm up, and let Adam forget sooner

    def __post_init__(self) -> None:
        if not 0 < self.learning_rate < math.inf or not (self.seconds is None or self.seconds > 0):
            raise OptionError("the learning rate and the time budget must be numbers above 0")
        whole_number("epochs", self.epochs, 1)
        whole_number("batch_size", self.batch_size, 1)
        require_device(self.device)


class Trainer:
    def __init__(self, task: Task, model: nn.Module, recipe: Recipe, parts: Parts) -> None:
        self.task, self.recipe, self.parts, self.target = task, recipe, parts, task.target
        self.model = Model(model, recipe.convention, hide_labels=True, per_node=task.target.per_node)
        self.metric, self.notes = task.target.metric, list[str]()
        known, self._class_weights = task.labels(parts["train"]), None
        if self.target.values:
            self._centre, self._deviations = known.mean(axis=0), known.std(axis=0)
            statistics = {name: {"std": std} for name, std in zip(self.target.values, self._deviations, strict=True)}
            self.target = replace(self.target, statistics=statistics)
            self.metric = self.metric if self._deviations.any() else "mae"
        elif self.target.per_node:
            self._class_weights = torch.tensor(1 / np.maximum(np.bincount(known, minlength=task.outputs), 1))
        self.first_output = first_call(self.model, task.sample, task.source, len(task.label_rows(task.sample_rows)))
        self._as_logits(self.first_output)
        self.start = hash(tuple(float(tensor.double().sum()) for tensor in map(Tensor.detach, tensors_of(model))))

    def run(self, stage: str, progress: Progress | None) -> tuple[Json, dict[str, list[Shares]]]:
        """The run's record, and for each test set the scores of its pairs or graphs."""
        # If the function hands out one object again and again, no fold may start from another's weights.
        with borrowed(self.model.module):
            self.model.module.to(self.recipe.device)
            self._choose_precision()
            at_first = self._depends_on_batch()  # training can saturate the layer that mixes the graphs
            record = self._train(stage, progress)
            if at_first or self._depends_on_batch():
                self.notes.append(_BATCH_NOTE)
            tests = {name: self._test(rows) for name, rows in list(self.parts.items())[2:] if len(rows)}
        record["test"] = {name: means for name, (means, _) in tests.items()}
        return record, {name: draws for name, (_, draws) in tests.items()}

    @property
    def reading_notes(self) -> list[str]:
        """How the model's output was read. Node scores that are trained on need no note."""
        return [note for note in self.model.notes if note != TUPLE_NOTE or not self.target.node_labels]

    def _choose_precision(self) -> None:
        """Deterministic models are evaluated in float64, rounded, so that rounding cannot part what they cannot."""
        self._dtype, sample = self.model.dtype, self.parts["train"][:4]
        with private_randomness(0):
            batches = shuffled_batches(sample, self.target.graphs_per_item, 4)
            draws = [self._evaluated(batches) for _ in range(2)]
            self._randomised = not torch.allclose(draws[0], draws[1], rtol=1e-4, atol=1e-5)
            try:
                self._dtype = self.model.dtype if self._randomised else torch.float64
                self._evaluated(batches)
            except (ExpgenError, TypeError):  # a device or an operation without float64
                self._dtype = self.model.dtype

    def _train(self, stage: str, progress: Progress | None) -> Json:
        """Leaves the model as it was after its best epoch."""
        recipe, module, valid = self.recipe, self.model.module, self.parts["valid"]
        optimiser = torch.optim.Adam(module.parameters(), betas=(0.9, 0.99 if recipe.short else 0.999), foreach=True)
        started, curve, best = time.monotonic(), [], None
        for epoch in range(1, recipe.epochs + 1):
            loss = self._epoch(optimiser, epoch, started)
            logits = self._predict(valid) if math.isfinite(loss) else None
            if logits is None or not logits.isfinite().all():
                if best is None:
                    raise ExpgenError("training diverged, or the model gave NaN: lower --learning-rate")
                loss = math.inf
                break
            score = metrics.means(self._shares(logits, valid))[self.metric]
            merit = -score if self.target.values else score, -float(self._loss(logits, valid))
            curve.append({"epoch": epoch, "train_loss": round(loss, 5), "valid": round(score, 5)})
            if best is None or merit > best[0]:
                best = merit, epoch, checkpoint(module)
            if progress:
                progress(stage, epoch, recipe.epochs)
            if time.monotonic() - started >= (recipe.seconds or math.inf):
                break
        assert best is not None
        if loss > _DIVERGED_LOSS:
            self.notes.append("training diverged, and the best epoch until then is scored: lower --learning-rate")
        best[2]()
        seconds = round(time.monotonic() - started, 1)
        return {"best_epoch": best[1], "valid": abs(best[0][0]), "seconds": seconds, "curve": curve}

    def _epoch(self, optimiser: torch.optim.Optimizer, epoch: int, started: float) -> float:
        """The mean loss."""
        recipe, losses = self.recipe, list[float]()
        steps = shuffled_batches(self.parts["train"], self.target.graphs_per_item, recipe.batch_size)
        self.model.module.train()
        for number, batches in enumerate(steps):
            # The rate decays with whichever runs out first, epochs or time.
            spent = (time.monotonic() - started) / (recipe.seconds or math.inf)
            done = max((epoch - 1 + number / len(steps)) / recipe.epochs, spent)
            if losses and (done >= 1 or not math.isfinite(losses[-1])):
                break
            rise = min(1, done / _WARM_UP + 0.01) if recipe.short else 1
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * rise * (1 + math.cos(math.pi * min(done, 1))) / 2
            losses.append(self._step(optimiser, batches))
        return float(np.mean(losses))

    def _step(self, optimiser: torch.optim.Optimizer, batches: Array) -> float:
        outputs, node_losses = zip(*((self._logits(rows), self._node_loss(rows)) for rows in batches), strict=True)
        logits = torch.cat(outputs)
        loss = self._loss(logits, batches.ravel(), self._class_weights) + sum(node_losses) / len(batches)
        if self.target.paired and self.recipe.ranking_loss:
            # Ranking a pair's two graphs cancels all that they share, which is nearly everything.
            signs = torch.from_numpy(2 * self.task.labels(batches.ravel()) - 1).to(logits)
            loss = loss + functional.softplus(-((logits[:, 1] - logits[:, 0]) * signs).view(2, -1).sum(0)).mean()
        optimiser.zero_grad()
        called("the backward pass", loss.backward)
        nn.utils.clip_grad_norm_(self.model.module.parameters(), 1.0, foreach=True)
        optimiser.step()
        return loss.item()

    def _node_loss(self, rows: Array) -> Tensor | float:
        """Of the node scores that the model's last call gave beside its graph scores."""
        if not (self.target.node_labels and self.recipe.node_loss and self.model.further):
            return 0.0
        scores, labels = self.model.further[0], torch.from_numpy(self.task.node_labels(rows))
        if not isinstance(scores, Tensor) or scores.shape not in ((len(labels),), (len(labels), 1), (len(labels), 2)):
            self.notes.append("its second output is not one logit or two scores for each node, so node_y is not used")
            return 0.0
        logits = scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores.flatten()
        return functional.binary_cross_entropy_with_logits(logits, labels.to(logits))

    def _items(self, rows: Array) -> list[object]:
        return list(map(self.task.item, rows.tolist()))

    def _logits(self, rows: Array) -> Tensor:
        return self._as_logits(self.model(self._items(rows), len(self.task.label_rows(rows))))

    def _as_logits(self, logits: Tensor) -> Tensor:
        task, target = self.task, self.target
        if logits.size(1) == task.outputs:
            return logits
        if not target.values and logits.size(1) == 1 and task.outputs == 2:
            return torch.cat([torch.zeros_like(logits), logits], dim=1)
        if not target.values and logits.size(1) == target.classes > task.classes.max() and task.classes.min() >= 0:
            return logits[:, task.classes]  # some of the dataset's classes never occur
        what = "value for each of the {} patterns" if target.values else "score for each of the {} classes"
        advice = "a builder that takes out_channels is given that number"
        raise ExpgenError(f"the model must give a {what.format(task.outputs)}, not {logits.size(1)}: {advice}")

    def _loss(self, outputs: Tensor, rows: Array, class_weights: Tensor | None = None) -> Tensor:
        """For values, the model gives each as so many deviations from the training mean."""
        labels = self.task.labels(rows)
        if self.target.values:
            standard = (labels - self._centre) / np.where(self._deviations > 0, self._deviations, 1)
            return functional.l1_loss(outputs, torch.from_numpy(standard).to(outputs))
        weights = None if class_weights is None else class_weights.to(outputs)
        return functional.cross_entropy(outputs, torch.from_numpy(labels).to(outputs.device), weights)

    def _graphs_at_once(self, rows: Array) -> int:
        return max(1, _EVALUATION_NODES // int(self.task.num_nodes[rows].max()))

    def _evaluated(self, steps: Sequence[Array], scored: bool = False) -> Tensor:
        with borrowed(self.model.module, self._dtype), torch.no_grad(), working_in(self._dtype):
            self._refresh_batch_norm(self._graphs_at_once(self.parts["train"]) if scored else 8)
            self.model.module.eval()
            logits = torch.cat([self._logits(rows) for batches in steps for rows in batches]).cpu()
        return logits.round(decimals=6) if self._dtype == torch.float64 else logits

    def _refresh_batch_norm(self, graphs: int) -> None:
        """Running averages lag behind the weights, badly so where nearly constant features are normalised."""
        module, train = self.model.module, self.parts["train"]
        module.train()
        norms = [norm for norm in module.modules() if isinstance(norm, nn.modules.batchnorm._BatchNorm)]
        norms = [norm for norm in norms if norm.training and norm.track_running_stats]
        if not norms:
            return
        for norm in norms:
            norm.reset_running_stats()
            norm.momentum = None
        with private_randomness(0):
            self._logits(train[torch.randperm(len(train))[: max(2, graphs)].numpy()])
        for norm in norms:
            # On regular graphs a channel can be constant, and then each layer would magnify rounding 300 times.
            mean, variance = norm.get_buffer("running_mean"), norm.get_buffer("running_var")
            variance[variance <= 1e-12 * (1 + mean.square())] = 1

    def _predict(self, rows: Array) -> Tensor:
        steps = shuffled_batches(rows, self.target.graphs_per_item, self._graphs_at_once(rows))
        order = self.task.label_rows(np.concatenate([batches.ravel() for batches in steps]))
        places = np.argsort(order)[np.argsort(np.argsort(self.task.label_rows(rows)))]
        return self._evaluated(steps, scored=True)[places]

    def _depends_on_batch(self) -> bool:
        """One graph is run first among some others, and then last among different ones."""
        first, *others = np.concatenate(list(self.parts.values()))[:9].tolist()
        size = len(self.task.label_rows(np.array([first])))
        steps = [np.array([[first, *others[1::2]]]), np.array([[*others[::2][::-1][:3], first]])]
        with private_randomness(0):
            draws = self._evaluated(steps * (16 if self._randomised else 1))
        draws = draws.view(16 if self._randomised else 1, -1, self.task.outputs)
        before, after = draws[:, :size].mean(1), draws[:, -size:].mean(1)
        noise = 2 * (before.std(0) + after.std(0)) if self._randomised else 0
        rounding = (1e-5 if self._dtype == torch.float64 else 1e-3) * draws.abs().max().clamp(min=1)
        return bool(((before - after).mean(0).abs() > noise + rounding).any())

    def _shares(self, logits: Tensor, rows: Array) -> Shares:
        task, guess = self.task, logits.double().numpy()
        if not np.isfinite(guess).all():
            raise ExpgenError("the model gave NaN or infinity")
        guess = guess * self._deviations + self._centre if self.target.values else guess
        return metrics.shares_of(self.target, task.labels(rows), guess, task.units(rows), task.corrupted[rows])

    def _test(self, rows: Array) -> tuple[dict[str, float], list[Shares]]:
        """A randomised model's score is the mean of single draws, never a vote among them."""
        if self.metric == "rocauc" and len(np.unique(self.task.labels(rows))) < 2:
            return {}, []
        draws = [self._shares(self._predict(rows), rows) for _ in range(TEST_DRAWS if self._randomised else 1)]
        scores = list(map(metrics.means, draws))
        return {name: float(np.mean([score[name] for score in scores])) for name in scores[0]}, draws

    def constant_score(self, rows: Array) -> float:
        """That of the best prediction that ignores the graph."""
        labels = self.task.labels(rows)
        if self.target.values:
            return metrics.means(self._shares(torch.zeros(labels.shape), rows))[f"constant_{self.metric}"]
        return 0.5 if self.target.per_node else float(np.bincount(labels).max() / len(labels))

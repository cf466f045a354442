"""Training one model. Validation alone chooses among epochs and attempts.

Training is one or more *attempts*, each at its own learning rate. A protocol may let a *finish* on the certified pairs
alone interrupt an attempt. Both consist of passes over some training graphs under one schedule.
"""

import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch

from expgen.data import metrics
from expgen.models.calling import NotFiniteError
from expgen.models.weights import checkpoint, set_mode
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.support.options import spelled
from expgen.text.terminal import Report
from expgen.training.batches import shuffled_batches
from expgen.training.losses import Loss
from expgen.training.optimising import Optimiser
from expgen.training.predicting import Predictor
from expgen.training.results import Point
from expgen.training.settings import TrainingSettings

# Validation accuracies.
_BEGUN = 0.6
_FINISHED = 0.975
_SOLVED = 0.995

_FIRST_FINISH = 3  # the epoch
_EPOCHS_BETWEEN_FINISHES = 2
_FINISHING_RATE = 0.4  # of the attempt's rate
_DIVERGED_LOSS = 100  # guessing has a loss of 1 to 5


class _Validation(NamedTuple):
    score: float
    ends_training: bool  # because validation is solved, or the time is up
    is_blind: bool  # whether both graphs of every pair got one output


class Best(NamedTuple):
    """The validation whose weights are to be tested."""

    merit: tuple[float, float]  # the highest wins
    score: float
    epoch: float
    rate: float
    trained_on: Array
    restore: Callable[[], None]


class Trainer:
    def __init__(
        self, predictor: Predictor, loss: Loss, settings: TrainingSettings, train: Array, valid: Array, report: Report
    ) -> None:
        self._predictor = predictor
        self._module = predictor.instance.module
        self._target = predictor.examples.target
        self._loss = loss
        self._settings = settings
        self._train = train
        self._valid = valid
        self._report = report

        self._started = time.monotonic()
        self._best: Best | None = None
        self.curve: list[Point] = []
        self.warnings: list[str] = []

    @property
    def epoch(self) -> float:
        """The epochs that all attempts have used so far."""
        return self.curve[-1].epoch if self.curve else 0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def train(self, seems_blind: bool) -> Best:
        """Train the model, and leave it with the weights of its best validation.

        `seems_blind` says that the untrained model separated no validation pair. If the model still gives both graphs
        of each such pair one output after a whole epoch, it has nothing to learn from, and training stops.
        """
        has_diverged = False
        for rate, epochs in self._settings.attempts:
            restart = checkpoint(self._module)
            try:
                is_over = self._attempt(rate, epochs, seems_blind)
                has_diverged = self.curve[-1].train_loss > _DIVERGED_LOSS
            except NotFiniteError:
                is_over = False
                has_diverged = True
            if is_over:
                break
            if self._best and self._best.score >= _BEGUN:  # the next attempt goes on with such a model
                self._best.restore()
            else:
                restart()

        advice = f"lower {spelled('learning_rate').rstrip('=')}"
        if self._best is None:
            raise ExpgenError(f"the model gave NaN or infinity at once, so training diverged: {advice}")
        if has_diverged:
            self.warnings.append(f"training diverged, and an epoch before that is scored: {advice}")
        self._best.restore()
        self._predictor.trained_on = self._best.trained_on
        return self._best

    def _attempt(self, rate: float, epochs: int, seems_blind: bool) -> bool:
        """Train on all the training graphs, and return whether training is over."""
        next_finish = _FIRST_FINISH if self._settings.finishing_passes and self._settings.stop_early else math.inf
        for validation in self._passes(self._train, rate, epochs):
            if validation.ends_training or (seems_blind and self.epoch == 1 and validation.is_blind):
                return True
            if validation.score >= _BEGUN and self.epoch >= next_finish:
                if self._finish(rate * _FINISHING_RATE):
                    return True
                next_finish = self.epoch + _EPOCHS_BETWEEN_FINISHES
        return False

    def _finish(self, rate: float) -> bool:
        """Train on the certified pairs alone, and return whether that did the job. If it did not, it is undone.

        The easier pairs get a model started, but they are smaller than the test pairs. A model that goes on with them
        keeps mistaking large graphs without a copy for graphs with one.
        """
        certified = self._train[~self._predictor.examples.is_easier[self._train]]
        undo = checkpoint(self._module)
        highest = 0.0
        for validation in self._passes(certified, rate, self._settings.finishing_passes):
            if validation.ends_training:
                return True
            highest = max(highest, validation.score)
        undo()
        return highest >= _FINISHED

    def _passes(self, rows: Array, rate: float, passes: int) -> Iterator[_Validation]:
        """Pass over these training graphs under one schedule, and yield each validation.

        A pass over a part of the training graphs counts as that part of an epoch.
        """
        if not len(rows):
            return
        settings = self._settings
        optimiser = Optimiser(self._predictor.instance, settings, rate)
        share = len(rows) / len(self._train)
        for finished in range(passes):
            steps = shuffled_batches(rows, self._target.graphs_per_item, settings.batch_size)
            validations = min(math.ceil(settings.validations * share), len(steps))
            for numbers in np.array_split(np.arange(len(steps)), validations):
                stretch = [((finished + number / len(steps)) / passes, steps[number]) for number in numbers.tolist()]
                loss = self._steps(optimiser, stretch)
                yield self._validation(_tidied(self.epoch + share / validations), loss, rate, rows)

    def _steps(self, optimiser: Optimiser, stretch: list[tuple[float, Array]]) -> float:
        """Take some steps, each given with its place in the schedule, and return their mean loss."""
        set_mode(self._module, True)
        losses: list[torch.Tensor] = []
        for place, batches in stretch:
            done = max(place, self._time_used)  # the rate decays with whichever runs out first, epochs or time
            if losses and done >= 1:
                break
            loss = self._loss.of_step(batches)
            optimiser.step(loss, done)
            losses.append(loss.detach())
        return float(np.mean(torch.stack(losses).tolist()))

    @property
    def _time_used(self) -> float:
        return self.seconds / (self._settings.time_budget or math.inf)

    def _validation(self, epoch: float, loss: float, rate: float, trained_on: Array) -> _Validation:
        """Validate the model, add the result to the curve, and keep the weights if they are the best so far."""
        predictor, settings = self._predictor, self._settings
        predictor.trained_on = trained_on
        prediction = predictor.predict(self._valid)
        score = metrics.means(predictor.shares(prediction, self._valid))[predictor.metric]

        rank = {"best": -score if self._target.values else score, "last": epoch, "lowest loss": 0}[settings.scored]
        merit = rank, -self._loss.of_validation(prediction)
        if self._best is None or merit > self._best.merit:
            self._best = Best(merit, score, epoch, rate, trained_on, checkpoint(self._module))
        self.curve.append(Point(epoch, round(loss, 5), round(score, 5)))
        budget = max(math.ceil(epoch), sum(epochs for _, epochs in settings.attempts))
        detail = f"loss {loss:.3g}, validation {metrics.score_text(predictor.metric, score)}"
        self._report("epoch", epoch, budget, detail)

        may_stop = settings.stop_early and predictor.metric == "accuracy" and not predictor.is_random
        has_graph_pairs = self._target.paired and self._target.per == "graph"
        # Features in float32, such as PyG's encodings, leave rounding error in the outputs.
        is_blind = has_graph_pairs and torch.allclose(
            prediction.logits[::2], prediction.logits[1::2], rtol=0, atol=1e-3
        )
        return _Validation(score, (may_stop and score >= _SOLVED) or self._time_used >= 1, is_blind)


def _tidied(epoch: float) -> float:
    """Round a sum of fractions of an epoch, so that whole epochs come out as whole numbers."""
    return round(epoch) if abs(epoch - round(epoch)) < 0.015 else round(epoch, 2)

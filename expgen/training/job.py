"""The job of training: one model on one fold of a dataset, with one seed. The test sets are read once, at its end."""

from dataclasses import asdict, replace
from typing import Any

import msgspec
import numpy as np

from expgen.data import metrics
from expgen.data.view import View
from expgen.graphs.splits import Parts
from expgen.models.calling import TUPLE_NOTE, Instance
from expgen.models.checks import depends_on_batch
from expgen.models.fingerprint import Fingerprint
from expgen.models.first_step import fingerprint_of
from expgen.models.networks.settings import settings_of
from expgen.models.randomness import private_randomness
from expgen.models.record import model_of
from expgen.models.request import NETWORK_OPTIONS, TRAINING_OPTIONS, Request
from expgen.models.weights import tensors_of
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.support.randomness import Stream
from expgen.text.terminal import Report
from expgen.training.examples import Examples
from expgen.training.losses import Loss
from expgen.training.predicting import Predictor
from expgen.training.registry import protocol_of
from expgen.training.results import JobResult, Run
from expgen.training.settings import TrainingSettings
from expgen.training.trainer import Trainer

TEST_DRAWS = 5
_FINGERPRINT_GRAPHS = 20

_BATCH_NOTE = (
    "in eval mode, its output for a graph depends on the other graphs in the batch. Look for a mean over padding, a "
    "sequence layer without batch_first=True, or a norm over the whole batch. Batches are drawn so that it gains "
    "nothing from this"
)


class TrainingJob:
    """Trains a model under its task's protocol. The constructor runs the model once, to fail early.

    `published` has the settings in which a published benchmark departs from that protocol.
    """

    def __init__(
        self, request: Request, view: View, test_on: View | None, folds: int | None, published: Json, largest: int
    ) -> None:
        target = view.dataset.target
        self._protocol = protocol_of(target)
        if request.is_built_in:
            request = replace(request, options=self._protocol.network_size(request.source) | request.options)
        with private_randomness(0):
            model = model_of(request, target, largest)
            self._examples = Examples(model, view, test_on)
            self._items = self._examples.sample.graphs()
            self._reading = self._protocol.reading(model, self._examples)
        self._instance = self._reading.instance
        self._folds = folds
        defaults = self._protocol.defaults_for(self._reading) | published
        self._settings = TrainingSettings.of(defaults, model.training)
        self._reported = self._reported_settings(request, TrainingSettings.of(defaults, {}))

    def _reported_settings(self, request: Request, usual: TrainingSettings) -> Json:
        instance = self._instance
        settings = asdict(self._settings)
        changed = [name for name in TRAINING_OPTIONS if settings[name] != getattr(usual, name)]
        if request.is_built_in:
            network = asdict(settings_of(request.source, self._examples.target)) | request.options
            settings |= {name: network[name] for name in NETWORK_OPTIONS}
        if self._examples.is_cut:
            settings["max_nodes"] = instance.model.max_nodes
            changed.append("max_nodes")
        settings |= self._protocol.reported
        return settings | {
            "changed": changed,
            "node_loss": self._reading.further_loss == "node",
            "share_loss": self._reading.further_loss == "share",
            "heads": self._reading.has_heads,
            "device": instance.device.type,
            "parameters": instance.parameter_count,
        }

    def fingerprint(self) -> Fingerprint:
        examples = self._examples
        labels = examples.labels(examples.rows[:_FINGERPRINT_GRAPHS])
        facts = {"the training settings": self._reported, "the labels": labels.tolist()}
        return fingerprint_of(self._instance, examples.sample, facts, trains=True)

    def run(self, report: Report, seed: int, fold: int) -> Any:
        runs = self._examples.runs(self._folds)
        parts, settings = runs[fold], self._settings
        if self._examples.target.per == "link" and len(np.unique(self._examples.labels(parts["train"]))) == 1:
            raise ExpgenError("the training links all have one label: add links of the other class to edge_label_index")
        if settings.time_budget:
            settings = replace(settings, time_budget=settings.time_budget / len(runs))
        model, examples = self._instance.model, self._examples
        seems_blind = settings.stop_early and self._protocol.seems_blind(model, examples, seed, parts["valid"])

        with private_randomness(Stream.at(seed, fold).word() if fold else seed):
            instance = self._instance.fresh(self._items)
            # If the builder hands out one object again and again, no fold may start from another's weights.
            with instance.in_mode(instance.mode):
                result = self._trained(instance, settings, parts, seems_blind, seed, fold, report)

        result.run.probe = self._protocol.probe(model, examples, result.run, parts)
        return msgspec.to_builtins(result)

    def _trained(
        self,
        instance: Instance,
        settings: TrainingSettings,
        parts: Parts,
        seems_blind: bool,
        seed: int,
        fold: int,
        report: Report,
    ) -> JobResult:
        examples = self._examples
        start = hash(tuple(float(tensor.detach().cpu().double().sum()) for tensor in tensors_of(instance.module)))
        predictor = Predictor(examples, instance, parts["train"])
        further_loss = self._reading.further_loss_on(parts["train"]) if self._reading.further_loss_on else None
        loss = Loss(predictor, parts["train"], settings.ranking_loss, further_loss)
        trainer = Trainer(predictor, loss, settings, parts["train"], parts["valid"], report)

        # Every fold has the same model. Training can saturate the layer that mixes graphs, so it is also checked first.
        mixes_graphs = fold == 0 and self._depends_on_batch(instance)
        best = trainer.train(seems_blind)
        seconds = round(trainer.seconds, 1)
        mixes_graphs = mixes_graphs or (fold == 0 and self._depends_on_batch(instance))

        tests = {name: rows for name, rows in list(parts.items())[2:] if self._can_score(rows)}
        # A randomised model's score is the mean of single draws, never a vote among them.
        draws = range(TEST_DRAWS if predictor.is_random else 1)
        shares = {
            name: [predictor.shares(predictor.predict(rows), rows) for _ in draws] for name, rows in tests.items()
        }
        run = Run(
            seed=seed,
            fold=fold,
            best_epoch=best.epoch,
            valid=best.score,
            learning_rate=best.rate,
            epochs=trainer.epoch,
            seconds=seconds,
            curve=trainer.curve,
            test={name: _mean_of_draws(found) for name, found in shares.items()},
            constant={name: predictor.constant_score(rows) for name, rows in tests.items()},
        )
        warnings = [*examples.warnings, *trainer.warnings, *([_BATCH_NOTE] if mixes_graphs else [])]
        uses_further_outputs = further_loss is not None and not self._reading.has_heads
        return JobResult(
            run=run,
            shares=shares,
            metric=predictor.metric,
            start=start,
            settings=self._reported,
            warnings=warnings,
            notes=[note for note in instance.notes if note != TUPLE_NOTE or not uses_further_outputs],
        )

    def _can_score(self, rows: Array) -> bool:
        classes_needed = 2 if self._examples.target.metric == "rocauc" else 1
        return len(np.unique(self._examples.labels(rows))) >= classes_needed

    def _depends_on_batch(self, instance: Instance) -> bool:
        examples = self._examples
        rows = np.concatenate([examples.extremes, examples.rows[:: len(examples.rows) // 3 + 1]])
        return depends_on_batch(instance, examples.items(rows), examples.sizes(rows), examples.target.per)


def _mean_of_draws(draws: list[metrics.Shares]) -> dict[str, float]:
    scores = list(map(metrics.means, draws))
    return {metric: float(np.mean([score[metric] for score in scores])) for metric in scores[0]}

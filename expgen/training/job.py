"""The job of training: one model on one fold of a dataset, with one seed."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
from torch import Tensor

from expgen.graphs.colourful import Edges, in_copies
from expgen.models.calling import SUM_NOTE, TUPLE_NOTE, Instance
from expgen.models.checks import ends_in_probability, only_sign
from expgen.models.fingerprint import Fingerprint
from expgen.models.first_call import ready, require_device, takes
from expgen.models.first_step import fingerprint_of
from expgen.models.networks.settings import settings_of
from expgen.models.randomness import private_randomness
from expgen.models.record import model_of
from expgen.models.request import NETWORK_OPTIONS, PROTOCOL_OPTIONS, Request
from expgen.models.training_settings import LEARNED, TrainingSettings, task_defaults
from expgen.placing.trial import Trial
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.support.randomness import Stream
from expgen.text.terminal import Report
from expgen.training.examples import Examples
from expgen.training.heads import NODE_WIDTH, WithHeads, parts_of
from expgen.training.predicting import as_class_scores
from expgen.training.trainer import Trainer

_FINGERPRINT_GRAPHS = 20
_VALIDATION_PAIRS, _TEST_PAIRS, _ALPHA = 8, 24, 0.001  # for the untrained probe


class TrainingJob:
    """Trains a model under `protocol`, a benchmark's training options.

    The constructor runs the model once, to fail early.
    """

    def __init__(
        self,
        request: Request,
        data: Any,
        test_on: Any,
        folds: int | None,
        protocol: Json,
        largest: int,
        among: Array | None,
    ) -> None:
        target = getattr(data, "_data", data).target
        self._patterns: list[Edges] = []  # the parts of a motif whose copies give the node labels
        with private_randomness(0):
            self._model = model = model_of(request, target, largest)
            self._examples = examples = Examples(model, data, test_on, among)
            self._items, with_nodes = examples.sample.graphs(), target.motif and model.training.get("node_labels", True)
            self._instance = instance = self._ready(per_node=target.per_node or (with_nodes and takes(model, "per")))
            if with_nodes and SUM_NOTE in instance.notes:
                self._instance = instance = self._ready(per_node=True)
            with instance.evaluating():
                outputs = instance(self._items, examples.sample.sizes)
            if with_nodes and instance.per_node:
                self._patterns = parts_of(target.motif, min(NODE_WIDTH, outputs.size(1)))
                self._instance = WithHeads(instance, outputs.size(1), len(self._patterns))
            else:
                self._prepare_scores(outputs)
                nodes = sum(examples.sample.sizes)
                if with_nodes and instance.further and instance.further[0].shape in ((nodes,), (nodes, 1), (nodes, 2)):
                    self._patterns = [target.motif]
        defaults = task_defaults(target, bool(self._patterns)) | protocol
        self._training = TrainingSettings.of(defaults, model.training)
        require_device(self._training.device)
        network = asdict(settings_of(request.source, target)) | request.options if request.is_built_in else {}
        self._folds = folds
        self._settings = asdict(self._training) | {name: network[name] for name in NETWORK_OPTIONS if network}
        usual = asdict(TrainingSettings.of(defaults, {}))
        changed = [name for name in PROTOCOL_OPTIONS if self._settings[name] != usual[name]]
        if examples.is_cut:
            self._settings["max_nodes"] = model.max_nodes
            changed.append("max_nodes")
        self._settings |= {
            "changed": changed,
            "node_loss": bool(self._patterns),
            "heads": self._instance is not instance,
        }

    def _ready(self, per_node: bool) -> Instance:
        examples = self._examples
        width = NODE_WIDTH if per_node and examples.target.motif else examples.outputs
        return ready(self._model, examples.sample._replace(per_node=bool(per_node)), width, trains=True)

    def _prepare_scores(self, outputs: Tensor) -> None:
        """Check that the outputs can be read as the task's predictions, and find out how to read them."""
        instance, examples = self._instance, self._examples
        as_class_scores(outputs, examples)
        instance.undoes_ending = ends_in_probability(instance, self._items)
        is_one_logit = outputs.size(1) == 1 and examples.target.metric == "accuracy"
        if not is_one_logit and not examples.target.values:
            return
        sign = only_sign(instance, self._items, examples.sample.sizes)
        instance.is_never_negative = sign == 1
        if is_one_logit and sign:
            raise ExpgenError(
                f"the model's one output is never {'negative' if sign == 1 else 'positive'}, so it is no logit: "
                "remove its last activation, or let torch.sigmoid be its last operation"
            )

    def fingerprint(self) -> Fingerprint:
        examples = self._examples
        labels = examples.labels(examples.rows[:_FINGERPRINT_GRAPHS])
        facts = {"the training settings": self._settings, "the labels": labels.tolist()}
        return fingerprint_of(self._instance, examples.sample, facts, trains=True)

    def __call__(self, seed: int, fold: int, report: Report) -> Json:
        runs, training, examples = self._examples.runs(self._folds), self._training, self._examples
        parts, is_motif = runs[fold], bool(examples.target.motif)
        training = replace(training, time_budget=training.time_budget and training.time_budget / len(runs))
        seems_blind = (
            is_motif and training.stop_early and self._probe(seed, parts["valid"], _VALIDATION_PAIRS)["told_apart"] == 0
        )
        with private_randomness(Stream.at(seed, fold).word() if fold else seed):
            node_labels = None
            if self._patterns:
                node_labels = in_copies(examples.graphs.take(np.arange(parts["train"].max() + 1)), self._patterns)
            trainer = Trainer(examples, self._instance.fresh(self._items), training, parts, node_labels)
            result = trainer.run(report, seems_blind, checks_batches=fold == 0)  # every fold has the same model
        record = result["record"] = {"seed": seed, "fold": fold} | result["record"]
        tested = next(iter(record["test"]), None)
        if is_motif and tested and record["test"][tested]["accuracy"] < LEARNED:
            record["probe"] = self._probe(seed, parts[tested], _TEST_PAIRS)
        notes = [note for note in self._instance.notes if note != TUPLE_NOTE or not self._patterns]
        warnings = list(dict.fromkeys(examples.warnings + trainer.warnings))
        return result | {"settings": self._settings, "warnings": warnings, "notes": notes}

    def _probe(self, seed: int, rows: Array, pairs: int) -> Json:
        """How many of the first pairs among these rows the untrained model tells apart, by the method of `place`."""
        examples, graphs = self._examples, [self._examples.graphs[row] for row in rows[: 2 * pairs].tolist()]
        model = replace(self._instance.model, pre_transform=None, transform=examples.sample.transform)
        largest, pairs = max(graphs, key=lambda graph: graph.num_nodes), len(graphs) // 2
        try:
            with private_randomness(seed):
                trial = Trial(model, largest, _ALPHA, np.array(examples.target.node_types))
                found = sum(trial.compare(*pair).told_apart for pair in zip(graphs[::2], graphs[1::2], strict=True))
        except ExpgenError as error:  # the score stands without the probe
            return {"told_apart": None, "pairs": pairs, "error": str(error)}
        return {"told_apart": found, "pairs": pairs}

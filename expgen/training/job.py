"""The job of training: one model on one fold of a dataset, with one seed."""

from dataclasses import asdict, replace
from typing import Any

from expgen.arrays import Array
from expgen.errors import ExpgenError
from expgen.models.calling import TUPLE_NOTE
from expgen.models.checks import endings
from expgen.models.first_call import ready, require_device
from expgen.models.networks.settings import settings_of
from expgen.models.randomness import private_randomness
from expgen.models.record import model_of
from expgen.models.request import NETWORK_OPTIONS, Request
from expgen.randomness import Stream
from expgen.store.manifest import Json
from expgen.terminal import Report
from expgen.training.examples import Examples
from expgen.training.predicting import as_class_scores
from expgen.training.recipe import Recipe, task_defaults
from expgen.training.trainer import Trainer


class TrainingJob:
    """The constructor runs the model once, to fail early. `protocol` has the training options of a benchmark."""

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
        with private_randomness(0):
            model = model_of(request, target, largest)
            self._examples = examples = Examples(model, data, test_on, among)
            self._instance = instance = ready(model, examples.sample, examples.outputs, trains=True)
            self._items = examples.sample.graphs()
            instance.endings = endings(instance, self._items)
            with instance.evaluating():
                outputs = instance(self._items, examples.sample.rows)
        as_class_scores(outputs, examples)
        if (outputs.size(1), instance.endings[0], target.metric) == (1, "non-negative", "accuracy"):
            raise ExpgenError("the model's one output is never negative, so it is no logit: remove its last activation")
        network = asdict(settings_of(request.source, target)) if request.is_built_in else {}
        self._recipe = Recipe(**task_defaults(target) | network.get("training", {}) | protocol | model.training)
        require_device(self._recipe.device)
        size = {name: (network | request.options)[name] for name in NETWORK_OPTIONS if network}
        self._folds, self._settings = folds, asdict(self._recipe) | size | {"chosen": sorted(model.training)}

    def __call__(self, seed: int, fold: int, report: Report) -> Json:
        runs, recipe, examples = self._examples.runs(self._folds), self._recipe, self._examples
        recipe = replace(recipe, time_budget=recipe.time_budget and recipe.time_budget / len(runs))
        with private_randomness(Stream.at(seed, fold).word() if fold else seed):
            trainer = Trainer(examples, self._instance.fresh(self._items), recipe, runs[fold])
            result = trainer.run(report)
        result["record"] = {"seed": seed, "fold": fold} | result["record"]
        notes = [note for note in self._instance.notes if note != TUPLE_NOTE or not examples.target.node_labels]
        warnings = list(dict.fromkeys(examples.warnings + trainer.warnings))
        return result | {"settings": self._settings, "warnings": warnings, "notes": notes}

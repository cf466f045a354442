"""BREC's protocol for one pair, as its published code runs it (Wang and Zhang 2024)."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from expgen.dataset import Dataset
from expgen.models.calling import Instance
from expgen.models.devices import has_foreach
from expgen.models.fingerprint import Fingerprint
from expgen.models.first_call import EMBEDDING_WIDTH, ready
from expgen.models.first_step import fingerprint_of
from expgen.models.randomness import private_randomness
from expgen.models.record import model_of
from expgen.models.request import STEP_OPTIONS, Request
from expgen.models.weights import set_mode
from expgen.placing.brec_result import BrecSettings, PairResult
from expgen.placing.difference import ROUNDING_ULPS
from expgen.placing.relabelling import Origin, sample_of
from expgen.pyg.items import item_of
from expgen.store.manifest import Json
from expgen.support.errors import ExpgenError, called
from expgen.support.randomness import Stream
from expgen.text.terminal import Report

_COPIES = 32
_RIDGE = 1e-7


def t_squared(differences: Tensor, ridge: float = 0.0) -> float:
    """Return T² from a row of differences for each copy. As in the published code, it has no factor for the copies."""
    mean, width = differences.mean(0), differences.size(1)
    covariance = torch.cov(differences.T).reshape(width, width) + ridge * torch.eye(width).to(mean)
    return float(mean @ torch.linalg.pinv(covariance) @ mean)


class BrecJob:
    """Runs BREC's protocol on some pairs, of the `numbers` in the whole run.

    The constructor runs the model, to fail early.
    """

    def __init__(self, request: Request, data: Dataset, numbers: list[int]) -> None:
        sizes = data.graphs.num_nodes.reshape(-1, 2)[numbers].max(1)
        with private_randomness(0):
            model = model_of(request, data.target, int(sizes.max()))
            fitting = np.array(numbers)[model.fitting(sizes, "pair")[0]].tolist()
            rows = [2 * number + side for number in fitting for side in (0, 1)]
            self._origins = {row: Origin(item_of(data, row), [model.transformed], True) for row in rows}
            self._sample = sample_of(list(self._origins.values()))
            self._instance = ready(model, self._sample, trains=True)
            with self._instance.evaluating():
                outputs = self._instance(self._sample.graphs(), self._sample.sizes).size(1)
        if outputs != EMBEDDING_WIDTH:
            raise ExpgenError(
                f"BREC's threshold is for {EMBEDDING_WIDTH} outputs, and the model gives {outputs}: "
                "a builder that takes out_channels is given that number"
            )
        steps = {name: value for name, value in model.training.items() if name in STEP_OPTIONS}
        self._settings = BrecSettings(**steps, **model.brec)

    def fingerprint(self) -> Fingerprint:
        facts = {"the training settings": self._reported(), "the size limit": self._instance.model.max_nodes}
        return fingerprint_of(self._instance, self._sample, facts, trains=True)

    def _reported(self) -> Json:
        settings = asdict(self._settings)
        changed = [name for name, usual in asdict(BrecSettings()).items() if settings[name] != usual]
        instance = self._instance
        return settings | {"changed": changed, "device": instance.device.type, "parameters": instance.parameter_count}

    def run(self, report: Report, seed: int, numbers: list[int]) -> Json:
        pairs = []
        for done, number in enumerate(numbers, 1):
            if 2 * number in self._origins:
                pairs.append(self._pair(seed, number))
            report("pair", done, len(numbers))
        return {"seed": seed, "pairs": pairs, "settings": self._reported(), "notes": list(self._instance.notes)}

    def _pair(self, seed: int, number: int) -> PairResult:
        """Run one pair. The result depends on the seed and the pair's number, and on no other pair."""
        origins = self._origins[2 * number], self._origins[2 * number + 1]
        with private_randomness(Stream.at(seed, "brec", number).word()):
            items = [origin.relabelled_copy() for _ in range(_COPIES) for origin in origins]
            repeated = origins[int(torch.randint(2, ()))]
            controls = [repeated.relabelled_copy() for _ in items]
            model = self._instance.fresh(items[:2])
            size = repeated.graph.num_nodes  # both graphs have that size
            with model.in_mode(model.mode):  # a builder may hand out one object again
                epochs = self._train(model, items, size)
                outputs, control_outputs = (self._outputs(model, part, size) for part in (items, controls))
        differences = outputs[::2] - outputs[1::2]
        control_differences = control_outputs[::2] - control_outputs[1::2]
        rounding = ROUNDING_ULPS * torch.finfo(outputs.dtype).eps * outputs.abs().max()
        return PairResult(
            number=number,
            t_squared=t_squared(differences),
            control=t_squared(control_differences),
            with_ridge=t_squared(differences, _RIDGE),
            control_with_ridge=t_squared(control_differences, _RIDGE),
            above_rounding=bool(differences.mean(0).abs().max() > rounding),
            epochs=epochs,
        )

    def _outputs(self, model: Instance, items: list[Any], size: int) -> Tensor:
        with model.evaluating():
            return torch.cat([model(batch, [size] * len(batch)).cpu() for batch in self._batches(items)])

    def _train(self, model: Instance, items: list[Any], size: int) -> int:
        """Train the model on one pair, and return the number of epochs that it took."""
        optimiser = torch.optim.Adam(
            model.module.parameters(),
            self._settings.learning_rate,
            weight_decay=self._settings.weight_decay,
            foreach=has_foreach(model.device),
        )
        schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser)
        set_mode(model.module, True)
        for epoch in range(1, self._settings.epochs + 1):
            losses = []
            for batch in self._batches(items):
                outputs = model(batch, [size] * len(batch))
                loss = functional.cosine_embedding_loss(outputs[::2], outputs[1::2], -outputs.new_ones(1))
                optimiser.zero_grad()
                called("the backward pass", loss.backward)
                optimiser.step()
                losses.append(loss.item())
            mean = sum(losses) / len(losses)
            if mean < self._settings.stopping_loss:
                return epoch
            schedule.step(mean)
        return self._settings.epochs

    def _batches(self, items: list[Any]) -> list[list[Any]]:
        size = self._settings.batch_size
        return [items[start : start + size] for start in range(0, len(items), size)]

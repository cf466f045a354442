"""BREC's protocol for one pair, as its published code runs it (Wang and Zhang 2024)."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from expgen.dataset import Dataset
from expgen.models.calling import Instance
from expgen.models.fingerprint import Fingerprint
from expgen.models.first_call import EMBEDDING_WIDTH, ready, require_device
from expgen.models.first_step import fingerprint_of
from expgen.models.randomness import private_randomness
from expgen.models.record import model_of
from expgen.models.request import Request
from expgen.models.training_settings import TrainingSettings
from expgen.models.weights import borrowed, set_mode
from expgen.placing.brec_result import PairResult
from expgen.placing.relabelling import Origin, sample_of
from expgen.placing.two_sample import ROUNDING_ULPS
from expgen.pyg.dataset import GraphDataset
from expgen.store.manifest import Json
from expgen.support.errors import ExpgenError, called, whole_number
from expgen.support.randomness import Stream
from expgen.text.terminal import Report

_DEFAULTS: Json = {"epochs": 20, "batch_size": 16, "learning_rate": 1e-4}
_COPIES = 32
_WEIGHT_DECAY = 1e-4
_LOW_LOSS = 0.2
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
        sizes, graphs = data.graphs.num_nodes.reshape(-1, 2)[numbers].max(1), GraphDataset._of(data, None)
        with private_randomness(0):
            model = model_of(request, data.target, int(sizes.max()))
            rows = [
                2 * number + side for number in np.array(numbers)[model.fitting(sizes, "pair")[0]] for side in (0, 1)
            ]
            self._origins = {row: Origin(graphs._untransformed(row), [model.transformed], True) for row in rows}
            self._sample = sample = sample_of(list(self._origins.values()))
            self._instance = ready(model, sample, trains=True)
            with self._instance.evaluating():
                outputs = self._instance(sample.graphs(), sample.sizes).size(1)
        if outputs != EMBEDDING_WIDTH:
            raise ExpgenError(
                f"BREC's threshold is for {EMBEDDING_WIDTH} outputs, and the model gives {outputs}: "
                "a builder that takes out_channels is given that number"
            )
        self._training = TrainingSettings(**_DEFAULTS | model.training)
        require_device(self._training.device)
        if whole_number("on BREC, the batch size", self._training.batch_size, 2) % 2:
            raise ExpgenError("on BREC the batch size must be even, since a batch holds both graphs of each copy")

    def fingerprint(self) -> Fingerprint:
        facts = {"the training settings": asdict(self._training), "the size limit": self._instance.model.max_nodes}
        return fingerprint_of(self._instance, self._sample, facts, trains=True)

    def __call__(self, seed: int, numbers: list[int], report: Report) -> Json:
        pairs = []
        for done, number in enumerate(numbers, 1):
            pairs += [self._pair(seed, number)] if 2 * number in self._origins else []
            report("pair", done, len(numbers))
        settings = {name: getattr(self._training, name) for name in _DEFAULTS}
        settings["changed"] = [name for name, usual in _DEFAULTS.items() if settings[name] != usual]
        return {"seed": seed, "pairs": pairs, "settings": settings, "notes": list(self._instance.notes)}

    def _pair(self, seed: int, number: int) -> PairResult:
        """Run one pair. The result depends on the seed and the pair's number, and on no other pair."""
        origins = self._origins[2 * number], self._origins[2 * number + 1]
        with private_randomness(Stream.at(seed, "brec", number).word()):
            items = [origin.relabelled_copy() for _ in range(_COPIES) for origin in origins]
            repeated = origins[int(torch.randint(2, ()))]
            controls = [repeated.relabelled_copy() for _ in items]
            model, size = self._instance.fresh(items[:2]), repeated.graph.num_nodes  # both graphs have that size
            with borrowed(model.module, model.dtype, self._training.device):  # a builder may hand out one object again
                epochs = self._train(model, items, size)
                with model.evaluating():
                    outputs = [
                        torch.cat([model(b, [size] * len(b)).cpu() for b in self._batches(part)])
                        for part in (items, controls)
                    ]
        differences = [part[::2] - part[1::2] for part in outputs]
        rounding = ROUNDING_ULPS * torch.finfo(outputs[0].dtype).eps * outputs[0].abs().max()
        plain, control, with_ridge, control_with_ridge = (t_squared(d, r) for r in (0, _RIDGE) for d in differences)
        above_rounding = bool(differences[0].mean(0).abs().max() > rounding)
        return PairResult(number, plain, control, with_ridge, control_with_ridge, above_rounding, epochs)

    def _train(self, model: Instance, items: list[Any], size: int) -> int:
        """Train the model on one pair, and return the number of epochs that it took."""
        optimiser = torch.optim.Adam(
            model.module.parameters(), self._training.learning_rate, weight_decay=_WEIGHT_DECAY, foreach=True
        )
        schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser)
        set_mode(model.module, True)
        for epoch in range(1, self._training.epochs + 1):
            losses = []
            for batch in self._batches(items):
                outputs = model(batch, [size] * len(batch))
                loss = functional.cosine_embedding_loss(outputs[::2], outputs[1::2], -outputs.new_ones(1))
                optimiser.zero_grad()
                called("the backward pass", loss.backward)
                optimiser.step()
                losses.append(loss.item())
            if (mean := sum(losses) / len(losses)) < _LOW_LOSS:
                return epoch
            schedule.step(mean)
        return self._training.epochs

    def _batches(self, items: list[Any]) -> list[list[Any]]:
        size = self._training.batch_size
        return [items[start : start + size] for start in range(0, len(items), size)]

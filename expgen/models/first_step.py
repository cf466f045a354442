"""Measuring a model's first step, which shows what the model is without a look at its code."""

import json
from typing import Any

import torch
from torch import Tensor

from expgen.models.calling import Instance
from expgen.models.fingerprint import Fingerprint
from expgen.models.randomness import private_randomness
from expgen.models.sample import Sample
from expgen.models.weights import set_mode
from expgen.support.errors import called

_SEEDS = 3  # under one seed, a dead layer can hide all that comes before it
_REPEATS = 8  # of a step that varies although it is seeded
_LARGEST = 1e30


def fingerprint_of(instance: Instance, sample: Sample, facts: dict[str, Any], trains: bool) -> Fingerprint:
    def measured() -> list[float]:
        return [number for seed in range(_SEEDS) for number in _first_step(instance, sample, trains, seed)]

    steps = [measured(), measured()]
    if steps[0] != steps[1]:
        steps += [measured() for _ in range(_REPEATS - 2)]
    shapes = [[*weight.shape, weight.requires_grad] for weight in instance.module.parameters()]
    return Fingerprint(json.loads(json.dumps(facts | {"the shapes of the weights": shapes})), steps)


def _first_step(instance: Instance, sample: Sample, trains: bool, seed: int) -> list[float]:
    """Build the model with this seed, and return its loss in evaluation, its loss in training, and the norm of that
    loss's gradient.
    """
    with private_randomness(seed):
        items = sample.graphs()
        model = instance.fresh(items)
        with model.evaluating():
            numbers = [_loss(model.tensors(items)), torch.zeros(()), torch.zeros(())]
            if trains:
                set_mode(model.module, True)
                with torch.enable_grad():
                    numbers[1] = _loss(model.tensors(items))
                    called("the backward pass", numbers[1].backward)
                gradients = [weight.grad for weight in model.module.parameters() if weight.grad is not None]
                numbers[2] = torch.nn.utils.get_total_norm(gradients, foreach=False).cpu()
    return [number.nan_to_num(_LARGEST).clamp(max=_LARGEST).item() for number in numbers]


def _loss(outputs: list[Tensor]) -> Tensor:
    """Return the squared distance from fixed random targets, which serves for any task."""
    values = torch.cat([output.flatten().cpu().double() for output in outputs])
    targets = torch.randn(len(values), generator=torch.Generator().manual_seed(0))
    return (values - targets).square().mean()

"""Experiments on a built model, which find what would make its scores wrong. They leave the model as it was."""

from typing import Any

import torch
from torch import Tensor, nn

from expgen.errors import ExpgenError
from expgen.models.calling import Instance
from expgen.models.endings import Ending, ending_of
from expgen.models.randomness import private_randomness

_WEIGHT_SCALES = (0.1, 0.3, 1, 3) * 6
_DRAWS = 32
_STANDARD_ERRORS = 7


def require_registered_layers(instance: Instance, items: list[Any]) -> None:
    """Refuse a model that uses a parameter which its module does not list, since no optimiser would see it."""
    with instance.evaluating(), torch.enable_grad():
        pending = [output.grad_fn for output in instance.tensors(items)]
    known, seen = set(instance.module.parameters()), set()
    while pending:
        if (node := pending.pop()) is None or node in seen:
            continue
        seen.add(node)
        pending += [earlier for earlier, _ in node.next_functions]
        if isinstance(weight := getattr(node, "variable", None), nn.Parameter) and weight not in known:
            raise ExpgenError(
                f"the model uses weights of the shape {list(weight.shape)} that are not among its parameters, so they "
                "would never be trained: keep layers in an nn.ModuleList or nn.ModuleDict, not in a plain list or dict"
            )


def endings(instance: Instance, items: list[Any]) -> list[Ending]:
    """Find which of the model's outputs are probabilities.

    Under large random weights, only a probability keeps its range.
    """
    draws, seen = list[list[Tensor]](), list[Tensor]()
    for scale in _WEIGHT_SCALES:
        with instance.evaluating(), private_randomness(len(draws)):
            for weight in (weight for weight in instance.module.parameters() if weight.requires_grad):
                weight.add_(scale * torch.randn_like(weight))
            try:
                draws.append([torch.atleast_1d(output.clone()) for output in instance.tensors(items)])
            except ExpgenError:  # such weights can break a model's own assumptions
                continue
        seen = [torch.cat(outputs) for outputs in zip(*draws, strict=False)]
        if all(outputs.min() < 0 < outputs.max() for outputs in seen):
            break
    return list(map(ending_of, seen)) or [None]


def depends_on_batch(instance: Instance, items: list[Any], sizes: list[int]) -> bool:
    """Whether the first item's output changes with its companions and its place. `sizes` count the items' nodes.

    The first item should be the smallest graph and the second the largest, so that any padding shows.
    """

    def outputs(order: list[int]) -> Tensor:
        nodes = [sizes[place] for place in order]
        output = instance([items[place] for place in order], nodes)
        return torch.split(output, 1 if len(output) == len(order) else nodes)[order.index(0)]

    orders = [[0, 0], [0, 1], [*range(len(items))][::-1]]
    with instance.evaluating(instance.precise), private_randomness(0):
        draws = 1 if torch.equal(outputs(orders[0]), outputs(orders[0])) else _DRAWS
        found = torch.stack([torch.stack([outputs(order) for _ in range(draws)]) for order in orders]).double()
    means, errors = found.mean(1), found.var(1, correction=0) / max(1, draws - 1)
    rounding = (1e-7 if instance.precise == torch.float64 else 1e-3) * found.abs().max().clamp(min=1e-3)
    return bool(((means - means[0]).abs() > _STANDARD_ERRORS * (errors + errors[0]).sqrt() + rounding).any())

"""Experiments on a built model, which find what would make its scores wrong. They leave the model as it was."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from expgen.models.calling import Instance, link_counts
from expgen.models.endings import logits_behind
from expgen.models.randomness import private_randomness
from expgen.models.sample import Sample
from expgen.models.weights import set_mode
from expgen.pyg.link_data import LINKS, is_of_links
from expgen.support.errors import ExpgenError
from expgen.target import Per

_WEIGHT_SCALES = (0.1, 0.3, 1, 3) * 6
_DRAWS = 32
_STANDARD_ERRORS = 7


def require_registered_layers(instance: Instance, items: list[Any]) -> None:
    """Refuse a model that uses a parameter which its module does not list, since no optimiser would see it."""
    with instance.evaluating(), torch.enable_grad():
        pending = [output.grad_fn for output in instance.tensors(items)]
    known = set(instance.module.parameters())
    seen = set()
    while pending:
        node = pending.pop()
        if node is None or node in seen:
            continue
        seen.add(node)
        pending += [earlier for earlier, _ in node.next_functions]
        weight = getattr(node, "variable", None)
        if isinstance(weight, nn.Parameter) and weight not in known:
            raise ExpgenError(
                f"the model uses weights of the shape {list(weight.shape)} that are not among its parameters, so they "
                "would never be trained: keep layers in an nn.ModuleList or nn.ModuleDict, not in a plain list or dict"
            )


def ends_in_probability(instance: Instance, items: list[Any]) -> bool:
    """Return whether a sigmoid or a softmax is the last operation of an output, in training or in evaluation."""
    for training in (False, True):
        with instance.evaluating(), private_randomness(0):
            set_mode(instance.module, training)
            _, has_ending = logits_behind(lambda: instance.tensors(items))
        if has_ending:
            return True
    return False


def only_sign(instance: Instance, items: list[Any], sizes: Sequence[int]) -> int:
    """Return 1 if the model's outputs are never negative under many large, random weights, -1 if they are never
    positive, and otherwise 0.
    """
    signs: set[float] = set()
    for seed, scale in enumerate(_WEIGHT_SCALES):
        with instance.evaluating(), private_randomness(seed):
            for weight in instance.module.parameters():
                if weight.requires_grad:
                    weight.add_(scale * torch.randn_like(weight))
            with suppress(ExpgenError):  # such weights can break a model's own assumptions
                signs.update(instance(items, sizes).sign().unique().tolist())
        if {-1, 1} <= signs:
            break
    return int(sum(signs))


def depends_on_batch(instance: Instance, items: list[Any], sizes: list[int], per: Per) -> bool:
    """Whether the first item's output changes with its companions and its place. `sizes` count the items' nodes.

    The first item should be the smallest graph and the second the largest, so that any padding shows.
    """

    def outputs(order: list[int]) -> Tensor:
        batch = [items[place] for place in order]
        nodes = [sizes[place] for place in order]
        output = instance(batch, nodes).cpu()
        counts = {"graph": [1] * len(order), "node": nodes, "link": link_counts(batch)}[per]
        return torch.split(output, counts)[order.index(0)]

    orders = [[0, 0], [0, 1], [*range(len(items))][::-1]]
    with instance.evaluating(instance.precise), private_randomness(0):
        draws = 1 if torch.equal(outputs(orders[0]), outputs(orders[0])) else _DRAWS
        found = torch.stack([torch.stack([outputs(order) for _ in range(draws)]) for order in orders]).double()
    means = found.mean(1)
    errors = found.var(1, correction=0) / max(1, draws - 1)
    rounding = (1e-7 if instance.precise.dtype == torch.float64 else 1e-3) * found.abs().max().clamp(min=1e-3)
    return bool(((means - means[0]).abs() > _STANDARD_ERRORS * (errors + errors[0]).sqrt() + rounding).any())


def scores_links(instance: Instance, sample: Sample) -> bool:
    """Return whether the model gives a row for each link, and not for each node."""
    with instance.evaluating(), private_randomness(0):
        items = sample.graphs()
        links = sum(link_counts(items))
        if links not in (sum(sample.sizes), sum(item.num_nodes for item in items)):
            return len(instance.tensors(items)[0]) == links
        # A link is left out before the transforms, since they may attach a feature to each link.
        fewer = copy.deepcopy(sample.largest)
        for name in filter(is_of_links, fewer.keys()):
            fewer[name] = fewer[name][:, 1:] if name == LINKS else fewer[name][1:]
        return len(instance.tensors([*items[:-1], sample.transform(fewer)])[0]) < len(instance.tensors(items)[0])

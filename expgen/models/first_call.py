"""Building a model with the arguments that it needs, choosing its device, and calling it for the first time."""

import inspect
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from expgen.models.calling import Instance, Mode, NotFiniteError
from expgen.models.checks import require_registered_layers
from expgen.models.devices import CPU, named_device, usual_devices
from expgen.models.edge_inputs import channel_counts
from expgen.models.leaks import LABELS, annotations_of
from expgen.models.randomness import private_randomness
from expgen.models.record import Model
from expgen.models.remedies import advice_on, naming_size_limit, run_once
from expgen.models.sample import Sample
from expgen.support.errors import ExpgenError

EMBEDDING_WIDTH = 16
"""The `out_channels` of a model whose outputs are only compared. BREC's protocol fixes this number."""


def takes(model: Model, argument: str) -> bool:
    """Whether the builder names an argument, and leaves its value to the caller."""
    return argument in inspect.signature(model.build).parameters.keys() - getattr(model.build, "keywords", {}).keys()


def ready(model: Model, sample: Sample, outputs: int = EMBEDDING_WIDTH, trains: bool = False) -> Instance:
    """Build the model with the arguments that its builder names, and call it once.

    If that call fails, the builder's own defaults are tried too, since its `in_channels` may count features that are
    not in `x`.
    """
    with private_randomness(0), naming_size_limit(sample):
        items = sample.graphs()
    shape = getattr(getattr(items[0], "x", None), "shape", (0, 0))
    offered = {
        "in_channels": shape[-1] if len(shape) > 1 else 1,
        "out_channels": outputs,
        "per": "graph" if sample.per == "graph" else "node",
    }
    parameters = inspect.signature(model.build).parameters
    named = {name: value for name, value in offered.items() if takes(model, name)}
    tries = [named]
    if takes(model, "edge_channels"):
        model = replace(model, takes_edge_types=True)
        tries = [
            named | {"edge_channels": count} for count in channel_counts(sample.edge_types, sample.largest, items[0])
        ]
    required = {name: value for name, value in tries[0].items() if parameters[name].default is inspect.Parameter.empty}
    errors = []
    for arguments in tries if required in tries else [*tries, required]:
        try:
            return _working(replace(model, build=partial(model.build, **arguments)), items, sample, trains)
        except ExpgenError as error:
            errors.append(error)
    raise errors[0]


def _working(model: Model, items: list[Any], sample: Sample, trains: bool) -> Instance:
    hidden = annotations_of(sample.largest)
    if trains and not model.collate:  # a collate function tends to expect labels
        hidden += LABELS
    devices = [CPU] if model.is_built or named_device(model.device) else usual_devices()

    failure = None
    for device in devices:
        instance = Instance(model, sample.per, hidden, device)
        instance.drops_added_nodes = sample.appends_nodes
        with private_randomness(0):
            error = _error_of(instance, items, sample, trains)
            if error is None:
                if failure:
                    instance.notes[f"the model runs on the CPU, because on the GPU {failure}"] = None
                _inspect(instance, items, sample, trains)
                return instance
        failure = str(error).rstrip(".")
    with private_randomness(0):
        raise ExpgenError(f"{failure}. {advice_on(instance, items, sample)}") from (error and error.__cause__)


def _error_of(instance: Instance, items: list[Any], sample: Sample, trains: bool) -> ExpgenError | None:
    try:
        run_once(instance, items, sample.sizes)
    except NotFiniteError as error:
        return error if trains else None  # float64 may not overflow
    except ExpgenError as error:
        return error
    return None


def _inspect(instance: Instance, items: list[Any], sample: Sample, trains: bool) -> None:
    """Refuse a model that cannot be trained, and find where the model runs in float64."""
    if trains or (instance.function is instance.module and not instance.model.call):
        require_registered_layers(instance, items)
    if trains and not any(weight.requires_grad for weight in instance.module.parameters()):
        raise ExpgenError("the function must return a torch.nn.Module that has parameters to train")
    # Some operations and transforms have no float64, and neither has Apple's GPU.
    for device in dict.fromkeys([instance.device, CPU]):
        with suppress(ExpgenError, TypeError), instance.evaluating(Mode(torch.float64, device)):
            instance(sample.graphs(), sample.sizes)
            instance.precise = Mode(torch.float64, device)
            return

"""The one record that says what a model is. Every command gets it from `model_of`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from torch import nn

from expgen.data.view import Transform
from expgen.models.networks.building import builder
from expgen.models.networks.settings import settings_of
from expgen.models.precision import called_widened
from expgen.models.request import (
    BREC_OPTIONS,
    CALLING_OPTIONS,
    CODE_OPTIONS,
    NETWORK_OPTIONS,
    STEP_OPTIONS,
    TRAINING_OPTIONS,
    Request,
)
from expgen.pyg.items import with_padded_masks
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError, OptionError, called, whole_number
from expgen.support.options import listed, spelled
from expgen.support.user_files import Reference
from expgen.target import Target

# A model's own attribute `device` says where it lies, and is no request.
_ATTRIBUTES = (*CODE_OPTIONS, "follow_batch", "max_nodes", *STEP_OPTIONS, "ranking_loss", *BREC_OPTIONS)
UNTRAINED = Target(paired=True)  # the task that sizes a built-in network where there is none


@dataclass(frozen=True)
class Model:
    build: Callable[..., Any]
    pre_transform: Transform = None
    transform: Transform = None
    collate: Callable[[list[Any]], Any] | None = None
    call: Callable[[Any, Any], Any] | None = None
    follow_batch: Any = ()
    max_nodes: int | None = None
    device: Any = None
    training: dict[str, Any] = field(default_factory=dict)  # the training options that the user chose
    brec: dict[str, Any] = field(default_factory=dict)  # and those that only BREC's protocol has
    notes: tuple[str, ...] = ()
    is_built: bool = False  # whether `build` hands out the user's own object, which stays on its device
    takes_edge_types: bool = False  # whether the builder has been given `edge_channels`

    def __post_init__(self) -> None:
        if isinstance(self.build, nn.Module) or not callable(self.build):
            raise ExpgenError(
                "give a function that builds a fresh model, such as lambda: MyModel(), not the model itself"
            )
        for name in CODE_OPTIONS:
            if getattr(self, name) is not None and not callable(getattr(self, name)):
                raise OptionError(f"{name} must be a function, not {type(getattr(self, name)).__name__}")
        if self.collate and listed(self.follow_batch):
            raise OptionError("follow_batch does not go with collate, which makes the whole batch")
        if self.max_nodes is not None:
            whole_number("max_nodes", self.max_nodes, 1)

    def transformed(self, item: Any) -> Any:
        return applied(item, self.pre_transform, self.transform)

    def fitting(self, sizes: Array, noun: str) -> tuple[Array, list[str]]:
        """Return which graphs or pairs of these sizes the model takes, with a warning if it leaves any out."""
        fits = sizes <= (self.max_nodes or np.inf)
        if not fits.any():
            raise OptionError(f"no {noun} has {self.max_nodes} nodes or fewer: the smallest has {sizes.min()}")
        warning = f"{np.count_nonzero(~fits)} {noun}s have more than {self.max_nodes} nodes, and are left out"
        return fits, [] if fits.all() else [warning]


def model_of(request: Request, target: Target = UNTRAINED, largest: int = 0, may_be_built: bool = False) -> Model:
    """Run the user's files, and read the builder's attributes.

    With `may_be_built`, a model may stand for its builder.
    """
    source = request.source.load() if isinstance(request.source, Reference) else request.source
    options = {name: _loaded(value) for name, value in request.options.items()}
    if request.is_built_in:
        size = {name: options[name] for name in NETWORK_OPTIONS if name in options}
        source = builder(source, replace(settings_of(source, target), **size), target, largest)
    own = _attributes(type(source) if isinstance(source, nn.Module) else source)
    given = {name: options[name] for name in CALLING_OPTIONS if name in options}
    # A transform that is given both ways would run twice.
    given = {name: value for name, value in given.items() if not any(value is own.get(key) for key in CODE_OPTIONS)}
    calling = given | {name: own[name] for name in CALLING_OPTIONS if name in own}
    if "max_nodes" in given:
        calling["max_nodes"] = min(given.pop("max_nodes"), calling["max_nodes"])
    notes = tuple(f"the builder's own {name} is used in place of {spelled(name)}" for name in given if name in own)
    training = {name: value for name, value in (own | options).items() if name in TRAINING_OPTIONS}
    brec = {name: value for name, value in (own | options).items() if name in BREC_OPTIONS}
    is_built = may_be_built and not _is_builder(source)
    build = (lambda: source) if is_built else source
    return Model(build, **calling, training=training, brec=brec, notes=notes, is_built=is_built)


def _loaded(value: Any) -> Any:
    """Load the value of an option. A class stands for an instance of that class."""
    found = value.load() if isinstance(value, Reference) else value
    return called(f"making {found.__name__}", found) if isinstance(found, type) else found


def _attributes(builder: Any) -> dict[str, Any]:
    """Return the options that a builder carries as attributes.

    A partial carries those of its function too. The methods and properties of a class are no such options.
    """
    found = _attributes(builder.func) if isinstance(builder, partial) else {}
    for name in _ATTRIBUTES:
        value = getattr(builder, name, None)
        is_method = inspect.isfunction(value) and value.__code__.co_varnames[:1] == ("self",)
        if value is not None and not is_method and not inspect.isdatadescriptor(value):
            found[name] = _loaded(value)
    return found


def _is_builder(function: Any) -> bool:
    """Return whether this is a builder.

    A model needs a batch, but a builder needs only the arguments that expgen offers.
    """
    if isinstance(function, nn.Module | type):
        return isinstance(function, type)
    parameters = inspect.signature(function).parameters.values()
    needed = {entry.name for entry in parameters if entry.default is entry.empty and entry.kind != entry.VAR_KEYWORD}
    return needed <= {"in_channels", "out_channels", "edge_channels", "per"}


def applied(item: Any, *transforms: Transform) -> Any:
    for transform in transforms:
        if transform is not None:
            item = called_widened("the transform", transform, item)
        if item is None:
            raise ExpgenError("the transform must return the graph, and it returned None")
    return with_padded_masks(item)

"""Building a user's model, with those facts about the data that its builder names."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import torch
from torch import nn

from expgen.errors import ExpgenError, OptionError
from expgen.pyg.models.guarding import called

T = TypeVar("T")

EMBEDDING_WIDTH = 16
"""`out_channels` where outputs are only compared. BREC's protocol fixes it."""


def require_builder(make_model: Any) -> None:
    if isinstance(make_model, nn.Module) or not callable(make_model):
        raise ExpgenError("give a function that builds a fresh model, such as lambda: MyModel(), not the model itself")


def require_device(device: str) -> str:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise OptionError(f"--device {device} cannot be used: {str(error).splitlines()[0][:120]}") from None
    return device


def built(make_model: Callable[[], Any]) -> Any:
    if not callable(model := called("building the model", make_model)):
        raise ExpgenError(f"the function must return a model, not {type(model).__name__}")
    return model


def trainable(model: Any) -> nn.Module:
    if not isinstance(model, nn.Module) or next(model.parameters(), None) is None:
        raise ExpgenError("the function must return a torch.nn.Module that has parameters to train")
    return model


def builder_arguments(item: Any, out_channels: int = EMBEDDING_WIDTH, per: str = "graph") -> dict[str, Any]:
    """`item` has been through the transforms."""
    shape = getattr(getattr(item, "x", None), "shape", (0, 0))
    return {"in_channels": shape[-1] if len(shape) > 1 else 1, "out_channels": out_channels, "per": per}


def with_arguments(make_model: Callable[..., Any], offered: dict[str, Any], use: Callable[[Callable[[], Any]], T]) -> T:
    """Give `use` a builder that takes no arguments.

    A builder's own defaults get a second chance, since its `in_channels` may count features that are not in `x`.
    """
    try:
        parameters = inspect.signature(make_model).parameters
    except (TypeError, ValueError):
        return use(make_model)
    fixed = make_model.keywords if isinstance(make_model, partial) else {}
    named = {name: value for name, value in offered.items() if name in parameters and name not in fixed}
    required = {name: value for name, value in named.items() if parameters[name].default is inspect.Parameter.empty}
    try:
        return use(partial(make_model, **named))
    except ExpgenError:
        if required != named:
            with suppress(ExpgenError):
                return use(partial(make_model, **required))
        raise

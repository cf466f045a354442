"""The options that name a user's code."""

from collections.abc import Sequence
from typing import Any

from expgen.baselines.reference import NETWORKS
from expgen.baselines.settings import MODELS
from expgen.errors import OptionError
from expgen.options import flag
from expgen.pyg.models.guarding import called
from expgen.pyg.models.user_files import named_object

CODE_OPTIONS = ("transform", "pre_transform", "collate", "call", "follow_batch")


def named_function(reference: str | None) -> Any:
    """A class stands for an instance of it."""
    found = None if reference is None else named_object(reference)
    return called(f"making {reference}", found) if isinstance(found, type) else found


def model_settings(options: dict[str, Any]) -> dict[str, Any]:
    """Take the values of `model_options` out of a command's options, as keywords for `place` and its like."""
    given = {name: options.pop(name) for name in CODE_OPTIONS if name in options}
    return {name: value if name == "follow_batch" else named_function(value) for name, value in given.items()}


def own_models(models: Sequence[str], options: dict[str, Any]) -> dict[str, Any]:
    """The builders of those that are not ours."""
    own = [model for model in models if model not in MODELS]
    if unknown := [model for model in own if ":" not in model]:
        raise OptionError(f"--model must be one of {', '.join(MODELS)}, or FILE.py:FUNCTION, not {unknown[0]!r}")
    if not own and (given := [flag(name) for name in CODE_OPTIONS if options[name]]):
        raise OptionError(f"{given[0]} applies to your own model only")
    return {model: named_object(model) for model in own}


def untrained_builder(model: str) -> Any:
    """The name of a test stands for its reference network."""
    if model in NETWORKS:
        return lambda in_channels: NETWORKS[model](model, in_channels, 8)
    return named_object(model)

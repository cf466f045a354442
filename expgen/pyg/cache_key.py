"""Which transforms can be cached: those whose behaviour follows from their class and their attributes alone."""

import hashlib
from typing import Any

import torch
import torch_geometric

from expgen.version import code_digest

_PLAIN = (bool, int, float, str, type(None), torch.dtype)
_KNOWN_MODULES = ("torch_geometric.transforms.", "expgen.pyg.")


class _UnknownError(Exception):
    """The value may depend on things that cannot be seen, as any function or class of the user's may."""


def certain_key(value: Any) -> str | None:
    try:
        described = [code_digest(), torch_geometric.__version__, str(torch.get_default_dtype()), _described(value)]
    except (_UnknownError, RecursionError):
        return None
    return hashlib.sha256(repr(described).encode(errors="backslashreplace")).hexdigest()[:32]


def _described(value: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind in (list, tuple):
        return [kind.__name__, *map(_described, value)]
    if kind is dict:
        return _described(list(value.items()))
    if kind is torch.Tensor and value.layout == torch.strided:
        return [value.dtype, value.shape, value.tolist()]
    if kind.__module__.startswith(_KNOWN_MODULES) and hasattr(value, "__dict__"):
        return [kind.__module__, kind.__qualname__, _described(vars(value))]
    raise _UnknownError

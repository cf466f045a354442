"""A cache key for a transform, from its code and settings. Its repr will not do: most hide parameters."""

import dataclasses
import dis
import enum
import functools
import hashlib
import pickle
import types
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

_PLAIN = (bool, int, float, complex, str, bytes, type(None), torch.dtype, torch.device, range, enum.Enum)
_CALLED = ("__call__", "forward")
_LIBRARIES = ("builtins", "abc", "torch", "torch_geometric", "numpy", "networkx", "scipy")


class UnkeyableError(Exception):
    """Some part of the transform cannot be read."""


def fingerprint(value: Any) -> str:
    digest = hashlib.sha256()
    try:
        for part in _parts(value, {}):
            data = part if isinstance(part, bytes) else part.encode(errors="backslashreplace")
            digest.update(b"%d:" % len(data) + data)
    except RecursionError:
        raise UnkeyableError("it is nested too deeply") from None
    return digest.hexdigest()[:32]


def _parts(value: Any, open_objects: dict[int, int]) -> Iterator[str | bytes]:
    if isinstance(value, _PLAIN):
        yield repr(value)
    elif id(value) in open_objects:
        yield f"cycle {open_objects[id(value)]}"
    else:
        inner = open_objects | {id(value): len(open_objects)}
        yield type(value).__qualname__
        for child in _children(value):
            yield from _parts(child, inner)
        yield "end"


def _children(value: Any) -> list[Any]:
    if isinstance(value, torch.Tensor):
        flat = value.detach().cpu().to_dense().contiguous().reshape(-1)
        return [value.dtype, tuple(value.shape), flat.view(torch.uint8).numpy().tobytes()]
    if isinstance(value, np.ndarray | np.generic):
        return [str(value.dtype), value.shape, value.tolist() if value.dtype == object else value.tobytes()]
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, set | frozenset):
        return sorted(map(fingerprint, value))
    if isinstance(value, types.ModuleType):
        return [value.__name__]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, types.MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, types.CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, types.FunctionType | types.BuiltinFunctionType | type):
        name = [value.__module__, value.__qualname__]
        if isinstance(value, types.BuiltinFunctionType) or str(value.__module__).split(".")[0] in _LIBRARIES:
            return [*name, _closure(value)]
        return name + (_class_contents(value) if isinstance(value, type) else _function_contents(value))
    slots = [name for kind in type(value).__mro__ for name in getattr(kind, "__slots__", ()) if name[:2] != "__"]
    if getattr(value, "__dict__", None) or slots or type(value).__module__.startswith("torch_geometric"):
        return [
            type(value),
            dict(getattr(value, "__dict__", {})),
            [getattr(value, name, None) for name in slots],
        ]
    if hasattr(value, "__dict__") and not any("__reduce__" in vars(kind) for kind in type(value).__mro__[:-1]):
        return [type(value)]
    try:
        return [pickle.dumps(value)]
    except Exception:
        raise UnkeyableError(f"it holds a {type(value).__name__}") from None


def _closure(function: Any) -> list[Any]:
    if not isinstance(function, types.FunctionType) or not function.__closure__:
        return []
    state = _assigned(function.__code__)
    cells = zip(function.__code__.co_freevars, function.__closure__, strict=True)
    try:
        return [cell.cell_contents for name, cell in cells if name not in state]
    except ValueError:
        raise UnkeyableError("it refers to a variable that is not set yet") from None


def _class_contents(kind: type) -> list[Any]:
    members = {name: value for name, value in vars(kind).items() if name == "__call__" or name[:2] != "__"}
    methods = {name: value for name, value in members.items() if isinstance(value, types.FunctionType)}
    written = {name for key, method in methods.items() if key in _CALLED for name in _assigned(method.__code__)}
    settings = {name: value for name, value in members.items() if _is_setting(value) and name not in written}
    return [methods, settings, kind.__bases__]


def _function_contents(function: types.FunctionType) -> list[Any]:
    """Its code, and the module-level settings and helpers that it reads."""
    code = function.__code__
    names = sorted({name for block in _blocks(code) for name in block.co_names} - _assigned(code))
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    settings = {
        name: value for name, value in used.items() if _is_setting(value) or isinstance(value, types.FunctionType)
    }
    return [code, function.__defaults__, function.__kwdefaults__, _closure(function), settings]


def _is_setting(value: Any) -> bool:
    """Values, as opposed to loggers, models and other live objects."""
    containers = (
        tuple,
        list,
        dict,
        set,
        frozenset,
        np.ndarray,
        np.generic,
        torch.Tensor,
        Namespace,
        types.SimpleNamespace,
    )
    return isinstance(value, (*_PLAIN, *containers)) or dataclasses.is_dataclass(value)


def _blocks(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _blocks(constant)


def _assigned(code: types.CodeType) -> set[str]:
    """Names that the code itself changes, such as counters, logs and memos. They are state, not settings."""
    steps = [step for block in _blocks(code) for step in dis.get_instructions(block)]
    names = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_ATTR", "STORE_DEREF")}
    for load, second, third in zip(steps, steps[1:], steps[2:], strict=False):
        grows = second.opname in ("LOAD_METHOD", "LOAD_ATTR") and second.argval == "append"
        item_set = third.opname in ("STORE_SUBSCR", "DUP_TOP_TWO") or (third.opname, third.arg) == ("COPY", 2)
        if load.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR") and (grows or item_set):
            names.add(load.argval)
    return names

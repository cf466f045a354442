"""Running a model in float64, and telling how precise its inputs are."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from expgen.support.errors import called


class _Float64(TorchFunctionMode):
    """Code that asks for float32, or holds a float32 constant, gets float64."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if name == "__get__":  # most calls only read an attribute
            return func(*args)
        kept = 1 if name.endswith("_") and "matmul" not in name else 0  # working in place needs the very tensor
        arguments = [*args[:kept], *map(_widened, args[kept:])]
        keywords = {key: value if key == "out" else _widened(value) for key, value in (kwargs or {}).items()}
        return (Tensor.double if func is Tensor.float else func)(*arguments, **keywords)


def _widened(value: Any) -> Any:
    if value is torch.float32:
        return torch.float64
    return value.double() if isinstance(value, Tensor) and value.dtype == torch.float32 else value


@contextmanager
def working_in(dtype: torch.dtype) -> Iterator[None]:
    """Make `dtype` the default type."""
    previous = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(previous)


def called_widened(what: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's function. While float64 is the default type, the tensors that it makes for itself are widened."""
    with _Float64() if torch.get_default_dtype() == torch.float64 else nullcontext():
        return called(what, function, *arguments)


def precision_of(features: Tensor) -> float:
    """The relative rounding error that the values may carry, also if they were cast up afterwards."""
    values = features.cpu().to_dense().double()
    if torch.equal(values, values.round()):
        return 0.0
    # Values that fit in 16 bits, such as 1/4, are more likely exact than rounded.
    fits = [bool((torch.frexp(values).mantissa * 2**bits % 1 == 0).all()) for bits in (16, 24)]
    single = fits == [False, True]
    return max(torch.finfo(features.dtype).eps, 2**-23 if single else 0)

"""Calling a user's model: on our terms, and without a trace in their objects or in global state."""

import os
import random
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch_geometric.data import Batch

from expgen.errors import ExpgenError
from expgen.options import listed

_PACKAGE = str(Path(__file__).parents[2]) + os.sep


@contextmanager
def private_randomness(seed: int) -> Iterator[None]:
    """Seed the generators of torch, NumPy and Python, and put them back afterwards."""
    states = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
            torch.manual_seed(seed % 2**63)
            np.random.seed(seed % 2**32)
            random.seed(seed)
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


class _Float64(TorchFunctionMode):
    """Code that asks for float32, or holds a float32 constant, gets float64."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        # An attribute's getter, or a method that works in place, needs the very tensor.
        kept = 1 if name.endswith("_") and "matmul" not in name else 0
        arguments = [*args[:kept], *map(_widened, args[kept:])]
        keywords = {key: value if key == "out" else _widened(value) for key, value in (kwargs or {}).items()}
        return (Tensor.double if func is Tensor.float else func)(*arguments, **keywords)


def _widened(value: Any) -> Any:
    if value is torch.float32:
        return torch.float64
    return value.double() if isinstance(value, Tensor) and value.dtype == torch.float32 else value


@contextmanager
def working_in(dtype: torch.dtype) -> Iterator[None]:
    """In float64, also the tensors that a model or transform makes for itself."""
    previous = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        if dtype == torch.float64:
            with _Float64():
                yield
        else:
            yield
    finally:
        torch.set_default_dtype(previous)


def float_tensors(batch: Any) -> dict[str, Tensor]:
    return {name: value for name, value in batch if isinstance(value, Tensor) and value.is_floating_point()}


def precision_of(features: Tensor) -> float:
    """The relative rounding error that the values may carry, also if they were cast up afterwards."""
    values = features.to_dense().double()
    if torch.equal(values, values.round()):
        return 0.0
    # Values that fit in 16 bits, such as 1/4, are more likely exact than rounded.
    fits = [bool((torch.frexp(values).mantissa * 2**bits % 1 == 0).all()) for bits in (16, 24)]
    single = fits == [False, True]
    return max(torch.finfo(features.dtype).eps, 2**-23 if single else 0)


class Model:
    """A user's module, or a plain function of a batch. Every command batches for it and calls it through this."""

    def __init__(self, model: Any, follow_batch: Sequence[str] = (), hidden: Sequence[str] = ()) -> None:
        self.module: nn.Module = model if isinstance(model, nn.Module) else _Function(model)
        self._follow_batch, self._excluded = listed(follow_batch), list(hidden)
        self.further: Sequence[Any] = ()  # what the last call returned after its first output

    @property
    def _weight(self) -> Tensor:
        """A tensor with the type and the device that the model works in."""
        weights = (weight for weight in self.module.parameters() if weight.is_floating_point())
        return next(weights, torch.zeros(0))

    @property
    def dtype(self) -> torch.dtype:
        return self._weight.dtype

    def batch(self, items: list[Any]) -> Any:
        """As PyG's `DataLoader` makes it."""
        return called("batching the graphs", Batch.from_data_list, items, self._follow_batch, self._excluded)

    def _raw_output(self, batch: Any) -> Any:
        weight = self._weight
        if next(self.module.parameters(), None) is not None:
            batch.update({name: values.to(weight.dtype) for name, values in float_tensors(batch).items()})
        x = getattr(batch, "x", None)
        shape = f", given x of shape [N, {x.size(1)}]," if isinstance(x, Tensor) and x.dim() == 2 else ""
        return called(f"the model{shape}", self.module, batch if weight.is_cpu else batch.to(weight.device))

    def __call__(self, batch: Any, rows: int, noun: str = "graphs") -> Tensor:
        """The batch may be changed."""
        output = self._raw_output(batch)
        output, *self.further = output if isinstance(output, tuple) and output else (output,)
        if not isinstance(output, Tensor) or output.shape[:1] != (rows,):
            found = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
            raise ExpgenError(f"model(batch) must give one row for each of the {rows} {noun}, not {found}")
        return output.reshape(rows, -1)

    def materialise(self, items: list[Any]) -> None:
        """Lazy layers take their shapes from a first call."""
        if any(map(nn.parameter.is_lazy, self.module.parameters())):
            modes = {module: module.training for module in self.module.modules()}
            try:
                self.module.eval()
                with torch.no_grad():
                    self._raw_output(self.batch(items))
            finally:
                for module, mode in modes.items():
                    module.training = mode


class _Function(nn.Module):
    def __init__(self, function: Callable[[Any], Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, batch: Any) -> Any:
        return self.function(batch)


def require_builder(make_model: Any) -> None:
    if isinstance(make_model, nn.Module) or not callable(make_model):
        raise ExpgenError("give a function that builds a fresh model, such as lambda: MyModel(), not the model itself")


def built(make_model: Callable[[], Any]) -> Any:
    if not callable(model := called("building the model", make_model)):
        raise ExpgenError(f"the function must return a model, not {type(model).__name__}")
    return model


def called(what: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """An error in the user's code becomes one line that says where it arose. Its traceback stays as the cause."""
    try:
        return function(*arguments)
    except (ExpgenError, MemoryError):
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        own = [
            frame
            for frame in frames
            if "site-packages" not in frame.filename and not frame.filename.startswith(_PACKAGE)
        ]
        where = "".join(f" at {frame.filename}, line {frame.lineno}" for frame in own[-1:])
        first_line = str(error).strip().partition("\n")[0]
        raise ExpgenError(f"{what} raised {type(error).__name__}{where}: {first_line}") from error

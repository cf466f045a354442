"""Working on a user's model itself, and putting it back as it was.

Working on a copy would not do. A copy from `deepcopy` still calls the original's layers through any closure, and many
models cannot be copied at all.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain

import torch
from torch import Tensor, nn


def tensors_of(model: nn.Module) -> list[Tensor]:
    return [tensor for tensor in chain(model.parameters(), model.buffers()) if not nn.parameter.is_lazy(tensor)]


def checkpoint(model: nn.Module) -> Callable[[], None]:
    """Return a function that restores the model's tensors and attributes.

    Until it is called, the model holds copies.
    """
    tensors = [(tensor, tensor.data, tensor.grad if tensor.is_leaf else None) for tensor in tensors_of(model)]
    attributes = [vars(module) for module in model.modules()]
    tables = [value for own in attributes for value in own.values() if isinstance(value, dict)]  # caches, and buffers
    contents = [(table, dict(table)) for table in (*attributes, *tables)]
    for tensor, values, _ in tensors:
        tensor.data, tensor.grad = values.clone(), None

    def restore() -> None:
        for table, content in contents:
            table.clear()
            table.update(content)
        for tensor, values, gradient in tensors:
            tensor.grad = None
            tensor.data = values
            tensor.grad = gradient

    return restore


@contextmanager
def borrowed(model: nn.Module, dtype: torch.dtype | None = None, device: torch.device | None = None) -> Iterator[None]:
    """Lend out the model in the given type and on the given device, and undo every change to it afterwards."""
    restore = checkpoint(model)
    try:
        for tensor in tensors_of(model):
            # The move comes first, since the device that is left may lack the type.
            tensor.data = tensor.data.to(device).to(dtype if tensor.is_floating_point() else None)
        yield
    finally:
        restore()


def set_mode(module: nn.Module, training: bool) -> None:
    """Like `module.train(training)`, also where an author has given that name to a training loop."""
    own = (part.train for part in module.modules() if getattr(part.train, "__func__", None) is not nn.Module.train)
    if all(callable(train) and list(inspect.signature(train).parameters) == ["mode"] for train in own):
        module.train(training)
        return
    module.training = training
    for child in module.children():
        set_mode(child, training)

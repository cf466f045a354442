"""Choosing weights under which an untrained model shows what it can see.

With default weights a faint difference shrinks in every layer, until it is lost in rounding. Everything here only
sets trainable parameters, so it cannot give a model a power that training could not.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import Linear

_LINEAR = (nn.Linear, Linear)
_CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.Conv3d)
_SHIFT = 0.5


@contextmanager
def hooked(modules: list[nn.Module], hook: Callable[..., Any]) -> Iterator[None]:
    with ExitStack() as stack:
        for module in modules:
            stack.callback(module.register_forward_hook(hook, with_kwargs=True).remove)
        yield


def vary_constant_parameters(model: nn.Module) -> None:
    """Add noise to constant parameters, since a gate or a layer that starts at zero hides all that lies behind it."""
    for parameter in model.parameters():
        if not parameter.requires_grad or nn.parameter.is_lazy(parameter):
            continue
        values = parameter.flatten()
        if (values == values[:1]).all():
            parameter.add_(0.2 * torch.randn_like(parameter))


@contextmanager
def calibrating(model: nn.Module) -> Iterator[None]:
    """When a linear layer is first called, rescale it so that its outputs have variance 1 and a random mean."""
    done: set[nn.Module] = set()

    def rescale(layer: Any, arguments: Any, keywords: Any, output: Any) -> Any:
        channels = len(layer.weight)
        axis = -1 if isinstance(layer, _LINEAR) and output.shape[-1] == channels else 1
        if layer in done or not layer.weight.requires_grad or output.shape[axis] != channels or not output.numel():
            return None
        done.add(layer)
        values = output.movedim(axis, -1).reshape(-1, channels)
        size = values.square().mean(0).sqrt()
        has_bias = layer.bias is not None and layer.bias.requires_grad
        spread = values.std(0, correction=0) if has_bias else size
        # Magnifying a channel that is constant but for rounding would bury the rest under that rounding.
        scale = torch.where(spread > size * torch.finfo(size.dtype).eps ** 0.4, spread, size)
        scale = torch.where(scale > 0, scale, 1)
        layer.weight /= scale.view(-1, *[1] * (layer.weight.dim() - 1))
        if has_bias:
            layer.bias.copy_((layer.bias - values.mean(0)) / scale + _SHIFT * torch.randn_like(scale))
        return layer.forward(*arguments, **keywords)

    with hooked([module for module in model.modules() if isinstance(module, (*_LINEAR, *_CONVOLUTIONS))], rescale):
        yield


@contextmanager
def with_rounding_noise(model: nn.Module, size: float) -> Iterator[None]:
    """Disturb each layer's output by more than rounding does.

    Rounding error can differ between two graphs, and yet be the same for all copies of one graph. The added noise is
    magnified just as rounding error is, but it differs between copies. So it sets the bar that a real difference must
    clear.
    """

    def disturb(layer: Any, arguments: Any, keywords: Any, output: Any) -> Any:
        if isinstance(output, Tensor) and output.is_floating_point() and output.layout == torch.strided:
            # A factor for each row times one for each column is far quicker to draw than one for each entry.
            rows = (*output.shape[:-1], 1) if output.dim() > 1 else output.shape
            by_row, by_column = (
                size**0.5 * torch.randn(shape, dtype=output.dtype, device=output.device)
                for shape in (rows, output.shape[-1:])
            )
            return torch.addcmul(output, output * by_row, by_column)
        return None

    with hooked(
        [module for module in model.modules() if next(module.parameters(recurse=False), None) is not None], disturb
    ):
        yield

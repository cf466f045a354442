"""Choosing the device that a model runs on, and keeping that device's short cuts out of any judged difference."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from expgen.support.errors import OptionError
from expgen.support.options import spelled

AUTO = "auto"
CPU = torch.device("cpu")


def _fault_of(device: Any) -> str | None:
    try:
        torch.ones(1, device=device).add(1).cpu()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        return str(error).splitlines()[0][:120]
    return None


def named_device(name: Any) -> torch.device | None:
    """Return the device that the user has named, or None if the choice is left to expgen."""
    if name is None or name == AUTO:
        return None
    if fault := _fault_of(name):
        raise OptionError(f"{spelled('device', str(name))} cannot be used: {fault}")
    return torch.device(name)


def usual_devices() -> list[torch.device]:
    """Return the devices to try for a model that its builder leaves on the CPU, the quickest first."""
    return [torch.device("cuda"), CPU] if torch.cuda.is_available() and not _fault_of("cuda") else [CPU]


def device_of(module: nn.Module) -> torch.device | None:
    """Return the accelerator on which a module has been put, or None if it lies on the CPU."""
    return next((weight.device for weight in module.parameters() if weight.device.type != "cpu"), None)


def has_foreach(device: torch.device) -> bool:
    """Whether the device can update many tensors in one call."""
    return device.type in ("cpu", "cuda")


def take_turn_on_gpus(slot: int) -> None:
    """Let "cuda" in this process mean one of the visible GPUs, so that jobs which run at once get different ones."""
    if torch.cuda.is_available() and torch.cuda.device_count() > 1:
        torch.cuda.set_device(slot % torch.cuda.device_count())


@contextmanager
def without_tf32() -> Iterator[None]:
    """Turn off TF32, which keeps only 10 bits of each factor in a product of float32 matrices."""
    backends: list[Any] = [torch.backends.cuda.matmul, torch.backends.cudnn]
    before = list(map(_allows_tf32, backends))
    for backend in backends:
        backend.allow_tf32 = False
    try:
        yield
    finally:
        for backend, allowed in zip(backends, before, strict=True):
            backend.allow_tf32 = allowed


def _allows_tf32(backend: Any) -> bool:
    try:
        return bool(backend.allow_tf32)
    except RuntimeError:  # torch cannot say, once its newer setting fp32_precision has turned TF32 on
        return True

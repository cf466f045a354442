"""Choosing the device that a model runs on, and keeping that device's short cuts out of any judged difference."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import torch
from torch import nn

from expgen.support.errors import OptionError
from expgen.support.options import spelled

AUTO = "auto"
CPU = torch.device("cpu")

_VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"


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
    """Let "cuda" in this process mean one of the visible GPUs, so that jobs which run at once get different ones.

    A model's file that has put something on a GPU already has made its own choice.
    """
    if not torch.cuda.is_initialized() and torch.cuda.is_available() and torch.cuda.device_count() > 1:
        torch.cuda.set_device(slot % torch.cuda.device_count())


@contextmanager
def refusing_late_choice_of_gpus() -> Iterator[None]:
    """Refuse code that sets CUDA_VISIBLE_DEVICES when CUDA has read that variable already."""
    before, has_started = os.environ.get(_VISIBLE_GPUS), torch.cuda.is_initialized()
    yield
    if has_started and os.environ.get(_VISIBLE_GPUS) != before:
        raise OptionError(
            f"the model's code sets {_VISIBLE_GPUS} after CUDA has started, which has no effect: set it at the top of "
            f"the model's file or in the shell, or name a GPU with {spelled('device')}"
        )


@contextmanager
def without_tf32() -> Iterator[None]:
    """Turn off TF32 and bfloat16 products, which keep only 10 or 7 bits of each factor of float32 matrices."""
    backends: Any = torch.backends
    with ExitStack() as stack:

        def change(setting: Any, name: str, value: Any) -> None:
            stack.callback(setattr, setting, name, getattr(setting, name))
            setattr(setting, name, value)

        with suppress(RuntimeError):  # torch refuses to read the older settings once they disagree with the newer
            if torch.get_float32_matmul_precision() == "medium":  # which allow_tf32 cannot put back
                stack.callback(torch.set_float32_matmul_precision, "medium")
            if backends.cuda.matmul.allow_tf32:
                change(backends.cuda.matmul, "allow_tf32", False)
        if hasattr(backends, "fp32_precision"):  # from torch 2.9 on
            # The widest settings come first, so that a setting which only follows another one is never written.
            gpu, cpu = backends.cudnn, backends.mkldnn
            for setting in (backends, gpu, backends.cuda.matmul, gpu.conv, gpu.rnn, cpu.matmul, cpu.conv, cpu.rnn):
                if setting.fp32_precision != "ieee":
                    change(setting, "fp32_precision", "ieee")
        else:
            change(backends.cudnn, "allow_tf32", False)
        yield

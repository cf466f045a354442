"""Running a user's code without moving the random generators of the user's own program."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


@contextmanager
def restoring_generators() -> Iterator[None]:
    """Put the generators of Python, NumPy and torch back afterwards, with those of any accelerator."""
    states = random.getstate(), np.random.get_state()
    # A GPU with too old a driver is counted, although it is not available.
    accelerator = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    devices = range(torch.accelerator.device_count() if accelerator else 0)
    try:
        with torch.random.fork_rng(devices, device_type=accelerator.type if accelerator else "cpu"):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])

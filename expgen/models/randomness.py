"""Seeding a user's code, so that its random draws can be repeated and leave no trace in global state."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


@contextmanager
def private_randomness(seed: int) -> Iterator[None]:
    """Seed the generators of torch, NumPy and Python, and put them back afterwards."""
    states = random.getstate(), np.random.get_state()
    try:
        # A GPU with too old a driver is counted, although it is not available.
        gpus = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
        with torch.random.fork_rng(devices=gpus):
            # Seeding devices that are not there takes longer than a small model's call.
            (torch if torch.accelerator.is_available() else torch.default_generator).manual_seed(seed % 2**63)
            np.random.seed(seed % 2**32)
            random.seed(seed)
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])

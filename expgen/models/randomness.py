"""Seeding a user's code, so that its random draws can be repeated and leave no trace in global state."""

import random
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch

from expgen.pyg.generators import restoring_generators

_NAMED_BY_A_DRAW = re.compile(r"_[0-9a-f]{6}$")
_GENERATED = re.compile(r"_([0-9a-f]{6}|propagate|edge_updater)$")


@contextmanager
def private_randomness(seed: int) -> Iterator[None]:
    """Seed the generators of torch, NumPy and Python, and put them back afterwards."""
    with restoring_generators(), _without_generated_code():
        seed_generators(seed, accelerators=torch.accelerator.is_available())
        yield


def seed_generators(seed: int, accelerators: bool) -> None:
    # Seeding devices that are not there takes longer than a small model's call.
    (torch if accelerators else torch.default_generator).manual_seed(seed % 2**63)
    np.random.seed(seed % 2**32)
    random.seed(seed)


@contextmanager
def _without_generated_code() -> Iterator[None]:
    """Hide the code that PyG has generated for other models.

    PyG reuses a generated module that has the same name. It names the code of a `Sequential` by a draw from Python's
    generator, which repeats under one seed, and the code of a message-passing layer by the name of the layer's class.
    """
    hidden = {name: sys.modules.pop(name) for name in _generated_modules()}
    try:
        yield
    finally:
        for name in filter(_NAMED_BY_A_DRAW.search, _generated_modules()):
            del sys.modules[name]
        sys.modules.update(hidden)


def _generated_modules() -> list[str]:
    """PyG writes each such module to a temporary file whose name starts with the module's name."""
    candidates = filter(_GENERATED.search, list(sys.modules))
    files = {name: Path(getattr(sys.modules[name], "__file__", None) or "") for name in candidates}
    return [name for name, file in files.items() if file.name.startswith(f"{name}_")]

"""Running a user's code: its errors become one line, and its random draws leave no trace in global state."""

import os
import random
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from expgen.errors import ExpgenError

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

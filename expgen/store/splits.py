"""The fixed rule that divides a pair dataset's main split into train, valid and test."""

import numpy as np

from expgen.arrays import Array

MAIN = "main"
STANDARD = ("train", "valid", "test")


def standard_split(numbers: Array) -> dict[str, Array]:
    """The positions in `numbers` that fall in each part: (i // 2) mod 10 is 0 to 7, 8 or 9.

    A longer run keeps every pair in its part, and halving keeps CEXP's alternation in each.
    """
    part = np.maximum(numbers // 2 % 10 - 7, 0)
    return {name: np.flatnonzero(part == index) for index, name in enumerate(STANDARD)}

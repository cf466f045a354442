"""Cross-validation folds that keep groups of graphs together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from expgen.arrays import Array
from expgen.errors import ExpgenError, whole_number


class Fold(NamedTuple):
    """Index tensors: `dataset[fold.train]` is the training set."""

    train: torch.Tensor
    valid: torch.Tensor
    test: torch.Tensor


def contiguous_folds(groups: Array, k: int, noun: str) -> Iterator[Fold]:
    """Test blocks follow the order in which groups first appear. Validation is the next ninth of the rest."""
    k = whole_number("the number of folds", k, 2)
    _, firsts, inverse = np.unique(groups, return_index=True, return_inverse=True)
    ranks, total = np.argsort(np.argsort(firsts))[inverse], len(firsts)
    if total < max(k, 4 if k == 2 else 3):
        raise ExpgenError(f"{k} folds need more different {noun} than the {total} here")

    def fold(start: int, stop: int) -> Fold:
        rest = total - (stop - start)
        after_test = (ranks - stop) % total
        valid, test = after_test < max(1, rest // 9), after_test >= rest
        return Fold(*(torch.from_numpy(np.flatnonzero(mask)) for mask in (~valid & ~test, valid, test)))

    return (fold(number * total // k, (number + 1) * total // k) for number in range(k))

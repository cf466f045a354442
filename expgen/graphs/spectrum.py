"""A few eigenvalues of many small symmetric matrices.

With LAPACK instead, the searched family takes over 30% longer.
"""

from collections.abc import Sequence

import numpy as np

from expgen.support.arrays import Array
from expgen.support.compiled import compiled_floats

_LAPACK_SIZE = 200  # above this its blocked method is quicker
_HALVINGS = 53
_TINY = 1e-100


def eigenvalues(matrices: Array, ranks: Sequence[int]) -> Array:
    """Return, at [rank, matrix], the eigenvalue with that rank in ascending order. The matrices are overwritten."""
    count, size, _ = matrices.shape
    if size > _LAPACK_SIZE:
        return np.asarray(np.linalg.eigvalsh(matrices)[:, ranks].T)
    diagonal, squares = np.zeros((2, size, count))
    _tridiagonalise(matrices, diagonal, squares, np.zeros(size), np.zeros(size))
    bound = float(np.abs(diagonal).max() + 2 * squares.max() ** 0.5 + 1)  # Gershgorin's, with room to spare
    found = np.zeros((len(ranks), count))
    for rank, values in zip(ranks, found, strict=True):
        _bisect(diagonal, squares, rank, bound, values, np.zeros(count), np.zeros(count))
    return found


@compiled_floats
def _tridiagonalise(matrices: Array, diagonal: Array, squares: Array, v: Array, p: Array) -> None:
    """Apply Householder's method. squares[k] becomes the square of the entry that joins rows k - 1 and k."""
    for index in range(len(matrices)):
        a = matrices[index]
        for k in range(len(a) - 1, -1, -1):
            square = 0.0
            for j in range(k):
                v[j] = a[k, j]
                square += v[j] * v[j]
            diagonal[k, index], squares[k, index] = a[k, k], square
            if square < _TINY:
                continue
            # Reflect the first k rows and columns by I - scale * v v', which leaves one entry of row k.
            length = np.sqrt(square) if v[k - 1] >= 0 else -np.sqrt(square)
            scale = 1 / (square + length * v[k - 1])
            v[k - 1] += length
            overlap = 0.0
            for i in range(k):
                total = 0.0
                for j in range(k):
                    total += a[i, j] * v[j]
                p[i] = scale * total
                overlap += p[i] * v[i]
            for i in range(k):
                p[i] -= overlap * scale / 2 * v[i]
            for i in range(k):
                v_i, p_i = v[i], p[i]
                for j in range(k):
                    a[i, j] -= v_i * p[j] + p_i * v[j]


@compiled_floats
def _bisect(diagonal: Array, squares: Array, rank: int, bound: float, x: Array, pivots: Array, below: Array) -> None:
    """Find one eigenvalue of each matrix T by Sturm's method, with all matrices in step for speed.

    T - xI has a negative pivot for each eigenvalue below x.
    """
    for _ in range(_HALVINGS):
        bound /= 2
        for index in range(len(x)):
            pivots[index], below[index] = 1, 0
        for k in range(len(diagonal)):
            for index in range(len(x)):
                pivot = diagonal[k, index] - x[index] - squares[k, index] / pivots[index]
                pivots[index] = -_TINY if abs(pivot) < _TINY else pivot
                below[index] += pivot < _TINY
        for index in range(len(x)):
            x[index] += -bound if below[index] > rank else bound

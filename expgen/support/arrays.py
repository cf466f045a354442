"""Small NumPy helpers for hashing and for ragged arrays."""

from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

GOLDEN = np.uint64(0x9E3779B97F4A7C15)

# Arrays with no dimensions enter an operation twice as fast as NumPy's scalars.
_SHIFTS = [np.array(shift, np.uint64) for shift in (30, 27, 31)]
_FACTORS = [np.array(factor, np.uint64) for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)]


def scramble(values: Array) -> Array:
    """Apply the SplitMix64 finaliser, a bijection, in place. Released recipes depend on these constants."""
    values ^= values >> _SHIFTS[0]
    values *= _FACTORS[0]
    values ^= values >> _SHIFTS[1]
    values *= _FACTORS[1]
    values ^= values >> _SHIFTS[2]
    return values


def hashed(values: Array, salt: int = 0) -> Array:
    """Return a well-mixed uint64 for each integer. Distinct integers get distinct results."""
    result = values.astype(np.uint64)
    result += np.uint64((salt + 1) * int(GOLDEN) % 2**64)
    return scramble(result)


def offsets(lengths: Array) -> Array:
    """Where each segment starts, and where the last one ends."""
    result = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=result[1:])
    return result


def owners(lengths: Array) -> Array:
    """The segment that each element belongs to."""
    return np.repeat(np.arange(len(lengths)), lengths)


def ranges(starts: Array, lengths: Array) -> Array:
    """Return the ranges from each start up to start + length, joined into one array."""
    bounds = offsets(lengths)
    result: Array = np.repeat(starts - bounds[:-1], lengths)
    result += np.arange(bounds[-1])
    return result


def segment_sums(values: Array, bounds: Array) -> Array:
    """Sum each segment modulo 2**64. Unlike `reduceat`, this function gives 0 for an empty segment."""
    running = np.zeros(len(values) + 1, np.uint64)
    np.cumsum(values, dtype=np.uint64, out=running[1:])
    return np.diff(running[bounds])


def dense_ids(values: Array) -> Array:
    """Number the distinct values from 0, in ascending order."""
    result: Array = np.unique(values, return_inverse=True)[1].reshape(values.shape)
    return result


def first_of_each(values: Array) -> Array:
    """Where each distinct value first occurs, in ascending order of value."""
    return np.asarray(np.unique(values, return_index=True)[1])


def first_of_runs(ordered: Array) -> Array:
    """Mark each element of a sorted array that differs from the one before."""
    result = np.empty(len(ordered), bool)
    result[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=result[1:])
    return result


def class_count(values: Array) -> int:
    ordered = values.flatten()
    ordered.sort()
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + min(1, len(ordered))


def hash_classes(hashes: Array) -> tuple[Array, Array]:
    """Return the rank of each uint64 among the distinct values, and one position of each distinct value."""
    # It is three times quicker than `argsort` to give up the last bits, which then carry the position through a sort.
    low = np.uint64(2 ** len(hashes).bit_length() - 1)
    packed = hashes & ~low
    packed |= np.arange(len(hashes), dtype=np.uint64)
    packed.sort()
    packed &= low
    order = packed.view(np.int64)
    ordered = hashes.take(order)
    if np.count_nonzero(ordered[1:] < ordered[:-1]):  # the last bits mattered
        order = np.argsort(hashes)
        ordered = hashes.take(order)
    starts = first_of_runs(ordered)
    ranks = ordered.view(np.int64)
    ranks[order] = starts.cumsum() - 1
    return ranks, order.compress(starts)


def representatives(hashes: Array) -> Array:
    """For each uint64, the position of one chosen element with the same value."""
    ranks, positions = hash_classes(hashes)
    return np.asarray(positions.take(ranks))

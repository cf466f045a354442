"""Random-walk probabilities, as fingerprints modulo a prime. They are rational, and rounding would blur them.

With P the transition matrix and r a random value, the fingerprint is F = (P + rI)^N, for a power of two N that is at
least n. Every power of P up to N has a power of r of its own in F. More than n steps show nothing more: the first n fix
the characteristic polynomial, and with it all the rest.
"""

import math
import random
from functools import cache

import numpy as np

from expgen.support.arrays import Array
from expgen.support.errors import TooLargeError
from expgen.support.randomness import Stream

Point = tuple[int, int]
"""A prime, and a value for r."""


def _prime_bound(size: int) -> int:
    """Return a bound on the prime, below which products of matrices of centred residues stay exact in float64."""
    return math.isqrt(2**55 // (size + 4))


def _squarings(size: int) -> int:
    return max(2, (size - 1).bit_length())


def miss_probability(adjacency: Array) -> float:
    """An upper bound on the chance that one random fingerprint confuses two different sequences of probabilities.

    A difference has a numerator of at most lcm(degrees) ** steps, so few of the primes in range divide it; there are
    more than 3x / (5 ln x) from x to 2x (Rosser and Schoenfeld). For the others, F differs by a non-zero polynomial
    in r, whose degree is at most the number of steps.
    """
    size = adjacency.shape[-1]
    least = _prime_bound(size) // 2
    common = math.lcm(*set(adjacency.sum(axis=-1).astype(int).ravel().tolist()) - {0})
    steps = 2 ** _squarings(size)
    miss: float = steps * math.log(common, least) / (3 * least / (5 * math.log(least))) + steps / least
    if miss > 0.5:
        raise TooLargeError("the graphs are too large, with too many different degrees, to compare walks exactly")
    return miss


def _is_prime(number: int) -> bool:
    """Test an odd number from 9 to 3 billion by Miller-Rabin, which is exact there with these bases."""
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    for base in (2, 3, 5, 7):
        power = pow(base, (number - 1) >> twos, number)
        if power != 1 and all(pow(power, 1 << step, number) != number - 1 for step in range(twos)):
            return False
    return True


def _point(rng: random.Random, size: int) -> Point:
    least, prime = _prime_bound(size) // 2, 9
    while not _is_prime(prime):
        prime = least + int(rng.random() * (least - 1)) | 1
    return prime, int(rng.random() * prime) - prime // 2


@cache
def fixed_point(size: int, salt: int) -> Point:
    return _point(Stream.at("walks", salt), size)


@cache
def random_points(size: int, count: int) -> list[Point]:
    """Draw independent points, which are unseeded so that no input can be built to defeat the bound.

    The points never leave this process, so the bound holds for every comparison that reuses them.
    """
    return [_point(random.SystemRandom(), size) for _ in range(count)]


def fingerprints(adjacency: Array, point: Point, diagonal: bool) -> Array:
    """Return the fingerprint F of each graph in a stack, or only its diagonal, as residues of the prime."""
    prime, shift = point
    scratch = np.empty_like(adjacency)

    def reduced(values: Array) -> Array:
        np.multiply(values, 1 / prime, out=scratch)
        np.rint(scratch, out=scratch)
        values -= np.multiply(scratch, prime, out=scratch)
        return values

    degrees = adjacency.sum(axis=2).astype(np.int64)
    inverses = np.zeros(degrees.max(initial=0) + 1)
    for degree in set(degrees.ravel().tolist()) - {0}:
        inverses[degree] = (pow(degree, -1, prime) + prime // 2) % prime - prime // 2
    power = adjacency * inverses[degrees][:, :, None]
    power.reshape(len(power), -1)[:, :: power.shape[1] + 1] = shift
    for _ in range(_squarings(power.shape[1]) - 1):
        power = reduced(power @ power)
    if diagonal:
        return np.asarray(np.einsum("guv,gvu->gu", power, power).astype(np.int64) % prime)
    integers: Array = reduced(power @ power).astype(np.int64)
    return np.asarray(integers + (integers >> 63 & prime))  # each residue has one form: below 0 they move up

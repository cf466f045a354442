"""Random-walk probabilities, as fingerprints modulo a prime. They are rational, and rounding would blur them.

With P the transition matrix, the fingerprint is F = (P + r0 P^2)(P^2 + r1 I)(P^4 + r2 I)..., in which every power of P
from 1 to at least n has a monomial of its own in the r. More than n steps show nothing more: the first n fix the
characteristic polynomial, and with it all the rest.
"""

import math
import random
from collections.abc import Sequence
from functools import cache

import numpy as np

from expgen.arrays import Array
from expgen.errors import TooLargeError
from expgen.randomness import Stream

_SMALL_PRIMES = 3 * 5 * 7 * 11 * 13 * 17 * 19 * 23


def _prime_bound(size: int) -> int:
    """Return a bound on the prime, below which products of matrices of centred residues stay exact in float64."""
    return math.isqrt(2**55 // (size + 4))


def _factors(size: int) -> int:
    return max(2, (size - 1).bit_length())


def miss_probability(adjacency: Array) -> float:
    """An upper bound on the chance that one random fingerprint confuses two different sequences of probabilities.

    A difference has a numerator of at most lcm(degrees) ** steps, so few of the primes in range divide it; there are
    more than 3x / (5 ln x) from x to 2x (Rosser and Schoenfeld). For the others, F differs by a non-zero polynomial.
    """
    size = adjacency.shape[-1]
    least = _prime_bound(size) // 2
    common = math.lcm(*np.unique(np.maximum(adjacency.sum(axis=-1), 1)).astype(int).tolist())
    steps = 2 ** _factors(size)
    miss: float = steps * math.log(common, least) / (3 * least / (5 * math.log(least))) + _factors(size) / least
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


def _point(rng: random.Random, size: int) -> tuple[int, ...]:
    """Draw a prime, and a value for each of the variables r in the fingerprint."""
    least, prime = _prime_bound(size) // 2, 9
    while math.gcd(prime, _SMALL_PRIMES) > 1 or not _is_prime(prime):  # the first test is the quicker
        prime = least + int(rng.random() * (least - 1)) | 1
    return prime, *(int(rng.random() * prime) - prime // 2 for _ in range(_factors(size)))


@cache
def fixed_point(size: int, salt: int) -> tuple[int, ...]:
    return _point(Stream.at("walks", salt), size)


def random_point(size: int) -> tuple[int, ...]:
    return _point(random.SystemRandom(), size)  # unseeded, so that no input can be built to defeat the bound


def fingerprints(adjacency: Array, point: Sequence[int], diagonal: bool) -> Array:
    """Return the fingerprint F of each graph in a stack, or only its diagonal, as residues of the prime."""
    prime, *weights = point

    scratch = np.empty_like(adjacency)

    def reduced(values: Array) -> Array:
        np.multiply(values, 1 / prime, out=scratch)
        np.rint(scratch, out=scratch)
        values -= np.multiply(scratch, prime, out=scratch)
        return values

    degrees = adjacency.sum(axis=2).astype(np.int64)
    inverses = np.zeros(degrees.max(initial=0) + 1)
    for degree in set(degrees.ravel().tolist()) - {0}:
        inverses[degree] = pow(degree, -1, prime)
    result = reduced(adjacency * inverses[degrees][:, :, None])
    power = reduced(result @ result)
    result = reduced(result + weights[0] * power)
    for number, weight in enumerate(weights[1:], 2):
        last = number == len(weights)
        factor, power = power, power if last else reduced(power @ power)
        factor.reshape(len(factor), -1)[:, :: factor.shape[1] + 1] += weight
        result = np.einsum("guv,gvu->gu", result, factor) if last and diagonal else reduced(result @ factor)
    # Each residue has one form: below 0 they move up. Only the diagonal is not reduced yet.
    integers: Array = result.astype(np.int64)
    return integers % prime if diagonal else integers + (integers >> 63 & prime)

"""A pair family of your own: rings of parity constraints, each with a tail of random length."""

import expgen


def propose(rng):
    """Return two formulas, in either order. Take all randomness from `rng`, a `random.Random`."""
    ring, tail = rng.randint(3, 9), rng.randint(0, 4)

    def equal(a, b):
        return [[-a, b], [a, -b]]

    shared = [clause for v in range(1, ring + tail) for clause in equal(v, v + 1)]
    # Closing the ring with "equal" can be satisfied; closing it with "opposite" cannot.
    return shared + equal(ring, 1), shared + equal(ring, -1)


if __name__ == "__main__":
    import random

    print(expgen.certify(*propose(random.Random(0)), level=2))
    dataset = expgen.make_exp(pairs=100, out="data/RINGS", family=propose, level=2, padding=True)
    print(dataset.manifest["summary"], dataset.manifest["splits"][0]["summary"]["search"]["rejected"])

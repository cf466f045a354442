"""Counting the pairs of a dataset that a model tells apart, without training it."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import torch

from expgen.arrays import Array
from expgen.audit.findings import PAIRINGS, chosen_pairing
from expgen.errors import ExpgenError, OptionError, one_of, share, whole_number
from expgen.formats.collection import Collection
from expgen.kinds.profiles import profile_name
from expgen.pyg.datasets.dataset import Transform
from expgen.pyg.datasets.named import load
from expgen.pyg.models.calling import Model, float_tensors, precision_of, private_randomness
from expgen.pyg.models.relabelling import Origin, axes_of, origin_of, require_no_fixed_features
from expgen.pyg.models.weights import borrowed
from expgen.pyg.probing.two_sample import holm, p_value, tail_probabilities
from expgen.wl import separating_tests
from expgen.wl.registry import implied_verdict, named_test, up_to_level

MAX_COMPARISONS = 50_000


@dataclass(frozen=True)
class ProbeResult:
    """`pairs` and `separated` count by the pair's level. The key None stands for pairs that no level up to 3 separates.

    `profiles` gives (told apart, pairs) by the weakest tests that separate a pair, such as "rwse + swl".
    """

    pairs: dict[int | None, int]
    separated: dict[int | None, int]
    told_apart: Array  # for each pair
    p_values: Array
    alpha: float
    profiles: dict[str, tuple[int, int]]
    not_bounded_by: list[str]  # the tests that fail on a pair that the model told apart
    compared: Array  # the two graphs of each pair

    def __str__(self) -> str:
        lines = [
            ("isomorphic, or beyond 3-fwl" if name == "none" else f"first separated by {name}")
            + f": {found} of {total} pairs told apart"
            for name, (found, total) in self.profiles.items()
        ]
        if self.not_bounded_by:
            lines.append(f"So the model is not bounded by: {', '.join(self.not_bounded_by)}.")
        return "\n".join([*lines, "This does not show that it reaches any test. expgen.pyg.place measures that."])


def probe(
    model: Any,
    dataset: Any,
    *,
    copies: int = 32,
    alpha: float = 0.01,
    seed: int = 0,
    pairs: str = "auto",
    transform: Transform = None,
    trust_features: bool = False,
    follow_batch: Sequence[str] = (),
) -> ProbeResult:
    """Count the pairs that `model(batch)` tells apart in a PyG dataset, a list, or a path that `audit` reads.

    `pairs` is "neighbours" (graphs 2i and 2i + 1) or "all". With "auto", a path is paired as `audit` pairs it,
    and anything else by neighbours.

    Each graph is relabelled at random `copies` times, before the dataset's transforms and then `transform`. A
    quarter of the outputs choose a direction; along it the rest take an exact one-sided Mann-Whitney test, and
    Holm's method keeps the chance of any false positive below `alpha`. Differences of the size of rounding error
    count as none. Ties are broken at random, so outputs with no variance are tested like any others.

    Features that the graphs come with cannot be computed again after relabelling, so they are refused unless
    they are node types or `trust_features` vouches for them.
    """
    copies, alpha = whole_number("copies", copies, 4), share("alpha", alpha)
    if isinstance(dataset, str | os.PathLike):
        dataset = load(dataset)
        data = Collection(dataset.name, "PyG", dataset._graphs(), {}, dataset._target)
        pairs = chosen_pairing(data, one_of("pairs", pairs, PAIRINGS))
    compared, trial = _compared(len(dataset), one_of("pairs", pairs, PAIRINGS)), max(2, copies // 4)
    if tail_probabilities(copies - trial)[-1] > alpha / len(compared):
        raise OptionError(
            f"{copies} copies cannot reach alpha={alpha} over {len(compared)} pairs: raise copies or alpha"
        )
    rng, profiles, p_values = np.random.default_rng(seed), [], np.ones(len(compared))
    known: dict[int, tuple[Array, float]] = {}  # when all face all, each graph is run once
    runner = Model(model, follow_batch)

    with private_randomness(seed), torch.no_grad():
        origins = [origin_of(dataset, index) for index in range(len(dataset))]
        origins = [origin._replace(transforms=(*origin.transforms, transform)) for origin in origins]
        for one, other in compared:
            name = f"graphs {one} and {other}"
            profiles.append(_checked_profile([origins[one], origins[other]], name, pairs != "all", trust_features))
        axes = axes_of([origin.graph for origin in origins])
        runner.materialise([origins[0].relabelled_copy(axes) for _ in range(2)])

        def run(indices: list[int]) -> tuple[Array, float]:
            return _outputs(runner, [origins[index].relabelled_copy(axes) for index in indices])

        for number, indices in enumerate(compared):
            if pairs == "all":
                known |= {index: run([index] * copies) for index in indices if index not in known}
                (ours, theirs), precisions = zip(*(known[index] for index in indices), strict=True)
                precision = max(precisions)
            else:
                order = rng.permutation(2 * copies)  # so that a place in the batch favours neither graph
                outputs, precision = run([indices[place // copies] for place in order])
                ours, theirs = outputs[np.argsort(order)].reshape(2, copies, -1)
            p_values[number] = p_value(ours, theirs, trial, precision, rng)
    return _result(profiles, p_values, alpha, compared)


def _compared(graphs: int, pairing: str) -> list[tuple[int, int]]:
    if graphs < 2 or (graphs % 2 and pairing != "all"):
        raise ExpgenError(f'probe needs pairs, and the dataset has {graphs} graphs: pairs="all" compares all with all')
    if pairing != "all":
        return [(first, first + 1) for first in range(0, graphs, 2)]
    if math.comb(graphs, 2) > MAX_COMPARISONS:
        raise ExpgenError(f"{graphs:,} graphs form more than {MAX_COMPARISONS:,} pairs: probe a subset")
    return list(combinations(range(graphs), 2))


def _checked_profile(pair: list[Origin], name: str, partners: bool, trusted: bool) -> list[str]:
    """The tests that separate the pair, up to its level."""
    one, other = (source.graph for source in pair)
    same_pair = "pair_id" in one and "pair_id" in other and int(one.pair_id) == int(other.pair_id)
    if partners and "pair_id" in one and not same_pair:
        raise ExpgenError(f"{name} are not a pair: do not shuffle")
    stated = int(one.level) if same_pair and "level" in one else 0
    raw = all(source.raw for source in pair)
    if not raw and not trusted:
        require_no_fixed_features(one, other, name)
    if raw and stated > 2:
        return [f"{stated}-fwl"]
    return separating_tests(one, other) or separating_tests(one, other, max(3, stated))


def _result(profiles: list[list[str]], p_values: Array, alpha: float, compared: list[tuple[int, int]]) -> ProbeResult:
    told_apart = holm(p_values, alpha)
    told = [profile for profile, found in zip(profiles, told_apart, strict=True) if found]

    def level(profile: list[str]) -> int | None:
        return next(filter(None, (named_test(name).level for name in profile)), None)

    def weakest_first(profile: list[str]) -> tuple[float, int]:
        return level(profile) or math.inf, -len(profile)

    ordered = sorted(profiles, key=weakest_first)
    levels, found_levels = Counter(map(level, ordered)), Counter(map(level, told))
    names, found_names = Counter(map(profile_name, ordered)), Counter(map(profile_name, told))
    return ProbeResult(
        dict(levels),
        {key: found_levels[key] for key in levels},
        told_apart,
        p_values,
        alpha,
        {name: (found_names[name], total) for name, total in names.items()},
        [
            test.name
            for test in up_to_level(3)
            if any(
                profile and test.name not in profile and not implied_verdict(test, level(profile), 3)
                for profile in told
            )
        ],
        np.array(compared),
    )


def _outputs(model: Model, graphs: list[Any]) -> tuple[Array, float]:
    """A row for each graph, and their relative rounding error."""
    batch = model.batch(graphs)
    # Rounding in float32 features stays in them, whatever precision the model then works in.
    precisions = list(map(precision_of, float_tensors(batch).values()))
    with borrowed(model.module):
        model.module.eval()
        output = model(batch, len(graphs))
    if not output.isfinite().all():
        raise ExpgenError("model(batch) gave NaN or infinity")
    precisions += [
        torch.finfo(part.dtype).eps for part in (output, *model.module.parameters()) if part.is_floating_point()
    ]
    return output.cpu().double().numpy(), max(precisions, default=0.0)

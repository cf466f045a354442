"""Counting the pairs of a dataset that a model tells apart, without training it."""

import math
import os
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from expgen.arrays import Array
from expgen.audit.findings import PAIRINGS, chosen_pairing
from expgen.errors import ExpgenError, OptionError, one_of, share, whole_number
from expgen.formats.collection import Collection
from expgen.graphs.convert import as_graphs
from expgen.pyg.datasets.dataset import Transform
from expgen.pyg.datasets.named import load
from expgen.pyg.models.calling import Call, Collate, Convention, Model, with_blank_labels
from expgen.pyg.models.guarding import private_randomness
from expgen.pyg.models.precision import precision_of
from expgen.pyg.models.relabelling import Origin, axes_of, origin_of, require_no_fixed_features
from expgen.pyg.models.weights import borrowed
from expgen.pyg.probing.probe_result import ComparedPair, ProbeResult
from expgen.pyg.probing.ready import ready
from expgen.pyg.probing.two_sample import holm, p_value, tail_probabilities
from expgen.terminal import Progress, progress_bars

MAX_COMPARISONS = 50_000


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
    collate: Collate = None,
    call: Call = None,
    max_nodes: int | None = None,
    progress: Progress | None = None,
) -> ProbeResult:
    """Count the pairs that a model tells apart in a PyG dataset, a list, or a path that `audit` reads.

    `pairs` is "neighbours" (graphs 2i and 2i + 1) or "all". With "auto", a path is paired as `audit` pairs it,
    and anything else by neighbours.

    Each graph is relabelled at random `copies` times, before the dataset's transforms and then `transform`. A
    quarter of the outputs choose a direction; along it the rest take an exact one-sided Mann-Whitney test, and
    Holm's method keeps the chance of any false positive below `alpha`. Differences of the size of rounding error
    count as none. Ties are broken at random, so outputs with no variance are tested like any others.

    Features that the graphs come with cannot be computed again after relabelling, so they are refused unless
    they are node types or `trust_features` vouches for them. docs/calling.md says how the model is called, and what
    `collate`, `call`, `follow_batch` and `max_nodes` change.
    """
    copies, alpha = whole_number("copies", copies, 4), share("alpha", alpha)
    convention, pairs = Convention(follow_batch, collate, call), one_of("pairs", pairs, PAIRINGS)
    if isinstance(dataset, str | os.PathLike):
        dataset = load(dataset)
        pairs = pairing_of(dataset, pairs)
    compared, trial = _compared(len(dataset), pairs), max(2, copies // 4)
    if tail_probabilities(copies - trial)[-1] > alpha / len(compared):
        raise OptionError(
            f"{copies} copies cannot reach alpha={alpha} over {len(compared)} pairs: raise copies or alpha"
        )
    rng, p_values = np.random.default_rng(seed), []
    known: dict[int, tuple[Array, float]] = {}  # when all face all, each graph is run once

    with private_randomness(seed), torch.no_grad(), progress_bars(progress) as progress:
        origins = [origin_of(dataset, index) for index in range(len(dataset))]
        origins = [origin._replace(transforms=(*origin.transforms, transform, with_blank_labels)) for origin in origins]
        compared, notes = _fitting(compared, origins, max_nodes)
        checked = [_checked(origins, indices, pairs != "all", trust_features) for indices in compared]
        axes = axes_of([origin.graph for origin in origins])
        make_model = model.make_model if isinstance(model, Unbuilt) else lambda: model
        runner = ready(make_model, convention, [origins[index] for index in np.unique(compared)], axes).model

        def run(indices: list[int]) -> tuple[Array, float]:
            return outputs_of(runner, [origins[index].relabelled_copy(axes) for index in indices])

        for number, indices in enumerate(compared, 1):
            if pairs == "all":
                known |= {index: run([index] * copies) for index in indices if index not in known}
                (ours, theirs), precisions = zip(*(known[index] for index in indices), strict=True)
                precision = max(precisions)
            else:
                order = rng.permutation(2 * copies)  # so that a place in the batch favours neither graph
                outputs, precision = run([indices[place // copies] for place in order])
                ours, theirs = outputs[np.argsort(order)].reshape(2, copies, -1)
            p_values.append(p_value(ours, theirs, trial, precision, rng))
            progress("pairs", number, len(compared))
    told_apart = holm(np.array(p_values), alpha)
    return ProbeResult(told_apart, np.array(p_values), alpha, np.array(compared), (*runner.notes, *notes), checked)


class Unbuilt(NamedTuple):
    """Stands for the model that a builder makes, once the width of its input is known."""

    make_model: Callable[..., Any]


def pairing_of(dataset: Any, requested: str) -> str:
    """As `audit` pairs the graphs."""
    return chosen_pairing(
        Collection(dataset.name, "PyG", dataset._graphs(), {}, dataset._target), one_of("pairs", requested, PAIRINGS)
    )


def _compared(graphs: int, pairing: str) -> list[tuple[int, int]]:
    if graphs < 2 or (graphs % 2 and pairing != "all"):
        raise ExpgenError(f'probe needs pairs, and the dataset has {graphs} graphs: pairs="all" compares all with all')
    if pairing != "all":
        return [(first, first + 1) for first in range(0, graphs, 2)]
    if math.comb(graphs, 2) > MAX_COMPARISONS:
        raise ExpgenError(f"{graphs:,} graphs form more than {MAX_COMPARISONS:,} pairs: probe a subset")
    return list(combinations(range(graphs), 2))


def _fitting(
    compared: list[tuple[int, int]], origins: list[Origin], max_nodes: int | None
) -> tuple[list[tuple[int, int]], list[str]]:
    """The pairs that the model can take, and a note if those are not all."""
    limit = math.inf if max_nodes is None else whole_number("max_nodes", max_nodes, 1)
    fitting = [indices for indices in compared if all(origins[index].graph.num_nodes <= limit for index in indices)]
    if not fitting:
        raise OptionError(f"no pair has {max_nodes} nodes or fewer")
    left = len(compared) - len(fitting)
    return fitting, [f"{left} pairs have more than {max_nodes} nodes, and are left out"] * (left > 0)


def _checked(origins: list[Origin], indices: tuple[int, int], partners: bool, trusted: bool) -> ComparedPair:
    (one, other), name = (origins[index].graph for index in indices), "graphs {} and {}".format(*indices)
    same_pair = "pair_id" in one and "pair_id" in other and int(one.pair_id) == int(other.pair_id)
    if partners and "pair_id" in one and not same_pair:
        raise ExpgenError(f"{name} are not a pair: do not shuffle")
    raw = all(origins[index].raw for index in indices)
    if not raw and not trusted:
        require_no_fixed_features(one, other, name)
    ours, theirs = as_graphs([one, other])
    return ComparedPair((ours, theirs), int(one.level) if same_pair and "level" in one else 0, raw)


def outputs_of(model: Model, graphs: list[Any]) -> tuple[Array, float]:
    """A row for each graph in eval mode, and their relative rounding error."""
    precisions = []

    def noted(values: Tensor) -> Tensor:
        """Rounding in float32 features stays in them, whatever precision the model then works in."""
        precisions.append(precision_of(values))
        return values

    with borrowed(model.module):
        model.module.eval()
        output = model(graphs, change=noted)
    if not output.isfinite().all():
        raise ExpgenError("the model gave NaN or infinity")
    precisions += [
        torch.finfo(part.dtype).eps for part in (output, *model.module.parameters()) if part.is_floating_point()
    ]
    return output.cpu().double().numpy(), max(precisions, default=0.0)

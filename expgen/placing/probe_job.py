"""The job behind `probe`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import torch
from torch import Tensor

from expgen.dataset import Dataset
from expgen.graphs.convert import as_graphs
from expgen.graphs.legend import Legend
from expgen.models.calling import Instance
from expgen.models.edge_inputs import with_both_forms
from expgen.models.first_call import ready
from expgen.models.precision import precision_of
from expgen.models.randomness import private_randomness
from expgen.models.record import UNTRAINED, model_of
from expgen.models.request import Request
from expgen.placing.difference import chance_of_a_gap, holm, p_value
from expgen.placing.probe_result import ComparedPair, ProbeResult, ProbeSettings
from expgen.placing.relabelling import Axes, Origin, axes_of, origin_of, require_no_fixed_features, sample_of
from expgen.pyg.dataset import GraphDataset
from expgen.pyg.items import item_of
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.options import spelled
from expgen.text.terminal import Report

MAX_COMPARISONS = 50_000


def probe_job(request: Request, dataset: Any, settings: ProbeSettings, report: Report) -> ProbeResult:
    origins, left_out = _origins(dataset, settings.split)
    graphs, edge_types = with_both_forms([origin.graph for origin in origins])
    if isinstance(dataset, Dataset | GraphDataset):
        edge_types = dataset.target.legend.edge_types
    origins = [origin._replace(graph=graph) for origin, graph in zip(origins, graphs, strict=True)]
    compared = _compared(len(origins), settings.pairing)
    choosing = max(2, settings.copies // 4)  # the copies that choose the direction
    if chance_of_a_gap(settings.copies - choosing) > settings.alpha / len(compared):
        raise OptionError(
            f"{settings.copies} copies cannot reach an alpha of {settings.alpha} over {len(compared)} pairs: "
            "raise copies"
        )

    with private_randomness(settings.seed):
        is_directed = request.is_built_in and any(graph.is_directed for graph in as_graphs(graphs))
        model = model_of(request, replace(UNTRAINED, legend=Legend(directed=is_directed)), may_be_built=True)
        own = model.pre_transform, model.transform
        origins = [origin._replace(transforms=(*origin.transforms, *own)) for origin in origins]
        fits, notes = model.fitting(np.array([one.graph.num_nodes for one in origins])[compared].max(1), "pair")
        compared = compared[fits]
        are_partners = settings.pairing != "all"
        checked = [_checked(origins, pair, are_partners, settings.trusts_features) for pair in compared.tolist()]
        axes = axes_of([origin.graph for origin in origins])
        instance = ready(
            model, sample_of([origins[index] for index in np.unique(compared)], axes, left_out, edge_types)
        )

        copies = _Copies(instance, origins, axes, settings)
        p_values = np.zeros(len(compared))
        for number, (one, other) in enumerate(compared.tolist()):
            ours, theirs, precision = copies.together(one, other) if are_partners else copies.apart(one, other)
            p_values[number] = p_value(ours, theirs, choosing, precision, copies.rng)
            report("pairs", number + 1, len(compared))

    notes = [*instance.notes, *notes, *(f"expgen left out the source's {name}" for name in left_out)]
    told_apart = holm(p_values, settings.alpha)
    return ProbeResult(told_apart, p_values, settings.alpha, compared, tuple(notes), instance.device.type, checked)


def _origins(dataset: Any, split: str | None) -> tuple[list[Origin], Sequence[str]]:
    """Return the graphs before their transforms, and what their source holds beside them."""
    if isinstance(dataset, Dataset):
        rows = dataset.positions(split or dataset.default).tolist()
        return [Origin(item_of(dataset, row), (), True) for row in rows], dataset.left_out
    left_out = dataset.left_out if isinstance(dataset, GraphDataset) else ()
    return [origin_of(dataset, index) for index in range(len(dataset))], left_out


class _Copies:
    """Runs the model on relabelled copies of two graphs, and gives each graph's outputs and their precision."""

    def __init__(self, instance: Instance, origins: list[Origin], axes: Axes, settings: ProbeSettings) -> None:
        self._instance = instance
        self._origins = origins
        self._axes = axes
        self._copies = settings.copies
        self._known: dict[int, tuple[Array, float]] = {}
        self.rng = np.random.default_rng(settings.seed)

    def together(self, one: int, other: int) -> tuple[Array, Array, float]:
        order = self.rng.permutation(2 * self._copies)  # so that a place in the batch favours neither graph
        outputs, precision = self._run([one if place < self._copies else other for place in order])
        ours, theirs = outputs[np.argsort(order)].reshape(2, self._copies, -1)
        return ours, theirs, precision

    def apart(self, one: int, other: int) -> tuple[Array, Array, float]:
        """Run each graph only once, for when all graphs face all others."""
        for index in (one, other):
            if index not in self._known:
                self._known[index] = self._run([index] * self._copies)
        (ours, our_precision), (theirs, their_precision) = self._known[one], self._known[other]
        return ours, theirs, max(our_precision, their_precision)

    def _run(self, indices: list[int]) -> tuple[Array, float]:
        origins = [self._origins[index] for index in indices]
        items = [origin.relabelled_copy(self._axes) for origin in origins]
        return outputs_of(self._instance, items, [origin.graph.num_nodes for origin in origins])


def _compared(graphs: int, pairing: str) -> Array:
    if graphs < 2 or (graphs % 2 and pairing != "all"):
        raise ExpgenError(
            f"the dataset has {graphs} graphs, which form no pairs: {spelled('pairs', 'all')} compares all"
        )
    if pairing != "all":
        return np.arange(graphs).reshape(-1, 2)
    if math.comb(graphs, 2) > MAX_COMPARISONS:
        raise ExpgenError(f"{graphs:,} graphs form more than {MAX_COMPARISONS:,} pairs: probe a subset")
    return np.array(list(combinations(range(graphs), 2)))


def _checked(origins: list[Origin], indices: list[int], partners: bool, trusted: bool) -> ComparedPair:
    one, other = (origins[index].graph for index in indices)
    name = f"graphs {indices[0]} and {indices[1]}"
    same_pair = "pair_id" in one and "pair_id" in other and int(one.pair_id) == int(other.pair_id)
    if partners and "pair_id" in one and not same_pair:
        raise ExpgenError(f"{name} are not a pair: do not shuffle")
    raw = all(origins[index].raw for index in indices)
    if not raw and not trusted:
        require_no_fixed_features(one, other, name)
    ours, theirs = as_graphs([one, other])
    return ComparedPair((ours, theirs), int(one.level) if same_pair and "level" in one else 0, raw)


def outputs_of(model: Instance, graphs: list[Any], sizes: list[int]) -> tuple[Array, float]:
    """Return the model's row for each graph in eval mode, and the relative rounding error of those rows."""
    precisions = []

    def noted(values: Tensor) -> Tensor:
        """Note the precision of some features.

        Rounding to float32 stays in them, whatever type the model then works in.
        """
        precisions.append(precision_of(values))
        return values

    with model.evaluating():
        output = model(graphs, sizes, noted)
    precisions += [
        torch.finfo(part.dtype).eps for part in (output, *model.module.parameters()) if part.is_floating_point()
    ]
    return output.cpu().double().numpy(), max(precisions, default=0.0)

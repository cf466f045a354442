"""The certifier for formula pairs, which takes nothing from a family on trust.

Labels and level 1 are computed on the final, shuffled graphs. Higher levels and planarity can be decided component by
component, so they are computed separately for the cores and the padding, and only once for a core that recurs. That is
not known to hold for the tests between the levels, so those tests run on the whole graphs.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from expgen.engine.search import Candidates
from expgen.graphs.cores import core_masks
from expgen.graphs.graph import Graph, subgraph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.graphs.planarity import Rotation, is_planar, is_plane_embedding
from expgen.graphs.statistics import cheap_statistics, separated_at_level_two
from expgen.sat.encoding import decode_all, edge_list, encode_all
from expgen.sat.formula import Formula, beside
from expgen.sat.solver import is_satisfiable
from expgen.support.arrays import Array, ranges
from expgen.support.randomness import Stream
from expgen.tasks.kinds.formula_pairs.families.base import Family, Proposal
from expgen.tasks.mechanism import profiles
from expgen.tasks.mechanism.claims import opposite_labels_fault
from expgen.wl.refinement import class_keys
from expgen.wl.separation import Separation


@dataclass(frozen=True)
class _Core:
    fault: str | None
    graphs: tuple[Graph, Graph] | None = None
    equivalent: bool = False  # at level 1
    key: int = 0  # equal for isomorphic cores, or for cores that are written alike
    wl_class: int = 0
    masks: tuple[Array, Array] | None = None  # None: every node of both graphs


class Alternative(NamedTuple):
    proposal: Proposal
    words: tuple[int, int]  # which shuffle the nodes of its two graphs


def alternatives_of(family: Family, index: int) -> list[Alternative]:
    rng = Stream.at(family.seed, family.split, index)
    return [Alternative(proposal, (rng.word(), rng.word())) for proposal in family.propose(rng, index)]


def certified_pairs(family: Family, start: int, stop: int) -> Candidates:
    """Propose and certify the candidates from `start` up to `stop`."""
    return certified(family, [alternatives_of(family, index) for index in range(start, stop)])


def certified(family: Family, drawn: Sequence[Sequence[Alternative]], statistics: Array | None = None) -> Candidates:
    """Certify the alternatives of some candidates. `statistics` has their cheap statistics, if those are known."""
    proposals = [proposal for alternatives in drawn for proposal, _ in alternatives]
    words = [word for alternatives in drawn for _, pair in alternatives for word in pair]
    candidates = [number for number, alternatives in enumerate(drawn) for _ in alternatives]
    cores = _examine_cores(family, proposals)
    formulas = [formula for proposal in proposals for formula in whole_formulas(proposal)]
    graphs = encode_all(formulas)
    graphs = graphs.with_data(nodes={"core_mask": _core_mask(graphs, formulas, proposals, cores)})
    graphs = graphs.shuffled(np.array(words, np.uint64))
    classes = class_keys(graphs).reshape(-1, 2)
    decoded = decode_all(graphs)

    if statistics is None and family.traits.reports_bias and proposals:
        statistics = cheap_statistics(graphs).reshape(len(proposals), 2, -1)
    # Where the statistics prove a difference, they spare the rounds of 2-FWL.
    by_statistics = np.zeros(len(proposals), bool)
    if statistics is not None and family.separation == Separation.at_level(2):
        by_statistics = separated_at_level_two(statistics[:, 0], statistics[:, 1])

    claims = [family.claims(proposal.corrupted is not None, proposal.padding is not None) for proposal in proposals]
    outcomes: list[list[int] | str] = ["nothing proposed"] * len(drawn)
    faults: dict[int, str | None] = {}  # comparing graphs, as the cache does, is slow
    for row, (proposal, core, candidate) in enumerate(zip(proposals, cores, candidates, strict=True)):
        equivalent = bool(classes[row, 0] == classes[row, 1])
        fault = _pair_fault(family, proposal, decoded[2 * row : 2 * row + 2], equivalent) or core.fault
        if family.traits.stores_profile and not fault:
            pair = graphs[2 * row], graphs[2 * row + 1]
            fault = family.separation.fault(*pair, equivalent)
            if not fault:
                claims[row] |= family.separation.profile(*pair)
        elif core.graphs and not fault and not by_statistics[row]:
            if id(core) not in faults:
                faults[id(core)] = _separation_fault(family.separation, *core.graphs, core.equivalent)
            fault = faults[id(core)]
        if family.invariant and not fault:
            fault = family.invariant.fault(graphs[2 * row], graphs[2 * row + 1])
        earlier = outcomes[candidate]
        if isinstance(earlier, str):
            outcomes[candidate] = fault or [row]
        elif not fault:
            earlier.append(row)

    names = [*family.claims(False, False), *(profiles.ARRAYS if family.traits.stores_profile else ())]
    columns = {name: np.array([claim.get(name, 0) for claim in claims], np.int64) for name in names}
    labels = {"y": np.tile([1, 0], len(proposals))} | {name: np.repeat(values, 2) for name, values in columns.items()}
    notes = {
        "classes": classes,
        "core": np.array([core.key for core in cores], np.uint64),
        "core_class": np.array([core.wl_class for core in cores], np.uint64),
        "corrupted": columns["corrupted"],
    }
    if statistics is not None:
        notes["statistics"] = statistics
    return Candidates(graphs.with_data(graphs=labels), notes, outcomes)


def whole_formulas(proposal: Proposal) -> tuple[Formula, Formula]:
    sat, unsat, padding, corrupted = proposal
    if padding:
        sat = beside(sat, padding.formula)
        unsat = beside(unsat, padding.formula)
    return corrupted or sat, unsat


def _pair_fault(family: Family, proposal: Proposal, pair: Sequence[Formula], equivalent: bool) -> str | None:
    sat, unsat = pair
    if fault := family.shape_fault(sat) or family.shape_fault(unsat):
        return fault
    if fault := opposite_labels_fault(sat.clauses, unsat.clauses, is_satisfiable):
        return fault
    if fault := family.separation_of(proposal.corrupted is not None).level_one_fault(equivalent):
        return fault
    padding = proposal.padding
    if family.traits.planar and padding and not is_plane_embedding(edge_list(padding.formula), padding.rotation):
        return "not planar"
    return None


def _examine_cores(family: Family, proposals: Sequence[Proposal]) -> list[_Core]:
    numbers: dict[tuple[Formula, Formula], int] = {}
    picks = [numbers.setdefault((proposal.sat, proposal.unsat), len(numbers)) for proposal in proposals]
    graphs = encode_all([formula for pair in numbers for formula in pair])
    keys = class_keys(graphs).reshape(-1, 2).tolist()
    connected = (graphs.component_counts() == 1).reshape(-1, 2).all(axis=1)

    cores = []
    for number, ((key, other_key), formulas) in enumerate(zip(keys, numbers, strict=True)):
        one, other = graphs[2 * number], graphs[2 * number + 1]
        if max(one.num_nodes, other.num_nodes) > family.sizes.most:
            cores.append(_Core("outside the size range"))
        elif not connected[number] and (family.traits.connected or family.traits.one_core_per_class):
            cores.append(_Core("not connected"))
        elif family.traits.planar and not all(_planar(core, family.rotation_of(core)) for core in formulas):
            cores.append(_Core("not planar"))
        elif family.traits.one_core_per_class:
            cores.append(
                _Core(
                    None, (one, other), key == other_key, _key(one.edges.tobytes() + other.edges.tobytes()), other_key
                )
            )
        else:
            masks = core_masks(one, other)
            forms = canonical_key(subgraph(one, masks[0])) + canonical_key(subgraph(other, masks[1]))
            cores.append(_Core(None, (one, other), key == other_key, _key(forms), masks=masks))
    return [cores[pick] for pick in picks]


_separation_fault = lru_cache(maxsize=2048)(Separation.fault)


def _planar(core: Formula, rotation: Rotation | None) -> bool:
    return is_planar(edge_list(core)) if rotation is None else is_plane_embedding(edge_list(core), rotation)


def _key(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:8], "little")


def _core_mask(
    graphs: GraphSet, formulas: Sequence[Formula], proposals: Sequence[Proposal], cores: Sequence[_Core]
) -> Array:
    """Mark the nodes of the cores.

    Before shuffling, a core's literals come first among the literals, and so do its clauses.
    """
    parts = [formula for proposal in proposals for formula in (proposal.sat, proposal.unsat)]
    lengths = np.array([(2 * part.num_variables, len(part.clauses)) for part in parts], np.int64).reshape(-1, 2)
    starts = np.array([(0, 2 * formula.num_variables) for formula in formulas], np.int64).reshape(-1, 2)
    nodes = ranges((starts + graphs.node_bounds[:-1, None]).ravel(), lengths.ravel())
    mask = np.zeros(len(graphs.colours), bool)
    mask[nodes] = True
    bounds = np.concatenate([[0], np.cumsum(lengths.reshape(-1, 4).sum(axis=1))])
    for row, core in enumerate(cores):
        if core.masks:
            mask[nodes[bounds[row] : bounds[row + 1]]] = np.concatenate(core.masks)
    return mask

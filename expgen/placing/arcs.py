"""Finding out by experiment whether a model uses the types of the edges, and which directions of arcs it sees."""

from collections.abc import Callable
from typing import NamedTuple

from expgen.graphs.graph import Graph
from expgen.models.record import Model
from expgen.placing.trial import Trial
from expgen.support.errors import ExpgenError

_COPIES = 3  # of each small graph, since encodings such as eigenvectors need some nodes


def _repeated(nodes: int, arcs: list[tuple[int, int, int]]) -> Graph:
    rows = [
        (source + nodes * copy, target + nodes * copy, kind) for copy in range(_COPIES) for source, target, kind in arcs
    ]
    return Graph.from_arcs(nodes * _COPIES, rows)


def _typed_square(types: str) -> Graph:
    return _repeated(
        4, [(*ends, int(kind)) for v, kind in enumerate(types) for ends in ((v, (v + 1) % 4), ((v + 1) % 4, v))]
    )


TYPED_PAIR = _typed_square("0101"), _typed_square("0011")
"""These graphs differ in their edge types alone."""

_NODES = 6
_ARCS = [(0, 2), (1, 2), (1, 3), (1, 4), (2, 4), (5, 3)], [(2, 0), (2, 1), (2, 4), (3, 1), (4, 1), (5, 3)]
_FORWARDS = [_repeated(_NODES, [(u, v, 0) for u, v in arcs]) for arcs in _ARCS]
_BACKWARDS = [_repeated(_NODES, [(v, u, 0) for u, v in arcs]) for arcs in _ARCS]
INCOMING_PAIR = _FORWARDS[0], _FORWARDS[1]
"""These graphs have one skeleton, and look alike along their outgoing arcs. One has more nodes with no incoming arc."""

OUTGOING_PAIR = _BACKWARDS[0], _BACKWARDS[1]


class ArcFindings(NamedTuple):
    edge_types: bool | None
    directions: str | None
    notes: list[str]


def arc_findings(model_for: Callable[[bool], Model], alpha: float) -> ArcFindings:
    """Try a model on the three pairs. `model_for` gives the model for directed graphs, or for undirected ones."""
    edge_types = directions = None
    notes = []
    try:
        trial = Trial(model_for(False), TYPED_PAIR[0], alpha, edge_types=2)
        edge_types = trial.compare(*TYPED_PAIR).told_apart or (False if trial.takes_edge_input else None)
    except ExpgenError as error:
        notes.append(f"the model did not run on graphs with two edge types: {_cause(error)}.")
    try:
        trial = Trial(model_for(True), INCOMING_PAIR[0], alpha)
        incoming, outgoing = (trial.compare(*pair).told_apart for pair in (INCOMING_PAIR, OUTGOING_PAIR))
        directions = [["none", "outgoing"], ["incoming", "both"]][incoming][outgoing]
    except ExpgenError as error:
        notes.append(f"the model did not run on directed graphs: {_cause(error)}.")
    return ArcFindings(edge_types, directions, notes)


def _cause(error: ExpgenError) -> str:
    return str(error).partition(". It was given")[0].rstrip(".")

"""Formulas as graphs, and back."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from expgen.graphs.convert import as_graphs
from expgen.graphs.graph import Graph, distinct_edges, unchecked_graph
from expgen.graphs.graphset import GraphSet
from expgen.sat.formula import Formula, as_formula, unchecked_formula
from expgen.support.arrays import Array, offsets, owners, ranges
from expgen.support.errors import ExpgenError

CLAUSE, LITERAL = 0, 1


def encode(clauses: Iterable[Iterable[int]], *, num_variables: int | None = None) -> Graph:
    """The formula graph: two joined literal nodes per variable, and a node per clause joined to its literals.

    Variable v has nodes 2v - 2 and 2v - 1 (its negation); the clauses follow in order.
    Clauses have colour 0 and literals colour 1.
    """
    return encode_all([as_formula(clauses, num_variables)])[0]


def decode(graph: Any) -> Formula:
    """Return a graph's formula, up to renaming and flipping variables. The graph does not mark polarity."""
    return decode_all(GraphSet.of(as_graphs([graph])))[0]


def edge_list(formula: Formula) -> list[tuple[int, int]]:
    """The edges of `encode(formula)` as plain tuples, which is quicker for one tiny formula."""
    first_clause = 2 * formula.num_variables
    return [(node, node + 1) for node in range(0, first_clause, 2)] + [
        (2 * literal - 2 if literal > 0 else -2 * literal - 1, node)
        for node, clause in enumerate(formula.clauses, first_clause)
        for literal in clause
    ]


def encode_all(formulas: Sequence[Formula]) -> GraphSet:
    literal_counts = np.array([2 * formula.num_variables for formula in formulas], np.int64)
    clause_counts = np.array([len(formula.clauses) for formula in formulas], np.int64)
    clauses = list(chain.from_iterable(formula.clauses for formula in formulas))
    widths = np.fromiter(map(len, clauses), np.int64, len(clauses))
    literals = np.fromiter(chain.from_iterable(clauses), np.int64)

    bounds = offsets(literal_counts + clause_counts)
    literal_nodes = ranges(bounds[:-1], literal_counts)
    clause_nodes = ranges(bounds[:-1] + literal_counts, clause_counts)
    used = np.repeat(bounds[owners(clause_counts)], widths) + 2 * np.abs(literals) - 2 + (literals < 0)
    edges = np.concatenate([literal_nodes.reshape(-1, 2), np.stack([used, np.repeat(clause_nodes, widths)], 1)])
    colours = np.full(bounds[-1], CLAUSE)
    colours[literal_nodes] = LITERAL
    return GraphSet.cut(unchecked_graph(distinct_edges(edges), colours), literal_counts + clause_counts)


def decode_all(graphs: GraphSet) -> list[Formula]:
    if graphs.arcs and graphs.union().arcs is not None:
        raise ExpgenError("a formula graph has no directions, edge types or loops")
    union = graphs.union()
    is_literal = union.colours == LITERAL
    literal_ends = is_literal[union.edges]
    complements = union.edges[literal_ends[:, 0] & literal_ends[:, 1]]
    _require_formula_graph(union, literal_ends, complements)

    variable_bounds = np.searchsorted(complements[:, 0], graphs.node_bounds)
    variable_counts = np.diff(variable_bounds)
    variables = np.arange(len(complements)) - np.repeat(variable_bounds[:-1], variable_counts) + 1
    literal_of = np.zeros(union.num_nodes, np.int64)
    literal_of[complements[:, 0]], literal_of[complements[:, 1]] = variables, -variables

    mixed = literal_ends[:, 0] != literal_ends[:, 1]
    low, high = union.edges[mixed].T
    literal_first = is_literal[low]
    uses = np.sort(np.where(literal_first, high << 32 | low, low << 32 | high))
    literals = tuple(literal_of[uses & 0xFFFFFFFF].tolist())
    widths = np.bincount(uses >> 32, minlength=union.num_nodes)[~is_literal]
    clauses = [literals[start:stop] for start, stop in pairwise(offsets(widths).tolist())]
    spans = pairwise(offsets(graphs.num_nodes - 2 * variable_counts).tolist())
    return [
        unchecked_formula(clauses[start:stop], count)
        for (start, stop), count in zip(spans, variable_counts.tolist(), strict=True)
    ]


def _require_formula_graph(union: Graph, literal_ends: Array, complements: Array) -> None:
    is_literal = union.colours == LITERAL
    if not (is_literal | (union.colours == CLAUSE)).all():
        raise ExpgenError("not a formula graph: node types must be 0 (clause) or 1 (literal)")
    if not (literal_ends[:, 0] | literal_ends[:, 1]).all():
        raise ExpgenError("not a formula graph: two clause nodes are joined")
    if not np.array_equal(np.bincount(complements.ravel(), minlength=union.num_nodes), is_literal):
        raise ExpgenError("not a formula graph: each literal node must be joined to exactly one other")

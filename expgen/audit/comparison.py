"""Everything that `expgen compare` says about two graphs or formulas."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from expgen.dataset import Dataset
from expgen.graphs.assembly import NO_TYPES, in_one_legend, uncoloured
from expgen.graphs.graph import Graph, ignoring
from expgen.graphs.isomorphism import isomorphic
from expgen.sat.encoding import decode
from expgen.sat.solver import solve_within
from expgen.store.manifest import Json
from expgen.support.errors import ExpgenError, TooLargeError, whole_number
from expgen.wl import compare, separating_level
from expgen.wl.base import WLTest
from expgen.wl.checker import first_round
from expgen.wl.refinement import ColourRefinement
from expgen.wl.registry import implied_verdict, level_test, up_to_level, with_named

_ROUND_NODES = 1000  # above this, running every test on the whole graphs takes minutes


def two_graphs(datasets: Sequence[Dataset], pair: int | None) -> tuple[Graph, Graph]:
    """Return the two graphs to compare: the only graph of each of two datasets, or a pair of one dataset."""
    graphs, first = datasets[0].graphs, datasets[0].name
    if len(datasets) == 2:
        data = max(datasets, key=len)
        if len(data) != 1:
            raise ExpgenError(
                f"{data.name} holds {len(data):,} graphs: give two files of one graph each, or one file and --pair"
            )
        parts = [(data.graphs, data.target.legend) for data in datasets]
        # A format without types gives 0, and one type throughout is as good as none.
        if all(len(set(own.colours.tolist())) == 1 for own, _ in parts) and any(
            not (own.colours.any() or legend.nodes.names) for own, legend in parts
        ):
            parts = [uncoloured(*part) for part in parts]
        if sum(len(legend.edges.names) for _, legend in parts) == 1:
            parts = [(own, replace(legend, edges=NO_TYPES)) for own, legend in parts]
        one, other = in_one_legend(parts)[0]
        return one[0], other[0]
    if len(graphs) == 1:
        raise ExpgenError(f"{first} holds one graph: name a second file to compare it with")
    if pair is None and len(graphs) > 2:
        raise ExpgenError(f"{first} holds {len(graphs):,} graphs: choose two with --pair, or use audit for all")
    start = 2 * whole_number("--pair", pair or 0, 0, len(graphs) // 2 - 1)
    return graphs[start], graphs[start + 1]


def comparison(one: Graph, other: Graph, max_level: int, time_limit: float, tests: Sequence[str] = ()) -> Json:
    """Compare two graphs under every test up to `max_level`, and return the findings as JSON data.

    The key `satisfiable` is present only for two formula graphs. None there marks a formula that was not solved in
    time.
    """
    max_level = whole_number("--max-level", max_level, 1)
    is_directed = one.is_directed or other.is_directed
    for test in with_named([], tests):
        test.require_defined(is_directed)
    same = separating_level(one, other, 1) is None and isomorphic(one, other)
    try:
        level = None if same else separating_level(one, other, max_level)
    except TooLargeError as error:
        raise TooLargeError(f"{str(error).rpartition(':')[0]}: lower --max-level") from None
    result: Json = {"nodes": [one.num_nodes, other.num_nodes], "edges": [one.num_edges, other.num_edges]}
    result |= {
        "isomorphic": same,
        "directed": is_directed,
        "differs_only_in": [] if same else _only_differences(one, other),
        "max_level": max_level,
        "level": level,
        "level_name": level_test(level).label if level else None,
    }
    try:
        result["round"] = compare(one, other, level).round if level else None
    except TooLargeError:  # the components fit in memory, and the whole graphs do not
        result["round"] = None
    result["tests"] = [
        _test_entry(test, one, other, level, max_level)
        for test in with_named(up_to_level(max_level, is_directed), tests)
    ]
    result["profile"] = [entry["test"] for entry in result["tests"] if entry["separated"]]
    try:
        formulas = decode(one), decode(other)
    except ExpgenError:
        return result
    if any(formula.num_variables for formula in formulas):
        result["satisfiable"] = [solve_within(formula.clauses, time_limit) for formula in formulas]
    return result


def _only_differences(one: Graph, other: Graph) -> list[str]:
    """Return what two graphs would be isomorphic without: their edge types, their directions, or both together."""
    if one.arcs is None and other.arcs is None:
        return []
    for names in (["edge types"], ["directions"], ["edge types", "directions"]):
        ours, theirs = (ignoring(graph, "edge types" in names, "directions" in names) for graph in (one, other))
        if separating_level(ours, theirs, 1) is None and isomorphic(ours, theirs):
            return names
    return []


def _test_entry(test: WLTest, one: Graph, other: Graph, level: int | None, max_level: int) -> Json:
    """Return one test's verdict on a pair, given the first `level` that separates the pair.

    The key `separated` is None if the test is too costly for these graphs.
    """
    separated, found = implied_verdict(test, level, max_level), None
    # The round of a level above the pair's own, and above 2, is not worth its cost.
    affordable = isinstance(test, ColourRefinement) or (
        one.num_nodes <= _ROUND_NODES and test.level in (None, 2, level)
    )
    if separated is not False and affordable:
        with suppress(TooLargeError):
            found = first_round(test, one, other)
            separated = found is not None
    ceiling = {True: 1.0, False: 0.5, None: None}[separated]
    return {"test": test.name, "bounds": test.bounds, "separated": separated, "round": found, "best_accuracy": ceiling}

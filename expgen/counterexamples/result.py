"""`expgen.counterexample`, and what it says about the pair that it found."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from expgen.counterexamples.search import CounterexampleSearch
from expgen.counterexamples.verdicts import built_in_verdicts
from expgen.data import open as open_data
from expgen.dataset import Dataset
from expgen.drawing import pictures
from expgen.engine.build import MadeDataset
from expgen.engine.run import SearchRunner
from expgen.engine.workers import Workers
from expgen.formats import graph6
from expgen.graphs.graph import Graph, all_arcs, skeleton
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import PLAIN, Legend
from expgen.store.manifest import Json
from expgen.support.errors import ExpgenError, OptionError, whole_number
from expgen.support.files import PathLike
from expgen.support.options import listed, naming_keywords, spelled
from expgen.target import Target
from expgen.tasks.kinds.counterexamples import COUNTEREXAMPLES
from expgen.tasks.known_graphs import pools
from expgen.text.terminal import Progress, progress_bars
from expgen.wl.invariant import DisconnectedError, chosen_test, with_legend
from expgen.wl.refinement import COLOUR_REFINEMENT
from expgen.wl.registry import refines
from expgen.wl.value_types import UndefinedError

_FEWEST_NODES = 2


@dataclass(frozen=True)
class Counterexample:
    """The result of `counterexample`.

    `smallest` is true if the search proves that no pair has fewer nodes, down to `min_nodes`. `searched` names the
    graphs that were tried.
    """

    pair: tuple[Graph, Graph] | None
    smallest: bool
    searched: str
    undecided: int  # comparisons that were too close to call
    claim: str = field(repr=False)
    dataset: MadeDataset | None = None
    min_nodes: int = _FEWEST_NODES
    legend: Legend = field(default=PLAIN, repr=False)

    @property
    def graphs(self) -> tuple[Any, ...]:
        """The two graphs in networkx's form, or nothing if no pair was found."""
        return tuple(graph.to_networkx(self.legend) for graph in self.pair or ())

    @cached_property
    def _verdicts(self) -> dict[str, bool | None]:
        return built_in_verdicts(*self.pair) if self.pair else {}

    @property
    def separated_by(self) -> list[str]:
        """The names of the built-in tests that separate the pair."""
        return [name for name, separates in self._verdicts.items() if separates]

    @property
    def not_run(self) -> list[str]:
        """The names of the built-in tests that would take too long on the pair, and may separate it too."""
        return [name for name, separates in self._verdicts.items() if separates is None]

    def plot(self, path: PathLike) -> None:
        """Draw the pair to a .svg, .pdf or .png file."""
        if self.pair is None:
            raise ExpgenError("no pair was found, so there is nothing to draw")
        figure = pictures.draw_pair(GraphSet.of(self.pair), Target(legend=self.legend), (0, 1), None)
        pictures.save_figure(figure, Path(path))

    def to_dict(self) -> Json:
        graphs = [_as_json(graph, self.legend) for graph in self.pair or ()]
        facts = {"smallest": self.smallest, "separated_by": self.separated_by, "not_run": self.not_run}
        return {"graphs": graphs, **facts, "undecided": self.undecided, "searched": self.searched}

    def _lines(self) -> Iterator[str]:
        if self.pair is None:
            yield f"No two graphs were found that are {self.claim}."
        else:
            yield from (f"These two graphs of {self.pair[0].num_nodes} nodes are {self.claim}:", "")
            yield from (f"    {_as_text(graph, self.legend)}" for graph in self.pair)
            yield from ("", f"Built-in tests that separate them: {', '.join(self.separated_by) or 'none'}.")
            if self.not_run:
                yield f"Not run, because the graphs are too large: {', '.join(self.not_run)}."
            if not self.smallest:
                yield "A smaller pair may exist."
            elif self.min_nodes > _FEWEST_NODES:
                yield f"The search proves that no pair of {self.min_nodes} or more nodes is smaller."
            else:
                yield "The search proves that no pair has fewer nodes."
        if self.undecided:
            yield f"{self.undecided:,} comparisons were too close to call, and count as neither pair nor proof."
        yield f"Searched: {self.searched}."

    def __str__(self) -> str:
        return "\n".join(self._lines())


def _as_json(graph: Graph, legend: Legend) -> Json:
    """graph6 holds the skeleton alone, so any types and arcs are listed beside it."""
    text = graph6.to_bytes(GraphSet.of([skeleton(graph)])).decode().strip()
    result = {"graph6": text, "nodes": graph.num_nodes, "edges": graph.edges.tolist()}
    if graph.colours.any() or legend.nodes.names:
        result["node_types"] = list(map(legend.nodes.value, graph.colours.tolist()))
    if legend.has_arcs:
        result["arcs"] = [[u, v, legend.edges.value(kind)] for u, v, kind in all_arcs(graph).tolist()]
    return result


def _as_text(graph: Graph, legend: Legend) -> str:
    edges = [
        f"{u}{'>' if legend.directed else '-'}{v}" + f"({legend.edges.text(kind)})" * (legend.edge_types > 1)
        for u, v, kind in all_arcs(graph).tolist()
        if legend.directed or u <= v
    ]
    text = " ".join(edges) or "(no edges)"
    return text if legend.has_arcs else f"{_as_json(graph, legend)['graph6']}    {text}"


@naming_keywords
def counterexample(
    equivalent_under: Any,
    separated_by: Any = None,
    *,
    among: Any = None,
    connected: bool = False,
    min_nodes: int = _FEWEST_NODES,
    exhaustive: int = 8,
    pairs: int | None = None,
    out: PathLike | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Counterexample:
    """Find the smallest two graphs that the given tests cannot tell apart.

    The two graphs have the same number of nodes, and are not isomorphic. A test is a built-in name, a function of a
    networkx graph, or FILE.py:FUNCTION. `equivalent_under` is a test or a list of tests that must all fail, and
    `separated_by` is a test that must tell the two graphs apart.

    The search tries every graph of `min_nodes` to `exhaustive` nodes, and then pools of likely graphs. `among` gives a
    path or a list of graphs to search instead. With `out`, the smallest `pairs` pairs are stored as a dataset.
    docs/invariants.md describes the method.
    """
    if pairs is not None and out is None:
        raise OptionError(f"{spelled('pairs')} needs {spelled('out')}, the folder in which the pairs are stored")
    wanted = whole_number("--pairs", 1 if pairs is None else pairs, 1)
    min_nodes = whole_number("--min-nodes", min_nodes, _FEWEST_NODES)
    exhaustive = whole_number("--exhaustive", exhaustive, 2, pools.ALL_NODES)
    tests = [chosen_test(test, "--equivalent-under") for test in listed(equivalent_under)]
    if not tests:
        raise OptionError(f"give at least one test as {spelled('equivalent_under')}")
    above = None if separated_by is None else chosen_test(separated_by, "--separated-by")
    implies_1_wl = any(refines(test, COLOUR_REFINEMENT) for test in tests)
    data = None if among is None else open_data(among)
    legend = PLAIN if data is None else data.target.legend
    tests = [with_legend(test, legend) for test in tests]
    above = above and with_legend(above, legend)
    for test in tests:
        if above and refines(test, above, legend.multigraph):
            raise OptionError(f"{test.name} separates all that {above.name} does, so there is no such pair")
    if data is None:
        source = pools.pools(implies_1_wl, exhaustive, min_nodes)
    else:
        source = iter(pools.pools_of([graph for graph in data.graphs if graph.num_nodes >= min_nodes], False))
    with progress_bars(progress) as report:
        search = CounterexampleSearch(tests, above, connected, report)
        try:
            found = list(islice(search.pairs(source), wanted))
        except UndefinedError as error:
            raise _with_advice(error, search.nodes) from error.__cause__
    searched = _searched(search, implies_1_wl, data)
    dataset = None
    if out is not None and found:
        if len(found) < wanted:
            raise ExpgenError(f"only {len(found):,} pairs were found in {searched}: lower {spelled('pairs')}")
        options = {"found": found, "equivalent_under": tests, "separated_by": above, "legend": legend}
        dataset = COUNTEREXAMPLES.make(COUNTEREXAMPLES.plan(options), out, SearchRunner(Workers(), None), force)
    smaller = range(min_nodes, found[0][0].num_nodes if found else 0)
    complete = {nodes for nodes, is_complete in search.searched if is_complete} | set(range(6 * implies_1_wl))
    smallest = (
        bool(found) and data is None and all(nodes in complete and not search.undecided[nodes] for nodes in smaller)
    )
    if data is None and not found and max(complete, default=0) >= min_nodes:
        searched += f". That covers every pair of {min_nodes} to {max(complete)} nodes"
    claim = ("connected, " if connected else "") + f"equivalent under {' and '.join(test.name for test in tests)}"
    claim += f", and separated by {above.name}" if above else ""
    undecided = sum(search.undecided.values())
    pair = found[0] if found else None
    return Counterexample(pair, smallest, searched, undecided, claim, dataset, min_nodes, legend)


def _with_advice(error: UndefinedError, nodes: int) -> ExpgenError:
    if isinstance(error, DisconnectedError):
        advice = f"That graph is disconnected: {spelled('connected', True)} searches connected graphs only"
    else:
        advice = f"If the function needs larger graphs, give {spelled('min_nodes', nodes + 1)} or more"
    return ExpgenError(f"{str(error).rstrip('.')}. {advice}")


def _searched(search: CounterexampleSearch, implies_1_wl: bool, data: Dataset | None) -> str:
    kind = "connected " if search.connected else ""
    if data is not None:
        without = f", without their {', '.join(data.left_out)}" if data.left_out else ""
        return f"the {sum(search.searched.values()):,} different {kind}graphs of {data.name}{without}"
    parts: dict[str, dict[int, int]] = defaultdict(dict)
    for (nodes, is_complete), count in search.searched.items():
        shared = "which share their 1-WL class with another"
        origin = shared if is_complete or nodes < pools.SHARED_NODES else f"from {pools.LARGER}"
        parts["which are all that exist" if is_complete and not implies_1_wl else origin][nodes] = count
    sizes = {origin: " to ".join(map(str, sorted({min(own), max(own)}))) for origin, own in parts.items()}
    said = [f"{sum(own.values()):,} {kind}graphs of {sizes[how]} nodes, {how}" for how, own in parts.items()]
    return "; ".join(said) or "no graphs, because the lists hold none that are so large"

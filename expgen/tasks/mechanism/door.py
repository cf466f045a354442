"""Admitting the graphs that a user's function proposes, whose types and directions are not known in advance.

A run begins with the legend of plain graphs. The first candidate that needs a wider legend ends the run, which then
begins again. Only candidates that the run has reached in their order count, so the legend does not depend on the
number of workers.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from expgen.graphs.assembly import in_one_legend
from expgen.graphs.convert import USUAL, Keep, converted, require_all_named, sources_of
from expgen.graphs.foreign import NETWORKX, is_networkx
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import PLAIN, Legend
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.options import MOST_TYPES

T = TypeVar("T")


class WiderLegendError(OptionError):
    """A proposal has a type, or a kind of edge, that the run's legend lacks. The argument is a legend that has it."""

    @property
    def legend(self) -> Legend:
        legend: Legend = self.args[0]
        return legend


@dataclass(frozen=True)
class Door:
    keep: Keep = USUAL
    legend: Legend = PLAIN

    def admitted(self, proposal: Any) -> GraphSet:
        """Convert the graph, or the list of graphs, that a user's function returned."""
        given = list(proposal) if isinstance(proposal, tuple | list) else [proposal]
        for graph in given:
            if not isinstance(graph, Graph) and not is_networkx(graph):
                kind = type(graph).__name__
                raise ExpgenError(f"the function that proposes graphs returned {kind}, not a networkx graph")
        sources = sources_of(given, self.keep)
        graphs, found, left_out, _ = converted(sources, self.keep)
        require_all_named(left_out, self.keep.drop, "the proposed graphs")
        if any(source.library == NETWORKX and not source.is_undirected for source in sources):
            found = replace(found, directed=True)

        (_, graphs), legend = in_one_legend([(GraphSet.of([]), self.legend), (graphs, found)])
        if legend != self.legend:
            require_fit_to_store(legend)
            raise WiderLegendError(legend)
        return graphs


def require_fit_to_store(legend: Legend) -> None:
    legend.require_storable()
    for noun, types in (("nodes", legend.nodes), ("edges", legend.edges)):
        if len(types.names) > MOST_TYPES:
            raise OptionError(
                f"the {noun} have over {MOST_TYPES:,} types: drop the attribute that tells them all apart"
            )


def with_widening_legend(make: Callable[[Legend], T], legend: Legend = PLAIN) -> T:
    """Call `make` with ever wider legends, until one fits all the graphs that it meets."""
    while True:
        try:
            return make(legend)
        except WiderLegendError as wider:
            legend = wider.legend

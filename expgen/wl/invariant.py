"""An author's own function of a networkx graph, wrapped as a test with no known relation to the built-in ones."""

import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from typing import Any

from expgen.graphs.graph import Graph, component_roots
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import PLAIN, Legend
from expgen.graphs.witnesses import described, renumbered_copies
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError, OptionError, called
from expgen.support.user_files import Reference
from expgen.support.user_functions import UserFunction
from expgen.wl.base import WLTest
from expgen.wl.registry import named_test
from expgen.wl.value_types import UndefinedError
from expgen.wl.values import Noise, Value, classes_of, equal, noise_between

_COPIES = 3  # renumbered copies of each graph that is checked
_COPIES_WHEN_CLOSE = 12
_ALWAYS_CHECKED = 200  # the first graphs of a search through many
_SPOT_CHECKS = 100  # after those, one graph in so many is checked


class DisconnectedError(UndefinedError):
    """A function has no value on a graph that is not connected."""


@dataclass(frozen=True)
class Invariant(WLTest):
    source: Any = field(compare=False)  # a function, or a `Reference` to one
    sha256: str  # of the file that defines the function
    legend: Legend = PLAIN  # of the graphs that the function gets

    @classmethod
    def of(cls, source: Any) -> "Invariant":
        """Wrap a function, or FILE.py:FUNCTION."""
        if not isinstance(source, str) and not callable(source):
            raise OptionError(f"a test is a name, FILE.py:FUNCTION or a function, and not a {type(source).__name__}")
        function = UserFunction.of(source)
        return cls(function.name, function.name, "", (), function.source, function.sha256)

    @classmethod
    def recorded(cls, options: dict[str, Any]) -> "Invariant | None":
        """Return a stand-in for the function that a manifest's options name. The stand-in cannot be called."""
        records = options.get("invariants", ())
        return cls(records[0]["name"], "", "", (), None, records[0]["sha256"]) if records else None

    @property
    def record(self) -> dict[str, str]:
        """What a manifest says of the function."""
        return {"name": self.name, "sha256": self.sha256}

    def value(self, graph: Graph) -> Value:
        function = self.source.load() if isinstance(self.source, Reference) else self.source
        try:
            with redirect_stdout(sys.stderr):
                value: Value = called("", lambda: Value.of(function(graph.to_networkx(self.legend))))
        except ExpgenError as error:
            kind = ExpgenError
            if error.__cause__ or isinstance(error, UndefinedError):
                kind = DisconnectedError if component_roots(graph).any() else UndefinedError
            raise kind(self._said_of(graph, str(error).strip())) from error.__cause__
        return value

    def _said_of(self, graph: Graph, fault: str) -> str:
        return f"on {described(graph)}, {self.name} {fault}"

    def _noise(self, graph: Graph, value: Value, copies: int = _COPIES) -> Noise:
        """Measure the function's rounding error on renumbered copies. A function that changes by more is refused."""
        measured = []
        for copy in renumbered_copies(graph, copies):
            noise = noise_between(value, self.value(copy))
            if noise is None:
                raise ExpgenError(self._said_of(graph, self._why_no_invariant(graph, value)))
            measured.append(noise)
        return Noise.worst(measured)

    def _why_no_invariant(self, graph: Graph, value: Value) -> str:
        if any(noise_between(value, self.value(graph)) is None for _ in range(_COPIES)):
            return "gives another value at each call, so it is no invariant"
        return (
            "depends on the order of the nodes, so it is no invariant. Sort what it collects node by node, "
            "and let it neither round floats nor count the equal floats"
        )

    def equivalent(self, one: Graph, other: Graph) -> bool | None:
        """Return whether the function gives both graphs one value, or None if the two values are too close to call.

        No verdict is given until the function has kept its values on renumbered copies of both graphs.
        """
        ours, theirs = self.value(one), self.value(other)
        for copies in (_COPIES, _COPIES_WHEN_CLOSE):
            noise = Noise.worst([self._noise(one, ours, copies), self._noise(other, theirs, copies)])
            verdict = equal(ours, theirs, noise)
            if verdict is not None:
                break
        return verdict

    def classes(self, graphs: Iterable[Graph]) -> tuple[Array, int]:
        """Return a number for each graph's value, and how many comparisons were too close to call."""
        values, measured = [], []
        for row, graph in enumerate(graphs):
            values.append(self.value(graph))
            if row < _ALWAYS_CHECKED or row % _SPOT_CHECKS == 0:
                measured.append(self._noise(graph, values[-1]))
        # The classes only propose pairs, which `equivalent` then checks, so they may ignore the order of sorted lists.
        return classes_of(values, Noise.worst(measured)._replace(reorders=True))

    def confirmed_classes(self, graphs: GraphSet) -> Array:
        """Return a number for each graph's value. Two graphs share a number only if `equivalent` confirms it."""
        classes, undecided = self.classes(graphs)
        for row, first in enumerate(classes.tolist()):
            undecided += row != first and not self.equivalent(graphs[first], graphs[row])
        if undecided:
            raise ExpgenError(f"{undecided:,} comparisons under {self.name} are too close to call")
        return classes

    def fault(self, one: Graph, other: Graph) -> str | None:
        """Why the pair does not count as equivalent under the function, or None if it does."""
        try:
            verdict = self.equivalent(one, other)
        except DisconnectedError:
            return f"disconnected, where {self.name} has no value"
        return {True: None, False: f"separated by {self.name}", None: f"too close to call for {self.name}"}[verdict]


def is_function(test: Any) -> bool:
    return not isinstance(test, str) or ".py" in test


def with_legend(test: WLTest, legend: Legend) -> WLTest:
    """Let a user's function get graphs with the attributes that they came with."""
    return replace(test, legend=legend) if isinstance(test, Invariant) else test


def chosen_test(test: Any, option: str) -> WLTest:
    """Return the test that the user names.

    Names in a dataset go through `named_test` instead, which never runs code.
    """
    return test if isinstance(test, WLTest) else Invariant.of(test) if is_function(test) else named_test(test, option)

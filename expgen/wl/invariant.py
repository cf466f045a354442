"""An author's own function of a networkx graph, wrapped as a test with no known relation to the built-in ones."""

import hashlib
import inspect
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from expgen.arrays import Array
from expgen.errors import ExpgenError, OptionError, called
from expgen.graphs.graph import Graph, relabelled
from expgen.randomness import Stream
from expgen.user_files import Reference
from expgen.wl.base import WLTest
from expgen.wl.registry import named_test
from expgen.wl.values import Value, classes_of, equal

_MOST_NOISE = 1e-5  # of the function's largest value, or of 1. More than that is no rounding error
_SPOT_CHECKS = 100  # one graph in so many is checked again under another node order


@dataclass(frozen=True)
class Invariant(WLTest):
    source: Any = field(compare=False)  # a function, or a `Reference` to one
    sha256: str  # of the file that defines the function
    noise: float = 0.0

    @classmethod
    def of(cls, source: Any) -> "Invariant":
        """Wrap a function, or FILE.py:FUNCTION, after trying it on a few graphs."""
        if isinstance(source, str):
            source = Reference.to(source)
            name, code = f"{source.path.name}:{source.name}", source.source
        elif callable(source):
            function = getattr(source, "func", source)
            file = Path(getattr(inspect.getmodule(function), "__file__", None) or "")
            name, code = (
                getattr(function, "__name__", type(function).__name__),
                file.read_bytes() if file.is_file() else b"",
            )
            name = f"{file.name}:{name}" if code else name
        else:
            raise OptionError(f"a test is a name, FILE.py:FUNCTION or a function, and not a {type(source).__name__}")
        return cls(name, name, "", (), source, hashlib.sha256(code).hexdigest())._calibrated()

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
                value: Value = called("", lambda: Value.of(function(graph.to_networkx())))
        except ExpgenError as error:
            raise self._refusal(str(error).strip(), graph) from error.__cause__
        return value

    def _refusal(self, fault: str, graph: Graph) -> ExpgenError:
        edges = " ".join(f"{u}-{v}" for u, v in graph.edges.tolist())
        return ExpgenError(f"on the graph with {graph.num_nodes} nodes and the edges [{edges}], {self.name} {fault}")

    def _calibrated(self) -> "Invariant":
        """Measure the function's rounding error by renumbering some graphs.

        A function that changes by more is refused.
        """
        trials = [
            (graph, self.value(graph), self._renumbered(graph, seed)) for graph in _trial_graphs() for seed in range(3)
        ]
        floats = [abs(number) for _, value, _ in trials for number in value.numbers if isinstance(number, float)]
        scale, noise = max(floats, default=0.0), 0.0
        for graph, one, other in trials:
            self._require_alike(graph, one, other, _MOST_NOISE * scale + 1e-12)
            pairs = [(a, b) for a, b in zip(one.numbers, other.numbers, strict=True) if a != b]
            noise = max([noise, *(float(abs(a - b)) for a, b in pairs if abs(a - b) > 1e-13 * abs(a))])
        return replace(self, noise=10 * noise + 1e-14 * min(1, scale))

    def _renumbered(self, graph: Graph, seed: int) -> Value:
        return self.value(relabelled(graph, np.array(Stream.at("renumbered", seed).shuffled(range(graph.num_nodes)))))

    def _require_alike(self, graph: Graph, one: Value, renumbered: Value, noise: float) -> None:
        if equal(one, renumbered, noise) is False:
            is_random = equal(one, self.value(graph), noise) is False
            fault = "gives another value at each call" if is_random else "depends on the order of the nodes"
            raise self._refusal(f"{fault}, so it is no invariant", graph)

    def checked_value(self, graph: Graph) -> Value:
        self._require_alike(graph, value := self.value(graph), self._renumbered(graph, 0), self.noise)
        return value

    def equivalent(self, one: Graph, other: Graph) -> bool | None:
        """Return whether the function gives both graphs one value, or None if the two values are too close to call."""
        ours, theirs = self.value(one), self.value(other)
        if (verdict := equal(ours, theirs, self.noise)) is False:  # which an order of the nodes could also cause
            for graph, value in ((one, ours), (other, theirs)):
                self._require_alike(graph, value, self._renumbered(graph, 0), self.noise)
        return verdict

    def classes(self, graphs: Iterator[Graph] | Sequence[Graph]) -> tuple[Array, int]:
        """Return the first position of each graph's value, and how many comparisons were too close to call."""
        values = [
            self.value(graph) if row % _SPOT_CHECKS else self.checked_value(graph) for row, graph in enumerate(graphs)
        ]
        return classes_of(values, self.noise)

    def fault(self, one: Graph, other: Graph) -> str | None:
        """Why the pair does not count as equivalent under the function, or None if it does."""
        return {True: None, False: f"separated by {self.name}", None: f"too close to call for {self.name}"}[
            self.equivalent(one, other)
        ]


def _trial_graphs() -> Iterator[Graph]:
    """Connected graphs of 5 to 12 nodes: random trees with further edges."""
    for size in range(5, 13):
        rng = Stream.at("trial graph", size)
        edges = {(rng.below(node), node) for node in range(1, size) for _ in range(rng.between(1, 3))}
        yield Graph(size, sorted(edges))


def is_function(test: Any) -> bool:
    return not isinstance(test, str) or ".py" in test


def chosen_test(test: Any, option: str) -> WLTest:
    """Return the test that the user names.

    Names in a dataset go through `named_test` instead, which never runs code.
    """
    return test if isinstance(test, WLTest) else Invariant.of(test) if is_function(test) else named_test(test, option)

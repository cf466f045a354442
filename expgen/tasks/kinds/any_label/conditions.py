"""The conditions of `--where`, which every graph of a dataset meets."""

import re
from dataclasses import dataclass
from typing import Any

from expgen.graphs.graph import Graph, degrees
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import Legend
from expgen.graphs.witnesses import described
from expgen.store.manifest import Json
from expgen.support.errors import ExpgenError, OptionError
from expgen.target import Target
from expgen.tasks.labels.built_in import BuiltInLabel
from expgen.tasks.labels.function import Label
from expgen.tasks.labels.values import NumbersError
from expgen.tasks.mechanism.verifier import Faults


class Condition:
    """The built-in conditions are about a graph's skeleton."""

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def record(self) -> Json | str:
        """What a manifest's options say of the condition."""
        return self.name

    def holds(self, graph: Graph) -> bool:
        raise NotImplementedError

    def holds_again(self, graph: Graph) -> bool:
        """Decide the same by a second method, for `verify`."""
        raise NotImplementedError

    def faults(self, pair: GraphSet, again: bool = False) -> Faults:
        if not all(map(self.holds_again if again else self.holds, pair)):
            yield "where", f"outside the class {self.name}"


@dataclass(frozen=True)
class _MaxDegree(Condition):
    most: int

    @property
    def name(self) -> str:
        return f"max-degree-{self.most}"

    def holds(self, graph: Graph) -> bool:
        return bool(degrees(graph).max(initial=0) <= self.most)

    def holds_again(self, graph: Graph) -> bool:
        ends = graph.edges.ravel().tolist()
        return all(ends.count(node) <= self.most for node in range(graph.num_nodes))


@dataclass(frozen=True)
class _Property(Condition):
    label: Label

    @property
    def name(self) -> str:
        return self.label.name

    @property
    def record(self) -> Json | str:
        return self.label.record

    def holds(self, graph: Graph) -> bool:
        try:
            (value,) = (self.label.of(graph) or {}).values()
        except NumbersError:
            value = None
        if value not in (0, 1):
            raise ExpgenError(f"on {described(graph)}, {self.name} gave neither True nor False, as --where needs")
        return bool(value)

    def holds_again(self, graph: Graph) -> bool:
        return self.label.second_of(graph) == {(): 1}


def chosen_condition(given: Any, legend: Legend) -> Condition:
    if callable(given) or (isinstance(given, str) and ".py" in given):
        return _Property(Label(given).for_task(Target(legend=legend)))
    name = str(given).lower().replace("_", "-")
    if name in ("planar", "bipartite"):
        return _Property(BuiltInLabel(name).for_task(Target(legend=legend)))
    if found := re.fullmatch("max-degree-([0-9]{1,6})", name):
        return _MaxDegree(int(found[1]))
    raise OptionError(f"--where takes planar, bipartite, max-degree-N or FILE.py:FUNCTION, and not {given!r}")

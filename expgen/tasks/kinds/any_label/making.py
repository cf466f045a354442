"""From the options of `make_task` to a stored dataset.

Two things are found out on the way: the types that an author's function draws, and whether the label is a class or
some numbers. A run that meets something for which it was not set up ends, and begins again with what it learned.
"""

import logging
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from expgen.dataset import Dataset
from expgen.engine.build import MadeDataset
from expgen.engine.run import SearchRunner
from expgen.graphs.convert import Keep, require_all_named
from expgen.graphs.legend import Legend, Types
from expgen.store.manifest import Json
from expgen.support.errors import OptionError
from expgen.support.files import PathLike
from expgen.support.options import flag, listed
from expgen.support.user_functions import UserFunction
from expgen.tasks.kinds.any_label import request
from expgen.tasks.kinds.any_label.conditions import chosen_condition
from expgen.tasks.kinds.any_label.connectivity import is_about_connectivity
from expgen.tasks.kinds.any_label.drawn_graphs import DrawnGraphs, GraphFunction
from expgen.tasks.kinds.any_label.given_graphs import Among, LiftsOfGraphs
from expgen.tasks.kinds.any_label.growth import Grown
from expgen.tasks.kinds.any_label.judge import Judge
from expgen.tasks.kinds.any_label.kind import ANY_LABEL
from expgen.tasks.kinds.any_label.origin import Origin
from expgen.tasks.kinds.any_label.plan import LabelPlan
from expgen.tasks.kinds.any_label.selection import task_notes
from expgen.tasks.kinds.any_label.specification import USUAL, Specification
from expgen.tasks.kinds.any_label.twins import Space
from expgen.tasks.labels.built_in import DEFINITIONS
from expgen.tasks.labels.values import NumbersError
from expgen.tasks.mechanism.door import Door, require_fit_to_store, with_widening_legend
from expgen.tasks.mechanism.invariants import name_and_function
from expgen.wl.refinement import INCOMING_REFINEMENT
from expgen.wl.registry import named_test

log = logging.getLogger("expgen")


class Listed(NamedTuple):
    """The graphs of `among` or `like`."""

    data: Dataset
    file_name: str  # empty if the graphs were in memory


def make(
    options: Json, listed_graphs: Listed | None, out: PathLike | None, runner: SearchRunner, force: bool
) -> MadeDataset:
    asked = _Request(options, listed_graphs)
    legend = asked.first_legend()

    def made(numbers: int) -> MadeDataset:
        return with_widening_legend(
            lambda wider: ANY_LABEL.make(asked.plan(wider, numbers), out, runner, force, options), legend
        )

    try:
        dataset = made(int(asked.is_regression))
    except NumbersError as error:
        dataset = made(error.count)
    if listed_graphs and listed_graphs.data.reading:
        log.info("%s", listed_graphs.data.reading)
    return dataset


@dataclass
class _Request:
    options: Json
    listed: Listed | None

    def __post_init__(self) -> None:
        options = self.options
        own = [name for name in request.OWN_GRAPHS if options[name] is not None]
        if len(own) > 1:
            raise OptionError(f"give {flag(own[0])} or {flag(own[1])}, not both")
        for name in ("node_attr", "edge_attr", "drop") if not own else ():
            if options[name]:
                raise OptionError(f"{flag(name)} is for your own graphs, so it needs --like, --family or --among")
        if options["input_format"] and not self.listed:
            raise OptionError("--input-format is for a file of graphs, so it needs --like or --among")

        self._origin = own[0] if own else None
        self._function = UserFunction.of(options[own[0]]) if own and not self.listed else None
        self._keep = Keep.of(options["node_attr"], options["edge_attr"], options["drop"])
        self._label = request.chosen_label(options["label"], options["per"])
        self._definition = None if self._label.is_users else DEFINITIONS[self._label.name]
        test, self._invariant = name_and_function(options["equivalent_under"])
        self._test = named_test(test or "1-wl", "--equivalent-under")

    @property
    def is_regression(self) -> bool:
        is_number = self._definition is not None and self._definition.is_number
        return bool(self.options["regression"] or self.options["min_gap"] or is_number)

    @cached_property
    def _specification(self) -> Specification:
        """The specification, but for whether the graphs are connected, which needs an experiment."""
        options = self.options
        graphs: Json | None = self._function.record if self._function else None
        if self.listed:
            graphs = {"name": self.listed.file_name, "digest": self.listed.data.digest}
        records = {name: graphs if name == self._origin else None for name in request.OWN_GRAPHS}
        where = [chosen_condition(given, Legend()).record for given in listed(options["where"])]
        normal = {
            "label": self._label.record,
            "per": self._label.per,
            "pairs": options["pairs"] or (None if self.listed else request.PAIRS),
            "seed": options["seed"],
            **request.size_options(options),
            "equivalent_under": self._test.name,
            "invariants": [self._invariant.record] if self._invariant else [],
            "balance": options["balance"] and self._label.per == "graph" and self._origin != "among",
            **{name: options.get(name) or usual for name, usual in USUAL.items()},
            **records,
            "where": where,
            "definition": self._label.docstring,
        }
        return Specification(
            {name: value for name, value in normal.items() if name not in USUAL or value != USUAL[name]}
        )

    def first_legend(self) -> Legend:
        specification = self._specification
        is_directed = specification["directed"]
        if self.listed:
            data = self.listed.data
            # A function gets no column of a table and no line that was skipped, so only attributes need a decision.
            lost = [phrase for phrase in data.left_out if "attribute" in phrase or phrase.startswith(("node", "edge"))]
            require_all_named(lost, self._keep.drop, f"the graphs of {data.name}")
            require_fit_to_store(data.target.legend)
            legend = replace(data.target.legend, directed=is_directed or data.target.legend.directed)
        elif self._function:
            function = GraphFunction(self._function, Door(self._keep, Legend(directed=is_directed)))
            legend = function.likely_legend(specification["seed"], specification.parts())
        else:
            types = range(specification["edge_types"])
            is_directed = is_directed or (self._definition is not None and self._definition.is_directed)
            return Legend(directed=is_directed, edges=Types(names=tuple(types) if len(types) > 1 else ()))

        for name in ("node_types", "edge_types"):
            if specification[name] > 1:
                log.warning("%s has no effect, because your own graphs keep the types that they have", flag(name))
        if self._definition and self._definition.is_directed and not legend.directed:
            raise OptionError(f"{self._label.name} is a label of directed graphs, and yours are undirected")
        return legend

    def plan(self, legend: Legend, numbers: int) -> LabelPlan:
        self._test.require_defined(legend.directed)
        specification = self._specification
        label = self._label.for_task(specification.target(legend, numbers))
        node_types = max(specification["node_types"], len(legend.nodes.names))
        space = Space(
            legend.directed, node_types, legend.edge_types, legend.directed and self._test == INCOMING_REFINEMENT
        )
        needs_connected = not is_about_connectivity(label, space, is_sure_to_apply=specification.is_grown)
        specification = Specification(specification.options | {"connected": needs_connected})

        invariant = self._invariant and replace(self._invariant, legend=legend)
        conditions = [chosen_condition(given, legend) for given in listed(self.options["where"])]
        judge = Judge(label, space, self._test, invariant, conditions, needs_connected, specification.is_grown)
        task = replace(
            specification.task(label.target),
            label=label,
            invariant=invariant,
            notes=partial(task_notes, specification["balance"]),
            has_user_proposer=self._function is not None,
            has_user_checks=judge.has_user_code,
        )
        return LabelPlan(task, self._origin_of(specification, judge, legend))

    def _origin_of(self, specification: Specification, judge: Judge, legend: Legend) -> Origin:
        if self.listed:
            graphs = replace(self.listed.data.graphs, node_data={}, graph_data={}, links=None)
            return (Among if self._origin == "among" else LiftsOfGraphs)(
                specification, judge, graphs, self.listed.data.name
            )
        if self._function:
            return DrawnGraphs(specification, judge, GraphFunction(self._function, Door(self._keep, legend)))
        return Grown(specification, judge)

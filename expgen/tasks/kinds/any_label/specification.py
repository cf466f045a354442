"""What a dataset of `make-task` stores about its request, and all that follows from that without running any code."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from expgen.graphs.graph import neighbour_lists
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import Legend
from expgen.graphs.planarity import is_connected
from expgen.graphs.splits import STANDARD, Division
from expgen.store.manifest import Json
from expgen.support.options import command_line
from expgen.target import START_ID, Claims, Target
from expgen.tasks.labels.function import label_schema, labelled_target
from expgen.tasks.mechanism.repeats import Repeats, equivalent_under, sharing_a_cover
from expgen.tasks.mechanism.sizes import Sizes, sizes_and_pairs
from expgen.tasks.mechanism.task import Task
from expgen.tasks.mechanism.verifier import Faults
from expgen.wl.refinement import INCOMING_REFINEMENT
from expgen.wl.registry import named_test

KIND, RECIPE_VERSION = "task", 2
LIMITS = Sizes(6, 200)  # beyond them, the second computation of planarity takes minutes for one graph
HELD_OUT = 10  # one pair in so many goes to valid, and one to test

THREE_LIFTS = "3-lifts"
POOL = "sources"
"""The search that goes once through given graphs. Its pairs are divided into train, valid and test afterwards."""

USUAL: Json = {
    **dict.fromkeys(("like", "input_format", "min_gap", "definition")),
    **dict.fromkeys(("directed", "regression"), False),
    **dict.fromkeys(("node_types", "edge_types"), 1),
    **{name: [] for name in ("where", "node_attr", "edge_attr", "drop")},
}
"""The options that a manifest holds only where they have another value."""


class Part(NamedTuple):
    """One split."""

    name: str
    pairs: int
    sizes: Sizes

    @property
    def copies(self) -> int:
        """Of each node of a source, if the graphs are lifts."""
        return 3 if self.name.endswith(THREE_LIFTS) else 2


@dataclass(frozen=True)
class Specification:
    options: Json
    version: int = RECIPE_VERSION

    def __getitem__(self, name: str) -> Any:
        return (USUAL | self.options)[name]

    @property
    def is_grown(self) -> bool:
        return not (self["family"] or self["among"] or self["like"])

    @property
    def has_starts(self) -> bool:
        return not (self["family"] or self["among"])

    @property
    def has_pool(self) -> bool:
        """Whether the pairs come from a list of graphs, which decides how many there can be."""
        return "digest" in (self["among"] or self["like"] or ()) and self.version > 1

    @property
    def short_name(self) -> str:
        label = re.sub("[^a-z0-9]+", "-", self._function_name.lower()).strip("-") or "own"
        return label if self["equivalent_under"] == "1-wl" else f"{label}-{self['equivalent_under']}"

    @property
    def _function_name(self) -> str:
        return name_of(self["label"]).rpartition(":")[2]

    @property
    def sizes(self) -> Sizes:
        return Sizes(self["min_nodes"], self["max_nodes"])

    def main_parts(self, pairs: int) -> list[Part]:
        held_out = max(1, pairs // HELD_OUT)
        counts = {"train": pairs - 2 * held_out, "valid": held_out, "test": held_out} if pairs > 2 else {"test": pairs}
        return [Part(name, count, self.sizes) for name, count in counts.items()]

    def larger_parts(self, pairs: int) -> list[Part]:
        if self["extrapolate"] == [THREE_LIFTS]:
            return [Part(f"extrapolation-{THREE_LIFTS}", max(1, pairs // HELD_OUT), Sizes(1, LIMITS.most))]
        wanted = [sizes_and_pairs(entry, 0, LIMITS.most) for entry in self["extrapolate"]]
        return [Part(f"extrapolation-{sizes.least}-{sizes.most}", count, sizes) for sizes, count in wanted]

    def parts(self, found: Mapping[str, int] | None = None) -> list[Part]:
        """Return the splits. With a pool, the pairs that were `found` for each split decide the sizes."""
        if not self.has_pool or found is None:
            return [*self.main_parts(self["pairs"]), *self.larger_parts(self["pairs"])]
        pairs = self["pairs"] or sum(found.get(name, 0) for name in STANDARD)
        larger = [part._replace(pairs=found[part.name]) for part in self.larger_parts(pairs) if part.name in found]
        return [*self.main_parts(pairs), *larger]

    def stream(self, part: Part) -> str:
        return POOL if self.has_pool and part.name in STANDARD else part.name

    def shape_faults(self, sizes: Sizes, pair: GraphSet) -> Faults:
        if not sizes.least <= pair.num_nodes.min() <= pair.num_nodes.max() <= sizes.most:
            yield "size", f"not of {sizes.least} to {sizes.most} nodes"
        if self["connected"] and not all(is_connected(neighbour_lists(graph)) for graph in pair):
            yield "connected", "disconnected"

    def target(self, legend: Legend, numbers: int, has_train: bool = True) -> Target:
        """`numbers` is the number of values in a label, or 0 for classes."""
        name = self._function_name.strip("<>")
        target = Target(
            values=(name,) if numbers == 1 else tuple(f"{name}_{number}" for number in range(numbers)),
            legend=legend,
            paired=True,
            claims=Claims(equivalent_under=(self["equivalent_under"],), min_gap=self["min_gap"] or 0.0),
            # Folds would put pairs of one start on both sides.
            division=Division(2, pooled="never", opens_together=has_train),
            groups=START_ID if self.has_starts else None,
            annotations=(START_ID,) if self.has_starts else (),
            protocol="task",
        )
        return labelled_target(target, name_of(self["label"]), self["per"])

    def task(self, target: Target) -> Task:
        """Return the task without its label and its proposers."""
        return Task(
            name=f"expgen-task-{self.short_name}-{self['pairs'] or 'all'}-s{self['seed']}",
            target=target,
            seed=self["seed"],
            repeats=self._repeats,
            has_user_proposer=False,
            folder=f"data/TASK-{self.short_name.upper()}",
            header={
                "kind": KIND,
                "recipe": {"name": KIND, "version": self.version},
                "options": self.options,
                "command": self._command,
                "arrays": label_schema(target, [START_ID] * self.has_starts),
            },
        )

    @property
    def _repeats(self) -> Repeats:
        test = named_test(self["equivalent_under"])
        return sharing_a_cover(test == INCOMING_REFINEMENT) if self["like"] else equivalent_under(test)

    @property
    def _command(self) -> str | None:
        """The command that makes the dataset, unless it needs a function or graphs that are in no file."""
        records = [self["label"], self["family"], self["among"], self["like"], *self["invariants"], *self["where"]]
        for record in records:
            if isinstance(record, dict) and not (record["name"] if "digest" in record else ".py:" in record["name"]):
                return None
        tests = [self["equivalent_under"], *map(name_of, self["invariants"])]
        printed = {
            "label": name_of(self["label"]),
            "per": self["per"] if isinstance(self["label"], dict) else "graph",
            **{name: self[name] for name in ("pairs", "seed", "min_nodes", "max_nodes")},
            "extrapolate": self["extrapolate"] or "none",
            "equivalent_under": [test for test in tests if test != "1-wl"],
            **{name: self[name] and name_of(self[name]) for name in ("family", "among")},
            "balance": self["balance"] or self["per"] != "graph" or bool(self["among"]),
            **{name: self[name] for name in USUAL if name != "definition"},
            "like": self["like"] and name_of(self["like"]),
            "where": list(map(name_of, self["where"])),
        }
        return command_line("make-task", printed, USUAL | {"per": "graph", "balance": True})


def name_of(entry: Json | str) -> str:
    """Return the name of something built in, or of a function or a file that the options record."""
    return entry if isinstance(entry, str) else str(entry["name"])

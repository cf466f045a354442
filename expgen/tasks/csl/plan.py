"""CSL graphs: node i is joined to i + 1 and i + skip, modulo the size. The class is the skip."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from expgen.engine.build import Plan
from expgen.engine.run import SearchRunner
from expgen.engine.schedule import Schedule
from expgen.engine.search import Candidates, Notes, Search, Selector
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.graphs.splits import MAIN
from expgen.store.manifest import Json
from expgen.support.errors import OptionError, whole_number
from expgen.support.options import command_line
from expgen.support.randomness import Stream

PUBLISHED_NODES, PUBLISHED_SKIPS = 41, (2, 3, 4, 5, 6, 9, 11, 12, 13, 16)
MAX_CLASSES = 100


def csl_graph(nodes: int, skip: int) -> Graph:
    return Graph(nodes, [(node, (node + step) % nodes) for node in range(nodes) for step in (1, skip)])


class _KeepAll(Selector):
    def choose(self, notes: Notes, rows: Sequence[int]) -> int:
        return rows[0]


@dataclass(frozen=True)
class CslPlan(Plan):
    """The plan of a CSL dataset. The classes take turns, so asking for more copies only adds graphs at the end."""

    nodes: int
    skips: tuple[int, ...]
    copies: int
    seed: int

    def header(self) -> Json:
        options = {"nodes": self.nodes, "skip": list(self.skips), "copies": self.copies, "seed": self.seed}
        return {
            "format_version": 2,
            "kind": "csl",
            "name": f"expgen-csl-{self.nodes}x{len(self.skips)}x{self.copies}-s{self.seed}",
            "recipe": {"name": "csl", "version": 1},
            "options": options,
            "command": command_line("make-csl", options, {"skip": list(PUBLISHED_SKIPS)}),
            "arrays": {"node": [], "graph": ["y"]},
            "classes": len(self.skips),
        }

    def split_table(self) -> list[tuple[str, int, str]]:
        return [(MAIN, self.copies * len(self.skips), MAIN)]

    def searches(self, runner: SearchRunner) -> list[Search]:
        schedule = Schedule(seconds=2e-6 * self.nodes, chunk=256)
        return [
            Search(MAIN, (MAIN,), self.copies * len(self.skips), 1, self.relabelled_copies, _KeepAll(), schedule, "")
        ]

    def relabelled_copies(self, start: int, stop: int) -> Candidates:
        labels = np.arange(start, stop) % len(self.skips)
        graphs = GraphSet.of([csl_graph(self.nodes, skip) for skip in self.skips]).take(labels)
        words = np.array([Stream.at(self.seed, "csl", index).word() for index in range(start, stop)], np.uint64)
        return Candidates(
            graphs.with_data(graphs={"y": labels}).shuffled(words),
            {"y": labels},
            [[row] for row in range(stop - start)],
        )


def plan_csl(options: Json) -> CslPlan:
    nodes, skips = options["nodes"], options["skip"]
    if not skips and nodes != PUBLISHED_NODES:
        raise OptionError(f"the published skips are for {PUBLISHED_NODES} nodes: give --skip for each class")
    skips = [whole_number(f"--skip on {nodes} nodes", skip, 2, nodes - 2) for skip in skips or PUBLISHED_SKIPS]
    if not 2 <= len(skips) <= MAX_CLASSES:
        raise OptionError(f"give --skip 2 to {MAX_CLASSES} times, once for each class")
    skip_of_form: dict[bytes, int] = {}
    for skip in skips:
        if 2 * skip == nodes:
            raise OptionError(f"--skip {skip} is half of --nodes, which gives a graph of degree 3, not 4")
        if (form := canonical_key(csl_graph(nodes, skip))) in skip_of_form:
            raise OptionError(f"--skip {skip_of_form[form]} and --skip {skip} give isomorphic graphs on {nodes} nodes")
        skip_of_form[form] = skip
    return CslPlan(nodes, tuple(skips), options["copies"], options["seed"])

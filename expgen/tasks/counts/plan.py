"""Turning the options of `make_count` into a manifest header, and into the searches that fill the dataset."""

import math
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from expgen.engine.run import SearchRunner
from expgen.engine.schedule import Schedule
from expgen.engine.search import Candidates, Search
from expgen.graphs.graph import Graph, degrees
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_number
from expgen.graphs.regular import random_regular
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.support.errors import OptionError, one_of
from expgen.support.options import listed
from expgen.support.randomness import Stream
from expgen.tasks.claims import DistinctForms
from expgen.tasks.counts.counting import counts
from expgen.tasks.counts.patterns import pattern_name, pattern_of
from expgen.tasks.node_tasks.identity import EXACT_NODES, identity_keys
from expgen.tasks.size_classes import SizedPlan, regular_patience, require_enough_regular, size_classes
from expgen.wl.refinement import class_hashes

COUNT_PREFIX = "count_"
MAX_NODES = 5000  # the second count, in `verify`, is quadratic

_DEFAULT_PATTERNS = ("cycle-3", "cycle-4", "cycle-5", "cycle-6")
_MAX_MATCHES = 5_000_000  # partial matches in one graph


def random_graph(rng: Stream, nodes: int, edges: int) -> Graph:
    """Draw a graph uniformly from the labelled graphs with these numbers of nodes and edges."""
    chosen: set[tuple[int, int]] = set()
    while len(chosen) < edges:
        one, other = sorted((rng.below(nodes), rng.below(nodes)))
        if one != other:
            chosen.add((one, other))
    return Graph(nodes, sorted(chosen))


@dataclass(frozen=True)
class CountSource:
    seed: int
    nodes: int
    degree: int  # of every node, or on average
    regular: bool
    patterns: tuple[str, ...]
    per_node: bool
    induced: bool

    def describes(self, graph: Graph) -> bool:
        sized = (graph.num_nodes, graph.num_edges) == (self.nodes, self.nodes * self.degree // 2)
        return sized and not graph.colours.any() and (not self.regular or bool((degrees(graph) == self.degree).all()))

    def __call__(self, start: int, stop: int) -> Candidates:
        streams = [Stream.at(self.seed, f"nodes-{self.nodes}", index) for index in range(start, stop)]
        if self.regular:
            drawn = [random_regular(rng, self.nodes, self.degree) for rng in streams]
        else:
            drawn = [random_graph(rng, self.nodes, self.nodes * self.degree // 2) for rng in streams]
        if not all(map(self.describes, drawn)):
            raise AssertionError("the sampler gave a graph of another shape")
        graphs = GraphSet.of(drawn)
        labels = {
            COUNT_PREFIX + name: counts(graphs, pattern_of(name), self.induced, self.per_node) for name in self.patterns
        }
        labelled = graphs.with_data(nodes=labels) if self.per_node else graphs.with_data(graphs=labels)
        return Candidates(labelled, {"forms": self._keys(graphs)[:, None]}, [[row] for row in range(len(graphs))])

    def _keys(self, graphs: GraphSet) -> Array:
        """Return a key for each graph, which is equal for isomorphic graphs."""
        if self.regular:
            return identity_keys(graphs, self.degree)
        return (
            class_hashes(graphs)
            if self.nodes > EXACT_NODES
            else np.array(list(map(canonical_number, graphs)), np.uint64)
        )


@dataclass(frozen=True)
class CountPlan(SizedPlan):
    source: CountSource

    def header(self) -> Json:
        source, arrays = self.source, [COUNT_PREFIX + name for name in self.source.patterns]
        own = {
            "seed": source.seed,
            "pattern": list(source.patterns),
            "per": "node" if source.per_node else "graph",
            "induced": source.induced,
            "source": "regular" if source.regular else "random",
            "degree": source.degree,
        }
        return {
            "format_version": 2,
            "kind": "counts",
            "name": f"expgen-count-{self.sizes[0].graphs}-s{source.seed}",
            "recipe": {"name": "count", "version": 1},
            **self.request("make-count", own, {"induced": False, "source": "regular", "degree": 3}),
            "arrays": {"node": arrays, "graph": []} if source.per_node else {"node": [], "graph": arrays},
        }

    def searches(self, runner: SearchRunner) -> list[Search]:
        searches = []
        for part in self.sizes:
            source = replace(self.source, nodes=part.nodes)
            seconds = 4e-4 + 5e-8 * _partial_matches(source)
            patience = regular_patience(part.nodes, source.degree) if source.regular else 5000
            schedule = Schedule(seconds, max(1, min(256, int(0.2 / seconds))), max(3, 500_000 // part.nodes), patience)
            advice = f"lower --graphs, or raise {part.option}"
            searches.append(Search(part.stream, part.splits, part.graphs, 1, source, DistinctForms(), schedule, advice))
        return searches


def _partial_matches(source: CountSource) -> float:
    """Estimate the partial matches in one graph.

    Where degrees vary, a neighbour has more neighbours than a typical node.
    """
    branching = source.degree - 1 if source.regular else source.degree + 0.5
    sizes = (pattern_of(name).size for name in source.patterns)
    return float(sum(source.nodes * source.degree * branching ** (size - 2) for size in sizes))


def plan_counts(options: Json) -> CountPlan:
    given = options["pattern"] or _DEFAULT_PATTERNS
    is_edge_list = not isinstance(given[0], str) and all(isinstance(end, Integral) for end in listed(given[0]))
    patterns = tuple(map(pattern_name, [map(listed, given)] if is_edge_list else given))
    if len(set(patterns)) < len(patterns):
        raise OptionError("--pattern names one pattern twice")
    regular = one_of("--source", options["source"], ("regular", "random")) == "regular"
    per_node = one_of("--per", options["per"], ("node", "graph")) == "node"
    source = CountSource(
        options["seed"], options["nodes"], options["degree"], regular, patterns, per_node, options["induced"]
    )
    for name in patterns:
        if regular and pattern_of(name).is_star and not source.induced:
            raise OptionError(f"all regular graphs have the same count of {name}: use --source random, or --induced")
    sizes = size_classes(options)
    for part in sizes:
        if not source.degree < part.nodes <= MAX_NODES:
            raise OptionError(f"{part.option} must be above --degree and at most {MAX_NODES:,}, not {part.nodes:,}")
        if regular:
            require_enough_regular(part, source.degree)
        if (matches := _partial_matches(replace(source, nodes=part.nodes))) > _MAX_MATCHES:
            raise OptionError(
                f"counting in one graph of {part.nodes:,} nodes would take about 1e{round(math.log10(matches))} steps: "
                f"lower --degree or {part.option}, or count smaller patterns"
            )
    return CountPlan(sizes, source)

"""Checking the options of `make_count`."""

import math
from dataclasses import dataclass
from numbers import Integral

from expgen.store.manifest import Json
from expgen.support.errors import OptionError, one_of
from expgen.support.options import listed
from expgen.tasks.kinds.counts.patterns import pattern_name, pattern_of
from expgen.tasks.mechanism.size_classes import SizeClass, require_enough_regular, size_classes

MAX_NODES = 5000  # the second count, in `verify`, is quadratic
_DEFAULT_PATTERNS = ("cycle-3", "cycle-4", "cycle-5", "cycle-6")
_MAX_MATCHES = 5_000_000  # partial matches in one graph


@dataclass(frozen=True)
class CountRequest:
    sizes: list[SizeClass]
    degree: int  # of every node, or on average
    regular: bool
    patterns: tuple[str, ...]
    per: str
    induced: bool

    def partial_matches(self, nodes: int) -> float:
        """Estimate the partial matches in one graph.

        Where degrees vary, a neighbour has more neighbours than a typical node.
        """
        branching = self.degree - 1 if self.regular else self.degree + 0.5
        return float(sum(nodes * self.degree * branching ** (pattern_of(name).size - 2) for name in self.patterns))


def count_request(options: Json) -> CountRequest:
    given = options["pattern"] or _DEFAULT_PATTERNS
    is_edge_list = not isinstance(given[0], str) and all(isinstance(end, Integral) for end in listed(given[0]))
    patterns = tuple(map(pattern_name, [map(listed, given)] if is_edge_list else given))
    if len(set(patterns)) < len(patterns):
        raise OptionError("--pattern names one pattern twice")
    regular = one_of("--source", options["source"], ("regular", "random")) == "regular"
    per = one_of("--per", options["per"], ("node", "graph"))
    for name in patterns:
        if regular and pattern_of(name).is_star and not options["induced"]:
            raise OptionError(f"all regular graphs have the same count of {name}: use --source random, or --induced")

    request = CountRequest(size_classes(options), options["degree"], regular, patterns, per, options["induced"])
    for part in request.sizes:
        if not request.degree < part.nodes <= MAX_NODES:
            raise OptionError(f"{part.option} must be above --degree and at most {MAX_NODES:,}, not {part.nodes:,}")
        if regular:
            require_enough_regular(part, request.degree)
        matches = request.partial_matches(part.nodes)
        if matches > _MAX_MATCHES:
            raise OptionError(
                f"counting in one graph of {part.nodes:,} nodes would take about 1e{round(math.log10(matches))} steps: "
                f"lower --degree or {part.option}, or count smaller patterns"
            )
    return request

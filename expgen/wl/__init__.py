"""Weisfeiler-Leman tests on expgen, networkx and PyG graphs.

Level 1 is colour refinement. Level k is k-dimensional folklore WL, which equals oblivious (k + 1)-WL.
`TESTS` also names the nine tests between levels 1 and 2. The local tests are asked for by name: "cycles-3" to
"cycles-8", "graphlets-4" and "i2". So is "1-wl-in", which sees only the incoming arcs of a directed graph.
"""

from expgen.wl.checker import Comparison, compare, equivalent, separating_level, separating_tests, stable_colours
from expgen.wl.registry import TESTS

__all__ = ["TESTS", "Comparison", "compare", "equivalent", "separating_level", "separating_tests", "stable_colours"]

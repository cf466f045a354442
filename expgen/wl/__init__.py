"""Weisfeiler-Leman tests on expgen, networkx and PyG graphs.

Level 1 is colour refinement. Level k is k-dimensional folklore WL, which equals oblivious (k + 1)-WL.
"""

from expgen.wl.checker import Comparison, compare, equivalent, separating_level, stable_colours

__all__ = ["Comparison", "compare", "equivalent", "separating_level", "stable_colours"]

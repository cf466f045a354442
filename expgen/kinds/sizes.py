"""Ranges of graph sizes, as --min-nodes and --max-nodes give them."""

from typing import NamedTuple

from expgen.errors import OptionError, whole_number


class Sizes(NamedTuple):
    """A range of node counts, both ends included."""

    least: int
    most: int


def chosen_sizes(least: int | None, most: int | None, default: Sizes, limits: Sizes, subject: str) -> Sizes:
    """If only one bound is given, the other's default adjusts to fit."""
    if least is not None:
        least = whole_number("--min-nodes", least, 1, limits.most)
    if most is not None:
        most = whole_number(f"--max-nodes for {subject}", most, limits.least, limits.most)
    if most is None:
        most = min(limits.most, default.most if least is None or least < default.most else least * 5 // 4)
    if least is None:
        least = default.least if most >= default.most else min(default.least, most * 2 // 3)
    if least > most:
        raise OptionError(f"--min-nodes {least} is above --max-nodes {most}")
    return Sizes(max(least, limits.least), most)

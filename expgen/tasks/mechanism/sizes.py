"""Ranges of graph sizes, as --min-nodes, --max-nodes and --extrapolate give them."""

import re
from typing import Any, NamedTuple

from expgen.support.errors import OptionError, whole_number
from expgen.support.options import MAX_ITEMS


class Sizes(NamedTuple):
    """A range of node counts, both ends included."""

    least: int
    most: int


def chosen_sizes(least: int | None, most: int | None, default: Sizes, limits: Sizes, subject: str) -> Sizes:
    """Return the range of sizes. If only one bound is given, the default of the other bound adjusts to fit."""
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


def size_and_count(entry: Any, default_count: int, size: str, count: str, example: str) -> tuple[int, int]:
    """Read the size and the count from one value of --extrapolate.

    The last three arguments are words for the message.
    """
    text = "x".join(map(str, entry)) if isinstance(entry, tuple | list) else str(entry).strip()
    match = re.fullmatch(r"(\d{1,12})(?:[xX](\d{1,9}))?", text)
    if not match:
        raise OptionError(f"--extrapolate takes {size}, {size}x{count} (such as {example}) or none, not {entry!r}")
    return int(match[1]), whole_number(f"--extrapolate's {count}", int(match[2] or default_count), 1, MAX_ITEMS)


def sizes_and_pairs(entry: Any, default_pairs: int, limit: int) -> tuple[Sizes, int]:
    """Read one value of --extrapolate that gives a range of sizes."""
    if isinstance(entry, tuple | list) and len(entry) in (2, 3):
        entry = "{}:{}".format(*entry) + "".join(f"x{pairs}" for pairs in entry[2:])
    match = re.fullmatch(r"(\d{1,9}):(\d{1,9})(?:[xX](\d{1,9}))?", str(entry).strip())
    if not match:
        raise OptionError(f"--extrapolate takes MIN:MAX or MIN:MAXxPAIRS, such as 80:120x100, not {entry!r}")
    sizes = Sizes(int(match[1]), whole_number("--extrapolate's MAX", int(match[2]), 1, limit))
    if sizes.least > sizes.most:
        raise OptionError(f"--extrapolate {entry}: MIN is above MAX")
    return sizes, whole_number("--extrapolate's PAIRS", int(match[3] or default_pairs), 1, MAX_ITEMS)

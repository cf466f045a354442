"""Checking the options of `make_task` that name the label and the sizes."""

import math
from typing import Any

from expgen.store.manifest import Json
from expgen.support.errors import OptionError
from expgen.support.options import listed
from expgen.tasks.kinds.any_label.specification import HELD_OUT, LIMITS, THREE_LIFTS
from expgen.tasks.labels.built_in import DEFINITIONS, BuiltInLabel
from expgen.tasks.labels.function import Label
from expgen.tasks.mechanism.sizes import Sizes, chosen_sizes, sizes_and_pairs

PAIRS = 2400
OWN_GRAPHS = ("family", "among", "like")

_ANY_SIZE = Sizes(1, LIMITS.most)
_USUAL = Sizes(16, 32)


def chosen_label(label: Any, per: str | None) -> Label:
    if label is None or (isinstance(label, str) and ".py" not in label):
        name = str(label).lower().replace("_", "-").replace("color", "colour").replace("neighbor", "neighbour")
        if name not in DEFINITIONS:
            given = "" if label is None else f", and not {label!r}"
            raise OptionError(f"--label takes FILE.py:FUNCTION or one of {', '.join(DEFINITIONS)}{given}")
        if per not in (None, DEFINITIONS[name].per):
            raise OptionError(f"{name} is a label of each {DEFINITIONS[name].per}, so leave out --per")
        return BuiltInLabel(name)
    return Label(label, per or "graph")  # type: ignore[arg-type]


def size_options(options: Json) -> Json:
    """Return the sizes in normal form. An author's own graphs may have any size."""
    least, most = options["min_nodes"], options["max_nodes"]
    if any(options[name] is not None for name in OWN_GRAPHS):
        sizes = chosen_sizes(least or _ANY_SIZE.least, most or _ANY_SIZE.most, _ANY_SIZE, _ANY_SIZE, "a task")
    else:
        sizes = chosen_sizes(least, most, _USUAL, LIMITS, "a task")
    return {"min_nodes": sizes.least, "max_nodes": sizes.most, "extrapolate": _larger_splits(options, sizes)}


def _larger_splits(options: Json, sizes: Sizes) -> list[str]:
    is_default = options["extrapolate"] is None
    entries = [entry for entry in listed(options["extrapolate"]) if entry != "none"]
    if options["like"] is not None:
        if entries not in ([], [THREE_LIFTS]):
            raise OptionError(
                f"with --like the sizes follow from the sources, so --extrapolate takes {THREE_LIFTS} or none"
            )
        return [THREE_LIFTS] if is_default else entries
    if options["among"] is not None and entries:
        raise OptionError("--extrapolate does not go with --among, whose graphs all go to train, valid and test")
    usual = math.ceil(sizes.most * 5 / 4), min(sizes.most * 7 // 4, LIMITS.most)
    if is_default and usual[0] <= usual[1] and all(options[name] is None for name in OWN_GRAPHS):
        entries = [usual]

    larger: dict[Sizes, int] = {}
    for entry in entries:
        further, count = sizes_and_pairs(entry, max(1, (options["pairs"] or PAIRS) // HELD_OUT), LIMITS.most)
        if further.least <= sizes.most:
            raise OptionError(
                f"--extrapolate must ask for graphs of more than {sizes.most} nodes, which is --max-nodes"
            )
        if further in larger:
            raise OptionError(f"--extrapolate {further.least}:{further.most} is given twice")
        larger[further] = count
    return [f"{least}:{most}x{count}" for (least, most), count in larger.items()]

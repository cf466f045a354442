"""Checking the options of `make_task`, and the manifest's header that they give."""

import math
import re
from typing import Any, NamedTuple

from expgen.store.manifest import Json
from expgen.support.errors import OptionError
from expgen.support.options import command_line, listed
from expgen.tasks.labels.built_in import DEFINITIONS, BuiltInLabel
from expgen.tasks.labels.function import Label
from expgen.tasks.sizes import Sizes, chosen_sizes, sizes_and_pairs

PAIRS = 2400
LIMITS = Sizes(6, 200)  # beyond them, the second computation of planarity takes minutes for one graph
ANY_SIZE = Sizes(1, LIMITS.most)

_USUAL = Sizes(16, 32)
_HELD_OUT = 10  # one pair in so many goes to valid, and one to test


class Part(NamedTuple):
    """One split."""

    name: str
    pairs: int
    sizes: Sizes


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


def size_options(options: Json, pairs: int) -> Json:
    """Return the sizes in normal form. An author's own graphs may have any size, and get no further split unasked."""
    least, most = options["min_nodes"], options["max_nodes"]
    is_own = options["family"] is not None or options["among"] is not None
    if is_own:
        sizes = chosen_sizes(least or ANY_SIZE.least, most or ANY_SIZE.most, ANY_SIZE, ANY_SIZE, "a task")
    else:
        sizes = chosen_sizes(least, most, _USUAL, LIMITS, "a task")
    entries = options["extrapolate"]
    if entries is None:
        usual = math.ceil(sizes.most * 5 / 4), min(sizes.most * 7 // 4, LIMITS.most)
        entries = [] if is_own or usual[0] > usual[1] else [usual]
    if options["among"] is not None and any(entry != "none" for entry in entries):
        raise OptionError("--extrapolate does not go with --among, whose graphs all go to train, valid and test")

    larger: dict[Sizes, int] = {}
    for entry in listed(entries):
        if entry == "none":
            continue
        further, count = sizes_and_pairs(entry, max(1, pairs // _HELD_OUT), LIMITS.most)
        if further.least <= sizes.most:
            raise OptionError(
                f"--extrapolate must ask for graphs of more than {sizes.most} nodes, which is --max-nodes"
            )
        if further in larger:
            raise OptionError(f"--extrapolate {further.least}:{further.most} is given twice")
        larger[further] = count
    extrapolate = [f"{least}:{most}x{count}" for (least, most), count in larger.items()]
    return {"min_nodes": sizes.least, "max_nodes": sizes.most, "extrapolate": extrapolate}


def parts_of(options: Json) -> list[Part]:
    pairs = options["pairs"]
    sizes = Sizes(options["min_nodes"], options["max_nodes"])
    held_out = max(1, pairs // _HELD_OUT)
    counts = {"train": pairs - 2 * held_out, "valid": held_out, "test": held_out} if pairs > 2 else {"test": pairs}
    parts = [Part(name, count, sizes) for name, count in counts.items()]
    for further, count in (sizes_and_pairs(entry, 0, LIMITS.most) for entry in options["extrapolate"]):
        parts.append(Part(f"extrapolation-{further.least}-{further.most}", count, further))
    return parts


def name_of(entry: Json | str) -> str:
    """Return the name of a built-in label, or of a function or a file that the options record."""
    return entry if isinstance(entry, str) else str(entry["name"])


def short_name(options: Json) -> str:
    label = re.sub("[^a-z0-9]+", "-", name_of(options["label"]).rpartition(":")[2].lower()).strip("-") or "own"
    return label if options["equivalent_under"] == "1-wl" else f"{label}-{options['equivalent_under']}"


def command_of(options: Json) -> str | None:
    """Return the command that makes the dataset, unless it needs a function or graphs that are in no file."""
    functions = [
        entry for entry in (options["label"], options["family"], *options["invariants"]) if isinstance(entry, dict)
    ]
    if not all(".py:" in entry["name"] for entry in functions) or (options["among"] and not options["among"]["name"]):
        return None
    tests = [options["equivalent_under"], *map(name_of, options["invariants"])]
    printed = {
        "label": name_of(options["label"]),
        "per": options["per"] if isinstance(options["label"], dict) else "graph",
        **{name: options[name] for name in ("pairs", "seed", "min_nodes", "max_nodes")},
        "extrapolate": options["extrapolate"] or "none",
        "equivalent_under": [test for test in tests if test != "1-wl"],
        "family": options["family"] and name_of(options["family"]),
        "among": options["among"] and name_of(options["among"]),
        "balance": options["balance"] or options["per"] != "graph" or bool(options["among"]),
    }
    return command_line("make-task", printed, {"per": "graph", "balance": True})

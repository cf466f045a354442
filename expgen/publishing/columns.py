"""Which columns of an entry hold the predictions. Nothing is guessed from a name that merely looks likely."""

import math
import re
from collections.abc import Sequence

from expgen.formats.source import FormatError
from expgen.target import Target

_ROW_NUMBERS = re.compile(r"|unnamed\d*|index|row")


# The columns that say which node or link a row is about, with the names that each may have.
_OWNER_COLUMNS: dict[str, dict[str, str]] = {
    "graph": {},
    "node": {"node": "node(id|index|number)?"},
    "link": {"source": "source", "target": "target"},
}


CLASS_NUMBER, LABEL_VALUE = "class_number", "label_value"
"""The headers that say how to read a prediction, where the labels are numbers other than their classes' numbers."""


def label_values(target: Target) -> list[float]:
    """Return the label of each class as a number, if any label could be taken for the number of another class."""
    values = [float(name) if re.fullmatch(r"[+-]?\d+(\.\d*)?", str(name)) else math.nan for name in target.class_names]
    return values if target.metric == "accuracy" and not all(map(math.isnan, values)) else []


def _needs_all_scores(target: Target) -> bool:
    return target.metric == "rocauc" and target.classes > 2


def entry_header(target: Target) -> str:
    by_class = [f"score_{label}" for label in range(target.classes) if _needs_all_scores(target)]
    single = CLASS_NUMBER if label_values(target) else "prediction"
    return ",".join(["id", *_OWNER_COLUMNS[target.per], *(target.values or by_class or [single])])


def chosen_columns(
    header: list[str] | None, width: int, id_column: int, target: Target, named: Sequence[str]
) -> tuple[list[int], list[int]]:
    """Return the columns of the node or the link, and the columns of the predictions, ordered by class or value."""
    found = f"the columns {', '.join(header)[:200]}" if header else f"{width} columns and no header"
    unclear = FormatError(
        f"it has {found}: name the predictions with --column, or use the header {entry_header(target)}"
    )
    if header is None:
        first_value = id_column + 1 + len(_OWNER_COLUMNS[target.per])
        owners = list(range(id_column + 1, first_value))
        rest = list(range(first_value, width))
        if named:
            return owners, _named_columns({place: str(place + 1) for place in rest}, target, named)
        # Two unnamed columns might as well be a class and a confidence, or a true and a predicted class.
        if id_column or len(rest) != (len(target.values) or 1):
            raise unclear
        return owners, rest

    names = {place: plain_name(cell) for place, cell in enumerate(header) if place != id_column}

    def places_of(pattern: str) -> list[int]:
        return [place for place, name in names.items() if re.fullmatch(pattern, name)][:1]

    owners = [place for pattern in _OWNER_COLUMNS[target.per].values() for place in places_of(pattern)]
    is_for_nodes = target.per == "graph" and places_of(_OWNER_COLUMNS["node"]["node"])
    if len(owners) != len(_OWNER_COLUMNS[target.per]) or is_for_nodes:
        raise unclear
    if named:
        return owners, _named_columns({place: header[place] for place in names if place not in owners}, target, named)

    offered = {place: name for place, name in names.items() if place not in owners and not _ROW_NUMBERS.fullmatch(name)}
    one_will_do = len(target.values) <= 1
    documented = [list(map(plain_name, target.values)) or [f"score{label}" for label in range(target.classes)]]
    if one_will_do:
        documented.insert(1 if _needs_all_scores(target) else 0, ["prediction"])
    if label_values(target):
        documented = [[plain_name(CLASS_NUMBER)], [plain_name(LABEL_VALUE)], *documented]
    for wanted in documented:
        places = [place for name in wanted for place in offered if offered[place] == name]
        if [offered[place] for place in places] == wanted:
            return owners, places
        if places:  # a column is repeated or missing
            raise unclear
    if one_will_do and len(offered) == 1:
        return owners, list(offered)
    raise unclear


def plain_name(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _named_columns(names: dict[int, str], target: Target, named: Sequence[str]) -> list[int]:
    counts = [len(target.values)] if target.values else [1, target.classes]
    if len(named) not in counts or len(set(named)) < len(named):
        each = (
            f"each of {', '.join(target.values)}"
            if target.values
            else f"all, or for each of the {target.classes} classes"
        )
        raise FormatError(f"--column must name one column for {each}, in that order")
    found = [[place for place, name in names.items() if name.lower() == wanted.lower()] for wanted in named]
    for wanted, places in zip(named, found, strict=True):
        if len(places) != 1:
            raise FormatError(f"--column {wanted} must name just one of its columns: {', '.join(names.values())}")
    return [places[0] for places in found]

"""Which columns of an entry hold the predictions. Where several readings fit, none is chosen."""

import re
from collections import defaultdict
from collections.abc import Sequence

from expgen.formats.source import FormatError
from expgen.target import Target

_PREDICTION = re.compile(r"(y)?pred(ict(ion|ed))?s?(label|class|y)?|yhat")
_LABEL = re.compile(r"y|label|class|target")
_SCORE = re.compile(r"score|value|output|count|prob(ability)?")
_ROW_NUMBERS = re.compile(r"|unnamed\d*|index|row")


def entry_header(target: Target) -> str:
    by_class = [f"score_{label}" for label in range(target.classes) if target.per_node and target.classes > 2]
    return ",".join(["id", *(["node"] if target.per_node else []), *(target.values or by_class or ["prediction"])])


def chosen_columns(
    header: list[str] | None, width: int, id_column: int, target: Target, named: Sequence[str]
) -> tuple[int | None, list[int]]:
    """Where the node number is, and where the predicted values are, in the order of the classes or values."""
    unclear = FormatError(
        f"it is not clear which columns hold the predictions: use the header {entry_header(target)}, or --column"
    )
    if header is None:
        rest = list(range(id_column + 1, width))
        node = rest.pop(0) if target.per_node and rest else None
        if named:
            return node, _named_columns({place: str(place + 1) for place in rest}, target, named)
        # Two unnamed columns might as well be a class and a confidence, or a true and a predicted class.
        if id_column or len(rest) != (len(target.values) or 1):
            raise unclear
        return node, rest
    names = {place: _plain(cell) for place, cell in enumerate(header) if place != id_column}
    node = next((place for place, name in names.items() if re.fullmatch("node(id|index|number)?", name)), None)
    if target.per_node == (node is None):
        raise unclear
    if named:
        return node, _named_columns({place: header[place] for place in names if place != node}, target, named)
    readings = _readings(
        {at: name for at, name in names.items() if at != node and not _ROW_NUMBERS.fullmatch(name)}, target
    )
    if len(readings) > 1:
        options = " or ".join(" ".join(f"--column {header[place]}" for place in places) for places in readings)
        raise FormatError(f"the predictions may be in more than one place: choose {options}")
    if not readings:
        raise unclear
    return node, readings[0]


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _readings(names: dict[int, str], target: Target) -> list[list[int]]:
    def matching(pattern: re.Pattern[str]) -> list[list[int]]:
        return [[place] for place, name in names.items() if len(target.values) <= 1 and pattern.fullmatch(name)]

    # Beside a column that is called a prediction, `y` is the truth, and a graph's `score` is only a confidence.
    predictions = matching(_PREDICTION)
    readings = predictions or matching(_LABEL)
    readings = readings + ([] if readings and target.metric == "accuracy" else matching(_SCORE))

    # A column for each class or value, all with one prefix.
    endings = list(map(_plain, target.values)) or list(map(str, range(target.classes)))
    groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, name in names.items():
        if match := re.fullmatch(rf"([a-z]*?)({'|'.join(endings) if target.values else '[0-9]+'})", name):
            groups[match[1]][match[2]].append(place)
    for group in (group for group in groups.values() if group.keys() == set(endings)):
        first, last = ([group[ending][end] for ending in endings] for end in (0, -1))
        readings += [first] if first == last else [first, last]
    if not readings and len(names) == 1 and len(target.values) <= 1 and not names[min(names)][-1].isdigit():
        return [list(names)]
    return readings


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

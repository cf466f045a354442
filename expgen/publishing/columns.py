"""Which columns of an entry hold the predictions. Nothing is guessed from a name that merely looks likely."""

import re
from collections.abc import Sequence

from expgen.formats.source import FormatError
from expgen.target import Target

_ROW_NUMBERS = re.compile(r"|unnamed\d*|index|row")


def entry_header(target: Target) -> str:
    by_class = [f"score_{label}" for label in range(target.classes) if target.per_node and target.classes > 2]
    return ",".join(["id", *(["node"] if target.per_node else []), *(target.values or by_class or ["prediction"])])


def chosen_columns(
    header: list[str] | None, width: int, id_column: int, target: Target, named: Sequence[str]
) -> tuple[int | None, list[int]]:
    """Return the column of the node number, and the columns of the predictions, ordered by class or value."""
    found = f"the columns {', '.join(header)[:200]}" if header else f"{width} columns and no header"
    unclear = FormatError(
        f"it has {found}: name the predictions with --column, or use the header {entry_header(target)}"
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
    offered = {place: name for place, name in names.items() if place != node and not _ROW_NUMBERS.fullmatch(name)}
    by_class, single = [f"score{label}" for label in range(target.classes)], len(target.values) <= 1
    documented = [["prediction"]] * single + [list(map(_plain, target.values)) or by_class]
    for wanted in documented[::-1] if target.per_node and target.classes > 2 else documented:
        places = [place for name in wanted for place in offered if offered[place] == name]
        if [offered[place] for place in places] == wanted:
            return node, places
        if places:  # a column is repeated or missing
            raise unclear
    if single and len(offered) == 1:
        return node, list(offered)
    raise unclear


def _plain(name: str) -> str:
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

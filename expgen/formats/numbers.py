"""Real numbers in the cells of a table, as programs and spreadsheets write them."""

import math
import re
from collections.abc import Iterable

from expgen.formats.source import at_line

REAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")

_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WORDS = {"true": "1", "false": "0"}


def has_decimal_comma(cells: Iterable[str]) -> bool:
    """Return whether some number clearly has a decimal comma. The number 1,125 does not: it may be over a thousand."""
    return any(
        "," in cell and REAL.fullmatch(cell.replace(",", ".")) and not _MAY_BE_THOUSANDS.fullmatch(cell)
        for cell in cells
    )


def real_number(cell: str, line: int, decimal_comma: bool = False) -> float:
    text = _WORDS.get(cell.lower(), cell)
    if decimal_comma and "." in text and _MAY_BE_THOUSANDS.fullmatch(text):
        raise at_line(line, f"{cell[:30]!r} may be over a thousand, since other numbers have a decimal comma")
    text = text.replace(",", ".") if decimal_comma else text
    if not REAL.fullmatch(text) or not math.isfinite(float(text)):
        raise at_line(line, f"{cell[:30]!r} is not plainly a number")
    return float(text)

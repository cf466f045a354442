"""Writing Markdown in which a user's text stays text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence


def without_controls(text: str) -> str:
    """Put a space for each line break or control character. Narrow spaces and joiners are part of the text."""
    return "".join(" " if unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") else char for char in text)


def escaped(text: str) -> str:
    return re.sub(r"([\\|*_`<>\[\]&$#~])", r"\\\1", without_controls(text))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *rest = ("| " + " | ".join(map(escaped, row)) + " |" for row in (header, *rows))
    return "\n".join([first, "|" + " --- |" * len(header), *rest])

"""Writing Markdown in which a user's text stays text."""

import re
from collections.abc import Iterable, Sequence


def one_line(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def escaped(text: str) -> str:
    return re.sub(r"([\\|*_`<>\[\]&$#~])", r"\\\1", one_line(text))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *rest = ("| " + " | ".join(map(escaped, row)) + " |" for row in (header, *rows))
    return "\n".join([first, "|" + " --- |" * len(header), *rest])

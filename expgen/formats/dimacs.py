"""DIMACS CNF: a stream of tokens, not of lines."""

import re
from itertools import pairwise

import numpy as np

from expgen.formats.source import MAX_NODES, FormatError, at_line, clean_text, integers
from expgen.sat.formula import MAX_VARIABLES, Formula, unchecked_formula

_COMMENT = re.compile(rb"^[ \t]*[cC].*", re.MULTILINE)
_HEADER = re.compile(rb"^[ \t]*p[ \t].*", re.MULTILINE | re.IGNORECASE)
_TRAILER = re.compile(rb"^[ \t]*%", re.MULTILINE)


def looks_like(text: bytes) -> bool:
    return re.search(rb"^[ \t]*p[ \t]+cnf[ \t]", text, re.MULTILINE | re.IGNORECASE) is not None


def parse(data: bytes) -> Formula:
    text = _COMMENT.sub(b"", clean_text(data))
    header = _HEADER.search(text)
    if header is None:
        raise FormatError("there is no 'p cnf VARIABLES CLAUSES' line")
    line = text.count(b"\n", 0, header.start()) + 1
    words = header[0].lower().split()
    if len(words) != 4 or words[1] != b"cnf":
        raise at_line(line, "the header must read 'p cnf VARIABLES CLAUSES'")
    if text[: header.start()].strip():
        raise at_line(line, "only comments may come before the header")
    variables, promised = integers(words[2:], line)
    if not (0 <= variables <= MAX_VARIABLES and 0 <= promised <= MAX_NODES - 2 * variables):
        raise at_line(
            line,
            f"the header is outside the limits of {MAX_VARIABLES:,} variables and {MAX_NODES:,} graph nodes",
        )

    body = text[header.end() :]
    if b"%" in body and (trailer := _TRAILER.search(body)):
        body = body[: trailer.start()]
    try:
        literals = list(map(int, body.split())) if b"_" not in body else None
    except ValueError:
        literals = None
    if literals is None or max(literals, default=0) > variables or min(literals, default=0) < -variables:
        raise _first_fault(body, line, variables)
    if literals and literals[-1]:
        literals.append(0)
    ends = np.flatnonzero(np.array(literals, np.int64) == 0).tolist()
    if len(ends) != promised:
        hint = ", so the file may be cut short" if len(ends) < promised else ""
        raise at_line(line, f"the header promises {promised:,} clauses and {len(ends):,} follow{hint}")
    return unchecked_formula((literals[start + 1 : stop] for start, stop in pairwise([-1, *ends])), variables)


def _first_fault(body: bytes, first_line: int, variables: int) -> FormatError:
    for number, line in enumerate(body.split(b"\n"), first_line):
        for literal in integers(line.split(), number):
            if abs(literal) > variables:
                return at_line(number, f"variable {abs(literal)} is used, but the header declares {variables}")
    return FormatError("the clauses cannot be read")


def to_bytes(formula: Formula, comment: str) -> bytes:
    lines = [f"c {comment}", f"p cnf {formula.num_variables} {len(formula.clauses)}"]
    return "\n".join([*lines, *(" ".join(map(str, (*clause, 0))) for clause in formula.clauses), ""]).encode()

"""DIMACS CNF, which is read as a stream of tokens and not line by line."""

import os
import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from expgen.dataset import Dataset
from expgen.formats.base import SPLITS_FILE, Export, Format, Parsed, Pieces, Reading, has_banner, splits_file
from expgen.formats.source import (
    MAX_NODES,
    FormatError,
    at_line,
    clean_text,
    integers,
    naming,
    read_bytes,
    suffix,
)
from expgen.sat.encoding import decode_all, encode_all
from expgen.sat.formula import MAX_VARIABLES, Formula, unchecked_formula
from expgen.support.errors import ExpgenError

LABELS_FILE = "labels.csv"

_SUFFIXES = (".cnf", ".dimacs")
_COMMENT = re.compile(rb"^[ \t]*[cC].*", re.MULTILINE)
_HEADER = re.compile(rb"^[ \t]*p[ \t].*", re.MULTILINE | re.IGNORECASE)
_TRAILER = re.compile(rb"^[ \t]*%", re.MULTILINE)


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
    trailer = _TRAILER.search(body) if b"%" in body else None
    if trailer:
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


def read_formula(path: Path) -> Formula:
    with naming(path):
        return parse(read_bytes(path))


def formula_files(files: list[Path]) -> list[Path]:
    return [path for path in files if suffix(path) in _SUFFIXES]


def read_folder(files: list[Path], reading: Reading) -> tuple[Parsed, list[Path]] | None:
    paths = formula_files(files)
    if not paths:
        return None
    graphs = encode_all(list(map(read_formula, paths)))
    table = paths[0].with_name(LABELS_FILE)
    if table in files:
        text = clean_text(read_bytes(table)).decode()
        labels = dict(re.findall(r'^"?(.+?)"?[,;\t] *"?([01])(?:\.0*)?(?![\d.])', text, re.MULTILINE))
        names = [clean_text(os.fsencode(path.name)).decode() for path in paths]
        for name in names:
            if name not in labels:
                raise ExpgenError(f"{table} has no row 'file,label' with a label of 0 or 1 for {name}")
        graphs = graphs.with_data(graphs={"y": np.array([int(labels[name]) for name in names])})
    return Parsed(graphs), [*paths, table]


def write(data: Dataset, export: Export) -> Pieces:
    export.advice = f"Each graph is a .cnf file; {SPLITS_FILE} lists them by number."
    total = len(data)
    digits = len(str(total))
    for path in map(Path, (entry.path for entry in os.scandir(export.out))):
        ours = re.fullmatch(rf"\d{{{digits}}}\.cnf", path.name) and int(path.stem) < total
        if suffix(path) in _SUFFIXES and not ours:
            raise ExpgenError(f"{path} would be read as part of this export: remove it, or choose another --out")
    for start, graphs, _ in data.chunks():
        try:
            formulas = decode_all(graphs)
        except ExpgenError as error:
            raise ExpgenError(f"--format dimacs cannot hold {data.name}: {error}") from None
        for number, formula in enumerate(formulas, start):
            yield f"{number:0{digits}}.cnf", to_bytes(formula, f"graph {number} of {export.name}")
        labels = data.target.graph_classes(graphs)
        if labels is not None:
            rows = (f"{number:0{digits}}.cnf,{y}\n" for number, y in enumerate(labels.tolist(), start))
            yield LABELS_FILE, (("" if start else "file,label\n") + "".join(rows)).encode()
    yield from splits_file(data, "", data.splits)


FORMAT = Format(
    "dimacs",
    "DIMACS CNF",
    _SUFFIXES,
    lambda data, reading: Parsed(encode_all([parse(data)])),
    has_banner(rb"^[ \t]*p[ \t]+cnf[ \t]"),
    read_folder=read_folder,
    write=write,
)

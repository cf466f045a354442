"""Writing LaTeX in which a user's text stays text."""

import re
import textwrap
import unicodedata
from functools import reduce
from pathlib import Path

from expgen.text.grid import Grid
from expgen.text.markdown import without_controls

BIBLIOGRAPHY = Path(__file__).with_name("papers.bib")

_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # These two would join the line break before them.
    "[": "{[}",
    "*": "{*}",
    **{char: "\\" + char for char in "&%$#_{}"},
}
# What LaTeX's own mathematics has, without any package.
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon"
_GREEK += " phi chi psi omega"
_SYMBOLS = "≤leq ≥geq ≠neq ≈approx ≡equiv ∼sim ×times ·cdot ÷div ∞infty →rightarrow ←leftarrow ↔leftrightarrow ↑uparrow"  # noqa: RUF001
_SYMBOLS += (
    " ↓downarrow ∈in ⊂subset ⊆subseteq ∪cup ∩cap ⊕oplus ⊗otimes ∑sum ∏prod √surd ∂partial ∇nabla ℓell µmu ςvarsigma"  # noqa: RUF001
)
_ESCAPES |= {entry[0]: rf"$\{entry[1:]}$" for entry in _SYMBOLS.split()}
for _name in _GREEK.split():
    _letter = unicodedata.lookup(f"GREEK SMALL LETTER {_name.replace('lambda', 'lamda')}")
    _ESCAPES[_letter] = rf"$\{_name}$"
    if _name in ("gamma", "delta", "theta", "lambda", "xi", "pi", "sigma", "upsilon", "phi", "psi", "omega"):
        _ESCAPES[_letter.upper()] = rf"$\{_name.title()}$"
_ESCAPES |= dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)) | {"\u2212": "$-$"}  # noqa: RUF001
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327", "`'^~=u.\"rHvdc", strict=True)
)
_KNOWN_TO_LATEX = "ßæÆœŒøØłŁı§¶°©®–—‘’“”…"  # noqa: RUF001

_HEADING_WIDTH = 14
_MENTION = re.compile(r"([A-Z][a-z]+)( et al\.| and [A-Z][a-z]+) (\d{4})")


def _escaped_character(char: str) -> str:
    """Write one character so that pdflatex takes it. A character that its fonts lack is given by its code."""
    if char in _ESCAPES or char.isascii() or char in _KNOWN_TO_LATEX:
        return _ESCAPES.get(char, char)
    letter, *accents = list(unicodedata.normalize("NFD", char))
    if letter.isascii() and accents and set(accents) <= _ACCENTS.keys():
        return reduce(lambda inner, accent: rf"\{_ACCENTS[accent]}{{{inner}}}", accents, letter)
    plain = unicodedata.normalize("NFKC", char)
    position = {"<super>": "textsuperscript", "<sub>": "textsubscript"}.get(
        unicodedata.decomposition(char).partition(" ")[0]
    )
    if position:
        return rf"\{position}{{{''.join(map(_escaped_character, plain))}}}"
    return " " if char.isspace() else f"{{[}}U+{ord(char):04X}]"


def escaped(text: str) -> str:
    safe = "".join(map(_escaped_character, unicodedata.normalize("NFC", without_controls(text))))
    return re.sub(r'(^|(?<=[\s(]))"', "``", safe).replace('"', "''")


def _with_citations(latex: str) -> str:
    """Turn each "Zhao et al. 2022" that the bibliography has into "Zhao et al." and a citation."""
    keys = re.findall(r"^@\w+\{(\w+),", BIBLIOGRAPHY.read_text(), re.MULTILINE)

    def cited(mention: re.Match[str]) -> str:
        author, others, year = mention.groups()
        key = author.lower() + year
        return rf"{author}{others}~\cite{{{key}}}" if key in keys else mention[0]

    return _MENTION.sub(cited, latex)


def table(grid: Grid, name: str) -> str:
    """Return a table with the label tab:NAME, which needs the packages booktabs and graphicx.

    A rule goes between the groups of rows. A table that is wider than the text is scaled down.
    """
    columns = "l" * grid.names + "r" * (len(grid.header) - grid.names)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(grid.caption)}}}",
        rf"\label{{tab:{re.sub(r'[^A-Za-z0-9]+', '-', name)}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        _line(list(map(_stacked, grid.header))),
    ]
    number = 0
    for group in grid.groups:
        lines.append(r"\midrule")
        for row in group:
            cells = [_cell(text, (number, column) in grid.best) for column, text in enumerate(row)]
            lines.append(_line(cells))
            number += 1
    lines += [r"\bottomrule", r"\end{tabular}}"]
    notes = [*grid.notes, "The best score of each column is bold."] if grid.best else grid.notes
    if notes:
        lines += [r"\par\smallskip\footnotesize\raggedright", *(escaped(note) + r"\par" for note in notes)]
    return _with_citations("\n".join([*lines, r"\end{table}", ""]))


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(text: str, is_best: bool) -> str:
    return rf"\textbf{{{escaped(text)}}}" if is_best else escaped(text)


def _stacked(heading: str) -> str:
    """Break a long heading, so that it does not make its column wide."""
    lines = textwrap.wrap(without_controls(heading), _HEADING_WIDTH, break_long_words=False, break_on_hyphens=False)
    if len(lines) < 2:
        return escaped(heading)
    return r"\shortstack[r]{" + r" \\ ".join(map(escaped, lines)) + "}"

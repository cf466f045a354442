"""Writing LaTeX in which a user's text stays text."""

import re
import textwrap
from pathlib import Path

from expgen.text.grid import Grid
from expgen.text.markdown import one_line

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
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau upsilon"
_GREEK_NAMES = [*_GREEK.split(), "phi", "chi", "psi", "omega"]
_ESCAPES |= {chr(ord("α") + place): rf"$\{name}$" for place, name in enumerate(_GREEK_NAMES) if name != "o"}  # noqa: RUF001

_HEADING_WIDTH = 14
_MENTION = re.compile(r"([A-Z][a-z]+)( et al\.| and [A-Z][a-z]+) (\d{4})")


def escaped(text: str) -> str:
    safe = "".join(_ESCAPES.get(char, char) for char in one_line(text))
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
    lines = textwrap.wrap(one_line(heading), _HEADING_WIDTH, break_long_words=False, break_on_hyphens=False)
    if len(lines) < 2:
        return escaped(heading)
    return r"\shortstack[r]{" + r" \\ ".join(map(escaped, lines)) + "}"

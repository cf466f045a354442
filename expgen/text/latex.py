"""Writing LaTeX in which a user's text stays text."""

from collections.abc import Sequence

from expgen.text.markdown import one_line

_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "†": r"\dag{}",
}
_ESCAPES |= {"[": "{[}", "*": "{*}"}  # which would join the line break before them
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"} | {
    char: "\\" + char for char in "&%$#_{}"
}


def escaped(text: str) -> str:
    return "".join(_ESCAPES.get(char, char) for char in one_line(text))


def table(
    caption: str,
    header: Sequence[str],
    groups: Sequence[Sequence[Sequence[str]]],
    notes: Sequence[str] = (),
    names: int = 1,
) -> str:
    """Return a LaTeX table, which needs the package booktabs.

    A rule goes between the groups of rows, and the first `names` columns are aligned left.
    """

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(escaped, cells)) + r" \\"

    lines = [r"\begin{table}", r"\centering", rf"\caption{{{escaped(caption)}}}"]
    lines += [rf"\begin{{tabular}}{{{'l' * names}{'r' * (len(header) - names)}}}", r"\toprule", line(header)]
    for rows in groups:
        lines += [r"\midrule", *map(line, rows)]
    lines += [r"\bottomrule", r"\end{tabular}"]
    if notes:
        lines += [r"\par\smallskip\footnotesize\raggedright", *(escaped(note) + r"\par" for note in notes)]
    return "\n".join([*lines, r"\end{table}", ""])

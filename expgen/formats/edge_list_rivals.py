"""Tables that look like edge lists and may mean something else. Each function gives a reason to refuse, or None."""

import re

Table = list[list[str]]
"""Rows of two or more cells, with each whole number in one spelling."""


def name_doubt(name: str) -> str | None:
    """Punctuation left in a name shows that the row was cut in the wrong places."""
    if any(name.count(opening) != name.count(closing) for opening, closing in ("()", "[]", "{}")):
        return f"{name[:30]!r} is part of a bracketed name or pair: write two plain or quoted names on each line"
    if re.search(r"[:;,]$|^[-=<>:]+$|^\d+(:|->)\d+$", name):
        return f"{name[:30]!r} is no node name: write just the two ends of an edge on each line"
    return None


def first_row_doubt(table: Table) -> str | None:
    (first, *rest), shown = table, " ".join(table[0])[:40]
    nodes = {cell for row in rest for cell in row[:2]}
    if first[0].isdecimal() and first[1].isdecimal() and rest:
        needed = max([len(nodes), *(int(node) for node in nodes if node.isdecimal())])
        sizes = int(first[0]), int(first[1])
        # Some programs put the number of edges first.
        for size, edges in (sizes, sizes[::-1]) if len(rest) > 2 else (sizes,):
            if size >= needed and len(rest) in (edges, 2 * edges):
                return f"{shown!r} may be an edge, or the numbers of nodes and edges"
    if nodes.isdisjoint(first[:2]) and all(re.match(r"[^\W\d]{2}\w", cell) for cell in first[:2]) and len(rest) > 1:
        has_weights = len(first) > 2 and all(re.fullmatch(r"[-+.,\deE]+", "".join(row[2:3])) for row in rest)
        if _is_connected(rest) or (has_weights and first[2][:1].isalpha()):
            return f"{shown!r} may be an edge, or a header"
    return None


def column_doubt(table: Table, heading: list[str] | None) -> str | None:
    """Whether columns beyond the second may hold nodes too. `heading` is the row above the table."""
    if max(map(len, table)) == 2 or (heading and re.match("weight|cost|length|dist", "".join(heading[2:3]).lower())):
        return None
    firsts, ends = [row[0] for row in table], {cell for row in table for cell in row[:2]}
    further, ragged = [cell for row in table for cell in row[2:] if cell], len(set(map(len, table))) > 1
    if len(table) == 2 and len(table[0]) > 3 and not ragged and all(map(str.isdecimal, further)):
        return "its two rows may be edges, or all the sources and all the targets"
    if any(cell in ends and not cell.isdecimal() for cell in further):
        return "it has node names beyond the second column"
    if len(set(firsts)) < len(firsts):
        return None
    arcs = {(row[0], cell) for row in table for cell in row[1:] if cell}
    if further and (arcs == {arc[::-1] for arc in arcs} or (ragged and set(further) <= ends)):
        return "its rows may be edges, or lists of neighbours"
    if not ragged and _may_have_row_names(table, heading):
        return "its first column may hold nodes, or row names"
    return None


def _may_have_row_names(table: Table, heading: list[str] | None) -> bool:
    """R and pandas write them under an empty heading, or under none."""
    if heading and not heading[0]:
        return True
    edges = {frozenset(row[1:3]) for row in table}
    if len(edges) < len(table) or min(map(len, edges)) < 2 or not all(row[2].isdecimal() for row in table):
        return False
    if heading and len(heading) == len(table[0]) - 1 and len(frozenset.union(*edges)) < 2 * len(table):
        return True
    firsts, seconds, thirds = ([row[column] for row in table] for column in range(3))
    counts_up = any(firsts == [str(start + row) for row in range(len(table))] for start in (0, 1))
    weighted_path = seconds[:-1] == firsts[1:] and thirds[:-1] != seconds[1:]
    return counts_up and not weighted_path and len({*seconds, *thirds}) <= len({*firsts, *seconds})


def _is_connected(table: Table) -> bool:
    import networkx

    return bool(networkx.is_connected(networkx.Graph([row[:2] for row in table])))

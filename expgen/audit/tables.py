"""An audit's findings as titled tables of plain text, which the terminal and the page both show."""

from collections.abc import Iterator
from typing import NamedTuple

from expgen.kinds.summary import class_balance, shortened, size_range
from expgen.store.manifest import Json


class Table(NamedTuple):
    title: str
    header: list[str]  # empty for a list of facts
    rows: list[list[str]]
    note: str = ""


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def tables(found: Json) -> Iterator[Table]:
    yield Table("Dataset", [], [[name, value] for name, value in _facts(found) if value])
    if len(found["splits"]) > 1:
        yield _splits(found)
    yield _ladder(found)
    if found["shortcuts"]:
        yield _shortcuts(found["shortcuts"])


def _facts(found: Json) -> Iterator[tuple[str, str]]:
    yield "format", found["format"]
    yield "digest", found["digest"]
    yield "graphs", f"{found['graphs']:,}, of which {found['distinct_graphs']:,} distinct"
    yield "nodes", size_range(found["nodes"])
    yield "connected", f"{found['connected_graphs']:,}"
    if found["planar_graphs"] is not None:
        yield "planar", f"{found['planar_graphs']:,}"
    if found["labels_on"]:
        yield f"labels on {found['labels_on']}", class_balance(found["labels"])
    if found["distinct_cores"] is not None:
        yield "distinct cores", f"{found['distinct_cores']:,}"
        yield (
            "core sizes",
            shortened([f"{size} nodes in {n:,} pairs" for size, n in found["core_sizes"].items()], 4),
        )
    if formulas := found["formulas"]:
        yield (
            "clause widths",
            shortened([f"{width}: {n:,}" for width, n in formulas["clause_widths"].items()]),
        )
        wrong = formulas["wrong_labels"]
        if formulas["checked"]:
            which = f" (graphs {shortened(list(map(str, wrong)))})" if wrong else ""
            yield "wrong SAT labels", f"{len(wrong):,} of {formulas['checked']:,}{which}"
        yield "not solved in time", shortened([f"graph {index}" for index in formulas["unsolved"]])


def _splits(found: Json) -> Table:
    rows = [
        [
            name,
            f"{s['graphs']:,}",
            f"{s['distinct_graphs']:,}",
            str(s["distinct_cores"] or "-"),
            size_range(s["nodes"]),
            class_balance(s["labels"]),
        ]
        for name, s in found["splits"].items()
    ]
    repeats = [
        f"{entry['split']} repeats {entry['graphs']:,} graphs"
        + (f" and {entry['cores']:,} cores" if entry["cores"] else "")
        + f" of {entry['also_in']}."
        for entry in found["repeats_across_splits"]
    ]
    note = "Repeats across splits: " + (" ".join(repeats) or "none.")
    return Table("Splits", ["split", "graphs", "distinct", "cores", "nodes", "labels"], rows, note)


def _ladder(found: Json) -> Table:
    rows, notes = [], []
    for entry in found["levels"]:
        if "skipped" in entry:
            rows.append([entry["name"], "not computed", "-", "-"])
            notes.append(f"{entry['name']} was not computed: {entry['skipped']}.")
            continue
        separated = f"{entry['separated']:,}/{entry['pairs']:,}"
        rows.append([entry["name"], separated, f"{entry['classes']:,}", percent(entry.get("best_accuracy"))])
        if entry.get("rounds"):
            notes.append(
                "Level 2 separates " + shortened([f"{n:,} in round {r}" for r, n in entry["rounds"].items()]) + "."
            )
    pairing = "Graphs 2i and 2i + 1 are a pair." if found["pairing"] == "neighbours" else "All against all."
    if found["labels_on"]:
        notes.append("Best accuracy is a ceiling on these very graphs, memorising included.")
    return Table(
        "WL ladder",
        ["test", "pairs separated", "classes", "best accuracy"],
        rows,
        " ".join([pairing, *notes]),
    )


def _shortcuts(probes: Json) -> Table:
    rows = []
    for split, probe in probes.items():
        for name, result in [("cheap", probe)] + ([("held-out", probe["held_out"])] if "held_out" in probe else []):
            worst, share = next(iter(result["statistics"].items()))
            differences = result.get("in_pair_differences", {}).get("best")
            rows.append(
                [
                    split,
                    name,
                    percent(result["single_graph"]["best"]),
                    percent(differences),
                    f"{worst}: {share:.1%}",
                ]
            )
    whole = next(iter(probes.values()))
    shares = whole["statistics"] | whole["held_out"]["statistics"]
    leaks = sorted(whole["leaking"] + whole["held_out"]["leaking"], key=lambda name: -shares[name])
    note = (
        f"Statistics that leak: {shortened([f'{name} {shares[name]:.0%}' for name in leaks], 6) or 'none'}. "
        f"Scores are the better of logistic regression and gradient boosting, under 5-fold cross-validation; "
        f"always guessing one class scores {whole['majority']:.1%}. Balancing never sees the held-out statistics."
    )
    return Table(
        "Shortcut probe",
        ["split", "statistics", "one graph", "in-pair differences", "strongest statistic"],
        rows,
        note,
    )

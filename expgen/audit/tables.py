"""An audit's findings as titled tables of plain text, which the terminal and the page both show."""

from collections.abc import Iterator
from typing import NamedTuple

from expgen.audit.rounds import MOST_ROUNDS
from expgen.store.manifest import Json
from expgen.store.summary import class_balance, shortened, size_range

_LISTED_ROUNDS = 6


class Section(NamedTuple):
    title: str
    header: list[str]  # empty for a list of facts
    rows: list[list[str]]
    note: str = ""


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def tables(found: Json) -> Iterator[Section]:
    yield Section("Dataset", [], [[name, value] for name, value in _facts(found) if value])
    if len(found["splits"]) > 1:
        yield _splits(found)
    yield tests_table(found)
    yield rounds_table(found)
    if found["shortcuts"]:
        yield shortcuts_table(found["shortcuts"])
    else:
        yield Section("Shortcut check", [], [["skipped", found["shortcuts_skipped"]]])


def _facts(found: Json) -> Iterator[tuple[str, str]]:
    yield "format", found["format"]
    yield "digest", found["digest"]
    yield "graphs", f"{found['graphs']:,}, of which {found['distinct_graphs']:,} distinct"
    yield "nodes", size_range(found["nodes"])
    yield (
        "edges",
        ", ".join(["directed"] * found["directed"] + [f"of {found['edge_types']:,} types"] * (found["edge_types"] > 1)),
    )
    yield "connected", f"{found['connected_graphs']:,}"
    if found["planar_graphs"] is not None:
        yield "planar", f"{found['planar_graphs']:,}"
    if found["labels_on"]:
        yield f"labels on {found['labels_on']}", class_balance(found["labels"])
    if found["distinct_cores"] is not None:
        yield "distinct cores", f"{found['distinct_cores']:,}"
        yield (
            "core sizes",
            shortened([f"{size} nodes in {n:,} pair{'s' * (n != 1)}" for size, n in found["core_sizes"].items()], 4),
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


def _splits(found: Json) -> Section:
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
    return Section("Splits", ["split", "graphs", "distinct", "cores", "nodes", "labels"], rows, note)


def tests_table(found: Json) -> Section:
    rows, notes = [], []
    for entry in found["tests"]:
        if "skipped" in entry:
            rows.append([entry["test"], "not computed", "-", "-", entry["bounds"]])
            notes.append(f"{entry['test']} was not computed: {entry['skipped']}.")
            continue
        separated = f"{entry['separated']:,}/{entry['pairs']:,}"
        rows.append([entry["test"], separated, f"{entry['classes']:,}", _ceiling(entry), entry["bounds"]])
        if entry.get("rounds"):
            notes.append(f"2-fwl separates {shortened([f'{n:,} in round {r}' for r, n in entry['rounds'].items()])}.")
    if found["profiles"]:
        weakest = shortened([f"{profile}: {count:,}" for profile, count in found["profiles"].items()], 12)
        notes.append(f"Pairs by the weakest tests that separate them: {weakest}.")
    pairing = "Graphs 2i and 2i + 1 are a pair." if found["pairing"] == "neighbours" else "All against all."
    heading = "lowest MAE" if "lowest_mae" in found["tests"][0] else "best accuracy"
    if found["labels_on"] or heading == "lowest MAE":
        notes.append(f"The {heading} is a bound on these very graphs, memorising included.")
    if found["certified_only"]:
        notes.append(f"It covers the certified {found['labels_on']} alone.")
    notes += edge_label_notes(found)
    notes.append("k-fwl equals oblivious (k + 1)-WL.")
    header = ["test", "pairs separated", "classes", heading, "models that it bounds"]
    return Section("Tests", header, rows, " ".join([pairing, *notes]))


def _ceiling(entry: Json) -> str:
    return f"{entry['lowest_mae']:.4g}" if "lowest_mae" in entry else percent(entry.get("best_accuracy"))


def rounds_table(found: Json) -> Section:
    """Tabulate the rounds of 1-WL, as far as the ceiling still changes, and the last round."""
    series = [found[key] for key in ("by_round", "by_round_without_edge_types") if key in found]
    heading = "lowest MAE" if "lowest_mae" in series[0][0] else "best accuracy"
    rows: list[list[str]] = []
    for number in range(max(map(len, series))):
        entries = [own[min(number, len(own) - 1)] for own in series]
        cells = [text for entry in entries for text in (f"{entry['classes']:,}", _ceiling(entry))]
        if not rows or cells != rows[-1][1:]:
            rows.append([str(number), *cells])
    shown = [
        row
        for place, row in enumerate(rows)
        if place < _LISTED_ROUNDS or row is rows[-1] or row[2::2] != rows[place - 1][2::2]
    ]
    header = [
        "round",
        "classes",
        heading,
        *(f"{name} without edge types" for name in ("classes", heading) if series[1:]),
    ]
    notes = ["A network with k layers of message passing is bounded by round k."]
    if max(map(len, series)) <= MOST_ROUNDS:
        notes.append(f"Nothing changes after round {rows[-1][0]}.")
    for conflict in found["conflicts"]:
        names = conflict["origins"] or [f"position {row}" for row in conflict["graphs"]]
        relation = "are isomorphic" if conflict["isomorphic"] else "share a class"
        labels = " and ".join(map(str, conflict["labels"]))
        notes.append(f"The graphs at {' and '.join(names)} {relation}, and have the labels {labels}.")
    return Section("Message passing by depth", header, shown, " ".join(notes))


def edge_label_notes(found: Json) -> list[str]:
    left_out = ", ".join(found["edge_labels_left_out"])
    if not left_out:
        return []
    return [f"The edge labels were left out ({left_out}), so graphs that are equivalent here may differ in them."]


def statistic_groups(check: Json) -> dict[str, Json]:
    """The results for each group of statistics that was tried."""
    others = {"held-out": "held_out", "random-walk": "random_walks"}
    return {"cheap": check} | {name: check[key] for name, key in others.items() if key in check}


def shortcuts_table(checks: Json) -> Section:
    rows = []
    for split, check in checks.items():
        for name, result in statistic_groups(check).items():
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
    whole = next(iter(checks.values()))
    shares = {
        name: group["statistics"][name] for group in statistic_groups(whole).values() for name in group["leaking"]
    }
    leaks = sorted(shares, key=lambda name: -shares[name])
    note = (
        f"Statistics that leak: {shortened([f'{name} {shares[name]:.0%}' for name in leaks], 6) or 'none'}. "
        f"The classifiers guess {whole['guessed']}. "
        f"Scores are the better of logistic regression and gradient boosting, under 5-fold cross-validation; "
        f"always guessing one class scores {whole['majority']:.1%}. "
        "Balancing never sees the held-out or the random-walk statistics."
    )
    return Section(
        "Shortcut check",
        ["split", "statistics", "one graph", "in-pair differences", "strongest statistic"],
        rows,
        note,
    )

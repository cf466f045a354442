"""What the summary and the card say of a dataset of `make-task`."""

from collections import Counter
from collections.abc import Iterator, Mapping

from expgen.store.manifest import About, Json, stored_legend
from expgen.store.summary import shortened
from expgen.target import MASK, START_ID
from expgen.tasks.kinds.any_label.selection import SWITCHED
from expgen.tasks.kinds.any_label.specification import THREE_LIFTS, Specification, name_of
from expgen.tasks.labels.built_in import DEFINITIONS
from expgen.text.words import counted

_LIFTS = (
    "A lift of a source graph has two copies of each node, and joins the copies along each edge either straight or "
    "crossed, so every node keeps its type and the types of its edges."
)
_THREE_LIFTS = " The split of larger graphs has three copies of each node."
_GROWTH = (
    "A start is a small such pair, found by a search. It grows by random moves that are made in both graphs alike, "
    "such as subdividing edges or adding nodes, and that are kept if the labels still differ."
)
_SWITCH = "A switch exchanges the ends of two edges that look alike to the test, so the graph stays equivalent."
_CHEAP_STATISTICS = (
    "The cheap statistics count closed walks, bridges and cut nodes, and measure distances and eigenvalues."
)


def _meaning(specification: Specification) -> str:
    label = specification["label"]
    return DEFINITIONS[label].meaning if isinstance(label, str) else f"the value of {name_of(label)}"


def describe(manifest: Json) -> Iterator[str]:
    specification = Specification(manifest["options"])
    yield f"Label of each {specification['per']}: {_meaning(specification)}."
    if names := manifest["target"]["class_names"]:
        yield f"The classes, counted from 0, are the labels {shortened(list(map(repr, names)), 12)}."
    yield from certified(manifest)
    yield from _figures(specification, manifest)


def certified(manifest: Json) -> Iterator[str]:
    yield f"Certified, for all {counted(manifest['summary']['pairs'], 'pair')}:"
    yield from (f"    {claim}" for claim in _claims(Specification(manifest["options"]), manifest))
    yield from _floors(manifest)


def method(manifest: Json) -> Iterator[str]:
    """Explain how the pairs were made, to a reader who does not know expgen."""
    specification = Specification(manifest["options"])
    test = specification["equivalent_under"]
    yield f"Each pair has two graphs that the Weisfeiler-Leman test {test} cannot tell apart, and whose labels differ."
    if specification["like"]:
        yield _LIFTS + _THREE_LIFTS * any(split["name"].endswith(THREE_LIFTS) for split in manifest["splits"])
    elif specification["among"]:
        yield "The author's graphs were sorted into the classes of that test, and each class gave at most one pair."
    elif specification["family"]:
        yield f"A function of the author's drew the graphs. {_SWITCH}"
    else:
        yield f"{_GROWTH} {_SWITCH}"
    yield from _figures(specification, manifest)
    if specification["per"] == "graph" and specification["balance"]:
        yield _CHEAP_STATISTICS


def _figures(specification: Specification, manifest: Json) -> Iterator[str]:
    yield _origin(specification, manifest)
    if specification["per"] == "graph":
        yield _balance(manifest)


def _claims(specification: Specification, manifest: Json) -> Iterator[str]:
    per, test = specification["per"], specification["equivalent_under"]
    is_directed = stored_legend(manifest).directed
    graphs = " ".join(["connected"] * specification["connected"] + ["directed"] * is_directed + ["graphs"])
    yield f"the two {graphs} are equivalent under {test}, and neither is equivalent to a graph of another pair"
    if specification["where"]:
        yield f"both graphs are in the class {' and '.join(map(name_of, specification['where']))}"

    gap = f" by {specification['min_gap']:g} or more" if specification["min_gap"] else ""
    limit = "has at least the error of the floor" if manifest["target"]["values"] else "scores at most 50%"
    if per == "graph":
        yield f"their labels differ{gap}, so a deterministic model that {test} bounds {limit}"
        return
    certified = sum(split["summary"].get("certified", 0) for split in manifest["splits"])
    order = "" if is_directed else ", in either order,"
    model = "model" if per == "node" else f"model that reads only the rows of a link's two ends{order} and"
    yield (
        f"each of the {certified:,} {per}s in certified_mask is matched with a {per} of the other graph "
        f"that has the same colour and a label that differs{gap}"
    )
    yield f"only those {per}s are scored, so a deterministic {model} that {test} bounds {limit}"


def _floors(manifest: Json) -> Iterator[str]:
    summaries = {split["name"]: split["summary"] for split in manifest["splits"] if "floor" in split["summary"]}
    for value in manifest["target"]["values"] if summaries else ():
        floors = ", ".join(f"{summary['floor'][value]:.4g} on {name}" for name, summary in summaries.items())
        name, summary = next(iter(summaries.items()))
        deviation = summary["counts"][value]["std"]
        yield (
            f"The floor of the mean absolute error of {value} is {floors}. "
            f"The label's standard deviation in {name} is {deviation:.4g}."
        )


def reasons_text(rejected: Mapping[str, int]) -> str:
    return "; ".join(f"{reason} ({count:,})" for reason, count in Counter(rejected).most_common())


def _origin(specification: Specification, manifest: Json) -> str:
    summary = manifest["summary"]
    if specification["like"]:
        return _sources(name_of(specification["like"]) or "a given list", manifest)
    if specification["among"]:
        return f"The graphs come from {name_of(specification['among']) or 'a given list'}."
    if specification["family"]:
        family = name_of(specification["family"])
        switched = sum(split["summary"].get(SWITCHED, 0) for split in manifest["splits"])
        if not switched:
            return f"The graphs come from {family}."
        return (
            f"In {counted(switched, 'pair')}, only one graph comes from {family}, and switches made its partner. "
            "A partner may lie outside the family, unless --where keeps it in a class."
        )
    grown = f"Random moves that keep a pair equivalent grew the pairs from {counted(summary['starts'], 'small start')}"
    starts = [
        f"{one['summary']['starts']:,} for {one['name']}" for one in manifest["splits"] if "starts" in one["summary"]
    ]
    grown += f" ({', '.join(starts)})" if starts else ""
    if summary["starts_also_in_train"]:
        return (
            f"{grown}. The starts are too few to keep apart, so the test pairs share their starts with training pairs."
        )
    return f"{grown}. No start of a training pair is used in another split."


def _sources(name: str, manifest: Json) -> str:
    text = f"Each pair is two lifts of one source from {name}, and no source serves twice."
    searches = {
        one["summary"]["search"]["stream"]: one["summary"]["search"]
        for one in manifest["splits"]
        if "search" in one["summary"]
    }
    rejected = sum((Counter(search["rejected"]) for search in searches.values()), Counter[str]())
    tried = sum(search["candidates"] for search in searches.values())
    if not rejected:
        return text
    given = f"Of the {tried:,} sources that were tried, {tried - rejected.total():,} gave a pair"
    return f"{text} {given}. The others were: {reasons_text(rejected)}."


def _balance(manifest: Json) -> str:
    text = "The cheap statistics are not balanced"
    if manifest["options"]["balance"]:
        defining = manifest["splits"][0]["summary"].get("defining_statistics")
        text = "The pairs were chosen to balance the cheap statistics"
        text += f", except for those that follow the label in every pair ({', '.join(defining)})" if defining else ""
    found = manifest.get("shortcuts")
    if not found:
        return f"{text}: expgen audit shows what they give away."
    return (
        f"{text}. On {found['pairs']:,} pairs of {found['split']}, a classifier on those statistics of one graph "
        f"scores {found['score']:.1%}, where guessing scores 50%. The strongest is {found['strongest']}, which "
        f"orders {found['share']:.1%} of the pairs one way."
    )


def _definition(specification: Specification, manifest: Json) -> str:
    """Return the sentences that define an author's label and its classes, each followed by a space."""
    text, target = "", manifest["target"]
    if specification["definition"]:
        text = f'Its author defines it as follows: "{specification["definition"]}" '
    if target["class_names"]:
        classes = ", ".join(f"class {number} for {name!r}" for number, name in enumerate(target["class_names"]))
        return f"{text}Each class stands for one value of the label: {classes}. "
    if target["values"]:
        return text
    if isinstance(specification["label"], str):
        return "Class 1 means yes, and class 0 means no. "
    return text + "Class 1 means that the function returns True or 1, and class 0 that it returns False or 0. "


def about(manifest: Json) -> About:
    specification = Specification(manifest["options"])
    per = specification["per"]
    metric = "the mean absolute error" if manifest["target"]["values"] else "accuracy"
    scored = "" if per == "graph" else f" on the certified {per}s"
    start = (
        "source of which this graph is a lift" if specification["like"] else "small pair from which this pair was grown"
    )
    return About(
        f"Predict for each {per} {_meaning(specification)}. {_definition(specification, manifest)}"
        f"The graphs come in pairs that the test {specification['equivalent_under']} cannot tell apart. "
        f"The metric is {metric}{scored}.",
        [],
        {
            START_ID: f"The number of the {start}.",
            MASK: f"1 for each {per} that the certificate covers, and that is scored. It is no input.",
        },
    )

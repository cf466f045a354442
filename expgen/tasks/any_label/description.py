"""What the summary and the card say of a dataset of `make-task`."""

from collections.abc import Iterator

from expgen.store.manifest import About, Json
from expgen.store.summary import shortened
from expgen.tasks.any_label.request import name_of
from expgen.tasks.labels.built_in import DEFINITIONS
from expgen.text.words import counted


def _meaning(options: Json) -> str:
    label = options["label"]
    return DEFINITIONS[label].meaning if isinstance(label, str) else f"the value of {name_of(label)}"


def describe(manifest: Json) -> Iterator[str]:
    options, summary = manifest["options"], manifest["summary"]
    per, test = options["per"], options["equivalent_under"]
    yield f"Label of each {per}: {_meaning(options)}."
    if names := manifest["target"]["class_names"]:
        yield f"The classes, counted from 0, are the labels {shortened(list(map(repr, names)), 12)}."

    graphs = "connected graphs" if options["connected"] else "graphs"
    yield f"Certified, for all {counted(summary['pairs'], 'pair')}:"
    yield f"    the two {graphs} are equivalent under {test}, and neither is equivalent to a graph of another pair"
    if per == "graph":
        yield f"    their labels differ, so a deterministic model that {test} bounds scores at most 50%"
    else:
        certified = sum(split["summary"].get("certified", 0) for split in manifest["splits"])
        model = (
            "model" if per == "node" else "model that reads only the rows of a link's two ends, in either order, and"
        )
        yield (
            f"    each of the {certified:,} {per}s in certified_mask is matched with a {per} of the other graph "
            "that has the same colour and another label"
        )
        yield f"    only those {per}s are scored, so a deterministic {model} that {test} bounds scores at most 50%"
    yield _origin(options, summary)
    if per == "graph":
        yield _balance(manifest)


def _origin(options: Json, summary: Json) -> str:
    if options["family"]:
        return f"The graphs come from {name_of(options['family'])}."
    if options["among"]:
        return f"The graphs come from {name_of(options['among']) or 'a given list'}."
    grown = f"Random moves that keep a pair equivalent grew the pairs from {counted(summary['starts'], 'small start')}"
    if summary["starts_also_in_train"]:
        return (
            f"{grown}. The starts are too few to keep apart, so the test pairs share their starts with training pairs."
        )
    return f"{grown}. No start of a training pair is used in another split."


def _balance(manifest: Json) -> str:
    if not manifest["options"]["balance"]:
        return "The cheap statistics are not balanced: expgen audit shows what they give away."
    defining = manifest["splits"][0]["summary"].get("defining_statistics")
    exception = f", except for those that follow the label in every pair ({', '.join(defining)})" if defining else ""
    return f"The pairs were chosen to balance the cheap statistics{exception}: expgen audit shows what is left."


def about(manifest: Json) -> About:
    options = manifest["options"]
    per = options["per"]
    scored = "" if per == "graph" else f" on the certified {per}s"
    return About(
        f"Predict for each {per} {_meaning(options)}. The graphs come in pairs that {options['equivalent_under']} "
        f"cannot tell apart. The metric is accuracy{scored}.",
        [],
        {
            "start_id": "The number of the small pair from which this pair was grown.",
            "certified_mask": f"1 for each {per} that the certificate covers, and that is scored. It is no input.",
        },
    )

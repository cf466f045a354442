"""The questions of a datasheet (Gebru et al. 2021) that expgen can answer truly. Each answer is plain sentences."""

import hashlib

from expgen.audit.tables import statistic_groups
from expgen.data.description import function_claims
from expgen.publishing.publication import Publication
from expgen.store.summary import shortened
from expgen.tasks.kinds.registry import KINDS
from expgen.version import VERSION


def origin(publication: Publication) -> list[str]:
    manifest = publication.manifest
    if source := publication.imported_from:
        sentences = [
            f"The author supplied these graphs and any labels, in the form of {source['format']}.",
            "expgen did not make them, and does not know how they were collected or whether the labels are right.",
        ]
        if dropped := manifest["options"]["dropped"]:
            sentences.append(f"The source also holds the following, which this copy lacks: {', '.join(dropped)}.")
        return sentences
    recipe, release = manifest["recipe"], manifest.get("written_by", VERSION)
    return [
        *KINDS[manifest["kind"]].method(manifest),
        f"expgen {release} made the dataset with version {recipe['version']} of the recipe {recipe['name']}, and that "
        "release gives the same graphs again for the same options.",
    ]


def certified(publication: Publication) -> list[str]:
    """Return the claims. A line that is indented belongs to the line above it that is not."""
    kind = KINDS[publication.manifest["kind"]]
    lines = (kind.certified or kind.describe)(publication.manifest)
    return [line for line in lines if not line.strip().startswith("Rejected")]


def not_checked_again(publication: Publication) -> list[str]:
    ending = "The command below checks that again." if checking_options(publication) else "That was not checked again."
    return [
        f"When the dataset was made, it was also checked that {claim}. {ending}"
        for claim in function_claims(publication.manifest)
    ]


def checking_options(publication: Publication) -> list[str]:
    """Return the options of `verify` that give it the author's functions, if the upload has the very files of all."""
    options = publication.manifest["options"]
    records = [("--label", options.get("label"))]
    records += [
        (flag, one)
        for flag, name in (("--invariant", "invariants"), ("--where", "where"))
        for one in options.get(name, ())
    ]
    paths = {hashlib.sha256(content).hexdigest(): path for path, content in publication.additions.files.items()}
    words = []
    for flag, record in records:
        if isinstance(record, dict):
            function = record["name"].rpartition(":")[2]
            if record["sha256"] not in paths or not function.isidentifier():
                return []
            words += [flag, f"{paths[record['sha256']]}:{function}"]
    return words


def uses(publication: Publication) -> list[str]:
    sentences = [publication.about.task]
    if not publication.imported_from:
        sentences.append("The dataset is for testing how expressive a graph neural network is.")
    return sentences


def limits(publication: Publication) -> list[str]:
    """Return the limits that follow from the task, or that the audit found."""
    sentences = []
    if not publication.imported_from:
        sentences.append("A score shows how a model does on graphs of this construction, and not in any application.")
    if publication.target.paired and publication.target.arrays:
        sentences.append("A model that compares the two graphs of a pair has an easier task than one that sees one.")
    audit = publication.audit
    if not audit:
        return [*sentences, "The graphs are too large for the audit, so nothing is known of repeats or shortcuts."]
    for entry in audit["repeats_across_splits"]:
        shared = [f"{entry[noun]:,} {noun}" for noun in ("graphs", "cores") if entry[noun]]
        sentences.append(f"The split {entry['split']} repeats {' and '.join(shared)} of {entry['also_in']}.")
    wrong = audit["formulas"]["wrong_labels"] if audit["formulas"] else []
    if wrong:
        sentences.append(f"Read as formulas, {len(wrong):,} graphs have a label that is not their satisfiability.")
    if audit["shortcuts"]:
        whole = next(iter(audit["shortcuts"].values()))
        groups = statistic_groups(whole).values()
        best = max(group["single_graph"]["best"] for group in groups)
        sentences.append(
            f"A classifier that guesses {whole['guessed']} from simple statistics of one graph scores {best:.1%}, "
            f"where always guessing one class scores {whole['majority']:.1%}."
        )
        if leaking := [name for group in groups for name in group["leaking"]]:
            sentences.append(f"These statistics reveal something of the label: {shortened(leaking, 6)}.")
    return sentences


def reproduction(publication: Publication) -> list[str]:
    sentences = [f"The content digest of the whole dataset is {publication.manifest['digest']}."]
    if publication.imported_from:
        sentences.append(f"The digest of its source is {publication.imported_from['digest']}.")
    elif publication.blind:
        sentences.append("The command that makes it again is withheld, since it would give away the hidden labels.")
    elif not publication.manifest.get("command"):
        sentences.append("No command makes it again, since it rests on its author's own code or files.")
    elif any(function_claims(publication.manifest)) and not checking_options(publication):
        sentences.append("Making it again needs the author's function, which is not part of this folder.")
    return sentences

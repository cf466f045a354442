"""The dataset card. Everything in it is computed from the dataset, or is given by its author."""

import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from expgen.audit.tables import shortcuts_table, tests_table
from expgen.data.training_text import training_text
from expgen.graphs.graphset import GraphSet
from expgen.publishing import datasheet
from expgen.publishing.columns import entry_header
from expgen.publishing.publication import Publication, hub_name
from expgen.store.summary import label_text, size_range, size_summary, split_summary
from expgen.target import Target
from expgen.text.markdown import escaped, table, without_controls

PICTURE_FILE = "example.png"


def card(publication: Publication) -> str:
    sections = (_task, _splits, _entering, _origin, _findings, _baselines, _limits, _reproduction, _credit)
    paragraphs = [paragraph for section in sections for paragraph in section(publication)]
    return "\n\n".join([f"---\n{_front_matter(publication)}\n---", *paragraphs]) + "\n"


def _front_matter(publication: Publication) -> str:
    from huggingface_hub import DatasetCardData

    # All splits of one configuration must have the same columns.
    configs = []
    for name, blind in (("default", False), ("blind", True)):
        files = [{"split": hub_name(one.split), "path": one.file} for one in publication.files if one.blind == blind]
        if files:
            configs.append({"config_name": name, "data_files": files})
    tags = ["graph"] if publication.imported_from else ["graph", "synthetic", "expressiveness"]
    fields: dict[str, Any] = {"task_categories": ["graph-ml"], "tags": tags} | publication.attribution.card_fields
    return str(DatasetCardData(pretty_name=publication.name, configs=configs, **fields).to_yaml())


def _paragraph(sentences: Iterable[str]) -> str:
    return escaped(" ".join(sentences))


def _listed(lines: Iterable[str]) -> str:
    return "\n".join(f"{'  ' * line.startswith(' ')}- {escaped(line.strip())}" for line in lines)


def _code(text: str) -> str:
    return "\n".join("    " + without_controls(line.expandtabs()) for line in text.splitlines())


def _task(publication: Publication) -> Iterator[str]:
    yield f"# {escaped(publication.name)}"
    yield _paragraph(datasheet.uses(publication))
    if publication.has_picture:
        yield f"![An example]({PICTURE_FILE})"


def _splits(publication: Publication) -> Iterator[str]:
    rows = []
    for name, part in publication.parts.items():
        labels = "hidden" if name in publication.blind else _labels(part, publication.target)
        rows.append([hub_name(name), f"{len(part):,}", size_range(size_summary(part.num_nodes)), labels])
    yield "## Splits"
    yield table(
        ["split", "graphs", "nodes", "mean ± sd of the labels" if publication.target.values else "class balance"], rows
    )
    yield "Load it with `datasets.load_dataset(FOLDER)`, or for PyG with `expgen.pyg.load(FOLDER, split)`."
    meanings = {name: text for entry in publication.files for name, text in publication.columns(entry).items()}
    yield table(["column", "meaning"], [[name, text] for name, text in meanings.items()])
    yield (
        f"Give a model only these columns: {', '.join(f'`{name}`' for name in publication.inputs)}. Other columns, and "
        "the order of the rows in a split that is not blind, can give the label away."
    )


def _labels(graphs: GraphSet, target: Target) -> str:
    return label_text(split_summary([graphs], target), spreads=True) if target.arrays else "no labels"


def _entering(publication: Publication) -> Iterator[str]:
    if not publication.blind:
        return
    target = publication.target
    splits = ", ".join(map(hub_name, publication.blind))
    columns = ", ".join(publication.columns(next(entry for entry in publication.files if entry.blind)))
    row = {"graph": "graph", "node": "node, counted from 0", "link": "link of edge_label_index"}[target.per]
    meaning = {
        "accuracy": "the number of its class",
        "rocauc": "a score, higher for a likelier class",
        "normalised_mae": "the values, not normalised",
    }[target.metric]
    yield "## Entering"
    yield (
        f"The labels of {escaped(splits)} are hidden. These graphs are in the configuration `blind`, in random order, "
        f"with opaque ids and only the columns {escaped(columns)}. Send the author a CSV file with a row for each "
        f"{escaped(row)}, which gives {meaning}, under this header:"
    )
    yield _code(entry_header(target))
    if target.certified:
        yield f"Only the certified {target.per}s are scored, and which those are is hidden too."
    if publication.imported_from:
        yield "Hiding prevents accidents, not cheating. Anyone who has the source can look these graphs up in it."
        return
    if target.paired:
        yield (
            "The pairing is not hidden: the two graphs of a pair are so alike that their degree sequences or 1-WL "
            "colours show which belong together. That does not show which has which label."
        )
    yield (
        "Hiding prevents accidents, not cheating. The label is a property of the graph, so an exact method such as a "
        "SAT solver, a count or an isomorphism test can still recover it."
    )


def _origin(publication: Publication) -> Iterator[str]:
    yield "## How the data was made"
    yield _paragraph(datasheet.origin(publication))
    if certified := datasheet.certified(publication):
        yield "## What is certified"
        yield "`expgen verify` recomputed these claims from the graphs before they were published."
        yield _listed(certified)
        yield from map(escaped, datasheet.not_checked_again(publication))
        if options := datasheet.checking_options(publication):
            yield "Run it in this folder, once you have read the author's code, which it runs:"
            yield _code(shlex.join(["expgen", "verify", ".", *options]))
    if files := publication.additions.files:
        yield escaped(f"The author has included these files: {', '.join(files)}.")


def _findings(publication: Publication) -> Iterator[str]:
    audit = publication.audit
    if audit:
        found = tests_table(audit)
        yield from ("## What each test can reach", table(found.header, found.rows), escaped(found.note))
    yield "## Shortcuts"
    if audit and audit["shortcuts"]:
        found = shortcuts_table(audit["shortcuts"])
        yield "Can a classifier guess the label from simple statistics?"
        yield from (table(found.header, found.rows), escaped(found.note))
    else:
        cause = audit["shortcuts_skipped"] if audit else "the graphs are too large"
        yield f"The shortcut check was not run, because {cause}."


def _baselines(publication: Publication) -> Iterator[str]:
    if baselines := publication.additions.baselines:
        yield "## Baselines"
        yield "The author measured these scores with expgen, on the dataset with this digest."
        header = ["model", "tested on", "metric", "score (mean ± sd of several runs)", "runs"]
        yield table(header, [row for baseline in baselines for row in baseline.rows()])
        yield _listed(f"{one.model}: {training_text(one.settings, publication.target)}" for one in baselines)
        yield from (escaped(f"Warning: {warning}.") for baseline in baselines for warning in baseline.warnings)


def _limits(publication: Publication) -> Iterator[str]:
    if limits := datasheet.limits(publication):
        yield from ("## Limits", _listed(limits))


def _reproduction(publication: Publication) -> Iterator[str]:
    yield "## Making it again"
    yield _paragraph(datasheet.reproduction(publication))
    command = publication.manifest.get("command")
    if command and not publication.blind:
        yield from ("This command makes it again:", _code(without_controls(command)))
    if notes := publication.additions.notes:
        yield from ("## From the author", notes)


def _credit(publication: Publication) -> Iterator[str]:
    yield "## Whom to cite"
    if citation := publication.additions.citation:
        yield from ("Please cite the dataset as follows.", _code(citation), "It rests on these works:")
    yield _listed(publication.credits)
    yield from ("## Licence", escaped(publication.attribution.licence or "The author has named none."))

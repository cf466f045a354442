"""The dataset card. Everything in it is computed from the dataset."""

from collections.abc import Iterator
from dataclasses import dataclass

from expgen.audit.tables import shortcuts_table, tests_table
from expgen.drawing.pictures import printable
from expgen.graphs.graphset import GraphSet
from expgen.publishing.attribution import Attribution
from expgen.publishing.columns import entry_header
from expgen.store.manifest import Json
from expgen.store.upload import SplitFile
from expgen.tasks import KINDS, target_of
from expgen.tasks.invariants import invariant_claims
from expgen.tasks.motifs.pairs import CONSTRUCTIONS
from expgen.tasks.summary import size_range, size_summary
from expgen.tasks.versions import command_of
from expgen.text.markdown import escaped, table
from expgen.version import VERSION
from expgen.wl.separation import PROFILE_ARRAYS

PICTURE_FILE = "example.png"

_COLUMNS = {
    "id": "The graph's identifier.",
    "num_nodes": "The number of nodes.",
    "edge_index": "The sources and the targets of the edges, each edge in both directions, as in PyTorch Geometric.",
    "node_type": "Each node's input: its colour. In a formula's graph, that is 0 for a clause and 1 for a literal.",
    "rank": "Each node's place in a random ranking. It is part of the input.",
    "pair_id": "The two graphs of a pair share it.",
    "level": "The lowest k for which k-FWL separates the pair.",
    "rounds": "The rounds that the separating test needs.",
    "core_mask": "1 for the nodes of the components in which the pair differs.",
    "core_id": "Pairs with isomorphic cores share it.",
    "corrupted": "1 if the satisfiable graph is a corrupted copy of the other, which 1-WL separates.",
    "planar": "1 if the pair is certified planar.",
    "connected": "1 if the pair is certified connected.",
    "base_vertex": "Each node's vertex in the base graph of the CFI construction.",
    "node_y": "1 for each node that lies in a colourful copy. It is a label to learn from, and no input.",
    "construction": f"How the pair was made, counted from 0: {', '.join(CONSTRUCTIONS)}. Only the first has a profile.",
    **{array: f"The round in which {test} separates the pair, or -1." for test, array in PROFILE_ARRAYS.items()},
}


@dataclass(frozen=True)
class Publication:
    manifest: Json  # the original, with its secrets
    name: str
    attribution: Attribution
    tables: list[SplitFile]
    parts: dict[str, GraphSet]
    audit: Json | None
    has_picture: bool

    @property
    def blind(self) -> list[str]:
        return [entry.split for entry in self.tables if entry.blind]

    @property
    def task(self) -> str:
        return KINDS[self.manifest["kind"]].task

    @property
    def credits(self) -> list[str]:
        return [*KINDS[self.manifest["kind"]].credit(self.manifest), f"expgen {VERSION}, which generated the data"]

    def columns(self, entry: SplitFile) -> dict[str, str]:
        """Each column of a table, with its meaning."""
        target = target_of(self.manifest)
        labels = [f"{value}: a label of each {target.per}." for value in target.values] or [
            f"Each {target.per}'s label."
        ]
        meanings = _COLUMNS | dict(zip(target.arrays, labels, strict=False))
        names = ("id", "num_nodes", "edge_index", "node_type", *entry.arrays["node"], *entry.arrays["graph"])
        return {name: meanings.get(name, "Not an input.") for name in names}


def hub_name(split: str) -> str:
    return split.replace("-", "_")


def card(publication: Publication) -> str:
    from huggingface_hub import DatasetCardData

    # All splits of one configuration must have the same columns.
    configs = [
        {"config_name": name, "data_files": [{"split": hub_name(entry.split), "path": entry.file} for entry in entries]}
        for name, blind in (("default", False), ("blind", True))
        if (entries := [entry for entry in publication.tables if entry.blind == blind])
    ]
    fields: Json = {"task_categories": ["graph-ml"], "tags": ["graph", "synthetic", "expressiveness"]}
    front = DatasetCardData(
        pretty_name=publication.name, configs=configs, **fields | publication.attribution.card_fields
    )
    return "\n\n".join([f"---\n{front.to_yaml()}\n---", *_sections(publication)]) + "\n"


def _sections(publication: Publication) -> Iterator[str]:
    manifest, blind = publication.manifest, publication.blind
    yield f"# {escaped(publication.name)}"
    yield publication.task
    if publication.has_picture:
        yield f"![An example]({PICTURE_FILE})"
    yield "## Splits"
    rows = [
        [
            hub_name(name),
            f"{len(part):,}",
            size_range(size_summary(part.num_nodes)),
            "hidden" if name in blind else "as below",
        ]
        for name, part in publication.parts.items()
    ]
    yield table(["split", "graphs", "nodes", "labels"], rows)
    yield "Load it with `datasets.load_dataset(FOLDER)`, or for PyG with `expgen.pyg.load(FOLDER, split)`."
    meanings = {name: text for entry in publication.tables for name, text in publication.columns(entry).items()}
    yield table(["column", "meaning"], [[name, text] for name, text in meanings.items()])
    yield (
        "Give a model only `edge_index`, `node_type` and any `rank`. Other columns, and the order of the rows in a "
        "split that is not blind, can give the label away."
    )
    if blind:
        yield from _blind_section(publication)
    yield "## What is certified"
    yield "`expgen verify` recomputed these claims from the graphs before they were published."
    lines = (line.strip() for line in KINDS[manifest["kind"]].describe(manifest) if line != "Certified:")
    yield "\n".join(f"- {escaped(line)}" for line in lines if not line.startswith("Rejected"))
    for _, claim in invariant_claims(manifest):
        yield escaped(f"When the dataset was made, it was also checked that {claim}. That was not checked again.")
    if publication.audit:
        found = tests_table(publication.audit)
        yield from ("## What each test can reach", table(found.header, found.rows), escaped(found.note))
    yield "## Shortcuts"
    if publication.audit and publication.audit["shortcuts"]:
        found = shortcuts_table(publication.audit["shortcuts"])
        yield from (
            "Can a classifier guess the label from simple statistics?",
            table(found.header, found.rows),
            escaped(found.note),
        )
    else:
        yield "The shortcut check was not run. It needs 20 or more graphs, each with a class and at most 1,000 nodes."
    yield "## Identity"
    yield f"The content digest of the whole dataset is `{manifest['digest']}`."
    if (command := command_of(manifest)) and not blind:
        yield "This command makes it again:\n\n    " + printable(command)
    yield from ("## Whom to cite", "\n".join(f"- {escaped(work)}" for work in publication.credits))
    yield from ("## Licence", escaped(publication.attribution.licence or "The author has named none."))


def _blind_section(publication: Publication) -> Iterator[str]:
    sample = next(entry for entry in publication.tables if entry.blind)
    target = target_of(publication.manifest)
    by_class = "a score, higher for a likelier class" if target.per_node else "the class"
    meaning = "the values, not normalised" if target.values else by_class
    yield "## Entering"
    splits, shown = ", ".join(map(hub_name, publication.blind)), ", ".join(publication.columns(sample))
    yield (
        f"The labels of {escaped(splits)} are hidden. These graphs are in the configuration `blind`, in random order, "
        f"with opaque ids and only the columns {escaped(shown)}. Send the author a CSV file with a row for each "
        f"{'node, counted from 0' if target.per_node else 'graph'}, which gives {meaning}, under this header:"
    )
    yield f"    {entry_header(target)}"
    if target.paired:
        yield (
            "The pairing is not hidden: the two graphs of a pair are so alike that their degree sequences or 1-WL "
            "colours show which belong together. That does not show which has which label. But an entry that compares "
            "the two has an easier task than one that sees a graph at a time."
        )
    yield (
        "Hiding prevents accidents, not cheating. The label is a property of the graph, so an exact method can still "
        "recover it: a SAT solver for formulas, CFI graphs and motifs, and a count or an isomorphism test for the rest."
    )

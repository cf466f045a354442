"""Everything that a card and a Croissant file are written from."""

from collections.abc import Iterable
from dataclasses import dataclass

from expgen.dataset import Dataset
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import Types
from expgen.graphs.splits import ALL
from expgen.publishing.additions import Additions
from expgen.publishing.attribution import Attribution
from expgen.store.manifest import About, Json
from expgen.store.parquet import LINKS_COLUMN, TYPES_COLUMN, column_names
from expgen.store.summary import shortened
from expgen.store.upload import SplitFile
from expgen.target import Target
from expgen.version import VERSION

_LISTED_TYPES = 24
_COLUMNS = {
    "id": "The graph's identifier.",
    "num_nodes": "The number of nodes.",
    "edge_index": "The sources and the targets of the edges, each edge in both directions, as in PyTorch Geometric.",
    "node_type": "Each node's input, which is its type or colour.",
    TYPES_COLUMN: "The type of each entry of edge_index.",
    LINKS_COLUMN: "The two ends of each link that has a label. A link need not be an edge.",
    "pair_id": "The two graphs of a pair share it.",
}


@dataclass(frozen=True)
class Publication:
    name: str
    data: Dataset  # as it is stored
    manifest: Json  # with its secrets
    attribution: Attribution
    additions: Additions
    files: list[SplitFile]
    parts: dict[str, GraphSet]
    audit: Json | None
    has_picture: bool

    @property
    def target(self) -> Target:
        return self.data.target

    @property
    def about(self) -> About:
        return self.data.about or About("")

    @property
    def blind(self) -> list[str]:
        return [entry.split for entry in self.files if entry.blind]

    @property
    def imported_from(self) -> Json | None:
        """The format and the digest of the source, if the graphs are not expgen's."""
        source = self.manifest["options"].get("source")
        return source if isinstance(source, dict) else None

    @property
    def credits(self) -> list[str]:
        role = "packaged and audited" if self.imported_from else "generated"
        return [*self.about.credits, f"expgen {VERSION}, which {role} the data"]

    @property
    def inputs(self) -> list[str]:
        links = LINKS_COLUMN if self.target.per == "link" else None
        types = TYPES_COLUMN if self.target.legend.has_arcs else None
        return [name for name in ("edge_index", types, "node_type", self.target.ranks, links) if name]

    def columns(self, entry: SplitFile) -> dict[str, str]:
        """Return each column of a file, with its meaning."""
        target = self.target
        meanings = _COLUMNS | self.about.columns
        legend = target.legend
        if legend.directed:
            meanings["edge_index"] = "The sources and the targets of the arcs. The graphs are directed."
            meanings[LINKS_COLUMN] = (
                "The source and the target of each link that has a label. A link need not be an arc."
            )
        meanings["node_type"] += _types_text(legend.nodes, target.node_types)
        meanings[TYPES_COLUMN] += _types_text(legend.edges, range(legend.edge_types))
        if target.ranks:
            meanings[target.ranks] = "Each node's place in a random ranking. It is part of the input."
        if target.certified:
            meanings[target.certified] = f"1 for each {target.per} that is certified. Only those are scored."
        if target.values:
            for array, value in zip(target.arrays, target.values, strict=True):
                meanings[array] = f"{value}: a label of each {target.per}."
        elif target.arrays:
            names = ", ".join(map(str, target.class_names))
            classes = f" The classes are numbered from 0, and stand for {names}." if names else ""
            meanings[target.arrays[0]] = f"Each {target.per}'s label.{classes}"
        return {name: meanings.get(name, "Not an input.") for name in column_names(entry.arrays)}


def _types_text(types: Types, numbers: Iterable[int]) -> str:
    if not types.names:
        return ""
    owner = f" by their {', '.join(types.attributes)}" if types.attributes else ""
    entries = [f"{number} is {types.value(number)!r}" for number in numbers]
    rest = " expgen.json lists them all." if len(entries) > _LISTED_TYPES else ""
    return f" The types are{owner}: {shortened(entries, _LISTED_TYPES)}.{rest}"


def hub_name(split: str) -> str:
    """Return a split's name on the Hugging Face Hub, which allows no dash and keeps "all" for itself."""
    return "all_graphs" if split == ALL else split.replace("-", "_")

"""What the verifiers of all kinds share."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from expgen.engine.build import Plan
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json, public_name
from expgen.store.reader import Store
from expgen.support.errors import ExpgenError
from expgen.support.options import without_folders
from expgen.tasks.mechanism.profiles import has_high_rounds

Faults = Iterator[tuple[str, str]]
"""Each fault is a claim that does not hold, and what was found instead."""


class Item(NamedTuple):
    """A stored graph, or a stored pair."""

    split: str
    position: int  # among the items of its split
    name: str  # in messages
    stored: GraphSet
    graphs: list[Graph]  # the same, having passed the constructor's checks


class Verifier:
    """Recomputes one stored dataset's claims. It is given the items in order."""

    def __init__(self, manifest: Json, plan: Plan) -> None:
        """`plan` is what the manifest's options call for."""
        self.manifest = manifest
        self._plan = plan
        self._owners: dict[Hashable, str] = {}

    def begin_shard(self, split: str, shard: GraphSet, first: int) -> None:
        """Prepare for a shard's items. `first` is the position of the shard's first item within its split."""
        if split not in (name for name, _, _ in self._plan.split_table()):
            raise ExpgenError(f"the options call for no split {split}")

    def item_faults(self, item: Item) -> Faults:
        raise NotImplementedError

    def repeats(self, item: Item, keys: Iterable[Hashable], relation: str) -> Faults:
        """Yield a fault for each of the item's keys that an earlier item has."""
        for key in dict.fromkeys(keys):
            owner = self._owners.setdefault(key, item.name)
            if owner != item.name:
                yield "no repeats", f"a graph is {relation} to one of {owner}"

    def dataset_faults(self, store: Store) -> Faults:
        """Compare the manifest with what its own options call for. This method is called after the last item."""
        manifest = self.manifest
        header = {key: value for key, value in self._plan.header().items() if key not in ("target", "about")}
        if has_high_rounds(manifest):
            header["recipe"] = header["recipe"] | {"version": 1}
        # Only the excluded datasets, and the user's function, could confirm these two.
        header["options"] |= {
            key: manifest["options"][key] for key in ("exclude", "sample_digest") if key in header["options"]
        }
        stored = manifest | {"name": public_name(manifest)}
        if manifest.get("command"):
            stored["command"] = without_folders(manifest["command"])
        if manifest["options"].get("exclude") and manifest.get("command"):
            stored["command"] = stored["command"].partition(" --exclude ")[0]
        for key, value in (header | {"name": public_name(header)}).items():
            if stored.get(key) != value:
                yield key, "it is not what the options call for"
        splits = [(part["name"], part["graphs"], part["summary"]["search"]["stream"]) for part in manifest["splits"]]
        if splits != self._plan.split_table():
            yield "splits", "their names or sizes are not what the options call for"


def stored_value_faults(pair: GraphSet, expected: Mapping[str, int]) -> Faults:
    for name, value in expected.items():
        stored = pair.graph_data[name].tolist()
        if stored != [value] * 2:
            yield name, f"it is stored as {stored}, and should be {int(value)}"

"""Recomputing a stored dataset's claims from its graphs alone, by a second method wherever one exists."""

import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from expgen.data.description import condition_claims, label_claim, own_label
from expgen.data.published import files_of, published_name, read_published
from expgen.data.second_check import SecondCheck
from expgen.data.store_checks import manifest_faults, table_faults
from expgen.data.stored import open_store
from expgen.graphs.assembly import legend_of
from expgen.graphs.graph import Graph, all_arcs
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import MAIN
from expgen.store.manifest import FILE_NAME, Json
from expgen.store.reader import UPLOAD_INDEX, Split, Store, holds_dataset
from expgen.store.upload import Upload, origin
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.files import PathLike
from expgen.support.options import listed, naming_keywords
from expgen.target import Target
from expgen.tasks.kinds.any_label.conditions import chosen_condition
from expgen.tasks.kinds.registry import KINDS
from expgen.tasks.labels.function import Label
from expgen.tasks.mechanism.invariants import invariant_claims, invariant_faults, matched
from expgen.tasks.mechanism.profiles import HIGH_ROUNDS_NOTE, has_high_rounds
from expgen.tasks.mechanism.verifier import Faults, Item
from expgen.text.terminal import Progress
from expgen.wl.invariant import Invariant

# What reading a field of the wrong shape raises. Our own errors are ValueErrors.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True, kw_only=True)
class Verification:
    """What `verify` checked and found. The object is true only if every checked claim holds."""

    name: str
    digest: str | None
    checked: dict[str, int]  # the number of graphs, or of pairs
    claims: list[str]
    checked_twice: int = 0  # the pairs on which the second implementation ran every test
    unchecked: list[str] = field(default_factory=list)  # the claims about functions that were not given
    blind: list[str] = field(default_factory=list)  # the splits that could be checked only for damage
    failures: list[Json] = field(default_factory=list)  # each with its `where`, `claim` and `detail`
    advice: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return not self.failures

    def to_dict(self) -> Json:
        return {"ok": bool(self), **asdict(self)}


@naming_keywords
def verify(
    source: PathLike,
    *,
    label: Any = None,
    invariants: Any = (),
    where: Any = (),
    thorough: bool = False,
    progress: Progress | None = None,
) -> Verification:
    """Compute every claim of a stored dataset or an upload again, from its graphs alone.

    No code that a dataset names is run. A label of the author's own is checked only if `label` gives that function,
    and likewise a claim about one of the author's `invariants`, or a class in `where`. The result lists any other
    such claim in `unchecked`.
    With `thorough`, the second implementation of the tests runs on every pair.
    """
    if not isinstance(source, str | os.PathLike):
        raise ExpgenError("graphs in memory store no claims to verify: audit_dataset finds what they test")
    if name := published_name(source):
        return _verify_published(name)
    path = Path(source).expanduser()
    if path.exists() and not holds_dataset(path):
        raise ExpgenError(
            f"{source} is not an expgen dataset, so it has no claims to verify: audit finds what it tests"
        )

    store, target = open_store(path, check_checksum=False)
    checker = _Checker(store, target, label, listed(invariants), listed(where), thorough)
    checker.check_items(progress)
    checker.check_whole()
    return checker.result()


class _Checker:
    def __init__(
        self, store: Store, target: Target, label: Any, invariants: list[Any], where: list[Any], thorough: bool
    ) -> None:
        manifest, path = store.manifest, store.path / FILE_NAME
        if store.kind not in KINDS:
            raise ExpgenError(f"{path} has the unknown kind {store.kind!r}: upgrade expgen to verify it")
        self._store = store
        self._target = target
        self._kind = KINDS[store.kind]
        # A blind upload has no seed, and no check of an item needs one.
        options = {"seed": 0} | manifest["options"] if store.blind else manifest["options"]
        try:
            self._verifier = self._kind.verifier(manifest | {"options": options})
        except _MALFORMED as error:
            raise ExpgenError(f"{path} is damaged: its options are not valid ({error})") from None
        self._second = SecondCheck(manifest, target, thorough)

        if label is not None and not own_label(manifest):
            raise OptionError(f"{store.name} has no label of its author's own, so leave out --label")
        self._label = None if label is None else Label(label, target.per).for_task(target)
        records = [record for record, _ in invariant_claims(manifest)]
        self._functions = matched(records, [replace(Invariant.of(one), legend=target.legend) for one in invariants])
        self._conditions = [chosen_condition(given, target.legend) for given in where]

        self._failures: list[Json] = []
        self._items = 0
        self._node_types: set[int] = set()  # those that occur, as do the classes
        self._classes: set[int] = set()
        self._is_readable = True

    def _record(self, where: str, faults: Faults) -> None:
        try:
            for claim, detail in faults:
                self._failures.append({"where": where, "claim": claim, "detail": detail})
        except _MALFORMED as error:
            self._failures.append({"where": where, "claim": "well formed", "detail": str(error)})

    def check_items(self, progress: Progress | None) -> None:
        store, per_item = self._store, self._target.graphs_per_item
        for split in store.splits.values():
            prefix = f"{split.name} " if len(store.splits) > 1 else ""
            done = 0
            for file, source, first, count, read in _runs(store, split, per_item):
                shard = self._begun(file, source, first, read)
                for number, rows in enumerate(np.arange(len(shard)).reshape(-1, per_item)):
                    name = f"{prefix}{self._target.item} {done + number}"
                    self._record(name, self._item_faults(source, first + number, name, shard.take(rows)))
                    self._items += 1
                    if progress:
                        progress(split.name, done + number + 1, len(split) // per_item)
                done += count

    def _begun(self, file: str, source: str, first: int, read: Callable[[], GraphSet]) -> GraphSet:
        """Read a run of items, and show it to the verifier. A damaged run has no items."""
        try:
            shard = read()
            self._verifier.begin_shard(source, shard, first)
        except ExpgenError as error:
            self._failures.append({"where": file, "claim": "shard", "detail": str(error)})
            self._is_readable = False
            return GraphSet.of([])
        return shard

    def _item_faults(self, source: str, position: int, name: str, stored: GraphSet) -> Faults:
        graphs = list(map(_rebuilt, stored))
        if graphs != list(stored):
            yield "edges", "they are not stored as rows (low, high) in ascending order, or are not those of the arcs"
        item = Item(source, position, name, stored, graphs)
        yield from self._verifier.item_faults(item)
        yield from _range_faults(stored, self._target)
        self._node_types.update(stored.colours.tolist())
        if self._target.arrays and not self._target.values:
            self._classes.update(self._target.labels(stored).tolist())
        yield from self._second.item_faults(item)
        if self._label:
            yield from self._label.faults(stored, self._target)
        for record, invariant in self._functions:
            yield from invariant_faults(stored, record, invariant)
        for condition in self._conditions:
            yield from condition.faults(stored, again=True)

    def check_whole(self) -> None:
        store = self._store
        if self._is_readable:
            self._record(FILE_NAME, manifest_faults(store, self._kind, self._target))
        if self._is_readable and not store.blind:
            self._record(FILE_NAME, self._unused_faults())
            self._record(FILE_NAME, self._verifier.dataset_faults(store))
        if self._is_readable and "classes_by_test" in store.manifest["summary"]:
            one_of_each = store.splits[MAIN].read_shard(0).take(range(self._target.classes))
            self._record(FILE_NAME, self._second.class_faults(one_of_each))
        if isinstance(store, Upload):
            self._record(UPLOAD_INDEX, table_faults(store, self._target))

    def _unused_faults(self) -> Faults:
        """Check the node types and the classes of a kind that takes them from its graphs."""
        target = self._target
        if not self._kind.has_findings:
            return
        if list(target.node_types) != sorted(self._node_types):
            yield "target", "its node types are not those that the graphs have"
        is_binary = target.classes == 2 and not target.class_names  # also where only one of the two occurs
        if self._classes and not is_binary and target.classes != len(self._classes):
            yield "target", "its classes are not those that the graphs have"

    def result(self) -> Verification:
        manifest = self._store.manifest
        used = [(record, function.name, function.sha256) for record, function in self._functions]
        unchecked = [claim for record, claim in invariant_claims(manifest) if record not in [one[0] for one in used]]
        if record := own_label(manifest):
            if self._label:
                used.append((record, self._label.name, self._label.sha256))
            else:
                unchecked.insert(0, label_claim(record))
        given = {condition.name.rpartition(":")[2] for condition in self._conditions}
        unchecked += [
            claim for record, claim in condition_claims(manifest) if record["name"].rpartition(":")[2] not in given
        ]
        by_functions = [f"the class {condition.name}" for condition in self._conditions] + [
            f"the values of {name}" + ("" if sha256 == record["sha256"] else " (its file has changed)")
            for record, name, sha256 in used
        ]
        return Verification(
            name=self._store.name,
            digest=manifest["digest"],
            checked={f"{self._target.item}s": self._items},
            claims=[*self._kind.claims, *self._second.statement(), *by_functions, "checksums, counts and digest"],
            checked_twice=self._second.checked,
            unchecked=unchecked,
            blind=self._store.blind,
            failures=self._failures,
            advice=[HIGH_ROUNDS_NOTE] if self._failures and has_high_rounds(manifest) else [],
        )


def _verify_published(name: str) -> Verification:
    """Verify a published benchmark. Its files store no claims of ours, so only their hashes are checked."""
    data = read_published(name)
    claims = [f"the published SHA-256 of {file.name}" for file in files_of(name)] or ["nothing, as it is generated"]
    claims[-1] += f" (expgen audit {data.name} checks the labels and what the graphs test)"
    return Verification(name=data.name, digest=data.digest, checked={"graphs": len(data)}, claims=claims)


def _rebuilt(graph: Graph) -> Graph:
    """Pass a stored graph through the constructor's checks, since loading trusts it."""
    if graph.arcs is None:
        return Graph(graph.num_nodes, graph.edges, graph.colours)
    return Graph.from_arcs(graph.num_nodes, graph.arcs, graph.colours)


def _range_faults(item: GraphSet, target: Target) -> Faults:
    legend = target.legend
    if item.arcs:
        found = legend_of(item)
        for name in ("directed", "multigraph", "loops"):
            if getattr(found, name) and not getattr(legend, name):
                yield "target", f"its legend has {name} = false, which does not hold of this graph"
        if not np.isin(item.arcs.rows[:, 2], range(legend.edge_types)).all():
            yield "edge types", "an arc has a type that the target does not list"
        if not np.array_equal(item.arcs.rows, np.concatenate([all_arcs(graph) for graph in item])):
            yield "edges", "the arcs are not those of the edges"
    if target.values and not np.isfinite(target.labels(item)).all():
        yield "label", "a label is NaN or infinite"
    if not set(item.colours.tolist()) <= set(target.node_types):
        yield "node types", "a node has a type that the target does not list"
    if target.arrays and not target.values and not set(target.labels(item).tolist()) <= set(range(target.classes)):
        yield "label", f"a label is not one of the {target.classes} classes"


def _runs(store: Store, split: Split, per_item: int) -> Iterator[tuple[str, str, int, int, Callable[[], GraphSet]]]:
    """Yield each run of items that were made one after another.

    A run is given by its file, the split that it was made for, the number of its first item in that split, its length,
    and a function that reads it.
    """
    if isinstance(store, Upload) and store.blind:
        table, _, ids = store.tables[split.name]
        (source, positions), graphs = origin(ids), split.whole()
        for rows in np.split(np.arange(len(ids)), np.flatnonzero(np.diff(positions) != 1) + 1):
            first = int(positions[rows[0]]) // per_item
            yield table.file, source, first, len(rows) // per_item, partial(graphs.take, rows)
        return
    first = 0
    for number, entry in enumerate(split.entry["shards"]):
        yield entry["file"], split.name, first, entry["graphs"] // per_item, partial(split.read_shard, number)
        first += entry["graphs"] // per_item

"""Recomputing a stored dataset's claims from its graphs alone, by a second method wherever one exists."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from expgen.data.published import files_of, published_name, read_published
from expgen.data.second_check import SecondCheck
from expgen.data.stored import open_store
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import MAIN
from expgen.store.manifest import FILE_NAME, Json, checksum
from expgen.store.reader import UPLOAD_INDEX, Split, Store
from expgen.store.upload import Upload, origin
from expgen.support.errors import ExpgenError
from expgen.support.files import PathLike
from expgen.target import Target
from expgen.tasks import KINDS, target_of
from expgen.tasks.base import Kind
from expgen.tasks.invariants import invariant_claims, invariant_faults, matched
from expgen.tasks.verifier import Faults, Item
from expgen.tasks.versions import FIRST_ROUNDS_NOTE, has_first_rounds
from expgen.text.terminal import Progress
from expgen.wl.invariant import Invariant

# What reading a field of the wrong shape raises. Our own errors are ValueErrors.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


def verify(
    root: PathLike, progress: Progress | None = None, invariants: Sequence[Any] = (), thorough: bool = False
) -> Json:
    """Check every claim of a dataset, and return the claims and the failures as JSON data.

    No code that a dataset names is run. A claim about a function is checked only if `invariants` has that function.
    """
    if name := published_name(root):
        return _verify_published(name)
    store = open_store(root, check_checksum=False)
    kind, target, blind = KINDS[store.kind], target_of(store.manifest), store.blind
    per_item = target.graphs_per_item
    try:
        # A blind upload has no seed, and no check of an item needs one.
        verifier = kind.verifier(
            store.manifest | {"options": {"seed": 0} | store.manifest["options"]} if blind else store.manifest
        )
    except _MALFORMED as error:
        raise ExpgenError(f"{store.path / FILE_NAME} is damaged: its options are not valid ({error})") from None
    failures: list[Json] = []
    second = SecondCheck(store.manifest, thorough)
    claimed = list(invariant_claims(store.manifest))
    functions = matched([entry for entry, _ in claimed], list(map(Invariant.of, invariants)))

    def record(where: str, check: Callable[..., Faults], *arguments: object) -> None:
        try:
            for claim, detail in check(*arguments):
                failures.append({"where": where, "claim": claim, "detail": detail})
        except _MALFORMED as error:
            failures.append({"where": where, "claim": "well formed", "detail": str(error)})

    def item_faults(source: str, position: int, name: str, stored: GraphSet) -> Faults:
        graphs = [Graph(graph.num_nodes, graph.edges, graph.colours) for graph in stored]  # loading trusts the edges
        if graphs != list(stored):
            yield "edges", "they are not stored as rows (low, high) in ascending order"
        yield from verifier.item_faults(item := Item(source, position, name, stored, graphs))
        yield from second.item_faults(item)
        for entry, invariant in functions:
            yield from invariant_faults(stored, entry, invariant)

    readable, items = True, 0
    for split in store.splits.values():
        prefix, done = f"{split.name} " if len(store.splits) > 1 else "", 0
        for file, source, first, count, read in _runs(store, split, per_item):
            try:
                verifier.begin_shard(source, shard := read(), first)
            except ExpgenError as error:
                failures.append({"where": file, "claim": "shard", "detail": str(error)})
                readable = False
            else:
                for item, rows in enumerate(np.arange(len(shard)).reshape(-1, per_item)):
                    name = f"{prefix}{target.item} {done + item}"
                    record(name, item_faults, source, first + item, name, shard.take(rows))
                    items += 1
                    if progress:
                        progress(split.name, done + item + 1, len(split) // per_item)
            done += count
    if readable:
        record(FILE_NAME, _manifest_faults, store, kind, per_item)
    if readable and not blind:
        record(FILE_NAME, verifier.manifest_faults)
    if readable and "classes_by_test" in store.manifest["summary"]:
        record(FILE_NAME, second.class_faults, store.splits[MAIN].read_shard(0).take(range(target.classes)))
    if isinstance(store, Upload):
        record(UPLOAD_INDEX, _table_faults, store, target)
    return {
        "ok": not failures,
        "name": store.name,
        "digest": store.manifest["digest"],
        "checked": {f"{target.item}s": items},
        "claims": [
            *kind.claims,
            *second.statement(),
            *(
                f"the values of {given.name}" + " (its file has changed)" * (given.sha256 != entry["sha256"])
                for entry, given in functions
            ),
            "checksums, counts and digest",
        ],
        "checked_twice": second.checked,
        "unchecked": [claim for entry, claim in claimed if all(entry is not other for other, _ in functions)],
        "blind": blind,
        "failures": failures,
        "advice": [FIRST_ROUNDS_NOTE] if failures and has_first_rounds(store.manifest) else [],
    }


def _verify_published(name: str) -> Json:
    """Verify a published benchmark. Its files store no claims of ours, so only their hashes are checked."""
    data = read_published(name)
    claims = [f"the published SHA-256 of {file.name}" for file in files_of(name)] or ["nothing, as it is generated"]
    claims[-1] += f" (expgen audit {data.name} checks the labels and what the graphs test)"
    identity = {"name": data.name, "digest": data.digest, "checked": {"graphs": len(data)}}
    return {"ok": True, **identity, "claims": claims, "unchecked": [], "blind": [], "failures": [], "advice": []}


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


def _table_faults(store: Upload, target: Target) -> Faults:
    for table, graphs, ids in store.tables.values():
        if table.blind:
            if graphs.graph_data or graphs.node_data.keys() - {target.ranks}:
                yield "blind", f"{table.file} holds more than a model's input"
            continue
        source, positions = origin(ids)
        rule = target.division.standard_split(positions) if source == MAIN else {source: positions}
        if len(rule.get(table.split, ())) != len(ids):
            yield "splits", f"{table.file} holds graphs of another split"
        if target.paired and not np.array_equal(graphs.graph_data["pair_id"], positions // 2):
            yield "pair_id", f"in {table.file} it is not half the graph's position"


def _manifest_faults(store: Store, kind: Kind, per_item: int) -> Faults:
    manifest = store.manifest
    if manifest["checksum"] != checksum(manifest):
        yield "checksum", "the manifest was changed after it was written"
    if (digest := store.computed_digest()) != manifest["digest"]:
        yield "digest", f"the graphs have the digest {digest}"
    whole, by_split = ({}, kind.split_summaries(store)) if store.blind else kind.summaries(store)
    reports = [("the dataset", whole, manifest["summary"])]
    reports += [(name, counts, store.splits[name].entry["summary"]) for name, counts in by_split.items()]
    for owner, counts, reported in reports:
        for name, value in counts.items():
            if reported.get(name) != value:
                yield "counts", f"{name} of {owner} is {value}, not {reported.get(name)}"
    searches = [
        (split, split.entry["summary"]["search"])
        for split in store.splits.values()
        if "search" in split.entry["summary"]
    ]
    kept: Counter[str] = Counter()
    for split, search in searches:
        kept[search["stream"]] += len(split) // per_item
    for split, search in searches:
        if search["candidates"] != kept[search["stream"]] + sum(search["rejected"].values()):
            yield "counts", f"the candidates of {split.name} are not those kept plus those rejected"

"""The checks of `verify` that concern a whole dataset or upload, and not one graph or pair."""

from collections import Counter

import numpy as np

from expgen.graphs.splits import MAIN
from expgen.store.manifest import checksum
from expgen.store.reader import Store
from expgen.store.summary import split_summary
from expgen.store.upload import Upload, origin
from expgen.target import Target
from expgen.tasks.mechanism.kind import Kind, stored_target
from expgen.tasks.mechanism.target_faults import target_faults
from expgen.tasks.mechanism.verifier import Faults
from expgen.version import VERSION


def table_faults(store: Upload, target: Target) -> Faults:
    for table, graphs, ids in store.tables.values():
        if table.blind:
            if graphs.graph_data or graphs.data_per("link") or graphs.node_data.keys() - {target.ranks}:
                yield "blind", f"{table.file} holds more than a model's input"
            continue
        source, positions = origin(ids)
        rule = target.division.standard_split(positions) if source == MAIN else {source: positions}
        if len(rule.get(table.split, ())) != len(ids):
            yield "splits", f"{table.file} holds graphs of another split"
        if target.paired and not np.array_equal(graphs.graph_data["pair_id"], positions // 2):
            yield "pair_id", f"in {table.file} it is not half the graph's position"


def manifest_faults(store: Store, kind: Kind, target: Target) -> Faults:
    manifest, per_item = store.manifest, target.graphs_per_item
    yield from (("target", fault) for fault in target_faults(target, manifest["arrays"]))
    if "target" in manifest:  # which the manifests of earlier releases lack
        expected = kind.described(manifest)
        if stored_target(manifest) != stored_target(expected):
            yield "target", "it is not what the options call for"
        # A later release may word its descriptions otherwise.
        if manifest.get("written_by") == VERSION and manifest["about"] != expected["about"]:
            yield "about", "it is not what the options call for"
    if manifest["checksum"] != checksum(manifest):
        yield "checksum", "the manifest was changed after it was written"
    digest = store.computed_digest()
    if digest != manifest["digest"]:
        yield "digest", f"the graphs have the digest {digest}"
    if store.blind:
        whole = {}
        by_split = {name: split_summary(split.shards(), target) for name, split in store.splits.items()}
    else:
        whole = kind.summary(store)
        by_split = kind.split_summaries(store)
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

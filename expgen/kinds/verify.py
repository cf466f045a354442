"""Recomputing a stored dataset's claims from its graphs alone, by a second method wherever one exists."""

from dataclasses import asdict, dataclass

import numpy as np

from expgen.engine.run import Progress
from expgen.errors import ExpgenError
from expgen.graphs.statistics import bias_report, cheap_statistics
from expgen.kinds.formula_pairs.verify import PairChecks
from expgen.kinds.node_tasks.certify import RATE_TOLERANCE
from expgen.kinds.node_tasks.verify import Faults, FormulaChecks, NodeTaskChecks
from expgen.store import manifest as manifest_format
from expgen.store.manifest import FILE_NAME, GRAPHS, NODE_TASK, PAIRS, Json
from expgen.store.reader import PathLike, Split, Store
from expgen.store.summary import split_counts

_CLAIMS = {
    PAIRS: [
        "labels (second solver)",
        "WL levels",
        "planarity and connectedness where claimed",
        "cores",
        "no repeats",
    ],
    NODE_TASK: ["regularity", "labels", "no isomorphic repeats"],
    GRAPHS: ["labels (second solver)"],
}


@dataclass(frozen=True)
class Failure:
    where: str
    claim: str
    detail: str


def verify(root: PathLike, progress: Progress | None = None) -> Json:
    store = Store(root, check_checksum=False)
    checks = (
        PairChecks()
        if store.kind == PAIRS
        else (NodeTaskChecks if store.kind == NODE_TASK else FormulaChecks)(store.manifest)
    )
    noun, per_item = ("pair", 2) if store.kind == PAIRS else ("graph", 1)
    failures, readable, items = [], True, 0
    for split in store.splits.values():
        prefix, first = f"{split.name} " if len(store.splits) > 1 else "", 0
        for number, entry in enumerate(split.entry["shards"]):
            try:
                shard = split.read_shard(number)
            except ExpgenError as error:
                failures.append(Failure(entry["file"], "shard", str(error)))
                readable = False
            else:
                check = checks.for_shard(shard, split)
                for item in range(len(shard) // per_item):
                    where = f"{prefix}{noun} {first + item}"
                    failures += [Failure(where, *fault) for fault in _guarded(check(item, where))]
                    items += 1
                    if progress:
                        progress(split.name, first + item + 1, len(split) // per_item)
            first += entry["graphs"] // per_item
    if readable:
        failures += [Failure(FILE_NAME, *fault) for fault in _manifest_faults(store)]
    return {
        "ok": not failures,
        "name": store.manifest["name"],
        "digest": store.manifest["digest"],
        "checked": {f"{noun}s": items},
        "claims": [*_CLAIMS[store.kind], "checksums, counts and digest"],
        "failures": [asdict(failure) for failure in failures],
    }


def _guarded(faults: Faults) -> Faults:
    try:
        yield from faults
    except ExpgenError as error:
        yield "well formed", str(error)


def _bias(split: Split) -> Json:
    tables = map(cheap_statistics, split.shards())
    return bias_report(np.sum([np.sign(t[::2] - t[1::2]).sum(axis=0) for t in tables], axis=0), len(split) // 2)


def _manifest_faults(store: Store) -> Faults:
    manifest = store.manifest
    if manifest["checksum"] != manifest_format.checksum(manifest):
        yield "checksum", "the manifest was changed after it was written"
    if (digest := store.computed_digest()) != manifest["digest"]:
        yield "digest", f"the graphs have the digest {digest}"
    rate, cores = manifest["options"].get("positive_rate"), set()
    for split in store.splits.values():
        counts, split_cores = split_counts(store.kind, split)
        cores |= split_cores
        for name, value in counts.items():
            if split.entry["summary"].get(name) != value:
                yield "counts", f"{name} of {split.name} is {value}, not {split.entry['summary'].get(name)}"
        if "bias" in split.entry["summary"] and (bias := _bias(split)) != split.entry["summary"]["bias"]:
            yield "bias", f"in {split.name}, {bias['worst_statistic']} orders {bias['worst_share']:.1%} of pairs"
        nodes = sum(counts["labels"].values())
        if rate is not None and abs(counts["labels"].get("1", 0) - rate * nodes) > max(1.5, RATE_TOLERANCE * nodes):
            yield "positive rate", f"{split.name} is more than a point from {rate}"
    if store.kind == PAIRS and len(cores) != manifest["summary"].get("distinct_cores"):
        yield "counts", f"there are {len(cores)} distinct cores"

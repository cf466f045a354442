"""Recomputing a stored dataset's claims from its graphs alone, by a second method wherever one exists."""

from collections import Counter
from collections.abc import Callable

from expgen.engine.run import Progress
from expgen.errors import ExpgenError
from expgen.files import PathLike
from expgen.kinds import KINDS
from expgen.kinds.base import Faults, Kind
from expgen.kinds.loading import open_dataset
from expgen.store.manifest import FILE_NAME, Json, checksum
from expgen.store.reader import Store

# What reading a field of the wrong shape raises. Our own errors are ValueErrors.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


def verify(root: PathLike, progress: Progress | None = None) -> Json:
    store = open_dataset(root, check_checksum=False)
    kind = KINDS[store.kind]
    try:
        verifier = kind.verifier(store.manifest)
    except _MALFORMED as error:
        raise ExpgenError(f"{store.path / FILE_NAME} is damaged: its options are not valid ({error})") from None
    failures: list[Json] = []

    def record(where: str, check: Callable[..., Faults], *arguments: object) -> None:
        try:
            for claim, detail in check(*arguments):
                failures.append({"where": where, "claim": claim, "detail": detail})
        except _MALFORMED as error:
            failures.append({"where": where, "claim": "well formed", "detail": str(error)})

    readable, items = True, 0
    for split in store.splits.values():
        prefix, first = f"{split.name} " if len(store.splits) > 1 else "", 0
        for number, entry in enumerate(split.entry["shards"]):
            count = entry["graphs"] // kind.graphs_per_item
            try:
                check = verifier.shard_checks(split.name, split.read_shard(number), first)
            except ExpgenError as error:
                failures.append({"where": entry["file"], "claim": "shard", "detail": str(error)})
                readable = False
            else:
                for item in range(count):
                    where = f"{prefix}{kind.noun} {first + item}"
                    record(where, check, item, where)
                    items += 1
                    if progress:
                        progress(split.name, first + item + 1, len(split) // kind.graphs_per_item)
            first += count
    if readable:
        record(FILE_NAME, _manifest_faults, store, kind)
        record(FILE_NAME, verifier.manifest_faults)
    return {
        "ok": not failures,
        "name": store.name,
        "digest": store.manifest["digest"],
        "checked": {f"{kind.noun}s": items},
        "claims": [*kind.claims, "checksums, counts and digest"],
        "failures": failures,
    }


def _manifest_faults(store: Store, kind: Kind) -> Faults:
    manifest = store.manifest
    if manifest["checksum"] != checksum(manifest):
        yield "checksum", "the manifest was changed after it was written"
    if (digest := store.computed_digest()) != manifest["digest"]:
        yield "digest", f"the graphs have the digest {digest}"
    whole, by_split = kind.summaries(store)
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
        kept[search["stream"]] += len(split) // kind.graphs_per_item
    for split, search in searches:
        if search["candidates"] != kept[search["stream"]] + sum(search["rejected"].values()):
            yield "counts", f"the candidates of {split.name} are not those kept plus those rejected"

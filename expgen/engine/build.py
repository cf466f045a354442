"""Building the requested dataset in a folder, unless the folder holds it already or holds another dataset."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from expgen.engine.run import ExhaustedError, SearchRunner
from expgen.engine.search import Search
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import FILE_NAME, Json, NewerFormatError, public_name, read_manifest
from expgen.store.reader import Split, Store
from expgen.store.shard import content_digest
from expgen.store.writer import Writer, locked, require_ours
from expgen.support.errors import ExpgenError, OptionError, TooLargeError
from expgen.support.files import PathLike
from expgen.version import VERSION, code_digest
from expgen.wl.invariant import Invariant
from expgen.wl.separation import is_certified

Summaries = Callable[[Store], tuple[Json, dict[str, Json]]]
"""A function that returns the summary of a whole dataset, and the summary of each split."""


class Plan:
    """A checked request for a dataset."""

    @property
    def default_folder(self) -> str:
        raise NotImplementedError

    @property
    def invariant(self) -> Invariant | None:
        """The author's own function, under which the pairs must be equivalent."""
        return None

    @property
    def has_user_proposer(self) -> bool:
        """Whether a user's function proposes the items. Only a whole new run can show what that function gives now."""
        return False

    def invariant_fault(self, shards: Iterable[GraphSet]) -> str | None:
        """Check stored pairs against the user's function, which may have changed although its own file has not."""
        if self.invariant is None:
            return None
        for shard in shards:
            for row in range(0, len(shard), 2):
                if is_certified(shard, row) and (fault := self.invariant.fault(shard[row], shard[row + 1])):
                    return f"one of its pairs is now {fault}"
        return None

    def header(self) -> Json:
        """The part of the manifest that the request decides: kind, name, recipe, options and so on."""
        raise NotImplementedError

    def split_table(self) -> list[tuple[str, int, str]]:
        """Each split's name, its number of graphs, and the name of the search that fills it."""
        raise NotImplementedError

    def searches(self, runner: SearchRunner) -> Iterable[Search]:
        raise NotImplementedError

    def fill(self, runner: SearchRunner, writer: Writer, journal: Json) -> list[Json]:
        """Write the shards, given the saved progress, and return the manifest's splits."""
        splits = []
        for search in self.searches(runner):
            entry = runner.store(search, writer, journal)
            tally = {"stream": search.name, "candidates": entry["candidates"], "rejected": entry["rejected"]}
            splits += [
                {
                    "name": name,
                    "graphs": search.items_per_split * search.graphs_per_item,
                    "summary": {"search": tally, **search.selector.summary()},
                    "shards": entry["shards"][name],
                }
                for name in search.splits
            ]
        return splits


@dataclass(frozen=True)
class MadeDataset:
    """A dataset on disk. The object can be used wherever its path is expected."""

    path: Path
    manifest: Json
    up_to_date: bool  # it was there already, and nothing was written

    @property
    def digest(self) -> str:
        return str(self.manifest["digest"])

    @property
    def name(self) -> str:
        return public_name(self.manifest)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __repr__(self) -> str:
        return f"MadeDataset(path={str(self.path)!r}, name={self.name!r}, digest={self.digest!r})"


def build(out: PathLike, plan: Plan, runner: SearchRunner, summaries: Summaries, force: bool) -> MadeDataset:
    root, header = Path(out).expanduser(), plan.header()
    header["name"] = public_name(header)
    # Looking before locking lets a finished dataset be opened in a read-only folder.
    leftovers = (root / ".partial").exists() and os.access(root, os.W_OK)
    if (existing := _existing(root, header, force)) and not leftovers:
        return _confirmed(existing, plan, runner)
    with locked(root) as writer:
        if existing := _existing(root, header, force):
            writer.sweep_if_finished(_request(header))
            return _confirmed(existing, plan, runner)
        try:
            journal = writer.begin(_request(header))
            if journal and (plan.has_user_proposer or plan.invariant_fault(_shards_so_far(root, header, journal))):
                journal = writer.begin(_request(header), resume=False)
            with closing(runner.workers):
                splits = plan.fill(runner, writer, journal)
        except (ExhaustedError, OptionError, TooLargeError):
            writer.sweep()
            raise
        except BrokenExecutor as error:
            raise ExpgenError(f"{error}: run the same command again to resume") from None
        except BaseException:
            writer.sweep_if_empty()
            raise
        manifest = header | {"written_by": VERSION, "splits": splits}
        store = Store(root, manifest)
        whole, by_split = summaries(store)
        for split in splits:
            split["summary"] |= by_split[split["name"]]
        writer.commit(manifest | {"summary": whole, "digest": store.computed_digest()})
        return MadeDataset(root, read_manifest(root), up_to_date=False)


def _shards_so_far(root: Path, header: Json, journal: Json) -> Iterator[GraphSet]:
    for entry in journal.values():
        for name, shards in entry["shards"].items():
            yield from Split(root, {"name": name, "shards": shards}, header["arrays"]).shards()


def _confirmed(existing: MadeDataset, plan: Plan, runner: SearchRunner) -> MadeDataset:
    """Return a dataset that was there already, after checking all of it against any code of the user's."""
    store = Store(existing.path)
    if plan.has_user_proposer:
        with closing(runner.workers):
            again = ((search.name, runner.shards(search)) for search in plan.searches(runner))
            is_same = content_digest(store.kind, again) == existing.digest
        fault = None if is_same else "your function now gives other graphs"
    else:
        fault = plan.invariant_fault(shard for split in store.splits.values() for shard in split.shards())
    if fault:
        raise ExpgenError(f"{existing.path} is out of date, because {fault}: use --force to make the dataset again")
    return existing


def _request(header: Json) -> Json:
    # A journal holds keys that only these versions are sure to compute alike.
    return header | {"versions": [code_digest(), version("igraph")]}


def _existing(root: Path, header: Json, force: bool) -> MadeDataset | None:
    require_ours(root)
    if not (root / FILE_NAME).exists():
        return None
    try:
        store = Store(root)
        changes = _changes(store.manifest, header)
        if not force and not changes:
            for split in store.splits.values():
                for _ in split.shards():
                    pass
    except NewerFormatError:
        raise
    except ExpgenError as error:
        if force:
            return None
        raise ExpgenError(f"{error}; --force builds it again") from None
    if force:
        return None
    if changes:
        raise ExpgenError(
            f"{root} holds a dataset made with other options ({changes}): use --force to replace it, or another --out"
        )
    return MadeDataset(root, store.manifest, up_to_date=True)


def _changes(stored: Json, header: Json) -> str:
    if stored["recipe"]["name"] != header["recipe"]["name"]:
        return f"it is {public_name(stored)}"
    if stored["recipe"] != header["recipe"]:
        return f"recipe_version is {stored['recipe']['version']}, not {header['recipe']['version']}"
    old, new = stored["options"], header["options"]
    return ", ".join(
        f"{name} differs" if name in ("seed", "files") else f"{name} is {old.get(name)}, not {new.get(name)}"
        for name in sorted(old | new)
        if old.get(name) != new.get(name)
    )

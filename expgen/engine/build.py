"""Building the requested dataset in a folder, unless the folder holds it already or holds another dataset."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from expgen.engine.run import ExhaustedError, SearchRunner
from expgen.engine.search import Search
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import FILE_NAME, Json, NewerFormatError, public_name, read_manifest, stored_legend
from expgen.store.reader import Split, Store
from expgen.store.writer import Writer, locked, require_ours
from expgen.support.errors import ExpgenError, OptionError, TooLargeError
from expgen.support.files import PathLike
from expgen.version import VERSION, code_digest

Completion = Callable[[Store], Json]
"""A function that returns a new dataset's manifest with its summaries and its description."""


class Plan:
    """A checked request for a dataset."""

    @property
    def default_folder(self) -> str:
        raise NotImplementedError

    @property
    def has_user_proposer(self) -> bool:
        """Whether a user's function proposes the items. Only a whole new run can show what that function gives now."""
        return False

    def staleness(self, shards: Iterable[GraphSet], manifest: Json | None) -> str | None:
        """Check stored graphs against the user's code, which may have changed although its own file has not.

        Return what no longer holds. Without a manifest, the shards are those of an unfinished run.
        """
        return None

    def changed_declaration(self, manifest: Json) -> str | None:
        """Return what the user now declares otherwise than a stored dataset says, beside its options."""
        return None

    def finished(self, store: Store, writer: Writer) -> Json:
        """Return the manifest, with whatever can be settled only once all the shards are written."""
        return store.manifest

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
                    "graphs": entry["kept"] // len(search.splits) * search.graphs_per_item,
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


def build(out: PathLike, plan: Plan, runner: SearchRunner, completed: Completion, force: bool) -> MadeDataset:
    root, header = Path(out).expanduser(), plan.header()
    header["name"] = public_name(header)
    # Looking before locking lets a finished dataset be opened in a read-only folder.
    leftovers = (root / ".partial").exists() and os.access(root, os.W_OK)
    existing = _existing(root, header, force)
    if existing and not leftovers:
        return _confirmed(existing, plan, runner, completed)
    with locked(root) as writer:
        if existing := _existing(root, header, force):
            writer.sweep_if_finished(_request(header))
            return _confirmed(existing, plan, runner, completed)
        try:
            journal = writer.begin(_request(header))
            if journal and (plan.has_user_proposer or plan.staleness(_shards_so_far(root, header, journal), None)):
                journal = writer.begin(_request(header), resume=False)
            with closing(runner.workers):
                splits = plan.fill(runner, writer, journal)
            manifest = plan.finished(Store(root, header | {"written_by": VERSION, "splits": splits}), writer)
        except (ExhaustedError, OptionError, TooLargeError):
            writer.sweep()
            raise
        except BrokenExecutor as error:
            raise ExpgenError(f"{error}: run the same command again to resume") from None
        except BaseException:
            writer.sweep_if_empty()
            raise
        store = Store(root, manifest)
        writer.commit(completed(store) | {"digest": store.computed_digest()})
        return MadeDataset(root, read_manifest(root), up_to_date=False)


def _shards_so_far(root: Path, header: Json, journal: Json) -> Iterator[GraphSet]:
    for entry in journal.values():
        for name, shards in entry["shards"].items():
            yield from Split(root, {"name": name, "shards": shards}, header["arrays"]).shards()


def _confirmed(existing: MadeDataset, plan: Plan, runner: SearchRunner, completed: Completion) -> MadeDataset:
    """Return a dataset that was there already, after checking all of it against any code of the user's."""
    fault = plan.changed_declaration(existing.manifest)
    if not fault and plan.has_user_proposer:
        with tempfile.TemporaryDirectory() as folder:
            again = build(folder, plan, runner, completed, force=False).manifest
        manifests = again, existing.manifest
        names = [(manifest.get("target", {}).get("class_names", []), stored_legend(manifest)) for manifest in manifests]
        is_same = again["digest"] == existing.digest and names[0] == names[1]
        fault = None if is_same else "your functions now give other graphs or labels"
    elif not fault:
        splits = Store(existing.path).splits.values()
        fault = plan.staleness((shard for split in splits for shard in split.shards()), existing.manifest)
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
        return f"its recipe has the version {stored['recipe']['version']}, not {header['recipe']['version']}"
    old, new = stored["options"], header["options"]
    return ", ".join(
        f"{name} differs" if name in ("seed", "files") else f"{name} is {old.get(name)}, not {new.get(name)}"
        for name in sorted(old | new)
        if old.get(name) != new.get(name)
    )

"""Building the requested dataset in a folder, unless the folder holds it already or holds another dataset."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from expgen.engine.run import ExhaustedError, Runner
from expgen.engine.search import Search
from expgen.errors import ExpgenError, OptionError, TooLargeError
from expgen.files import PathLike
from expgen.store.manifest import FILE_NAME, Json, NewerFormatError, public_name, read_manifest
from expgen.store.reader import Store
from expgen.store.writer import Writer, locked, require_ours
from expgen.version import VERSION
from expgen.wl.invariant import Invariant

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

    def header(self) -> Json:
        """The part of the manifest that the request decides: kind, name, recipe, options and so on."""
        raise NotImplementedError

    def split_table(self) -> list[tuple[str, int, str]]:
        """Each split's name, its number of graphs, and the name of the search that fills it."""
        raise NotImplementedError

    def searches(self, runner: Runner) -> Iterable[Search]:
        raise NotImplementedError

    def fill(self, runner: Runner, writer: Writer, journal: Json) -> list[Json]:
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


def build(out: PathLike, plan: Plan, runner: Runner, summaries: Summaries, force: bool) -> MadeDataset:
    root, header = Path(out).expanduser(), plan.header()
    header["name"] = public_name(header)
    # Looking before locking lets a finished dataset be opened in a read-only folder.
    leftovers = (root / ".partial").exists() and os.access(root, os.W_OK)
    if (existing := _existing(root, header, force)) and not leftovers:
        return existing
    with locked(root) as writer:
        if existing := _existing(root, header, force):
            writer.sweep_if_finished(_request(header))
            return existing
        try:
            with closing(runner.workers):
                splits = plan.fill(runner, writer, writer.begin(_request(header)))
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


def _request(header: Json) -> Json:
    # A journal holds keys that only these versions are sure to compute alike.
    return header | {"versions": [VERSION, version("igraph")]}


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

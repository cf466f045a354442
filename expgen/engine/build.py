"""From a request to a finished dataset in a folder: up to date already, refused, resumed or built."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from expgen.engine.run import ExhaustedError, Runner
from expgen.engine.search import Search
from expgen.errors import ExpgenError, OptionError, TooLargeError
from expgen.store.manifest import FILE_NAME, Json, NewerFormatError, read_manifest
from expgen.store.reader import PathLike, Store
from expgen.store.summary import summarise
from expgen.store.writer import Writer, locked, require_ours
from expgen.version import VERSION

Fill = Callable[[Writer, Json], list[Json]]
"""Writes the shards, given the saved progress, and returns the manifest's splits."""


@dataclass(frozen=True)
class MadeDataset:
    """A dataset on disk. It can stand in for its own path."""

    path: Path
    manifest: Json
    up_to_date: bool  # it was there already, and nothing was written

    @property
    def digest(self) -> str:
        return str(self.manifest["digest"])

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __repr__(self) -> str:
        return f"MadeDataset(path={str(self.path)!r}, name={self.manifest['name']!r}, digest={self.digest!r})"


def build(out: PathLike, header: Json, fill: Fill, force: bool) -> MadeDataset:
    """`header` is the part of the manifest that the request decides: kind, name, recipe, options and so on."""
    root = Path(out).expanduser()
    # Looking before locking lets a finished dataset be opened in a read-only folder.
    leftovers = (root / ".partial").exists() and os.access(root, os.W_OK)
    if (existing := _existing(root, header, force)) and not leftovers:
        return existing
    with locked(root) as writer:
        if existing := _existing(root, header, force):
            writer.sweep_if_finished(_request(header))
            return existing
        try:
            splits = fill(writer, writer.begin(_request(header)))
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
        writer.commit(manifest | {"summary": summarise(store), "digest": store.computed_digest()})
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
    if stored["recipe"] != header["recipe"]:
        return f"it is {stored['name']}"
    old, new = stored["options"], header["options"]
    return ", ".join(
        f"{name} differ" if isinstance(new.get(name), list) else f"{name} is {old.get(name)}, not {new.get(name)}"
        for name in sorted(old | new)
        if old.get(name) != new.get(name)
    )


def from_searches(runner: Runner, searches: Iterable[Search]) -> Fill:
    def fill(writer: Writer, journal: Json) -> list[Json]:
        splits = []
        for search in searches:
            entry = runner.store(search, writer, journal)
            found = {"stream": search.name, "candidates": entry["candidates"], "rejected": entry["rejected"]}
            splits += [
                {
                    "name": name,
                    "graphs": search.items_per_split * search.graphs_per_item,
                    "summary": {"search": found, **search.selector.summary()},
                    "shards": entry["shards"][name],
                }
                for name in search.splits
            ]
        return splits

    return fill

"""Writing a dataset in another tool's format, without overwriting anything unasked."""

import re
from pathlib import Path

from expgen.errors import ExpgenError, OptionError, one_of
from expgen.files import save, writing_to
from expgen.formats import FORMATS, adjacency_text, graphsat
from expgen.formats.base import Export
from expgen.formats.collection import Collection
from expgen.store.reader import holds_dataset

WRITERS = {name: entry.write for name, entry in FORMATS.items() if entry.write}


def default_name(source: Path) -> str:
    whole = source.resolve()
    stem = whole.name if whole.is_dir() else whole.name.partition(".")[0]
    return re.sub(r"[^\w-]+", "_", stem).lstrip("-") or "graphs"


def export(data: Collection, format: str, out: Path, name: str, force: bool = False) -> Export:
    """Files that are there already and differ are replaced only with `force`."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise OptionError(f"--name must be a plain file name, not {name!r}")
    if holds_dataset(out):
        raise ExpgenError(f"{out} is a dataset's own folder: choose another --out")
    with writing_to(out):
        result = WRITERS[one_of("--format", format, WRITERS)](data, name, out)
        for relative, content in result.files.items():
            path = out / relative
            if path.exists() and not force and not _holds(path, content):
                raise ExpgenError(f"{path} exists already: use --force to replace it, or another --out")
    for relative, content in result.files.items():
        save(out / relative, content)
    for folder in (out / "processed", out / name / "processed"):
        if folder.is_dir():
            result.warnings.append(f"{folder} is stale, and PyG will load it instead of this export: delete it")
    return result


def _holds(path: Path, content: bytes) -> bool:
    """A pickle of tensors has memory addresses in it, so it is compared by its graphs."""
    if path.suffix != ".pkl":
        return path.read_bytes() == content
    try:
        old, new = (adjacency_text.to_bytes(graphsat.parse(data)) for data in (path.read_bytes(), content))
    except ExpgenError:
        return False
    return old == new

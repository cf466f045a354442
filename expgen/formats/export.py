"""Writing a dataset in another tool's format, a part at a time, without overwriting anything unasked."""

import filecmp
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from expgen.dataset import Dataset
from expgen.formats import FORMATS
from expgen.formats.base import Export
from expgen.formats.item_tables import item_tables
from expgen.store.reader import holds_dataset
from expgen.support.errors import ExpgenError, OptionError, one_of
from expgen.support.files import writing_to

WRITERS = {name: entry.write for name, entry in FORMATS.items() if entry.write}


def default_name(source: Path) -> str:
    whole = source.resolve()
    stem = whole.name if whole.is_dir() else whole.name.partition(".")[0]
    return re.sub(r"[^\w-]+", "_", stem).lstrip("-") or "graphs"


def export(data: Dataset, format: str, out: Path, name: str, force: bool = False) -> Export:
    """Write the files in a scratch folder, and then move them to `out`. Only `force` replaces a file that differs."""
    write = WRITERS[one_of("--format", format, WRITERS)]
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise OptionError(f"--name must be a plain file name, not {name!r}")
    if holds_dataset(out):
        raise ExpgenError(f"{out} is a dataset's own folder: choose another --out")
    legend = data.target.legend
    lost = [] if FORMATS[format].holds_arcs else legend.features + ["named node types"] * bool(legend.nodes.names)
    if lost:
        raise ExpgenError(f"--format {format} cannot hold the {' and the '.join(lost)} of {data.name}: use --format tu")
    if names := data.target.class_names:
        data = data.with_graphs(data.target.with_original_labels(data.graphs))
    result, created = Export(name, out), not out.exists()
    try:
        with writing_to(out):
            out.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=out) as scratch:
                for relative, content in chain(write(data, result), item_tables(data, result)):
                    path = Path(scratch, relative)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("ab") as file:
                        file.write(content)
                _clear_processed(Path(scratch), out, force)
                _move(Path(scratch), out, force)
    finally:
        if created:
            with suppress(OSError):  # it is empty only after a refusal
                out.rmdir()
    if any(isinstance(name, str) for name in names):
        result.warn(f"the classes are written as numbers from 0, which stand for {', '.join(map(str, names))}")
    if data.target.node_labels and format != "tu":
        result.warn(f"{data.target.node_labels} is left out: --format tu keeps it")
    return result


def _clear_processed(scratch: Path, out: Path, force: bool) -> None:
    """Delete or refuse PyG's copy of earlier graphs beside raw/, which PyG would load in place of this export."""
    roots = [out, *(out / raw.parent.relative_to(scratch) for raw in scratch.glob("*/raw"))]
    for folder in (folder for root in roots for folder in (root / "processed", root / "processed_cleaned")):
        if folder.is_dir() and not force:
            raise ExpgenError(
                f"PyG would load the old graphs in {folder}: use --force to delete them, or another --out"
            )
        for path in folder.glob("*.pt"):
            path.unlink()
        with suppress(OSError):  # it may hold other files, which are the user's
            folder.rmdir()


def _files(folder: Path, within: str = "") -> Iterator[str]:
    """Yield the paths of a folder's files one at a time, since there can be millions."""
    with os.scandir(folder / within) as entries:
        for entry in entries:
            relative = os.path.join(within, entry.name)
            yield from _files(folder, relative) if entry.is_dir() else [relative]


def _move(scratch: Path, out: Path, force: bool) -> None:
    protected = [] if force else _files(scratch)
    for relative in protected:
        # A pickle of tensors has memory addresses in it, so the text file of the same graphs speaks for it.
        compared = relative.replace("GRAPHSAT.pkl", "GRAPHSAT.txt")
        same = (out / compared).is_file() and filecmp.cmp(scratch / compared, out / compared, shallow=False)
        if (out / relative).exists() and not same:
            raise ExpgenError(f"{out / relative} exists already: use --force to replace it, or another --out")
    while next(_files(scratch), None):  # a listing may miss entries while others are being removed
        for relative in _files(scratch):
            (out / relative).parent.mkdir(parents=True, exist_ok=True)
            os.replace(scratch / relative, out / relative)

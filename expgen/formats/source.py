"""Getting from a path to clean bytes, within stated limits. Every reader starts here."""

import io
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import webencodings

from expgen.support.errors import ExpgenError

MAX_BYTES = 2**28
MAX_NODES = 50_000_000

_WIDE_OR_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000\uff01-\uff5e]")

log = logging.getLogger("expgen")


class FormatError(ExpgenError):
    """A fault in a file's content. The wrapper that knows the file adds its name."""


def at_line(number: int, problem: str) -> FormatError:
    return FormatError(f"line {number}: {problem}")


def quoted(token: bytes) -> str:
    return repr(token[:30].decode(errors="replace")) + ("..." if len(token) > 30 else "")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise ExpgenError(f"{path}: {error}") from None


def plain_name(path: Path) -> str:
    return re.sub(r"\.(gz|bz2|xz|lzma|zst)$", "", path.name, flags=re.IGNORECASE)


def suffix(path: Path) -> str:
    return Path(plain_name(path)).suffix.lower()


def _visible(folder: Path) -> list[Path]:
    """Return the entries that are not hidden, sorted by name. Numbers within a name are sorted by their value."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise ExpgenError(f"cannot read {folder}: {error.strerror}") from None
    return sorted(paths, key=lambda path: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name), path.name))


def files_in(folder: Path) -> list[Path]:
    return [path for path in _visible(folder) if path.is_file()]


def warn_of_skipped(folder: Path, used: Iterable[Path]) -> None:
    names = {path.name for path in used}
    if skipped := [path.name for path in _visible(folder) if path.name not in names]:
        log.warning("skipped in %s: %s", folder, ", ".join(skipped))


def read_bytes(path: Path) -> bytes:
    """The file's content, decompressed if it is compressed, whatever its name."""
    from xopen import xopen

    limit = f"the limit of {MAX_BYTES >> 20} MiB"
    try:
        with path.open("rb") as file:
            stored = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ExpgenError(f"cannot read {path}: {error.strerror}") from None
    if clean_text(stored[:200]).lstrip().startswith(b"version https://git-lfs."):
        raise ExpgenError(f"{path} is a Git LFS pointer, so the file was never downloaded: run git lfs pull")
    if len(stored) > MAX_BYTES:
        raise ExpgenError(f"{path} is over {limit}")
    try:
        # Older SAT collections use .lzma, which has no signature, and which the xz reader also takes.
        with xopen(io.BytesIO(stored), "rb", threads=0, format="xz" if path.suffix == ".lzma" else None) as content:
            data: bytes = content.read(MAX_BYTES + 1)
    except Exception:  # each decompressor has errors of its own
        raise ExpgenError(f"{path} is a damaged or cut-off gzip, bzip2, xz or zstd file") from None
    if len(data) > MAX_BYTES:
        raise ExpgenError(f"{path} expands past {limit}")
    return data


def decoded(data: bytes) -> str:
    """Return the text as its author wrote it, with plain line ends."""
    text: str = webencodings.decode(data, "utf-8", errors="backslashreplace")[0]
    return re.sub(r"\r\r?\n|\r", "\n", text.replace("\ufeff", "").rstrip("\x1a"))


def clean_text(data: bytes) -> bytes:
    """Return the text as UTF-8, with plain spaces, digits and minus signs, and with one spelling of each accent.

    Other characters stay, because 10⁶ is not 106.
    """
    text = unicodedata.normalize("NFC", decoded(data)).replace("\u2212", "-")
    return _WIDE_OR_SPACE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text).encode()


def integers(tokens: list[bytes], line: int) -> list[int]:
    """Read the tokens as whole numbers, which must fit in 32 bits."""
    for token in tokens:
        digits = token[1:] if token[:1] in b"+-" else token
        if not digits.isdigit():
            raise at_line(line, f"{quoted(token)} is not a whole number")
        if len(digits) > 9 and (len(digits) > 10 or int(digits) >= 2**31):
            raise at_line(line, f"{quoted(token)} is over the limit for a number")
    return list(map(int, tokens))


def require_node_count(count: int, line: int) -> None:
    if not 0 <= count <= MAX_NODES:
        raise at_line(line, f"{count:,} nodes is outside the limit of 0 to {MAX_NODES:,} for a file")

"""Getting from a path to clean bytes, within stated limits. Every reader starts here."""

import codecs
import gzip
import zlib
from pathlib import Path

from expgen.errors import ExpgenError

MAX_BYTES = 2**28
MAX_NODES = 50_000_000


class FormatError(ExpgenError):
    """A fault in a file's content. The wrapper that knows the file adds its name."""


def at_line(number: int, problem: str) -> FormatError:
    return FormatError(f"line {number}: {problem}")


def quoted(token: bytes) -> str:
    return repr(token[:30].decode(errors="replace")) + ("..." if len(token) > 30 else "")


def read_bytes(path: Path) -> bytes:
    """The file's content, unzipped if it is gzipped, whatever its name."""
    limit = f"the limit of {MAX_BYTES >> 20} MiB"
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ExpgenError(f"{path} is over {limit}")
        with path.open("rb") as file:
            zipped = file.peek(2)[:2] == b"\x1f\x8b"
            data = (gzip.GzipFile(fileobj=file) if zipped else file).read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise ExpgenError(f"{path} is a damaged or cut-off gzip file") from None
    except OSError as error:
        raise ExpgenError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise ExpgenError(f"{path} expands past {limit}")
    return data


def clean_text(data: bytes) -> bytes:
    """Undo what editors add: byte-order marks, UTF-16, other line ends, no-break spaces, a DOS end mark."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    data = data.replace(codecs.BOM_UTF8, b"").replace(b"\xc2\xa0", b" ").replace("\u2212".encode(), b"-")
    return data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n").rstrip(b"\x1a")


def integers(tokens: list[bytes], line: int) -> list[int]:
    """Whole numbers that fit in 32 bits."""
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

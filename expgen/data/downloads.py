"""Fetching the files of the published benchmarks. expgen ships none of them, because some licences forbid that."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from expgen.support.errors import ExpgenError

HOST = "https://raw.githubusercontent.com"

_TIMEOUT_SECONDS = 30


class File(NamedTuple):
    """A row of published_files.tsv."""

    benchmark: str
    split: str
    name: str  # within the cache, and within $EXPGEN_DATA
    repository: str
    commit: str
    path: str
    licence: str
    size: str
    sha256: str

    @property
    def address(self) -> str:
        return f"{HOST}/{self.repository}/{self.commit}/{self.path}"


FILES = [
    File(*line.split("\t")) for line in Path(__file__).with_name("published_files.tsv").read_text().splitlines()[1:]
]
"""The files of all benchmarks. BREC numbers its pairs in the order of its files here."""


def cache_folder() -> Path:
    import pooch

    return Path(pooch.os_cache("expgen"))


def fetched(file: File) -> Path:
    """Return the path of a published file, after checking its hash.

    The file is taken from $EXPGEN_DATA if it is there. Otherwise it is downloaded into the cache.
    """
    import pooch

    folder = os.environ.get("EXPGEN_DATA")
    own = Path(folder, file.name).expanduser() if folder else None
    if own and own.is_file():
        if pooch.file_hash(own) != file.sha256:
            raise ExpgenError(f"{own} is not the published file: it should be {_identity(file)}, from {file.address}")
        return own
    cached, log = cache_folder() / file.name, pooch.get_logger()
    was_disabled, log.disabled = log.disabled, True
    try:
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        return Path(pooch.retrieve(file.address, file.sha256, cached.name, cached.parent, downloader=downloader))
    except (OSError, ValueError) as error:  # the errors of requests are OSErrors, and a wrong hash is a ValueError
        with suppress(OSError):
            cached.parent.rmdir()
        cause = type(error).__name__ if isinstance(error, OSError) else f"what came is not {_identity(file)}"
        places = f"{cached}, or as {file.name} in the folder that EXPGEN_DATA names"
        raise ExpgenError(f"cannot fetch {file.address} ({cause}): save that file as {places}") from None
    finally:
        log.disabled = was_disabled


def _identity(file: File) -> str:
    return f"{int(file.size):,} bytes with the SHA-256 {file.sha256}"

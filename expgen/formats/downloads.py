"""Other people's published files: where each is, and fetching it. None is shipped, as not all licences allow that."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from expgen.errors import ExpgenError

HOST = "https://raw.githubusercontent.com"

_TIMEOUT_SECONDS = 30


class Repository(NamedTuple):
    name: str
    commit: str
    licence: str


class File(NamedTuple):
    name: str  # within the cache, and within $EXPGEN_DATA
    repository: Repository
    path: str
    size: int
    sha256: str

    @property
    def address(self) -> str:
        return f"{HOST}/{self.repository.name}/{self.repository.commit}/{self.path}"


_BREC = Repository("GraphPKU/BREC", "966b5ed5c27bf6372ea081f90ef8c8b2a3342ebc", "MIT")
_GNN_RNI = Repository("ralphabb/GNN-RNI", "43c69c06462d3a165ba2b532d76cbc045fc767d7", "GPL-3.0")
_MATLANG = Repository("balcilar/gnn-matlang", "0d90cb17056c1599bbd627f9c6cd994b160feadd", "none stated")
_RANDOM_FEATURES = Repository("joisino/random-features", "180e926edd601e10d4b115a0a1722fa7183f7f13", "none stated")

FILES: dict[str, dict[str, File]] = {
    "exp": {
        "all": File(
            "exp/GRAPHSAT.pkl",
            _GNN_RNI,
            "Data/EXP/raw/GRAPHSAT.pkl",
            3_753_385,
            "82f25cfab85e8bf51d518271afc12f45340f8a297d68994259c5b8bb9618ef17",
        )
    },
    "cexp": {
        "all": File(
            "cexp/GRAPHSAT.txt",
            _GNN_RNI,
            "Data/CEXP/GRAPHSAT.txt",
            744_890,
            "711521591cb429f774cb6864d3fc80ff20e65a1ec14c1874aad9918a3eec332a",
        )
    },
    "csl": {},
    "sr25": {
        "all": File(
            "misc/sr25.g6",
            _MATLANG,
            "dataset/sr25/raw/sr251256.g6",
            780,
            "f55f86eb48cd61c3315c62341cc3a8c59289c58504edb3ab859d7ef2068b9aa4",
        )
    },
    "graph8c": {
        "all": File(
            "misc/graph8c.g6",
            _MATLANG,
            "dataset/graph8c/raw/graph8c.g6",
            77_819,
            "0002354f1ab3344a2706626a037ad15367bf23a2163aa68f552c3a169ca9a036",
        )
    },
    "brec": {
        "basic": File(
            "brec/basic.npy",
            _BREC,
            "customize/Data/raw/basic.npy",
            4_448,
            "adef7f761b803026b515d94172399f5db72fe73859b0e489a1edfaa5874aeec2",
        ),
        "regular": File(
            "brec/regular.npy",
            _BREC,
            "customize/Data/raw/regular.npy",
            1_028,
            "e9e85ff2003f50676e2a2ac7ef70b8ad919598c3042aaf8f5f6f43184bfdc663",
        ),
        "str": File(
            "brec/str.npy",
            _BREC,
            "customize/Data/raw/str.npy",
            40_528,
            "6de58d99b80b7ace4529d17cf8fe3d000b496b3c2a7ab7f59fe3f28f61746d6f",
        ),
        "extension": File(
            "brec/extension.npy",
            _BREC,
            "customize/Data/raw/extension.npy",
            24_128,
            "9b76b59842f997a502a83724daba033d793c5fbc9c2aa758834beb78d2309d4a",
        ),
        "cfi": File(
            "brec/cfi.npy",
            _BREC,
            "customize/Data/raw/cfi.npy",
            651_128,
            "e8d56d7c0a22768da8dfdcaae800bc8dc815fb10b1bf1b52dc7893ed68c4e92f",
        ),
        "4vtx": File(
            "brec/4vtx.npy",
            _BREC,
            "customize/Data/raw/4vtx.npy",
            52_928,
            "a9e593c485f3fa08d3db967d7c545a4f5cf7f417f016c9a77a5c1cc646786cea",
        ),
        "dr": File(
            "brec/dr.npy",
            _BREC,
            "customize/Data/raw/dr.npy",
            13_328,
            "11b861e1439ddee4c58fa04b523e874c25fdbb4ba867f3ac9104711cb3739d89",
        ),
    },
    "triangle": {
        "train": File(
            "triangle/TRIANGLE_train.txt",
            _RANDOM_FEATURES,
            "dataset/TRIANGLE/TRIANGLE_train.txt",
            235_005,
            "29763ca4e5e2b254ae392a5c19b5283fc940efe980312742dc4fa74a14c93943",
        ),
        "test": File(
            "triangle/TRIANGLE_test.txt",
            _RANDOM_FEATURES,
            "dataset/TRIANGLE/TRIANGLE_test.txt",
            235_005,
            "73fea778ff0078643020fdbabaf26b3d7127f326128417663ff949e2a458b0a2",
        ),
        "extrapolation-100": File(
            "triangle/TRIANGLE_EX_test.txt",
            _RANDOM_FEATURES,
            "dataset/TRIANGLE_EX/TRIANGLE_EX_test.txt",
            1_276_005,
            "b74cb487ae315132fa935ab960dc275a242376edeb2444e881eaf9d32ad9fd13",
        ),
    },
}
"""For each dataset, the file of each split. BREC numbers its pairs in this order."""


def fetched(file: File) -> Path:
    """From $EXPGEN_DATA if it is there, or else from the cache, which a download fills. The hash is always checked."""
    import pooch

    if (folder := os.environ.get("EXPGEN_DATA")) and (own := Path(folder, file.name).expanduser()).is_file():
        if pooch.file_hash(own) != file.sha256:
            raise ExpgenError(f"{own} is not the published file: it should be {_identity(file)}, from {file.address}")
        return own
    cached, log = Path(pooch.os_cache("expgen"), file.name), pooch.get_logger()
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
    return f"{file.size:,} bytes with the SHA-256 {file.sha256}"

"""The motif suite, which has a task for each step of the ladder."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from expgen import api
from expgen.data.downloads import cache_folder
from expgen.evaluation.suites import SuiteTask
from expgen.support.errors import ExpgenError
from expgen.tasks.kinds.motifs.patterns import MOTIF_PATTERNS
from expgen.text.terminal import progress_bars

VERSION = 1
PAIRS, SEED = 2400, 0
_QUICK_PAIRS = 96

TASKS = MOTIF_PATTERNS | {"sswl-only": "0-1 0-2 0-6 1-3 1-7 2-4 3-5 4-5 4-6 5-7"}
"""The pattern of each task. lfwl separates the pairs of the task sswl too, but not those of sswl-only."""

DIGESTS = {
    "rwse": "212191e0b5d03c2f8ea6bb520a21fabbba7cb3f7d3412d46b861b8f963f283ec",
    "swl": "96c06847ee5cf7cfee87db1347f18b258bc2274279e5bbead1aad68cbcd3b626",
    "pswl": "f207fdf4f64b7d177ca0924a89b0d2bdcf6662e94fcf7e03d98df13e212ca0ae",
    "gswl": "acfb20701b5539b4eb212813fa917216fe109d4f3e2f94810001959a2e87d39e",
    "sswl": "e55d87a5e7f3d0f3f44fdeffd75777856124da49fc36b1f91fb4e6a35ff913f2",
    "sswl-only": "1b17588415ddb7acb3c38f92b4b419747fb8e8f19a6e3700d13953f9f72fb059",
    "lfwl": "3ffda36f8e327c3625cf28480698a152808325e57dfc4c68e4379a950d15cbec",
    "slfwl": "53cb989c3dc581cc08067c81c9a2694c1327c41ef980f7d1f35219065edccf7d",
    "2-fwl": "1f25f64ee32667a09165cac5c40d2fbf1bcf90d6c13e6eb8b42f42dd13e90ab8",
    "3-fwl": "57e51bf70f54d244c93910e2fcb4589f48c3655f64dfdd4d69cf4076bcf78a12",
}

_FOOTNOTE = (
    f"Version {VERSION} of expgen's motif suite: accuracy on certified test pairs, on which every deterministic model "
    "below the step scores exactly 50%."
)


@contextmanager
def _made(name: str, quick: bool) -> Iterator[Path]:
    """Make a task's dataset on its first use, and keep it in the user's cache."""
    folder = cache_folder() / f"motif-{'quick' if quick else VERSION}" / name
    pairs = _QUICK_PAIRS if quick else PAIRS
    make = partial(api.make_motif, pattern=TASKS[name], unique_cores=True, pairs=pairs, seed=SEED, out=folder)
    with progress_bars() as progress:
        try:
            make(progress=progress)
        except ExpgenError:  # a damaged copy in the cache is nobody's work
            make(progress=progress, force=True)
    yield folder


SUITE = {
    f"motif-{name}": SuiteTask(
        f"Motif {name}", _FOOTNOTE, name, suite="motif", digest=digest, folder=partial(_made, name)
    )
    for name, digest in DIGESTS.items()
}

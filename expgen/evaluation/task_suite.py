"""The suite `tasks`: datasets of `make-task` for the labels that some network learns.

Version 1 of that command's recipe made them at its defaults. The package holds each as a zip file of its folder.
"""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from expgen.evaluation.suites import SuiteTask
from expgen.tasks.labels.built_in import DEFINITIONS

VERSION = 1

DIGESTS = {
    ("connected", "1-wl"): "cafb9bb9046d4decc38f7b2e7a9355b6ee147ec7545370077103abf4e59f0f85",
    ("biconnected", "1-wl"): "c21c95e0cb9a8fb21af129a3fb10f995a7233581f1f60eb99aba2d55e243f272",
    ("has-bridge", "1-wl"): "ab63ca63c57e7cef73f6a5d7285166b2a3fea77630daa92c417dfaf02b87834e",
    ("bipartite", "1-wl"): "e8e273afb2be717afd91917563433a60b581caa91377b91c7a19c37c7906711d",
    ("chordal", "1-wl"): "13a7a2ad7499c712f775ec9fea93ccfcc2ad18f8a790eccf6e3cfd26a13ce6b6",
    ("diameter", "1-wl"): "0a3f93eb393884c46cd79be05c8b7ea800fd874df0ab86b285a2232e27a0802a",
    ("in-triangle", "1-wl"): "8ed92f7f10d13f9bd7115ec5aa306b03f51064c053c7254003a7d328b0e9b42f",
    ("bridge", "1-wl"): "0388517b3d6b2ed3e2468fb2a856a21ead30f0288b9c9031db4e50792f241162",
    ("biconnected", "spd-wl"): "2ffe1b2713a8f56dccec2d049a0444ed70fe16e61d57928bb1e4a44a2b4d270d",
}
"""By the label, and the test under which the pairs are equivalent."""


@contextmanager
def _unpacked(name: str, quick: bool) -> Iterator[Path]:
    archive = Path(__file__).with_name("frozen_tasks") / f"{name}.zip"
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(archive) as files:
        files.extractall(folder)
        yield Path(folder)


def _task(label: str, test: str, digest: str) -> SuiteTask:
    footnote = (
        f"Version {VERSION} of expgen's suite of tasks: accuracy on pairs that are equivalent under {test}, or on "
        f"their certified nodes or links. No deterministic model that {test} bounds scores above 50%."
    )
    if DEFINITIONS[label].per == "link":
        footnote += " On links, that holds for a model that scores a link from its two ends, alike in either order."
    name = label if test == "1-wl" else f"{label}-{test}"
    heading = label if test == "1-wl" else f"{label} under {test}"
    return SuiteTask(heading, footnote, name, suite="tasks", digest=digest, folder=partial(_unpacked, name))


_TASKS = [_task(label, test, digest) for (label, test), digest in DIGESTS.items()]
SUITE = {f"task-{task.source}": task for task in _TASKS}

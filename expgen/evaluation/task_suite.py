"""The suite `tasks`: the datasets that `make-task` makes at its defaults, for the labels that some network learns."""

from functools import partial

from expgen import api
from expgen.evaluation.suites import SuiteTask

VERSION = 1

DIGESTS = {
    ("biconnected", "1-wl"): "x",
    ("has-bridge", "1-wl"): "x",
    ("in-triangle", "1-wl"): "x",
    ("biconnected", "spd-wl"): "x",
}
"""By the label, and the test under which the pairs are equivalent."""


def _task(label: str, test: str, digest: str) -> SuiteTask:
    footnote = (
        f"Version {VERSION} of expgen's suite of tasks: accuracy on pairs that are equivalent under {test}, or on "
        f"their certified nodes or links. No deterministic model that {test} bounds scores above 50%."
    )
    return SuiteTask(
        label if test == "1-wl" else f"{label} under {test}",
        footnote,
        label if test == "1-wl" else f"{label}-{test}",
        suite="tasks",
        version=VERSION,
        digest=digest,
        make=partial(api.make_task, label, equivalent_under=test),
    )


_TASKS = [_task(label, test, digest) for (label, test), digest in DIGESTS.items()]
SUITE = {f"task-{task.source}": task for task in _TASKS}

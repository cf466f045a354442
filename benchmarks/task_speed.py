"""Time `make-task` at its defaults against an earlier commit: python benchmarks/task_speed.py COMMIT LABEL ...

Each side runs in one process. A label is a built-in name, or the name of a function in own_labels.py. The table also
gives what a classifier scores on the cheap and on the held-out statistics of one graph.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from against import run, source_of
from measure import cpu_name, two_digits
from pages import ROOT, WORK

from expgen.data import open as open_data
from expgen.graphs.statistics import cheap_statistics
from expgen.tasks.labels.built_in import DEFINITIONS
from expgen.tasks.mechanism import shortcuts

PAIRS = 2640  # at the defaults, with the larger graphs
OWN = Path(__file__).with_name("own_labels.py").resolve()


def figures(source, label):
    name = label if label in DEFINITIONS else f"{OWN}:{label}"
    cost = run(source, ["make-task", "--label", name, "--jobs", "1", "--out", "made"])
    data = open_data("made")
    scores = []
    for compute in (cheap_statistics, shortcuts.held_out_statistics) if data.target.per == "graph" else ():
        labels, _ = shortcuts.guessed_classes(data.graphs, data.target)
        groups = np.arange(len(labels)) // 2
        scores.append(f"{shortcuts.classifier_scores(compute(data.graphs), labels, groups)['best']:.1%}")
    starts = data.store.manifest["splits"][2]["summary"]["starts"]
    calls = "" if label in DEFINITIONS else two_digits(int(Path("calls.txt").read_text()) / PAIRS)
    return [two_digits(cost.seconds), calls, *(scores or ["", ""]), str(starts)]


def main(commit, *labels):
    WORK.mkdir(parents=True, exist_ok=True)
    sources = source_of(commit), ROOT
    print(f"{cpu_name()}: for {commit} and then now, the seconds, the calls for a pair, the scores, the test starts")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for source in sources:  # this fills the caches of compiled code
            run(source, ["make-task", "--label", "planar", "--pairs", "2", "--out", "made"])
        for label in labels:
            print(
                "|",
                " | ".join([label, *(text for source in sources for text in figures(source, label))]),
                "|",
                flush=True,
            )
        os.chdir(ROOT)


if __name__ == "__main__":
    main(*sys.argv[1:])

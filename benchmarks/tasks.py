"""Measure the table of tasks in docs/results.md: python benchmarks/tasks.py [NETWORK ...] [--on TASK ...]

Each run is a built-in network on the dataset that `make-task` makes at its defaults, on one CPU thread. Runs are kept
in tasks.json, so the table can be measured in several sittings. Delete a line there to measure it again.
"""

import argparse
import json
import os
import time

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

from pages import ROOT, WORK, keep, rewrite

import expgen
from expgen.pyg import cross_validate
from expgen.tasks.labels.built_in import DEFINITIONS
from expgen.text import markdown

KEPT = ROOT / "benchmarks" / "tasks.json"
TASKS = {name: (name, "1-wl") for name in DEFINITIONS} | {"biconnected-spd-wl": ("biconnected", "spd-wl")}
# 1-WL bounds GIN, so more epochs could not change its score.
NETWORKS = {
    "gin": ("gin", {"epochs": 1}),
    "random": ("gin", {"rni": 0.5}),
    "spd-wl": ("spd-wl", {}),
    "pswl": ("pswl", {}),
}
HEADER = ["task", "starts", "GIN", "GIN, 50% random", "spd-wl network", "pswl network", "pswl on 40 to 56 nodes"]


def measure(task, network):
    label, test = TASKS[task]
    dataset = expgen.make_task(label, equivalent_under=test, out=WORK / "tasks" / task)
    model, options = NETWORKS[network]
    started = time.process_time()
    scores = cross_validate(model, dataset, None, **options)
    found = {split: round(metrics["accuracy"]["mean"], 4) for split, metrics in scores.test.items()}
    return found | {
        "cpu_seconds": round(time.process_time() - started),
        "starts": dataset.manifest["summary"]["starts"],
    }


def write_page(kept):
    rows = []
    for task in TASKS:
        runs = [kept.get(f"{network} on {task}", {}) for network in NETWORKS]
        scores = [*(run.get("test") for run in runs), runs[-1].get("extrapolation-40-56")]
        cells = ["not run" if score is None else f"{100 * score:.1f}" for score in scores]
        rows.append([task, str(runs[0].get("starts", "")), *cells])
    rewrite("results.md", "Tasks for the built-in labels", markdown.table(HEADER, rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=list(NETWORKS))
    parser.add_argument("--on", nargs="*", default=list(TASKS))
    options = parser.parse_args()
    for task in options.on:
        for network in options.networks:
            name = f"{network} on {task}"
            if name not in json.loads(KEPT.read_text()):
                found = measure(task, network)
                keep(KEPT, name, found)
                print(name, found, flush=True)
    write_page(json.loads(KEPT.read_text()))


if __name__ == "__main__":
    main()

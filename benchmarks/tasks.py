"""Measure the tables of tasks in docs/results.md: python benchmarks/tasks.py [NETWORK ...] [--on TASK ...]

Each run is a built-in network on one CPU thread. A task of the frozen suite uses the dataset that comes with the
package, and any other task the dataset that `make-task` makes at its defaults. Runs are kept in tasks.json, so the
tables can be measured in several sittings. Delete a line there to measure it again.
"""

import argparse
import json
import os
import shutil
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import networkx as nx
from pages import REFERENCE, ROOT, WORK, keep, rewrite

import expgen
from expgen.pyg import cross_validate
from expgen.text import markdown


def has_6_ring(graph):
    return any(len(cycle) == 6 for cycle in nx.simple_cycles(graph, length_bound=6))


KEPT = ROOT / "benchmarks" / "tasks.json"
SUITE = ROOT / "expgen" / "evaluation" / "frozen_tasks"
FROZEN = [f"{path.stem}, frozen" for path in sorted(SUITE.glob("*.zip"))]
LABELS = "biconnected planar hamiltonian 3-colourable perfect-matching cut-vertex common-neighbour directed-triangle"
MADE = {name: {"label": name} for name in (*LABELS.split(), "wiener-index")}
MADE["6-ring"] = {"label": has_6_ring, "like": REFERENCE / "molecules" / "nci-5k.smi"}
NETWORKS = {
    "gin": ("gin", {}),
    "random": ("gin", {"rni": 0.5}),
    "rwse": ("rwse", {}),
    "spd-wl": ("spd-wl", {}),
    "pswl": ("pswl", {}),
}
HEADER = [
    "task",
    "starts",
    "GIN",
    "GIN, 50% random",
    "rwse network",
    "spd-wl network",
    "pswl network",
    "pswl on larger graphs",
]


def dataset_of(task):
    if task in MADE:
        return expgen.make_task(**MADE[task], out=WORK / "tasks" / task)
    name = task.removesuffix(", frozen")
    shutil.unpack_archive(SUITE / f"{name}.zip", WORK / "frozen" / name)
    return WORK / "frozen" / name


def measure(task, network):
    dataset = dataset_of(task)
    model, options = NETWORKS[network]
    if network == "gin" and task != "wiener-index":  # 1-WL bounds GIN, so more epochs could not change its accuracy
        options = {"epochs": 1}
    started = time.process_time()
    test, larger = cross_validate(model, dataset, None, **options).test.values()
    found = (
        {"test": round(test["accuracy"]["mean"], 4), "larger": round(larger["accuracy"]["mean"], 4)}
        if "accuracy" in test
        else {name: round(test[name]["mean"], 4) for name in ("mae", "floor_mae", "order_accuracy", "constant_mae")}
    )
    starts = json.loads((Path(dataset) / "manifest.json").read_text())["summary"]["starts"]
    return found | {"cpu_seconds": round(time.process_time() - started), "starts": starts}


def write_page(kept):
    rows = []
    for task in (*FROZEN, *(task for task in MADE if task != "wiener-index")):
        runs = [kept.get(f"{network} on {task}", {}) for network in NETWORKS]
        scores = [*(run.get("test") for run in runs), runs[-1].get("larger")]
        cells = ["not run" if score is None else f"{100 * score:.1f}" for score in scores]
        rows += [[task, str(runs[0].get("starts", "")), *cells]] if any(runs) else []
    rewrite("results.md", "Tasks for the built-in labels", markdown.table(HEADER, rows))

    runs = {network: kept[name] for network in NETWORKS if (name := f"{network} on wiener-index") in kept}
    rows = [
        [
            network,
            *(f"{run[name]:.1f}" for name in ("mae", "floor_mae", "constant_mae")),
            f"{run['order_accuracy']:.1%}",
        ]
        for network, run in runs.items()
    ]
    header = ["network", "mean absolute error", "floor", "best constant's error", "pairs in order"]
    rewrite("results.md", "A number to predict", markdown.table(header, rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=list(NETWORKS))
    parser.add_argument("--on", nargs="*", default=[*FROZEN, *MADE])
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

"""Measure the motif protocol on two published subgraph networks: python benchmarks/motif_transfer.py [RUN]...

Each run trains one network on motif-swl at the defaults. Runs are kept in motif_transfer.json. Delete a line there to
measure it again.
"""

import argparse
import json
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

from measure import cpu_name
from pages import ROOT, WORK, keep, rewrite

sys.path.append(str(ROOT / "examples"))

from subgraph_networks import DSSGNN, GNNAK

from expgen.pyg import evaluate
from expgen.text import markdown

KEPT = ROOT / "benchmarks" / "motif_transfer.json"
NETWORKS = {"DSS-GNN": DSSGNN, "GNN-AK-2": partial(GNNAK, kernel_depth=2), "GNN-AK-3": GNNAK}
SEEDS = range(3)


def on_the_suite(network, seed):
    (cell,) = evaluate({f"{network}, seed {seed}": NETWORKS[network]}, "motif-swl", [seed]).cells.values()
    return cell.details["runs"][0]


RUNS = {f"{name}:{seed}": partial(on_the_suite, name, seed) for name in NETWORKS for seed in SEEDS}


def measure(name):
    started = time.process_time()
    run = RUNS[name]()
    found = {"accuracy": run["test"]["test"]["accuracy"], "epochs": run["epochs"]}
    found |= {"cpu_seconds": round(time.process_time() - started), "cpu": cpu_name()}
    keep(KEPT, name, found)
    print(name, found, flush=True)


def write_pages(kept):
    def figures(names):
        runs = [kept[name] for name in names if name in kept]
        return [
            ", ".join(f"{100 * run['accuracy']:g}" for run in runs) or "not run",
            ", ".join(f"{run['epochs']:g}" for run in runs),
            ", ".join(f"{run['cpu_seconds'] / 60:.0f}" for run in runs),
        ]

    rows = [[name, *figures([f"{name}:{seed}" for seed in SEEDS])] for name in NETWORKS]
    table = markdown.table(["network", "test accuracy", "epochs", "CPU minutes"], rows)
    rewrite("results.md", "Two published subgraph networks", table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="runs such as DSS-GNN:0. By default, all")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    wanted = options.names or RUNS
    kept = json.loads(KEPT.read_text())
    with ProcessPoolExecutor(options.jobs) as pool:
        list(pool.map(measure, [name for name in wanted if name not in kept]))
    write_pages(json.loads(KEPT.read_text()))


if __name__ == "__main__":
    main()

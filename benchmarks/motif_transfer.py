"""Measure the motif protocol on two published subgraph networks: python benchmarks/motif_transfer.py [GROUP or RUN]...

The group `suite` trains both networks on motif-swl at the defaults. The groups `protocol` and `network` find out what
DSS-GNN needs, on a dataset of another seed. Runs are kept in motif_transfer.json.
Delete a line there to measure it again.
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

from between_networks import CHANGES, Between
from plain_networks import SubgraphGNN
from subgraph_networks import DSSGNN, GNNAK

import expgen
from expgen.pyg import cross_validate, evaluate
from expgen.text import markdown

KEPT = ROOT / "benchmarks" / "motif_transfer.json"
NETWORKS = {"DSS-GNN": DSSGNN, "GNN-AK-2": partial(GNNAK, kernel_depth=2), "GNN-AK-3": GNNAK}
SEEDS = range(3)
ATTEMPTS = {"short": {"epochs": 8, "learning_rate": 0.005}, "long": {"epochs": 24, "learning_rate": 0.01}}
LOSSES = {"ranking": {"node_labels": False}, "share": {}}


def on_the_suite(network, seed):
    (cell,) = evaluate({f"{network}, seed {seed}": NETWORKS[network]}, "motif-swl", [seed]).cells.values()
    return cell.details["runs"][0]


def on_another_seed(build, options):
    dataset = expgen.make_motif(step="swl", seed=1, unique_cores=True, extrapolate="none", out=WORK / "motif-swl-1")
    return cross_validate(build, dataset, **options).runs[0]


def changed(changes):
    return partial(on_another_seed, partial(Between, changes=changes), ATTEMPTS["short"])


GROUPS = {
    "suite": {f"{name}:{seed}": partial(on_the_suite, name, seed) for name in NETWORKS for seed in SEEDS},
    "protocol": {
        f"{loss}:{attempt}": partial(on_another_seed, DSSGNN, LOSSES[loss] | ATTEMPTS[attempt])
        for loss in LOSSES
        for attempt in ATTEMPTS
    },
    "network": {
        **{name: changed(list(CHANGES)[:count]) for count, name in enumerate(CHANGES, 1)},
        "messages-alone": changed(["rows", "messages"]),
        "SubgraphGNN": partial(on_another_seed, SubgraphGNN, ATTEMPTS["short"]),
    },
}
RUNS = {name: run for group in GROUPS.values() for name, run in group.items()}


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

    steps = {"ranking:short": "none, with class scores alone", **CHANGES}
    steps["SubgraphGNN"] = "five layers on the whole graph, which gives SubgraphGNN"
    steps["messages-alone"] = "apart from that chain: only the rows and the layer on each message"
    rows = [[text, *figures([name])[:2]] for name, text in steps.items()]
    table = markdown.table(["further change to DSS-GNN", "test accuracy", "epochs"], rows)
    rewrite("results.md", "Why DSS-GNN learns slowly", table)

    losses = {"ranking": "without the share loss", "share": "with the share loss"}
    rows = [[text, *(figures([f"{loss}:{attempt}"])[0] for attempt in ATTEMPTS)] for loss, text in losses.items()]
    budgets = [f"{one['epochs']} epochs at {one['learning_rate']}" for one in ATTEMPTS.values()]
    rewrite("results.md", "What DSS-GNN needs from the protocol", markdown.table(["DSS-GNN", *budgets], rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="groups, or single runs such as DSS-GNN:0. By default, all groups")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    wanted = [run for name in options.names or GROUPS for run in GROUPS.get(name, [name])]
    kept = json.loads(KEPT.read_text())
    with ProcessPoolExecutor(options.jobs) as pool:
        list(pool.map(measure, [name for name in wanted if name not in kept]))
    write_pages(json.loads(KEPT.read_text()))


if __name__ == "__main__":
    main()

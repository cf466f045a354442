"""Measure the grid of docs/results.md: python benchmarks/motif.py [own] [seeds] [seen] [blind] [--jobs N]

Each run is one of examples/plain_networks.py on one task of the suite, at the defaults, on one CPU thread. Runs
are kept in motif.json, so the grid can be measured in several sittings. Delete a line there to measure it again.
"""

import argparse
import json
import os
import runpy
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

from measure import cpu_name
from pages import ROOT, WORK, keep, rewrite

from expgen import Graph, wl
from expgen.drawing.order import draw_motif_steps
from expgen.drawing.pictures import save_figure
from expgen.evaluation.motif_suite import DIGESTS, TASKS
from expgen.graphs.cfi import cfi_pair
from expgen.tasks.kinds.motifs.patterns import motif_of
from expgen.text import markdown

KEPT = ROOT / "benchmarks" / "motif.json"
STEPS = {"WalkGIN": "rwse", "SubgraphGNN": "swl", "Local2GNN": "sswl", "Local2FGNN": "slfwl", "PPGN": "2-fwl"}


@cache
def is_blind(network, task):
    """Whether the network's test fails on the pattern's CFI pair."""
    motif = motif_of(TASKS[task])
    *pair, colours = cfi_pair(Graph(motif.colours, motif.edges))
    return wl.equivalent(*(Graph(len(colours), graph.edges, colours) for graph in pair), test=STEPS[network])


def groups():
    """Each group lists its cheapest runs first."""
    cells = [(network, task) for network in STEPS for task in DIGESTS if task != STEPS[network]]
    return {
        "own": [(network, step, 0) for network, step in STEPS.items()],
        "seeds": [(network, step, seed) for network, step in STEPS.items() for seed in (1, 2)],
        "seen": [(network, task, 0) for network, task in cells if not is_blind(network, task)],
        "blind": [(network, task, 0) for network, task in cells if is_blind(network, task)],
    }


def name_of(network, task, seed):
    return f"{network} on {task}, seed {seed}"


def measure(network, task, seed):
    from expgen.pyg import evaluate

    build, started = runpy.run_path(str(ROOT / "examples" / "plain_networks.py"))[network], time.process_time()
    (cell,) = evaluate({name_of(network, task, seed): build}, f"motif-{task}", [seed]).cells.values()
    (run,) = cell.details["runs"]
    found = {"accuracy": run["test"]["test"]["accuracy"], "verdict": cell.verdict, "epochs": run["epochs"]}
    found |= {"cpu_seconds": round(time.process_time() - started), "cpu": cpu_name()}
    keep(KEPT, name_of(network, task, seed), found)
    return name_of(network, task, seed), found


def runs_of(kept, network, task):
    return [kept[name] for seed in range(3) if (name := name_of(network, task, seed)) in kept]


def write_pages(kept):
    def cell(network, task):
        texts = [
            f"{100 * run['accuracy']:g}" + " (separates)" * (run["verdict"] == "separates")
            for run in runs_of(kept, network, task)
        ]
        return ", ".join(texts) or "not run"

    rows = [[task, *(cell(network, task) for network in STEPS)] for task in DIGESTS]
    rewrite("results.md", "The motif suite", markdown.table(["task", *STEPS], rows))
    results = {
        network: {
            task: (run["accuracy"], run["verdict"], False)
            for task in DIGESTS
            for run in runs_of(kept, network, task)[:1]
        }
        for network in ("SubgraphGNN", "Local2GNN")
    }
    save_figure(draw_motif_steps(results), ROOT / "docs" / "motif.png")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help="groups, or single runs such as PPGN:swl:0. By default, all groups")
    parser.add_argument("--jobs", type=int, default=2)
    options, named, kept = parser.parse_args(), groups(), json.loads(KEPT.read_text())
    WORK.mkdir(parents=True, exist_ok=True)
    wanted = [run for group in options.groups or named for run in named.get(group) or [group.split(":")]]
    with ProcessPoolExecutor(options.jobs) as pool:
        pending = [
            pool.submit(measure, n, task, int(seed)) for n, task, seed in wanted if name_of(n, task, seed) not in kept
        ]
        for future in as_completed(pending):
            print(*future.result(), flush=True)
    write_pages(json.loads(KEPT.read_text()))


if __name__ == "__main__":
    main()

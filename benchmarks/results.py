"""Reproduce the tables of docs/results.md and its figure: python benchmarks/results.py [HEADING ...]

With headings, only the tables under those are rewritten. Each run has one CPU thread. Finished runs are kept in
data/results, so an interrupted reproduction continues; delete that folder to start afresh.
"""

import argparse
import copy
import hashlib
import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

import torch
from measure import two_digits
from pages import ROOT, WORK, expgen, rewrite
from torch_geometric.data import Data

from expgen import markdown, metrics
from expgen.baselines.higher_order import PPGN
from expgen.baselines.message_passing import MessagePassing
from expgen.baselines.reference import NETWORKS
from expgen.baselines.reporting import plot_curves
from expgen.drawing import pictures
from expgen.pyg import ExpDataset, place, probe
from expgen.pyg.training.scores import score_cell

sys.path.append(str(ROOT / "tests"))

from models import CANNOT_SEPARATE

RWSE = "make-exp --family tseitin --equivalent-under 1-wl --separated-by rwse"
SPD = "make-exp --family tseitin --equivalent-under rwse --separated-by spd-wl"
DATASETS = {
    "RWSE-FEW": f"{RWSE} --pairs 200 --distinct-cores 3 --max-nodes 44",
    "RWSE-NEW": f"{RWSE} --pairs 1000 --max-nodes 64",
    "SPD-FEW": f"{SPD} --pairs 200 --distinct-cores 3 --max-nodes 50",
    "SPD-NEW": f"{SPD} --pairs 1000 --max-nodes 68",
    "EXP": "make-exp",
    "CEXP": "make-exp --corrupt 0.5",
    "SEARCHED": "make-exp --family searched --pairs 2000",
    "TSEITIN": "make-exp --family tseitin --level 3",
    "TRIANGLE": "make-triangle",
    "LCC": "make-triangle --task lcc",
    "MDS": "make-triangle --task mds",
}
STEPS = {
    "The rwse step, 3 padded cores": [
        "RWSE-FEW --model rwse --layers 3 --epochs 80 --learning-rate 0.004 --seeds 3",
        "RWSE-FEW --model gin --layers 3 --epochs 5 --seeds 3",
    ],
    "The rwse step, unseen cores": [
        "RWSE-NEW --model rwse --layers 4 --epochs 15 --batch-size 16",
        "RWSE-NEW --model gin --layers 4 --epochs 2",
    ],
    "The spd-wl step, 3 padded cores": [
        "SPD-FEW --model spd-wl --layers 3 --epochs 30 --seeds 3",
        "SPD-FEW --model rwse --layers 3 --epochs 5 --seeds 3",
    ],
    "The spd-wl step, unseen cores": [
        "SPD-NEW --model spd-wl --layers 4 --epochs 15 --batch-size 16",
        "SPD-NEW --model rwse --layers 4 --epochs 2 --batch-size 16",
    ],
}
TRAINING = STEPS | {
    "Classic EXP": [
        "EXP --model gcn --model gin --epochs 20",
        "EXP --model gcn --rni 0.125 --rni 0.5 --rni 0.875",
        "EXP --model gcn --rni 1 --epochs 250 --learning-rate 0.002 --batch-size 32",
        "EXP --model gcn --ids",
        "EXP --model 3gnn --epochs 16",
        "EXP --model ppgn --epochs 5 --test-on SEARCHED",
    ],
    "CEXP": [
        "CEXP --model gcn --epochs 50",
        "CEXP --model gcn --rni 0.5 --epochs 250 --learning-rate 0.002 --batch-size 32",
        "CEXP --model gcn --rni 1 --epochs 250 --learning-rate 0.002 --batch-size 32",
    ],
    "Triangle": [
        "TRIANGLE --model gin --model gcn --epochs 20",
        "TRIANGLE --model gin --rni 0.02",
        "TRIANGLE --model gcn --rni 0.02",
    ],
    "LCC": ["LCC --model gin --epochs 20", "LCC --model gin --rni 0.02"],
    "MDS": ["MDS --model gin --epochs 100"],
    "Searched, width 2": [
        "SEARCHED --model gin --epochs 5",
        "SEARCHED --model ppgn",
        "SEARCHED --model gcn --rni 0.5 --epochs 40",
    ],
    "Tseitin, level 3": ["TSEITIN --model ppgn --epochs 3"],
    "MUTAG": ["MUTAG.txt --model gin --rni 0 --rni 0.02 --folds 10"],
}
PROBED_PAIRS = 100
NOISE_SEEDS = 20


def kept(compute, *arguments):
    name = f"{compute.__name__}{arguments}"
    path = WORK / f"{hashlib.sha256(name.encode()).hexdigest()[:12]}.json"
    if not path.exists():
        path.write_text(json.dumps(compute(*arguments)))
        print("finished:", name, flush=True)
    return json.loads(path.read_text())


def making(name):
    return f"{DATASETS[name]} --out {name}"


def placed_network(name, seed):
    return place(partial(NETWORKS[name], name, 1, 4, width=8, layers=6), seed=seed).to_dict()


def placed_noise(name, seed):
    return place(*CANNOT_SEPARATE[name], seed=seed).to_dict()


def probed(name):
    torch.manual_seed(0)
    data = [ExpDataset(WORK / dataset)[: 2 * PROBED_PAIRS] for dataset in ("EXP", "SEARCHED", "TSEITIN")]
    data.append([Data(g.x, g.edge_index) for g in data[0][:PROBED_PAIRS] for _ in range(2)])
    models = {
        "GIN": MessagePassing("gin", 2, 16),
        "GIN, 50% random": MessagePassing("gin", 2, 16, random_dims=32),
        "PPGN": PPGN(2, 16, layers=6),
    }
    models["PPGN in float64"] = copy.deepcopy(models["PPGN"]).double()
    return [int(probe(models[name], dataset).told_apart.sum()) for dataset in data]


def networks_table(pool):
    runs = {name: [pool.submit(kept, placed_network, name, seed) for seed in range(3)] for name in NETWORKS}
    rows = []
    for name, pending in runs.items():
        results = [run.result() for run in pending]
        steps = list(results[0]["steps"])
        found = [sum(result["steps"][step]["told_apart"] for result in results) for step in steps]
        rows.append([name, *map(str, found), "; ".join(sorted({", ".join(r["matches"]) for r in results}))])
    return markdown.table(["network", *steps, "placed at"], rows)


def noise_table(pool):
    runs = {
        name: [pool.submit(kept, placed_noise, name, seed) for seed in range(NOISE_SEEDS)] for name in CANNOT_SEPARATE
    }
    rows = [
        [name, str(len(pending)), str(sum(bool(run.result()["not_bounded_by"]) for run in pending))]
        for name, pending in runs.items()
    ]
    return markdown.table(["model", "runs", "runs with a false find"], rows)


def probe_table(pool):
    for name in ("EXP", "SEARCHED", "TSEITIN"):
        kept(expgen, making(name))
    names = ["GIN", "GIN, 50% random", "PPGN", "PPGN in float64"]
    counts = pool.map(partial(kept, probed), names)
    rows = [[name, *map(str, found)] for name, found in zip(names, counts, strict=True)]
    return markdown.table(["untrained model", "EXP", "SEARCHED", "TSEITIN", "isomorphic twins"], rows)


def datasets_of(title):
    return [name for name in DATASETS if any(name in command.split() for command in TRAINING[title])]


def trained(title, pool):
    for name in datasets_of(title):
        kept(expgen, making(name))
    outputs = pool.map(partial(kept, expgen), [f"baseline {command}" for command in TRAINING[title]])
    return [result for output in outputs for result in output["results"]]


def training_table(title, pool):
    results = trained(title, pool)
    shown = [name for name in metrics.NAMES if name in results[0]["test"]["test"]]
    rows = []
    for result in results:
        runs = result["runs"]
        cost = [str(len(runs[0]["curve"])), two_digits(sum(run["seconds"] for run in runs))]
        for split, scores in result["test"].items():
            cells = [score_cell(name, scores.get(name)) for name in shown]
            rows.append([result["model"], split, *cells, *(cost if split == "test" else ["", ""])])
    header = ["model", "tested on", *(metrics.NAMES[name] for name in shown), "epochs", "seconds"]
    lines = [f"expgen {making(n)}  # digest {kept(expgen, making(n))['digest'][:12]}" for n in datasets_of(title)]
    lines += [f"expgen baseline {command}" for command in TRAINING[title]]
    return "\n".join([markdown.table(header, rows), "", "```text", *lines, "```"])


def draw_curves(pool):
    results = {title: trained(title, pool) for title in STEPS}
    models = [result["model"] for found in results.values() for result in found]
    figure = pictures.new_figure(11, 6)
    for axes, (title, found) in zip(figure.subplots(2, 2).flat, results.items(), strict=True):
        plot_curves(axes, found, title, models)
    pictures.save_figure(figure, ROOT / "docs" / "curves.png")


def main():
    tables = {"Networks against steps": networks_table, "False finds": noise_table, "Probe": probe_table}
    tables |= {title: partial(training_table, title) for title in TRAINING}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headings", nargs="*")
    parser.add_argument("--mutag", type=Path, help="The MUTAG file, without which that table is left as it is.")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    if unknown := set(options.headings) - set(tables):
        parser.error(f"there is no table {min(unknown)!r}; choose from {list(tables)}")
    WORK.mkdir(parents=True, exist_ok=True)
    if options.mutag:
        (WORK / "MUTAG.txt").write_bytes(options.mutag.read_bytes())
    titles = options.headings or [title for title in tables if title != "MUTAG" or options.mutag]
    with ProcessPoolExecutor(options.jobs) as pool:
        for title in titles:
            rewrite("results.md", title, tables[title](pool))
        if set(STEPS) <= set(titles):
            draw_curves(pool)


if __name__ == "__main__":
    main()

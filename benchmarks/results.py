"""Reproduce docs/results.md and its figure: python benchmarks/results.py

Each command runs on one CPU thread, two at a time. Finished runs are kept in data/results, so an
interrupted reproduction continues; delete that folder to start afresh. MUTAG runs if --mutag names the file.
"""

import argparse
import copy
import hashlib
import json
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

from measure import cpu_name

ROOT = Path(__file__).parent.parent
WORK = ROOT / "data" / "results"

DATASETS = {
    "EXP": "make-exp",
    "CEXP": "make-exp --corrupt 0.5",
    "SEARCHED": "make-exp --family searched --pairs 2000",
    "TSEITIN": "make-exp --family tseitin --level 3",
    "TRIANGLE": "make-triangle",
    "LCC": "make-triangle --task lcc",
    "MDS": "make-triangle --task mds",
}
SECTIONS = {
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
PLOTTED = ("Classic EXP", "CEXP", "Triangle", "Searched, width 2")
PROBED_PAIRS = 100


def expgen(arguments):
    command = [sys.executable, "-m", "expgen", *shlex.split(arguments), "--json"]
    return json.loads(subprocess.check_output(command, cwd=WORK))


def kept(name, compute):
    path = WORK / f"{hashlib.sha256(name.encode()).hexdigest()[:12]}.json"
    if not path.exists():
        path.write_text(json.dumps(compute()))
        print("finished:", name, flush=True)
    return json.loads(path.read_text())


def train(arguments):
    return kept(arguments, lambda: expgen(f"baseline {arguments}"))["results"]


def probe_rows():
    import torch
    from torch_geometric.data import Data

    from expgen.baselines.higher_order import PPGN
    from expgen.baselines.message_passing import MessagePassing
    from expgen.pyg import ExpDataset, probe

    torch.manual_seed(0)
    data = {name: ExpDataset(WORK / name)[: 2 * PROBED_PAIRS] for name in ("EXP", "SEARCHED", "TSEITIN")}
    data["isomorphic twins"] = [Data(g.x, g.edge_index) for g in data["EXP"][:PROBED_PAIRS] for _ in range(2)]
    models = {
        "GIN": MessagePassing("gin", 2, 16),
        "GIN, 50% random": MessagePassing("gin", 2, 16, random_dims=32),
        "PPGN": PPGN(2, 16, layers=6),
    }
    models["PPGN in float64"] = copy.deepcopy(models["PPGN"]).double()
    rows = [["untrained model", *data, "seconds"]]
    for name, model in models.items():
        started = time.monotonic()
        counts = [str(probe(model, dataset).told_apart.sum()) for dataset in data.values()]
        rows.append([name, *counts, f"{time.monotonic() - started:.0f}"])
    return rows


def table(rows):
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    return "\n".join([lines[0], "|" + " --- |" * len(rows[0]), *lines[1:]])


def section(title, commands, results):
    from expgen.baselines.reporting import METRIC_NAMES, score_text

    metrics = [name for name in METRIC_NAMES if any(name in result["test"]["test"] for result in results)]
    rows = [["model", "tested on", *(METRIC_NAMES[name] for name in metrics), "epochs", "valid ≥ 0.95 at", "seconds"]]
    for result in results:
        runs = result["runs"]
        reached = next((str(point["epoch"]) for point in runs[0]["curve"] if point["valid"] >= 0.95), "never")
        cost = [
            str(len(runs[0]["curve"])),
            reached if len(runs) == 1 else "-",
            f"{sum(r['seconds'] for r in runs):.0f}",
        ]
        for split, scores in result["test"].items():
            cells = [score_text(name, scores.get(name)) for name in metrics]
            rows.append([result["model"], split, *cells, *(cost if split == "test" else [""] * 3)])
    lines = "\n".join(f"expgen baseline {command}" for command in commands)
    return f"### {title}\n\n{table(rows)}\n\n```text\n{lines}\n```"


def draw(results):
    from expgen.baselines.reporting import plot_curves
    from expgen.drawing import pictures

    figure = pictures.new_figure(13, 6.5)
    for axes, title in zip(figure.subplots(2, 2).flat, PLOTTED, strict=True):
        plot_curves(axes, results[title], title)
        axes.set_xscale("log")
    pictures.save_figure(figure, ROOT / "docs" / "curves.png")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutag", type=Path)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    if options.mutag:
        (WORK / "MUTAG.txt").write_bytes(options.mutag.read_bytes())
    sections = {title: commands for title, commands in SECTIONS.items() if title != "MUTAG" or options.mutag}
    digests = {name: expgen(f"{command} --out {name}")["digest"] for name, command in DATASETS.items()}
    with ThreadPoolExecutor(options.jobs) as pool:
        pending = {title: [pool.submit(train, command) for command in commands] for title, commands in sections.items()}
        probed = pool.submit(kept, "probe", probe_rows)
    results = {title: [result for run in runs for result in run.result()] for title, runs in pending.items()}
    draw(results)

    made = [[name, f"`expgen {DATASETS[name]} --out {name}`", f"`{digest[:12]}`"] for name, digest in digests.items()]
    parts = [
        f"Measured on one thread of an {cpu_name()}, with other work running beside it.",
        table([["dataset", "command", "digest"], *made]),
        "![Validation score by epoch](curves.png)",
        *(section(title, sections[title], results[title]) for title in sections),
        f"### Probe\n\nPairs told apart, of {PROBED_PAIRS}, by `probe` at its defaults.\n\n{table(probed.result())}",
    ]
    page = ROOT / "docs" / "results.md"
    marker = "<!-- benchmarks/results.py writes everything below. -->"
    page.write_text("\n\n".join([page.read_text().partition(marker)[0].rstrip(), marker, *parts]) + "\n")


if __name__ == "__main__":
    main()

"""Reproduce the tables of docs/results.md: python benchmarks/results.py [TABLE ...]

Each run has one CPU thread. Finished runs are kept in data/results, so an interrupted reproduction continues; delete
that folder to start afresh.
"""

import argparse
import hashlib
import json
import os
import shlex
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

os.environ["OMP_NUM_THREADS"] = "1"

from pages import REFERENCE, ROOT, WORK, expgen, rewrite

from expgen.models.networks.building import builder
from expgen.models.networks.higher_order import PPGN
from expgen.models.networks.settings import Settings
from expgen.pyg import brec, place
from expgen.target import Target
from expgen.text import markdown
from expgen.training.scores import score_cell
from expgen.wl.registry import LADDER

sys.path.append(str(ROOT / "tests"))

from models import CANNOT_SEPARATE, LOCAL_MODELS, Stock, with_counts

PLACED = {f"the {test.name} network": (builder(test.name, Settings(8, 6), Target(), 0), None) for test in LADDER[1:]}
PLACED |= {name: (build, transform) for name, (build, transform, _) in LOCAL_MODELS.items()}
NOISE_SEEDS = 2

RWSE = "make-exp --family tseitin --equivalent-under 1-wl --separated-by rwse"
DATASETS = {
    "EXP": ("classic EXP", "make-exp"),
    "CEXP": ("CEXP", "make-exp --corrupt 0.5"),
    "SEARCHED": ("2,000 searched pairs", "make-exp --family searched --pairs 2000"),
    "FEW": ("Tseitin, rwse step, 3 cores", f"{RWSE} --pairs 200 --distinct-cores 3 --max-nodes 44"),
    "NEW": ("Tseitin, rwse step, unseen cores", f"{RWSE} --pairs 1000 --max-nodes 64"),
    "TRIANGLE": ("triangles (ROC-AUC)", "make-triangle"),
    "LCC": ("LCC (ROC-AUC)", "make-triangle --task lcc"),
    "MDS": ("MDS (ROC-AUC)", "make-triangle --task mds"),
}
MUTAG = REFERENCE / "misc" / "MUTAG.txt"
PLAIN, RANKED = "--no-ranking-loss --no-stop-early", "--no-stop-early --batch-size {} --learning-rate {}"
LONGER = "--epochs 250 --learning-rate 0.002 --batch-size 32"
ON_EXP = [
    f"EXP --model gin --epochs 5 {PLAIN}",
    *(f"EXP --model gcn --rni {share} {PLAIN}" for share in (0.125, 0.5, 0.875)),
    f"EXP --model gcn --rni 1 {LONGER} {PLAIN}",
    f"EXP --model gcn --ids {PLAIN}",
    f"EXP --model 3gnn --epochs 16 {RANKED.format(16, 0.002)}",
    *(f"CEXP --model gcn --rni {share} {LONGER} {PLAIN}" for share in (0.5, 1)),
    f"CEXP --model gcn --epochs 50 {PLAIN}",
]
ON_NODES = [
    "TRIANGLE --model gin --epochs 10",
    "TRIANGLE --model gcn --rni 0.02",
    "LCC --model gin --epochs 10",
    "LCC --model gin --rni 0.02",
    "MDS --model gin --epochs 100",
    *(f"{shlex.quote(str(MUTAG))} --model gin --rni {share} --folds 10" for share in (0, 0.02)),
]
ON_HARDER_PAIRS = [
    f"EXP --model ppgn --epochs 5 --test-on SEARCHED {RANKED.format(8, 0.002)}",
    f"SEARCHED --model ppgn --epochs 10 {RANKED.format(8, 0.002)}",
    f"FEW --model rwse --layers 3 --epochs 80 {RANKED.format(8, 0.004)}",
    f"NEW --model rwse --layers 4 --epochs 15 {RANKED.format(16, 0.002)}",
]
COUNTED = ("triangle", "4-cycle")
COUNTING = {"GIN": "gin", "the swl network, 25 epochs": "swl --epochs 25"}
ON_BREC = {
    "GIN with triangle counts": (partial(Stock, 2, outputs=16, norm="batch_norm"), partial(with_counts, longest=3)),
    "PPGN": (partial(PPGN, 1, 16, width=16, layers=3), None, ["basic", "str"]),
    "GIN": (partial(Stock, outputs=16, norm="batch_norm"),),
}


def kept(compute, *arguments):
    name = f"{compute.__name__}{arguments}"
    path = WORK / f"{hashlib.sha256(name.encode()).hexdigest()[:12]}.json"
    if not path.exists():
        path.write_text(json.dumps(compute(*arguments)))
        print("finished:", name, flush=True)
    return json.loads(path.read_text())


def placed(name, seed=0):
    return place(*(PLACED | CANNOT_SEPARATE)[name], seed=seed).to_dict()


def place_table(pool):
    def told(result, key):
        return str(sum(step["told_apart"] for step in result[key].values()))

    results = zip(PLACED, pool.map(partial(kept, placed), PLACED), strict=True)
    rows = [[name, told(r, "steps"), told(r, "local"), r["fits"] or "no single test"] for name, r in results]
    runs = [pool.submit(kept, placed, name, seed) for name in CANNOT_SEPARATE for seed in range(NOISE_SEEDS)]
    totals = [str(sum(int(told(run.result(), key)) for run in runs)) for key in ("steps", "local")]
    fits = ", ".join(sorted({str(run.result()["fits"]) for run in runs}))
    rows.append([f"{len(CANNOT_SEPARATE)} models within 1-WL, {NOISE_SEEDS} seeds each", *totals, fits])
    return markdown.table(["model", "ladder pairs told apart", "local pairs told apart", "matches"], rows)


def training_table(commands, pool):
    for name in DATASETS.keys() & " ".join(commands).split():
        kept(expgen, f"{DATASETS[name][1]} --out {name}")
    outputs = pool.map(partial(kept, expgen), [f"baseline {command}" for command in commands])
    rows = []
    for command, output in zip(commands, outputs, strict=True):
        (result,) = output["results"]
        scores = {
            split: score_cell(result["metric"], found[result["metric"]]) for split, found in result["test"].items()
        }
        test = scores.pop("test")
        others = (
            f"{score} on {'100 nodes' if 'extra' in split else 'searched pairs'}" for split, score in scores.items()
        )
        (name, _), epochs = DATASETS.get(command.split()[0], ("MUTAG", None)), result["runs"][0]["epochs"]
        rows.append([name, result["model"], str(epochs), "; ".join([test, *others])])
    return markdown.table(["dataset", "model", "epochs", "test score"], rows)


def counting_table(pool):
    commands = [
        f"evaluate --model {model} --on substructures-{target}" for model in COUNTING.values() for target in COUNTED
    ]
    scores = [found["table"]["rows"][0][1].rstrip("†") for found in pool.map(partial(kept, expgen), commands)]
    rows = [[name, *scores[row * len(COUNTED) : (row + 1) * len(COUNTED)]] for row, name in enumerate(COUNTING)]
    return markdown.table(["model", *COUNTED], rows)


def on_brec(name):
    return brec(*ON_BREC[name], resume=WORK / "brec" / name).to_dict()


def brec_table(pool):
    results, rows = dict(zip(ON_BREC, pool.map(partial(kept, on_brec), ON_BREC), strict=True)), []
    ceilings = results["GIN"]["ceilings"]
    for name, result in sorted(results.items()):
        cells = {part: "{told_apart} of {pairs}".format(**found) for part, found in result["parts"].items()}
        counts = (str(result[key]) for key in ("total", "missed_as_exact", "unreliable"))
        rows.append([name, *(cells.get(part, "not run") for part in ceilings["1-wl"]), *counts])
    for test in ("cycles-3", "2-fwl"):
        rows.append(
            [f"ceiling of {test}", *map(str, ceilings[test].values()), str(sum(ceilings[test].values())), "", ""]
        )
    return markdown.table(["model", *ceilings["1-wl"], "total", "missed as exact", "unreliable"], rows)


TABLES = {
    "place": ("What can a model tell apart?", place_table),
    "exp": ("The findings of the EXP paper", partial(training_table, ON_EXP)),
    "nodes": ("The findings of the triangle paper", partial(training_table, ON_NODES)),
    "harder": ("Harder formula pairs", partial(training_table, ON_HARDER_PAIRS)),
    "counting": ("Counting", counting_table),
    "brec": ("BREC", brec_table),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="|".join(TABLES))
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"there is no table {min(unknown)}")
    WORK.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(options.jobs) as pool:
        for heading, table in map(TABLES.get, options.tables or TABLES):
            rewrite("results.md", heading, table(pool))


if __name__ == "__main__":
    main()

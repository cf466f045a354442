"""Reproduce the results in docs/motif.md: python benchmarks/motif.py [GROUP ...]

Each run has one CPU thread. Finished runs are kept in motif.json, by their command; delete one to run it again.
"""

import argparse
import json
import math
import os
import resource
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from measure import two_digits
from pages import ROOT, WORK, expgen, rewrite

from expgen import audit_dataset, markdown
from expgen.audit.tables import statistic_groups
from expgen.drawing import pictures
from expgen.kinds.motifs.patterns import PATTERNS, motif_of
from expgen.models.networks.settings import MOTIF_EPOCHS
from expgen.wl.registry import LADDER, named_test, refines

KEPT = ROOT / "benchmarks" / "motif.json"
NETWORKS = ["gin", *(test.name for test in LADDER[1:])]
LEARNABLE = list(PATTERNS)[:-1]
UNCERTIFIED = "# without certified pairs"
SEEDS = range(3)
TUNED_ON_SEED_0 = ("slfwl",)  # so it is reported on another dataset
ABLATED = ("rwse", "swl", "sswl", "2-fwl")


def making(step):
    return f"make-motif --step {step}{' --seed 2' * (step in TUNED_ON_SEED_0)} --jobs 1 --out MOTIF-{step}"


def training(step, network, seed=0):
    """As long as the step's own network. One that is below even those in `below` cannot gain, and gets one epoch."""
    test = named_test(network.replace("gin", "1-wl"))
    far_below = network not in (step, *below(step)) and refines(named_test(step), test)
    epochs = 1 if far_below else MOTIF_EPOCHS.get(step, 2)
    return f"baseline MOTIF-{step} --model {network} --epochs {epochs} --seed {seed}"


@cache
def below(step):
    return [test.name.replace("1-wl", "gin") for test in motif_of(PATTERNS[step]).separation.equivalent_under]


def with_random_features(step):
    return f"baseline MOTIF-{step} --model gin --rni 0.5"


def ablations(step):
    return [f"{training(step, step)} --no-node-labels", f"{training(step, step)} {UNCERTIFIED}"]


GROUPS = {
    "own": [training(step, step) for step in LEARNABLE],
    "below": [training(step, network) for step in PATTERNS for network in below(step)],
    "shortcuts": [f"audit {step}" for step in PATTERNS],
    "seeds": [training(step, step, seed) for seed in SEEDS for step in LEARNABLE],
    "random": list(map(with_random_features, PATTERNS)),
    "ablations": [command for step in ABLATED for command in ablations(step)],
    "all": [training(step, network) for step in PATTERNS for network in NETWORKS],
}


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def shortcuts(step):
    from expgen.pyg import load

    found = audit_dataset(load(WORK / f"MOTIF-{step}", "test"), max_level=1)["shortcuts"]["all"]
    return {
        name: [group[way]["best"] for way in ("single_graph", "in_pair_differences")]
        for name, group in statistic_groups(found).items()
    }


def measured(command):
    if command.startswith("audit"):
        return shortcuts(command.split()[1])
    program = [ROOT / "benchmarks" / "without_certified.py"] if UNCERTIFIED in command else ["-m", "expgen"]
    started, output = cpu_seconds(), expgen(command, program)
    record = {"seconds": round(cpu_seconds() - started)}
    if command.startswith("make"):
        return record | {"digest": output["digest"][:12]}
    scores = output["results"][0]["test"].items()
    return record | {"larger" if "extra" in split else split: found["accuracy"]["mean"] for split, found in scores}


def run(commands, kept, jobs):
    with ProcessPoolExecutor(jobs) as pool:
        pending = {pool.submit(measured, command): command for command in dict.fromkeys(commands)}
        for future in as_completed(pending):
            command, record = pending[future], future.result()
            if kept.setdefault(command, record).get("digest") != record.get("digest"):
                raise SystemExit(f"{command} no longer gives the dataset that the kept runs used")
            print(command, record, flush=True)
            lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(kept.items()))
            KEPT.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def cell(kept, commands, key="test"):
    values = [100 * kept[command][key] for command in commands if command in kept]
    return ", ".join(f"{value:.1f}".removesuffix(".0") for value in values) or "not run"


def own_table(kept):
    rows = []
    for step in LEARNABLE:
        runs = [training(step, step, seed) for seed in SEEDS]
        seconds = [kept[command]["seconds"] for command in runs if command in kept]
        made = kept[making(step)]
        cost = two_digits(max(seconds)) if seconds else ""
        rows.append([step, cell(kept, runs), cell(kept, runs, "larger"), cost, str(made["seconds"]), made["digest"]])
    return markdown.table(["step", "test", "larger pairs", "seconds a run", "seconds to make", "digest"], rows)


def below_table(kept):
    rows = [
        [step, network, *(cell(kept, [training(step, network)], key) for key in ("test", "larger", "test-random"))]
        for step in PATTERNS
        for network in below(step)
    ]
    return markdown.table(["step", "network", "test", "larger pairs", "test-random"], rows)


def random_table(kept):
    keys = {"test": "test", "larger": "larger pairs", "test-random": "test-random"}
    rows = [[name, *(cell(kept, [with_random_features(step)], key) for step in PATTERNS)] for key, name in keys.items()]
    return markdown.table(["tested on", *PATTERNS], rows)


def ablation_table(kept):
    rows = [[step, *(cell(kept, [run]) for run in (training(step, step), *ablations(step)))] for step in ABLATED]
    return markdown.table(["step", "with both", "without node labels", "without certified pairs"], rows)


def shortcut_table(kept):
    found = {step: kept[f"audit {step}"] for step in PATTERNS if f"audit {step}" in kept}
    rows = [
        [step, *(" and ".join(f"{100 * score:.0f}" for score in scores) for scores in groups.values())]
        for step, groups in found.items()
    ]
    return markdown.table(["step", "cheap", "held-out", "random-walk"], rows)


def draw(kept):
    scores = [
        [100 * kept.get(training(step, name), {"test": math.nan})["test"] for step in PATTERNS] for name in NETWORKS
    ]
    figure = pictures.new_figure(7, 5.2)
    axes = figure.subplots()
    axes.imshow(scores, cmap="Blues", vmin=40, vmax=110, aspect="auto")
    for (row, column), score in np.ndenumerate(scores):
        if not math.isnan(score):
            axes.text(column, row, f"{score:.0f}", ha="center", va="center", color="white" if score > 80 else "black")
    axes.set_xticks(range(len(PATTERNS)), PATTERNS)
    axes.set_yticks(range(len(NETWORKS)), NETWORKS)
    blank = "; blank cells have not been run" if np.isnan(scores).any() else ""
    axes.set(xlabel="step of the dataset", ylabel="network", title=f"Test accuracy (%){blank}")
    pictures.save_figure(figure, ROOT / "docs" / "motif.png")


TABLES = {
    "Each step's own network": own_table,
    "The networks below a step": below_table,
    "Random node features": random_table,
    "What the training data adds": ablation_table,
    "Shortcuts": shortcut_table,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    kept = json.loads(KEPT.read_text()) if KEPT.exists() else {}
    if missing := [command for group in options.groups or GROUPS for command in GROUPS[group] if command not in kept]:
        run([making(step) for step in PATTERNS], kept, options.jobs)
        run(missing, kept, options.jobs)
    for title, table in TABLES.items():
        rewrite("motif.md", title, table(kept))
    draw(kept)


if __name__ == "__main__":
    main()

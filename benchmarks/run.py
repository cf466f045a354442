"""Time and peak memory, beside the peers: python benchmarks/run.py [SECTION ...]

The default sections take about five minutes on two CPUs. `balance` and `scale` run only when named.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import cpu_name, measured

HERE = Path(__file__).parent.resolve()
REFERENCE = Path(os.environ.get("EXPGEN_REFERENCE", HERE.parent.parent / "shared" / "reference")).resolve()


def expgen(arguments, *paths, **options):
    return measured([sys.executable, "-m", "expgen", *arguments.split(), *paths], **options)


def kernel(contest, contestant="expgen", path="EXP", **options):
    cost = measured([sys.executable, "-W", "ignore", HERE / "kernels.py", contest, contestant, path], **options)
    return cost._replace(seconds=float(cost.output))


def row(name, cost, note=""):
    print(f"| {name} | {cost.seconds:.3g} | {cost.megabytes:.0f} | {note} |", flush=True)


def timed(arguments, *paths):
    cost = expgen(arguments, *paths)
    row(f"`{' '.join([arguments.partition(' --out')[0], *(path.name for path in paths)])}`", cost)
    return cost


def contest(title, name, *rivals):
    ours = kernel(name)
    row(f"{title}: expgen", ours)
    for rival in rivals:
        theirs = kernel(name, rival)
        row(f"{title}: {rival}", theirs, f"{theirs.seconds / ours.seconds:.1f} times ours")


def commands():
    timed("--help")
    timed("make-exp --pairs 600 --out main")
    timed("verify EXP")
    timed("make-exp --corrupt 0.5")
    timed("make-triangle")
    timed("make-triangle --graphs 1 --extrapolate 1000000 --out million")
    timed("make-exp --family searched --no-balance --out unbalanced")
    timed("make-exp --family tseitin --level 3")
    timed("make-exp --family tseitin --level 4 --pairs 10 --out level-4")


def generation():
    ours, plain = expgen("make-exp --pairs 100000 --out large"), kernel("pipeline", "plain")
    row("`make-exp --pairs 100000`", ours, f"{100_000 / ours.seconds:,.0f} pairs/s")
    ratio = plain.seconds / 600 / (ours.seconds / 100_000)
    row(
        "networkx and PySAT, 600 pairs, one process",
        plain,
        f"{600 / plain.seconds:.0f} pairs/s, {ratio:.0f} times slower",
    )
    row("`ExpDataset` opens 100,000 pairs", kernel("opening", path="large"))
    return ours


def checker():
    contest("level 1, 1,200 EXP graphs", "level_1", "networkx", "WLConv")
    contest("level 2, 30 EXP graphs to stability", "level_2", "plain-python")
    contest("1,000 cubic graphs on 100 nodes", "cubic", "networkx", "igraph-uniform", "igraph-heuristic")
    cold = os.environ | {"NUMBA_CACHE_DIR": str(Path("numba").resolve())}
    row("level 1, a path of a million nodes, compiling first", kernel("million", "path", env=cold))
    for shape in ("path", "random graph"):
        row(f"level 1, a {shape} of a million nodes", kernel("million", shape, env=cold))
    if REFERENCE.is_dir():
        row("level 2, BREC's 100 CFI pairs", kernel("cfi", path=REFERENCE / "brec" / "cfi.npy"))


def files():
    rng = np.random.default_rng(0)
    literals = rng.integers(1, 250_001, (1_000_000, 3)) * rng.choice((1, -1), (1_000_000, 3))
    np.savetxt("million.cnf", literals, "%d %d %d 0", header="p cnf 250000 1000000", comments="")
    row("read and encode a million clauses", kernel("dimacs", path="million.cnf"))
    timed("audit EXP")
    for name in ("exp/GRAPHSAT.pkl", "exp/GRAPHSAT.txt", "triangle", "brec/cfi.npy") if REFERENCE.is_dir() else ():
        timed("audit", REFERENCE / name)


def scale():
    tenth, whole = generation(), expgen("make-exp --pairs 1000000 --out huge")
    row("`make-exp --pairs 1000000`", whole, f"{whole.seconds / tenth.seconds:.1f} times the 100,000")
    for pairs in (1000, 10_000):
        timed(f"make-exp --family searched --no-balance --pairs {pairs} --out unbalanced-{pairs}")
    timed("make-exp --family searched --pairs 10000 --out balanced")


def balance():
    """Means over seeds 0 to 2, for 600 searched pairs."""
    from expgen.audit import shortcuts
    from expgen.graphs import statistics
    from expgen.kinds.loading import read_graphs

    sets = {
        "cheap": (statistics.cheap_statistics, statistics.NAMES),
        "held-out": (shortcuts.held_out_statistics, shortcuts.HELD_OUT_NAMES),
    }
    for options in ("--width 2", "--width 3", "--width 2 --no-balance", "--width 3 --no-balance"):
        costs, found = [], {name: [] for name in sets}
        for seed in range(3):
            costs.append(expgen(f"make-exp --family searched {options} --seed {seed} --out s --force --json"))
            graphs = read_graphs(json.loads(costs[-1].output)["path"]).graphs
            for name, (compute, names) in sets.items():
                probe = shortcuts.probe_pairs(compute(graphs), graphs.graph_data["y"], names)
                scores = probe["single_graph"]["best"], max(probe["statistics"].values())
                found[name].append([*scores, probe["in_pair_differences"]["best"]])
        template = "{}: classifier {:.1%}, strongest statistic {:.1%}, in-pair {:.1%}"
        note = "; ".join(template.format(name, *np.mean(scores, axis=0)) for name, scores in found.items())
        row(f"`make-exp --family searched {options}`, slowest of 3", max(costs), note)


def main():
    sections = {section.__name__: section for section in (commands, generation, checker, files, balance, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="|".join(sections))
    chosen = parser.parse_args().sections or list(sections)[:4]
    if unknown := set(chosen) - set(sections):
        parser.error(f"there is no section {min(unknown)}")
    print(f"{os.cpu_count()} CPUs, {cpu_name()}\n\n| what | seconds | peak MB | |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        expgen("make-exp --out EXP")
        for name in chosen:
            sections[name]()
        os.chdir(HERE)


if __name__ == "__main__":
    main()

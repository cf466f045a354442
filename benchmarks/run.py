"""Time and peak memory, beside the peers: python benchmarks/run.py [SECTION ...]

`calls`, `balance` and `scale` are slow, and run only when named.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from measure import cpu_name, measured, two_digits
from pages import REFERENCE, rewrite

from expgen import Graph, make_task
from expgen.tasks.labels.built_in import DEFINITIONS, BuiltInLabel
from expgen.text import markdown

HERE = Path(__file__).parent.resolve()
MADE = (
    "make-exp",
    "make-exp --corrupt 0.5",
    "make-exp --family searched",
    "make-exp --family tseitin",
    "make-motif --step swl",
    "make-ladder",
    "make-pairs",
    "make-triangle",
    "make-count",
    "make-csl",
)


def expgen(arguments, *paths, **options):
    return measured([sys.executable, "-m", "expgen", *arguments.split(), *paths], **options)


def kernel(contest, contestant="expgen", path="EXP", **options):
    cost = measured([sys.executable, "-W", "ignore", HERE / "kernels.py", contest, contestant, path], **options)
    return cost._replace(seconds=float(cost.output.split()[-1]))


def row(name, cost, note=""):
    print(f"| {name} | {two_digits(cost.seconds)} | {two_digits(cost.megabytes)} | {note} |", flush=True)


def timed(arguments, *paths):
    cost = expgen(arguments, *paths)
    row(f"`{' '.join([arguments.partition(' --out')[0], *(path.name for path in paths)])}`", cost)
    return cost


def contest(title, name, *rivals):
    ours = kernel(name)
    row(f"{title}: expgen", ours)
    for rival in rivals:
        theirs = kernel(name, rival)
        ratio = theirs.seconds / ours.seconds
        row(f"{title}: {rival}", theirs, f"{two_digits(max(ratio, 1 / ratio))}× {'slower' if ratio > 1 else 'faster'}")


def commands():
    """This section also rewrites its table in the manual."""
    rows = []
    for number, command in enumerate(MADE):
        made, verified = timed(f"{command} --out {number}"), expgen(f"verify {number}")
        rows.append([command, *map(two_digits, (made.seconds, made.megabytes, verified.seconds))])
    example = HERE.parent / "examples" / "own_model.py"
    others = {
        "audit of 600 classic pairs": expgen("audit EXP"),
        "place, for the example GIN": expgen("place", f"{example}:build", "--transform", f"{example}:transform"),
        "place pswl": expgen("place pswl"),
    }
    rows += [[name, two_digits(cost.seconds), two_digits(cost.megabytes), ""] for name, cost in others.items()]
    rewrite("performance.md", "Commands", markdown.table(["command", "seconds", "MB", "seconds to verify"], rows))


def ladder():
    timed("make-exp --family tseitin --equivalent-under swl --separated-by pswl --out between")
    for test in ("rwse", "spd-wl", "rrwp-wl", "swl", "pswl", "gswl", "sswl", "lfwl", "slfwl"):
        separated, equivalent = (kernel("one_pair", test, verdict) for verdict in ("separated", "equivalent"))
        note = f"{two_digits(1000 * separated.seconds)} ms when it separates"
        row(f"`{test}` confirms a 64-node pair equivalent", equivalent, note)


def generation():
    ours, plain = expgen("make-exp --pairs 100000 --out large"), kernel("pipeline", "plain")
    row("`make-exp --pairs 100000`", ours, f"{two_digits(100_000 / ours.seconds)} pairs/s")
    ratio = plain.seconds / 600 / (ours.seconds / 100_000)
    row(
        "networkx and PySAT, 600 pairs, one process",
        plain,
        f"{two_digits(600 / plain.seconds)} pairs/s, {two_digits(ratio)}× slower",
    )
    row("`ExpDataset` opens 100,000 pairs", kernel("opening", path="large"))
    return ours


def checker():
    compiled = ["wlplan"] if find_spec("_wlplan") else []
    contest("level 1, 1,200 EXP graphs", "level_1", "networkx", "WLConv", *compiled)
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


def counterexample():
    """The invariant is complete, so the search goes through all its pools. It takes 0.2 ms for a small graph."""
    Path("own.py").write_text(
        "import time, igraph\n"
        "def form(graph):\n"
        "    end, shape = time.perf_counter() + 2e-4, igraph.Graph(len(graph), list(graph.edges))\n"
        "    edges = sorted(shape.permute_vertices(shape.canonical_permutation()).get_edgelist())\n"
        "    while time.perf_counter() < end: pass\n"
        "    return str(edges)\n"
    )
    for options in ("", " --equivalent-under 1-wl"):
        command = f"counterexample --equivalent-under own.py:form{options}"
        row(f"`{command}`", expgen(command, status=1))


def tasks():
    for pairs in (2400, 24_000):
        timed(f"make-task --label biconnected --pairs {pairs} --jobs 1 --out task-{pairs}")
    timed("make-task --label biconnected --out task-with-workers")
    if REFERENCE.is_dir():
        for label in ("bipartite", "wiener-index"):
            timed(
                f"make-task --label {label} --jobs 1 --out like-{label} --like", REFERENCE / "molecules" / "nci-5k.smi"
            )


def _calls_for_a_pair(function, per):
    graphs = []

    def label(graph):
        graphs.append(len(graph))
        return function(graph)

    made = make_task(label, per=per, out="own", force=True)
    return len(graphs) / made.manifest["summary"]["pairs"]


def _first_computation(name, graph):
    label = BuiltInLabel(name)
    found = label.of_edges(len(graph), sorted(graph.edges)) or label.second_of(Graph.from_networkx(graph))
    return found[()] if label.per == "graph" else {key[0] if label.per == "node" else key: found[key] for key in found}


def calls():
    """The calls that each built-in label needs when it is given as a function of the user's."""
    plain = {name: one for name, one in DEFINITIONS.items() if not one.is_directed and not one.is_number}
    counts = {name: _calls_for_a_pair(partial(_first_computation, name), one.per) for name, one in plain.items()}
    note = ", ".join(f"{name} {count:.0f}" for name, count in counts.items())
    print(f"| calls for each pair | | | the median is {np.median(list(counts.values())):.0f}: {note} |", flush=True)


def publishing():
    expgen("make-exp --pairs 6000 --out six-thousand")
    before = sum(os.times()[2:4])
    cost = expgen("publish six-thousand --out upload")
    row("`publish`, 6,000 pairs", cost, f"{two_digits(sum(os.times()[2:4]) - before)} CPU seconds")


def scale():
    tenth, whole = generation(), expgen("make-exp --pairs 1000000 --out huge")
    row("`make-exp --pairs 1000000`", whole, f"{whole.seconds / tenth.seconds:.1f} times the 100,000")
    for name, pairs in (("large", "100,000"), ("huge", "1,000,000")):
        for format in ("graph6", "tu"):
            row(f"`export --format {format}`, {pairs} pairs", expgen(f"export {name} --format {format} --out export"))
            shutil.rmtree("export")
    for pairs in (1000, 10_000):
        timed(f"make-exp --family searched --no-balance --pairs {pairs} --out unbalanced-{pairs}")
    timed("make-exp --family searched --pairs 10000 --out balanced")


def balance():
    """Means over seeds 0 to 2, for 600 pairs."""
    from expgen.data import open as open_data
    from expgen.graphs import statistics
    from expgen.tasks.mechanism import shortcuts

    sets = {
        "cheap": (statistics.cheap_statistics, statistics.NAMES),
        "held-out": (shortcuts.held_out_statistics, shortcuts.HELD_OUT_NAMES),
        "random-walk": (shortcuts.return_probabilities, shortcuts.WALK_NAMES),
    }
    searched = [f"searched --width {width}{rest}" for rest in ("", " --no-balance") for width in (2, 3)]
    for options in (*searched, "tseitin --equivalent-under pswl"):
        costs, found = [], {name: [] for name in sets}
        for seed in range(3):
            costs.append(expgen(f"make-exp --family {options} --seed {seed} --out s --force --json"))
            graphs = open_data(json.loads(costs[-1].output)["path"]).graphs
            for name, (compute, names) in sets.items():
                probe = shortcuts.pair_shortcuts(
                    compute(graphs), graphs.graph_data["y"], names, whiten=name == "random-walk"
                )
                scores = probe["single_graph"]["best"], max(probe["statistics"].values())
                found[name].append([*scores, probe["in_pair_differences"]["best"]])
        template = "{}: classifier {:.1%}, strongest statistic {:.1%}, in-pair {:.1%}"
        note = "; ".join(template.format(name, *np.mean(scores, axis=0)) for name, scores in found.items())
        row(f"`make-exp --family {options}`, slowest of 3", max(costs), note)


def main():
    sections = {
        section.__name__: section
        for section in (
            commands,
            ladder,
            generation,
            checker,
            files,
            counterexample,
            tasks,
            publishing,
            calls,
            balance,
            scale,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="|".join(sections))
    chosen = parser.parse_args().sections or list(sections)[:8]
    if unknown := set(chosen) - set(sections):
        parser.error(f"there is no section {min(unknown)}")
    print(f"{os.cpu_count()} CPUs, {cpu_name()}\n\n| what | seconds | peak MB | note |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        expgen("make-exp --out EXP")
        for name in chosen:
            sections[name]()
        os.chdir(HERE)


if __name__ == "__main__":
    main()

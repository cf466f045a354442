"""Time this tree against an earlier commit, side by side: python benchmarks/against.py [COMMIT] [--runs N]

The two sides run each command in turn, and must give the same digest. The table has the quickest run of each side.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile

from measure import cpu_name, measured, two_digits
from pages import ROOT, WORK

from expgen.text import markdown

EXAMPLE = ROOT / "examples" / "own_model.py"
COMMANDS = {
    "make-exp": ["make-exp", "--out", "made"],
    "make-exp --family searched": ["make-exp", "--family", "searched", "--out", "made"],
    "make-motif --step swl": ["make-motif", "--step", "swl", "--out", "made"],
    "make-triangle": ["make-triangle", "--out", "made"],
    "audit of 600 classic pairs": ["audit", "EXP"],
    "place, for the example GIN": ["place", f"{EXAMPLE}:build", "--transform", f"{EXAMPLE}:transform"],
}
LEAST_SECONDS = 8  # a short command is run more often, since one hiccup would decide its ratio
# These fill each side's caches of compiled code.
WARM_UP = "make-exp --family searched --pairs 2 --out made", "make-exp --out EXP --force"


def source_of(commit):
    if not (folder := WORK / f"source-{commit}").exists():
        archive = WORK / "source.zip"
        subprocess.run(["git", "archive", "--output", archive, commit, "expgen"], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, folder)
    return folder


def run(source, arguments):
    subprocess.run([sys.executable, "-m", "compileall", "-q", source / "expgen"], check=True)
    shutil.rmtree("made", ignore_errors=True)
    return measured([sys.executable, "-m", "expgen", *arguments, "--json"], env=os.environ | {"PYTHONPATH": source})


def row_of(name, sources, runs):
    costs = []
    while len(costs) < runs or sum(pair[0].seconds for pair in costs) < LEAST_SECONDS:
        costs.append([run(source, COMMANDS[name]) for source in sources])
    if len({json.loads(cost.output).get("digest") for pair in costs for cost in pair}) > 1:
        raise SystemExit(f"{name} gives another digest than before")
    before, now = (min(side) for side in zip(*costs, strict=True))
    figures = before.seconds, now.seconds, now.seconds / before.seconds, before.megabytes, now.megabytes
    print(row := [name, *map(two_digits, figures)], flush=True)
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default="806da01")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    sources = source_of(options.commit), ROOT
    print(f"{os.cpu_count()} CPUs, {cpu_name()}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for source in sources:
            for command in WARM_UP:
                run(source, command.split())
        rows = [row_of(name, sources, options.runs) for name in COMMANDS]
        os.chdir(ROOT)
    header = ["command", f"seconds at {options.commit}", "seconds now", "ratio", f"MB at {options.commit}", "MB now"]
    print(markdown.table(header, rows))


if __name__ == "__main__":
    main()

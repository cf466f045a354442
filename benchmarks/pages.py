"""Running expgen for the manual's tables, and writing them into its pages."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "data" / "results"
REFERENCE = Path(os.environ.get("EXPGEN_REFERENCE", ROOT.parent / "shared" / "reference")).resolve()


def expgen(arguments, program=("-m", "expgen")):
    WORK.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, *program, *shlex.split(arguments, comments=True), "--json"]
    return json.loads(subprocess.check_output(command, cwd=WORK))


def rewrite(page, title, text):
    """Replace the table under a heading. The prose around it stays."""
    path = ROOT / "docs" / page
    pattern = rf"(^#+ {re.escape(title)}\n(?:[^|\n].*\n|\n)*)(?:\|.*\n)+"
    changed, found = re.subn(pattern, lambda match: f"{match[1]}{text}\n", path.read_text(), flags=re.MULTILINE)
    if found != 1:
        raise SystemExit(f"{path} has no table under the heading {title!r}")
    path.write_text(changed)


def keep(path, name, found):
    """Add a run to a JSON file that has a line for each run."""
    WORK.mkdir(parents=True, exist_ok=True)
    with FileLock(WORK / "kept.lock"):
        kept = json.loads(path.read_text()) | {name: found}
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(kept.items())]
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")

"""What `make exp` installs. `.ci/run` also runs that target in a fresh environment."""

import re
import subprocess
import sys
from importlib import metadata

from conftest import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def with_all_dependencies(requirements):
    found = set()
    pending = list(map(Requirement, requirements))
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        if name not in found and (requirement.marker is None or requirement.marker.evaluate({"extra": ""})):
            found.add(name)
            pending += map(Requirement, metadata.requires(name) or ())
    return found


def test_nothing_that_the_first_target_installs_requires_torch():
    program = re.search(r"^WITHOUT_TORCH := (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
    chosen = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert "numpy" in with_all_dependencies(chosen) and "torch" not in with_all_dependencies(chosen)
    assert "torch" in with_all_dependencies([*chosen, "pytorch-optimizer"])

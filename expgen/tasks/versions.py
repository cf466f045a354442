"""Making a dataset with an earlier version of its recipe, so that a digest in a paper can always be reproduced.

Only the recipes that store rounds have two versions. The graphs and labels are the same in both, but version 1 stores a
few rounds too high.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from expgen.engine.build import Plan
from expgen.engine.run import SearchRunner
from expgen.engine.search import Candidates, Search
from expgen.store.manifest import Json
from expgen.support.errors import OptionError
from expgen.tasks.profiles import separating_name
from expgen.wl.invariant import Invariant
from expgen.wl.registry import named_test
from expgen.wl.search_hash import with_search_hash
from expgen.wl.separation import PROFILE_ARRAYS

FIRST_ROUNDS_NOTE = (
    "Version 1 of this recipe can store a few rounds too high. To get the same graphs and labels with the right "
    "rounds, make the dataset again with --force, and without --recipe-version."
)


def of_version(plan: Plan, version: int | None) -> Plan:
    """Return the plan with this version of its recipe. None stands for the newest version."""
    if version is None or version == (recipe := plan.header()["recipe"])["version"]:
        return plan
    if version != 1:
        raise OptionError(f"--recipe-version: the newest version of the {recipe['name']} recipe is {recipe['version']}")
    return _FirstVersion(plan)


def has_first_rounds(manifest: Json) -> bool:
    return manifest["recipe"]["version"] == 1 and "rounds" in manifest["arrays"]["graph"]


def command_of(manifest: Json) -> str | None:
    """Return the command that makes a dataset again. A stored command never names the version of its recipe."""
    command: str | None = manifest.get("command")
    return f"{command} --recipe-version 1" if command and has_first_rounds(manifest) else command


@dataclass(frozen=True)
class _FirstVersion(Plan):
    newest: Plan

    @property
    def default_folder(self) -> str:
        return self.newest.default_folder

    @property
    def invariant(self) -> Invariant | None:
        return self.newest.invariant

    @property
    def has_user_proposer(self) -> bool:
        return self.newest.has_user_proposer

    def header(self) -> Json:
        header = self.newest.header()
        return header | {"recipe": header["recipe"] | {"version": 1}}

    def searches(self, runner: SearchRunner) -> Iterator[Search]:
        options = self.header()["options"]
        for search in self.newest.searches(runner):
            separated_by = separating_name(options, search.name)
            yield replace(search, source=partial(_with_first_rounds, search.source, separated_by))


def _with_first_rounds(source: Callable[[int, int], Candidates], separated_by: str, *span: int) -> Candidates:
    found = source(*span)
    kept = [row for rows in found.outcomes if not isinstance(rows, str) for row in rows]
    graphs, columns = found.graphs, {name: np.array(values) for name, values in found.graphs.graph_data.items()}
    for name, array in [(separated_by, "rounds"), *PROFILE_ARRAYS.items()]:
        if (first := with_search_hash(test := named_test(name))) != test:
            for row in (2 * pair for pair in kept if columns[array][2 * pair] >= 0):
                columns[array][row : row + 2] = first.separating_round(graphs[row], graphs[row + 1])
    return replace(found, graphs=graphs.with_data(graphs=columns))

"""Stored profiles: which tests separate each pair, and in which round."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache

from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.wl.registry import named_test, weakest
from expgen.wl.separation import NEVER, PROFILE_ARRAYS

LADDER_CREDIT = "Zhang et al. (2023 and 2024), for the tests between 1-WL and 2-FWL and their order"
RECIPE_VERSION = 2  # of every recipe that stores profiles; see versions.py
ARRAYS = ("rounds", *PROFILE_ARRAYS.values())


def separating_name(options: Json, split: str) -> str:
    """Return the name of the test that the array `rounds` is about. The ladder has a split for each of its steps."""
    name = options.get("separated_by") or options["step"]
    return name if isinstance(name, str) else split


def stored_profile(columns: Mapping[str, Array], row: int) -> dict[str, int]:
    """Return the tests that separate a pair, with their rounds. Above level 2, only the first such level is listed."""
    rounds = {name: int(columns[array][row]) for name, array in PROFILE_ARRAYS.items() if columns[array][row] != NEVER}
    level = columns["level"][row]
    return rounds or ({f"{level}-fwl": int(columns["rounds"][row])} if level else {})


def profile_name(separating: Iterable[str]) -> str:
    """Name a profile by its weakest tests, since every test that refines one of them separates the pair too."""
    return " + ".join(test.name for test in weakest(list(map(named_test, separating)))) or "none"


def profile_counts(columns: Mapping[str, Array]) -> Json:
    """Count the pairs of each profile. `columns` has a row for each pair."""
    name_of = cache(profile_name)
    names = Counter(name_of(tuple(stored_profile(columns, row))) for row in range(len(columns["rounds"])))
    rounds = {"min": int(columns["rounds"].min()), "max": int(columns["rounds"].max())}
    return {"pairs_by_profile": dict(names.most_common()), "rounds": rounds}


def profile_text(summary: Json) -> str:
    return ", ".join(f"{profile}: {count:,}" for profile, count in summary["pairs_by_profile"].items())


def rounds_range(summary: Json) -> str:
    least, most = summary["rounds"]["min"], summary["rounds"]["max"]
    return str(least) if least == most else f"{least} to {most}"

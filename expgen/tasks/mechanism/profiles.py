"""Stored profiles: which tests separate each pair, and in which round."""

from collections import Counter
from collections.abc import Mapping
from functools import cache

from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.wl.separation import PROFILE_ARRAYS, profile_name, stored_profile

LADDER_CREDIT = "Zhang et al. (2023 and 2024), for the tests between 1-WL and 2-FWL and their order"
RECIPE_VERSION = 2  # of every recipe that stores profiles
ARRAYS = ("rounds", *PROFILE_ARRAYS.values())
STORED = ("level", *ARRAYS)
COLUMNS = {
    "level": "The lowest k for which k-FWL separates the pair.",
    "rounds": "The rounds that the separating test needs.",
    **{array: f"The round in which {test} separates the pair, or -1." for test, array in PROFILE_ARRAYS.items()},
}
HIGH_ROUNDS_NOTE = (
    "Version 1 of this recipe could store a few rounds too high. To get the same graphs and labels with the right "
    "rounds, make the dataset again with --force."
)


def has_high_rounds(manifest: Json) -> bool:
    """Return whether the dataset was made with version 1 of a recipe that stores rounds."""
    return manifest["recipe"]["version"] == 1 and "rounds" in manifest["arrays"]["graph"]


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

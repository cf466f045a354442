"""Version 2 of the recipes stores the right rounds, and version 1 keeps the digests that were released."""

import shlex

import numpy as np
import pytest

from expgen.data import open as open_data
from expgen.data import second_wl
from expgen.data.verify import verify
from expgen.wl import pair_tests, separation
from expgen.wl import search_hash as first_hash
from expgen.wl.registry import named_test

LADDER = {"kind": "ladder", "pairs": 1, "step": "gswl", "max_nodes": 48}
TSEITIN = {"family": "tseitin", "equivalent_under": "pswl", "separated_by": "sswl", "pairs": 2, "seed": 6}


@pytest.mark.parametrize(
    ("options", "released", "test", "corrected"),
    [
        (LADDER, "e0e23ca4dda12323", "slfwl", ["round_slfwl"]),
        ({"kind": "motif", "step": "gswl", "pairs": 24}, "b1fa419ae2d72b90", "sswl", ["round_sswl"]),
        (TSEITIN, "596774beb9ad93a9", "sswl", ["round_sswl", "rounds"]),
    ],
)
def test_the_versions_differ_only_in_the_rounds_that_were_wrong(made, options, released, test, corrected):
    assert made(**options, recipe_version=1).digest[:16] == released
    old, new = (open_data(made(**options, **version)).graphs for version in ({"recipe_version": 1}, {}))
    assert list(old) == list(new)
    assert (
        sorted(name for name, values in new.graph_data.items() if (values != old.graph_data[name]).any()) == corrected
    )
    one, other = np.flatnonzero(old.graph_data[corrected[0]] != new.graph_data[corrected[0]])
    assert new.graph_data[corrected[0]][one] == second_wl.first_round(named_test(test), new[one], new[other])


def test_a_dataset_of_version_1_is_reported_and_is_not_taken_for_version_2(made, cli):
    old = made(**LADDER, recipe_version=1)
    said = cli("verify", old).out
    assert "round_slfwl: it is stored as [5, 5], and should be 4" in said and "make the dataset again" in said
    assert cli("make-ladder --pairs 1 --step gswl --max-nodes 48 --out", old).refused("recipe_version is 1", "--force")
    assert cli("publish --out upload", old).refused("round_slfwl", "make the dataset again")
    command = shlex.split(cli("info --json", old).json["command"])[1:]
    assert cli("", *command, "--json").json["digest"] == old.digest
    assert cli("make-exp --recipe-version 2").refused("--recipe-version", "classic recipe is 1")


def test_the_second_implementation_catches_a_wrong_round_that_the_first_repeats(made, monkeypatch):
    old = made(**LADDER, recipe_version=1)
    weak = first_hash.with_search_hash(pair_tests.SLFWL)
    monkeypatch.setattr(
        separation,
        "_round",
        lambda test, *pair: separation.first_round(weak if test.name == weak.name else test, *pair),
    )
    assert [(entry["claim"], entry["detail"]) for entry in verify(old, thorough=True)["failures"]] == [
        ("second implementation", "slfwl separates the pair in round 4, not 5")
    ]

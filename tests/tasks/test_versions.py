"""Version 1 of some recipes stored rounds that were too high. Its datasets open, and `verify` reports them."""

import numpy as np
import pytest
from conftest import ROOT
from helpers import copy_of

import expgen
from expgen.data import open as open_data
from expgen.data import second_wl
from expgen.wl import pair_tests, separation
from expgen.wl.registry import named_test
from expgen.wl.search_hash import with_search_hash

OLD = ROOT / "tests" / "inputs" / "high-rounds"
LADDER = {"kind": "ladder", "pairs": 1, "step": "gswl", "max_nodes": 48}


def test_the_versions_differ_only_in_the_rounds_that_were_wrong(made):
    old, new = open_data(OLD).graphs, open_data(made(**LADDER)).graphs
    assert list(old) == list(new)
    assert [name for name, values in new.graph_data.items() if (values != old.graph_data[name]).any()] == [
        "round_slfwl"
    ]
    one, other = np.flatnonzero(old.graph_data["round_slfwl"] != new.graph_data["round_slfwl"])
    assert new.graph_data["round_slfwl"][one] == second_wl.first_round(named_test("slfwl"), new[one], new[other])


def test_a_dataset_of_version_1_is_reported_and_is_not_taken_for_version_2(cli, tmp_path):
    old = copy_of(OLD, tmp_path)
    said = cli("verify", old).out
    assert "round_slfwl: it is stored as [5, 5], and should be 4" in said and "make the dataset again" in said
    assert cli("make-ladder --pairs 1 --step gswl --max-nodes 48 --out", old).refused("version", "--force")
    assert cli("publish --out upload", old).refused("round_slfwl", "make the dataset again")
    with pytest.raises(TypeError):
        expgen.make_ladder(recipe_version=1)


def test_the_second_implementation_catches_a_wrong_round_that_the_first_repeats(monkeypatch):
    weak = with_search_hash(pair_tests.SLFWL)
    monkeypatch.setattr(
        separation,
        "_round",
        lambda test, *pair: separation.first_round(weak if test.name == weak.name else test, *pair),
    )
    assert [(entry["claim"], entry["detail"]) for entry in expgen.verify(OLD, thorough=True).failures] == [
        ("second implementation", "slfwl separates the pair in round 4, not 5")
    ]

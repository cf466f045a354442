"""What every registered family must do. A new family is covered once it has an entry in VARIANTS."""

import shlex
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from helpers import pairs_of, stored
from oracles import naive_satisfiable, naive_wl, wl_hash

import expgen
from expgen.data.verify import verify
from expgen.engine import workers
from expgen.graphs.graph import subgraph
from expgen.pyg import ExpDataset
from expgen.tasks.kinds.formula_pairs import plan as pair_plan
from expgen.tasks.kinds.formula_pairs.families import FORMULA_FAMILIES

# Each recipe's digest for 12 pairs at seed 0. These are released: a change needs a new recipe version.
VARIANTS = {
    "classic": ({}, "83f19027d0d7bdce0544768d2a0f057093417e289d04b7090beeb487f02738a1"),
    "classic-corrupt": ({"corrupt": 0.5}, "c6e3db4070394def2319b8d48382159eed3db9021b946be910e0ed6514f8dff3"),
    "classic-large": (
        {"min_nodes": 70, "max_nodes": 90},
        "bcdea493eb65ac3b98cf4ac9b92c9d8ed608abf5b53896bc6bdb35749cc310db",
    ),
    "searched": ({}, "95f295ee3d8801dc5fd04f9f09707465d7d7fd3d13ecaf66251f378685d5c900"),
    "searched-3": ({"width": 3}, "63133c6fe9a579d6f474c464e5bb83ba1a56b7e83800fc4e69b8da0500c67e9e"),
    "searched-planar": (
        {"planar": True, "balance": False},
        "0e25795e0edf12a0dd6d05950334c0499005e461cf1695cb7800fda576d8bf63",
    ),
    "searched-dealt": ({"distinct_cores": 3}, "a9f310920e2e144b0d6a7ca48ff6308061c45b3625548cf4955af67be545ae5a"),
    "tseitin": ({}, "71c1258245514c4039733be3fcc34abe282b06b7d0337cecbcb6d3632b0d2475"),
    "tseitin-2": ({"level": 2}, "5e396ea3fb3dd406bae7a657e55dd24d6fdafbfe5ac9aca9ec2bc0b13e8b7f7c"),
    "tseitin-between": (
        {"equivalent_under": "swl", "max_nodes": 52},
        "22ca7d686d02a6337674b3adf3038846b1a28dc254693538d359c556710904b1",
    ),
    "tseitin-reused": ({"max_nodes": 38}, "6a990f92cdd33bbfe5eb5c744d1e2b16b8fc5b111c69d5cf7a5a92e85b7a57ba"),
}
variants = pytest.mark.parametrize("name", VARIANTS)
families = pytest.mark.parametrize("family", FORMULA_FAMILIES)


def options(name, **more):
    return {"family": name.partition("-")[0], "pairs": 12, **VARIANTS[name][0], **more}


def core_hashes(graphs):
    masks = (graphs.node_data["core_mask"][graphs.nodes_of(index)] == 1 for index in range(len(graphs)))
    return [wl_hash(subgraph(graph, mask)) for graph, mask in zip(graphs, masks, strict=True)]


def test_every_family_has_variants():
    assert set(FORMULA_FAMILIES) <= set(VARIANTS)


@variants
def test_the_digest_is_pinned(made, name):
    assert made(**options(name)).digest == VARIANTS[name][1]


@variants
def test_claims_hold_and_the_dataset_loads(made, name):
    dataset = made(**options(name))
    assert verify(dataset).failures == []
    loaded = ExpDataset(dataset)
    assert [naive_satisfiable(loaded.formula(index)) for index in range(24)] == [True, False] * 12
    assert len({wl_hash(unsat) for _, unsat in pairs_of(stored(dataset))}) == 12
    graphs = stored(dataset)
    levels = graphs.graph_data["level"]
    for level in np.unique(levels).tolist():  # the oracle is slow, so it gets the smallest pair of each level
        index = int(np.argmin(np.where(levels == level, graphs.num_nodes, np.inf))) // 2
        rows = 2 * index, 2 * index + 1
        pair = [graphs[row].to_networkx() for row in rows]
        assert level == 1 or naive_wl(pair, level - 1)[0] is None
        assert level == 3 or naive_wl(pair, level)[0] is not None


def test_the_oracle_separates_the_smallest_level_3_pair(made):
    graphs = stored(made(family="tseitin", pairs=1, max_nodes=28))
    assert naive_wl([graph.to_networkx() for graph in graphs], 3)[0] is not None


@variants
def test_workers_chunks_and_shards_do_not_matter(made, name, tmp_path, monkeypatch):
    search = pair_plan._search

    def finely_cut(*arguments):
        whole = search(*arguments)
        return replace(whole, schedule=replace(whole.schedule, chunk=3, shard=5))

    expected = made(**options(name)).digest
    monkeypatch.setattr(pair_plan, "_search", finely_cut)
    monkeypatch.setattr(workers, "_WORTH_A_POOL_SECONDS", 0)
    dataset = expgen.make_exp(out=tmp_path, jobs=3, **options(name))
    assert dataset.digest == expected
    assert len(dataset.manifest["splits"][0]["shards"]) > 1


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_any_executor_gives_the_same_digest(made, kind, tmp_path):
    with kind(2) as executor:
        assert expgen.make_exp(out=tmp_path, executor=executor).digest == made().digest
        assert executor.submit(abs, -1).result() == 1


@variants
def test_a_longer_run_begins_with_the_shorter_one(made, name):
    assert list(stored(made(**options(name, pairs=5)))) == list(stored(made(**options(name))))[:10]


def test_600_pairs_begin_with_the_100(made):
    assert list(stored(made(pairs=100))) == list(stored(made()))[:200]
    assert made().digest == "047d90e864acf18f4285bcbc1efdf67b380429269cfff4256caf02de1564d84f"


@variants
def test_the_recorded_command_makes_it_again(made, cli, name):
    dataset = made(**options(name, pairs=5))
    command = shlex.split(cli("info --json", dataset).json["command"])
    assert cli("", *command[1:], "--out", "again", "--json").json["digest"] == dataset.digest


@families
def test_extrapolation_grows_the_cores_and_changes_no_other_split(made, family):
    dataset = made(**options(family, extrapolate=("80:90x4",)))
    main, extra = stored(dataset), stored(dataset, "extrapolation-80-90")
    assert list(main) == list(stored(made(**options(family))))
    assert len(extra) == 8 and extra.num_nodes.min() >= 80 and extra.num_nodes.max() <= 90

    def core_sizes(graphs):
        return np.add.reduceat(graphs.node_data["core_mask"].astype(int), graphs.node_bounds[:-1])

    assert core_sizes(extra).min() > core_sizes(main).max()
    assert verify(dataset)
    assert len(ExpDataset(dataset, split="extrapolation-80-90")) == 8


@families
def test_exclusion_works_even_with_the_same_seed(made, family, tmp_path):
    public = made(**options(family))
    hidden = expgen.make_exp(out=tmp_path, exclude=public, **options(family))
    assert hidden.manifest["options"]["exclude"] == [public.digest]
    assert not set(map(wl_hash, stored(public))) & set(map(wl_hash, stored(hidden)))


def test_searched_excludes_cores_that_sit_under_padding(made, tmp_path):
    public = made(**options("searched-dealt"))
    hidden = expgen.make_exp(out=tmp_path, exclude=[public], **options("searched-dealt"))
    ours, theirs = set(core_hashes(stored(public))), set(core_hashes(stored(hidden)))
    assert len(ours) == len(theirs) == 3 and not ours & theirs


def test_reuse_of_cores_is_announced(made, cli):
    assert "ran out" in cli("info", made(**options("tseitin-reused"))).out
    assert "recur across splits" in cli("info", made(**options("searched-dealt"))).out
    assert "one per pair" in cli("info", made(**options("searched"))).out

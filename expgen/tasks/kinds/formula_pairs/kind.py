"""Formula pairs as a kind of dataset."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import Division
from expgen.store.manifest import About, Json
from expgen.store.reader import Store
from expgen.support.arrays import class_count
from expgen.support.options import listed
from expgen.target import Claims, Subsets, Target
from expgen.tasks.kinds.formula_pairs.plan import PairPlan, plan_pairs
from expgen.tasks.kinds.formula_pairs.verifier import PairVerifier
from expgen.tasks.kinds.formulas.kind import NODE_TYPE_COLUMN, SATISFIABILITY
from expgen.tasks.mechanism import profiles
from expgen.tasks.mechanism.kind import Kind
from expgen.tasks.mechanism.profiles import LADDER_CREDIT, profile_counts, profile_text, rounds_range
from expgen.tasks.mechanism.summary import pair_summary
from expgen.wl.separation import Separation

PAIR_TARGET = replace(
    SATISFIABILITY,
    paired=True,
    division=Division(2),
    groups="core_id",
    subsets=Subsets("corrupted", ("exp", "corrupted")),
    annotations=("core_id", "level", "rounds", "corrupted", "core_mask"),
)
_COLUMNS = {
    "core_mask": "1 for the nodes of the components in which the pair differs.",
    "core_id": "Pairs with isomorphic cores share it.",
    "corrupted": "1 if the satisfiable graph is a corrupted copy of the other, which 1-WL separates.",
    "planar": "1 if the pair is certified planar.",
    "connected": "1 if the pair is certified connected.",
}


def _target(manifest: Json) -> Target:
    options = manifest["options"]
    claims = Claims(tuple(listed(options.get("equivalent_under"))), options.get("separated_by"))
    return replace(PAIR_TARGET, claims=claims)


def _counts(shards: Iterable[GraphSet], target: Target) -> Json:
    counts, columns = pair_summary(shards, target)
    if "rounds" in columns:
        counts |= profile_counts(columns)
    return counts | {
        "distinct_cores": class_count(columns["core_id"]),
        **{flag: int(np.count_nonzero(columns[flag])) for flag in ("corrupted", "planar", "connected")},
    }


def _totals(store: Store) -> Json:
    ids = [shard.graph_data["core_id"][::2].copy() for split in store.splits.values() for shard in split.shards()]
    return {"pairs": sum(map(len, ids)), "distinct_cores": class_count(np.concatenate(ids))}


def _describe(manifest: Json) -> Iterator[str]:
    splits = {split["name"]: split["summary"] for split in manifest["splits"]}
    total = {name: sum(summary[name] for summary in splits.values()) for name in ("corrupted", "planar", "connected")}
    pairs, cores = manifest["summary"]["pairs"], manifest["summary"]["distinct_cores"]
    levels: Counter[int] = Counter()
    for summary in splits.values():
        levels.update({int(level): count for level, count in summary["pairs_by_level"].items()})
    yield "Certified:"
    yield f"    {pairs:,}/{pairs:,} pairs of opposite satisfiability, with no graph repeated"
    options = manifest["options"]
    if "separated_by" in options:
        yield f"    {pairs:,}/{pairs:,} {Separation.between(options['equivalent_under'], options['separated_by'])}"
    else:
        for level, count in sorted(levels.items(), reverse=True):
            corrupted = "corrupted, and " if level == 1 and total["corrupted"] else ""
            yield f"    {count:,}/{pairs:,} {corrupted}{Separation.at_level(level)}"
    yield from (f"    {total[claim]:,}/{pairs:,} {claim}" for claim in ("planar", "connected") if total[claim])
    if cores == pairs:
        yield f"Cores: {cores:,} distinct cores, one per pair, so none is in two splits."
    else:
        cause = "the size range ran out of them, so " if manifest["recipe"]["name"] == "tseitin" else ""
        yield f"Cores: {cores:,} distinct cores; {cause}they are reused with distinct padding, and recur across splits."
    for name, summary in splits.items():
        if "pairs_by_profile" in summary:
            yield f"Weakest tests that separate the pairs of {name}: {profile_text(summary)}."
            yield f"Rounds that {options['separated_by']} needs in {name}: {rounds_range(summary)}."
        if bias := summary.get("bias"):
            worst = f"{bias['worst_share']:.1%} of pairs one way ({bias['worst_statistic']})"
            yield f"Bias left in {name}: no cheap statistic orders more than {worst}."
        if rejected := summary["search"]["rejected"]:
            yield f"Rejected for {name}: " + ", ".join(f"{reason}: {count:,}" for reason, count in rejected.items())
    if manifest["recipe"]["name"] == "classic":
        yield "This is a fresh draw from the EXP construction, not the published dataset."


def _about(manifest: Json) -> About:
    works = ["Abboud, Ceylan, Grohe and Lukasiewicz (2021), for EXP and its encoding of formulas"]
    if manifest["options"]["family"] == "tseitin":
        works.append("Tseitin's parity formulas, and the graphs of Cai, Fürer and Immerman")
    if "rounds" in manifest["arrays"]["graph"]:
        works.append(LADDER_CREDIT)
    task = (
        "Decide whether the graph of a propositional formula is satisfiable (y = 1). The graphs come in pairs of "
        "opposite labels that a weak test cannot tell apart. The metric is accuracy."
    )
    return About(task, works, NODE_TYPE_COLUMN | _COLUMNS | profiles.COLUMNS)


class _FormulaPairs(Kind):
    """Formula pairs have cores and padding, and so a plan and a verifier of their own."""

    def plan(self, options: Json) -> PairPlan:
        return plan_pairs(options)

    def verifier(self, manifest: Json) -> PairVerifier:
        return PairVerifier(manifest)


FORMULA_PAIRS = _FormulaPairs(
    name="pairs",
    target=_target,
    about=_about,
    claims=("labels (second solver)", "WL levels", "planarity and connectedness where claimed", "cores", "no repeats"),
    describe=_describe,
    loader="ExpDataset({path})",
    column=("distinct cores", lambda summary: f"{summary['distinct_cores']:,}"),
    counts=_counts,
    totals=_totals,
)

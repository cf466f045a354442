"""A stored dataset, described for a person."""

from collections.abc import Iterator
from pathlib import Path

from expgen.audit.tables import class_balance, size_range
from expgen.cli.console import say, say_table
from expgen.store.manifest import NODE_TASK, PAIRS, Json
from expgen.wl.names import level_name


def describe(path: Path, manifest: Json) -> None:
    paired = manifest["kind"] == PAIRS
    splits = {split["name"]: split["summary"] for split in manifest["splits"]}
    rows = [
        [
            split["name"],
            f"{split['graphs'] // (1 + paired):,}",
            size_range(split["summary"]["nodes"]),
            f"{split['summary']['distinct_cores']:,}" if paired else class_balance(split["summary"]["labels"]),
        ]
        for split in manifest["splits"]
    ]
    say("")
    say_table(
        ["split", "pairs" if paired else "graphs", "nodes", "distinct cores" if paired else "class balance"],
        rows,
    )
    facts = _pair_facts(manifest, splits) if paired else _other_facts(manifest)
    say("", *facts, f"Digest: {manifest['digest']}")
    if manifest.get("command"):
        say(f"Command: {manifest['command']}")
    loader = "TriangleDataset" if manifest["kind"] == NODE_TASK else "ExpDataset"
    arguments = (
        repr(path.as_posix()).replace("'", '"') if "'" not in str(path) and '"' not in str(path) else repr(str(path))
    )
    arguments += ', split="train"' if manifest["kind"] == NODE_TASK else ""
    say("", "Load it:", f"    from expgen.pyg import {loader}", f"    dataset = {loader}({arguments})")


def _pair_facts(manifest: Json, splits: Json) -> Iterator[str]:
    def total(name: str) -> int:
        return sum(summary[name] for summary in splits.values())

    pairs = total("pairs")
    yield "Certified:"
    yield f"    {pairs:,}/{pairs:,} pairs of opposite satisfiability, with no graph repeated"
    for level in sorted(
        {int(level) for summary in splits.values() for level in summary["pairs_by_level"]}, reverse=True
    ):
        count = sum(summary["pairs_by_level"].get(str(level), 0) for summary in splits.values())
        below = (
            f"equivalent under {level_name(level - 1)} and "
            if level > 1
            else "corrupted, and " * bool(total("corrupted"))
        )
        yield f"    {count:,}/{pairs:,} {below}separated by {level_name(level)}"
    yield from (f"    {total(claim):,}/{pairs:,} {claim}" for claim in ("planar", "connected") if total(claim))
    cores = manifest["summary"]["distinct_cores"]
    if cores == pairs:
        yield f"Cores: {cores:,} distinct cores, one per pair, so none is in two splits."
    else:
        cause = "the size range ran out of them, so " if manifest["recipe"]["name"] == "tseitin" else ""
        yield f"Cores: {cores:,} distinct cores; {cause}they are reused with distinct padding, and recur across splits."
    for name, summary in splits.items():
        if bias := summary.get("bias"):
            worst = f"{bias['worst_share']:.1%} of pairs one way ({bias['worst_statistic']})"
            yield f"Bias left in {name}: no cheap statistic orders more than {worst}."
        if rejected := summary["search"]["rejected"]:
            yield f"Rejected for {name}: " + ", ".join(f"{reason}: {count:,}" for reason, count in rejected.items())
    if manifest["recipe"]["name"] == "classic":
        yield "This is a fresh draw from the EXP construction, not the published dataset."


def _other_facts(manifest: Json) -> Iterator[str]:
    if manifest["kind"] != NODE_TASK:
        yield "Labels: 1 is satisfiable, by a checked assignment; 0 is unsatisfiable, by the solver's refutation."
        return
    options = manifest["options"]
    yield f"Task: {options['task']}, {manifest['classes']} classes. Metric: {manifest['metric']}, not accuracy."
    sampling = (
        "drawn uniformly"
        if manifest["uniform"]
        else f"not uniform, but steered to {options['positive_rate']:.1%} positive nodes"
    )
    yield f"Graphs: {options['degree']}-regular, {sampling}; no two are isomorphic."

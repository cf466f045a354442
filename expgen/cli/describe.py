"""Printing a summary of a stored dataset."""

import json
from pathlib import Path

from expgen.cli.console import say, say_json, say_table
from expgen.store.manifest import Json
from expgen.tasks import KINDS
from expgen.tasks.invariants import invariant_claims
from expgen.tasks.summary import size_range, size_summary
from expgen.tasks.versions import FIRST_ROUNDS_NOTE, command_of, has_first_rounds


def describe(path: Path, manifest: Json) -> None:
    kind = KINDS[manifest["kind"]]
    target = kind.target(manifest)
    heading, cell = kind.column
    rows = [
        [
            split["name"],
            f"{split['graphs'] // target.graphs_per_item:,}",
            size_range(split["summary"]["nodes"]),
            cell(split["summary"]),
        ]
        for split in manifest["splits"]
    ]
    say("")
    say_table(["split", f"{target.item}s", "nodes", heading], rows)
    say(
        "",
        *kind.describe(manifest),
        *(f"Checked when the dataset was made: {claim}." for _, claim in invariant_claims(manifest)),
        f"Digest: {manifest['digest']}",
    )
    if command := command_of(manifest):
        say(f"Command: {command}")
    if has_first_rounds(manifest):
        say(FIRST_ROUNDS_NOTE)
    call = kind.loader.format(path=json.dumps(path.as_posix(), ensure_ascii=False))
    say("", "Load it:", f"    from expgen.pyg import {call.partition('(')[0]}", f"    dataset = {call}")


def describe_published(name: str, as_json: bool) -> None:
    from expgen.data.published import files_of, read_published  # the readers are slow to import

    data, files = read_published(name), files_of(name)
    sizes = {split: data.graphs.num_nodes[rows] for split, rows in data.splits.items()}
    if as_json:
        sources = [{"address": f.address, "sha256": f.sha256, "licence": f.licence} for f in files]
        splits = [{"name": split, "graphs": len(nodes)} for split, nodes in sizes.items()]
        return say_json({"name": data.name, "digest": data.digest, "splits": splits, "files": sources})
    say(f"{data.name} has {data.target}.", "")
    rows = [[split, f"{len(nodes):,}", size_range(size_summary(nodes))] for split, nodes in sizes.items()]
    say_table(["split", "graphs", "nodes"], rows)
    say("", *(f"{file.address} has the published SHA-256 (licence: {file.licence})." for file in files))
    say(f"It stores no claims. To check its labels and what it tests, run: expgen audit {data.name}")

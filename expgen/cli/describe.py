"""Printing a summary of a dataset."""

import json
import shlex
from pathlib import Path

from expgen.cli.console import say, say_json, say_read, say_table
from expgen.data.description import function_claims, statements
from expgen.data.migration import migrated
from expgen.dataset import Dataset
from expgen.store.manifest import Json, as_json
from expgen.store.summary import label_text, size_range, size_summary, split_summary
from expgen.tasks.kinds.declared import DECLARED
from expgen.tasks.kinds.registry import KINDS
from expgen.tasks.mechanism.kind import stored_target
from expgen.tasks.mechanism.profiles import HIGH_ROUNDS_NOTE, has_high_rounds


def describe(path: Path, manifest: Json) -> None:
    kind = KINDS.get(manifest["kind"], DECLARED)
    target = stored_target(migrated(manifest))
    heading, cell = kind.column
    rows = []
    for split in manifest["splits"]:
        items = split["graphs"] // target.graphs_per_item
        rows.append([split["name"], f"{items:,}", size_range(split["summary"]["nodes"]), cell(split["summary"])])
    say("")
    say_table(["split", f"{target.item}s", "nodes", heading], rows)
    say("", *statements(manifest))
    say(*(f"Checked when the dataset was made: {claim}." for claim in function_claims(manifest)))
    say(f"Digest: {manifest['digest']}")
    if has_high_rounds(manifest):
        say(HIGH_ROUNDS_NOTE)
    if command := manifest.get("command"):
        say(f"Command: {command}")
    call = kind.loader.format(path=json.dumps(path.as_posix(), ensure_ascii=False))
    say("", "Load it:", f"    from expgen.pyg import {call.partition('(')[0]}", f"    dataset = {call}")


def describe_foreign(source: str, data: Dataset, in_json: bool) -> None:
    """Describe a published benchmark, or someone else's files."""
    from expgen.data.published import files_of, published_name

    files = files_of(published_name(source))
    parts = {split: data.graphs.take(rows) for split, rows in data.splits.items()}
    say_read(data)
    if in_json:
        return say_json(
            {
                "name": data.name,
                "digest": data.digest,
                "target": as_json(data.target),
                "splits": [{"name": split, "graphs": len(part)} for split, part in parts.items()],
                "left_out": list(data.left_out),
                "files": [{"address": file.address, "sha256": file.sha256, "licence": file.licence} for file in files],
            }
        )
    say(f"{data.name} has {data.target}.", "")
    rows = []
    for split, part in parts.items():
        labels = label_text(split_summary([data.target.with_original_labels(part)], data.target))
        rows.append([split, f"{len(part):,}", size_range(size_summary(part.num_nodes)), labels])
    say_table(["split", "graphs", "nodes", "labels"], rows)
    say("", *(f"{file.address} has the published SHA-256 (licence: {file.licence})." for file in files))
    say(f"Digest: {data.digest}")
    say(f"It stores no claims. To check its labels and what it tests, run: expgen audit {shlex.quote(source)}")

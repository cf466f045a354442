"""A stored dataset, described for a person."""

import json
from pathlib import Path

from expgen.cli.console import say, say_table
from expgen.kinds import KINDS
from expgen.kinds.summary import size_range
from expgen.store.manifest import Json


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
    say("", *kind.describe(manifest), f"Digest: {manifest['digest']}")
    if manifest.get("command"):
        say(f"Command: {manifest['command']}")
    call = kind.loader.format(path=json.dumps(path.as_posix(), ensure_ascii=False))
    say("", "Load it:", f"    from expgen.pyg import {call.partition('(')[0]}", f"    dataset = {call}")

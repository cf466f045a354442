"""The commands `info`, `verify` and `export`."""

from pathlib import Path
from typing import Any

import click

from expgen.cli.command import Command, file_options, json_option, opened
from expgen.cli.console import say, say_json, say_read, say_table, warn
from expgen.text.terminal import progress_bars

_LISTED_FAILURES = 20


@click.command(cls=Command)
@click.argument("dataset")
@file_options
@json_option
def info(dataset: str, as_json: bool, **reading: Any) -> None:
    """Describe a dataset or graph file, with its digest and any command that makes it again."""
    from expgen.cli.describe import describe, describe_foreign
    from expgen.data.migration import migrated
    from expgen.graphs.splits import ALL

    (data,) = opened(reading, dataset, with_blind=True)
    store = data.store
    if store is None:
        return describe_foreign(dataset, data, as_json)
    data.preload(data.positions(ALL))
    if as_json:
        return say_json({"path": str(store.path), **migrated(store.manifest)})
    recipe = store.manifest["recipe"]
    say(f"{store.name} in {store.path} (recipe {recipe['name']} {recipe['version']})")
    if data.blind:
        splits = store.manifest["splits"]
        rows = [
            [one["name"], f"{one['graphs']:,}", "hidden" if one["name"] in data.blind else "shown"] for one in splits
        ]
        return say_table(["split", "graphs", "labels"], rows)
    describe(store.path, store.manifest)


@click.command(cls=Command)
@click.argument("dataset")
@click.option(
    "--invariant",
    multiple=True,
    metavar="FILE.py:FUNCTION",
    help="The function that the dataset was made against. Repeatable.",
)
@click.option("--label", metavar="FILE.py:FUNCTION", help="The function that labelled the dataset, if it is your own.")
@click.option(
    "--where",
    multiple=True,
    metavar="CLASS|FILE.py:FUNCTION",
    help="A class in which every graph must lie. Repeatable.",
)
@click.option("--thorough", is_flag=True, help="Run the second implementation of the tests on every pair. It is slow.")
@json_option
def verify(
    dataset: str, invariant: tuple[str, ...], label: str | None, where: tuple[str, ...], thorough: bool, as_json: bool
) -> int:
    """Recompute every claim from the stored graphs alone."""
    from expgen.data.verify import verify as verify_dataset

    with progress_bars() as progress:
        result = verify_dataset(
            dataset, label=label, invariants=invariant, where=where, thorough=thorough, progress=progress
        )
    failures = result.failures
    if as_json:
        say_json(result.to_dict())
    elif failures:
        say(*(f"{entry['where']}: {entry['claim']}: {entry['detail']}" for entry in failures[:_LISTED_FAILURES]))
        rest = "; --json lists them all" if len(failures) > _LISTED_FAILURES else ""
        say(
            f"FAILED: {len(failures):,} claim{'s do' if len(failures) > 1 else ' does'} not hold{rest}",
            *result.advice,
        )
    else:
        ((noun, count),) = result.checked.items()
        which = "checked claim" if result.unchecked else "claim"
        say(f"OK: every {which} holds for all {count:,} {noun} of {result.name}")
        say(f"Checked: {'; '.join(result.claims)}", f"Digest: {result.digest}")
        say(
            *(
                f"Unchecked, since no --label, --invariant or --where gives the function: {claim}"
                for claim in result.unchecked
            )
        )
        if result.blind:
            say(f"Blind, so checked only for damage: {', '.join(result.blind)}. The digest is of the other splits.")
    return 1 if failures else 0


@click.command(cls=Command)
@click.argument("dataset")
@click.option(
    "--format",
    "format_name",
    required=True,
    metavar="tu|graphsat|text|graph6|dimacs|smiles",
    help="The format to write.",
)
@click.option("--out", required=True, metavar="DIR", type=click.Path(path_type=Path), help="The folder to write.")
@click.option("--name", help="The name in the file names.  [default: that of DATASET's folder or file]")
@click.option("--force", is_flag=True, help="Replace files of the same names.")
@file_options
def export(dataset: str, format_name: str, out: Path, name: str | None, force: bool, **reading: Any) -> None:
    """Write a dataset, with its splits, in another tool's format."""
    from expgen.formats import export as exports

    (data,) = opened(reading, dataset)
    result = exports.export(data, format_name, out.expanduser(), name or exports.default_name(Path(dataset)), force)
    say_read(data)
    say(f"Wrote {len(data):,} graphs to {out}", result.advice)
    for warning in result.warnings:
        warn(warning)

"""info, verify and export."""

from pathlib import Path

import click

from expgen.cli.command import Command, file_options, json_option
from expgen.cli.console import say, say_json, say_table, warn
from expgen.terminal import progress_bars

_LISTED_FAILURES = 20


@click.command(cls=Command)
@click.argument("dataset")
@json_option
def info(dataset: str, as_json: bool) -> None:
    """Describe a dataset, with its digest and the command that makes it again."""
    from expgen.cli.describe import describe, describe_published
    from expgen.kinds.loading import open_dataset
    from expgen.kinds.published_sets import published_name
    from expgen.store.published import PublishedStore

    if name := published_name(dataset):
        return describe_published(name, as_json)
    store = open_dataset(dataset)
    for split in store.splits.values():
        split.preload()
    if as_json:
        return say_json({"path": str(store.path), **store.manifest})
    recipe = store.manifest["recipe"]
    say(f"{store.name} in {store.path} (recipe {recipe['name']} {recipe['version']})")
    if isinstance(store, PublishedStore) and store.blind:
        rows = [
            [name, f"{table.graphs:,}", "hidden" if table.blind else "shown"]
            for name, (table, *_) in store.tables.items()
        ]
        return say_table(["split", "graphs", "labels"], rows)
    describe(store.path, store.manifest)


@click.command(cls=Command)
@click.argument("dataset")
@json_option
def verify(dataset: str, as_json: bool) -> int:
    """Recompute every claim from the stored graphs alone."""
    from expgen.cli.describe import describe_published
    from expgen.kinds.published_sets import published_name
    from expgen.kinds.verify import verify as verify_dataset

    if name := published_name(dataset):
        describe_published(name, as_json)
        return 0
    with progress_bars() as progress:
        result = verify_dataset(dataset, progress)
    failures = result["failures"]
    if as_json:
        say_json(result)
    elif failures:
        say(*(f"{entry['where']}: {entry['claim']}: {entry['detail']}" for entry in failures[:_LISTED_FAILURES]))
        rest = "; --json lists them all" if len(failures) > _LISTED_FAILURES else ""
        say(f"FAILED: {len(failures):,} claim{'s do' if len(failures) > 1 else ' does'} not hold{rest}")
    else:
        ((noun, count),) = result["checked"].items()
        say(f"OK: every claim holds for all {count:,} {noun} of {result['name']}")
        say(f"Checked: {'; '.join(result['claims'])}", f"Digest: {result['digest']}")
        if result["blind"]:
            say(f"Blind, so checked only for damage: {', '.join(result['blind'])}. The digest is of the other splits.")
    return 1 if failures else 0


@click.command(cls=Command)
@click.argument("dataset")
@click.option("--format", "format_name", required=True, metavar="tu|graphsat|text|graph6|dimacs", help="What to write.")
@click.option("--out", required=True, metavar="DIR", type=click.Path(path_type=Path), help="The folder to write.")
@click.option("--name", help="The name in the file names.  [default: that of DATASET's folder or file]")
@click.option("--force", is_flag=True, help="Replace files of the same names.")
@file_options
def export(
    dataset: str, format_name: str, out: Path, name: str | None, force: bool, tags: str, input_format: str | None
) -> None:
    """Write a dataset, with its splits, in another tool's format."""
    from expgen.formats import export as exports
    from expgen.kinds.loading import read_chunks

    data = read_chunks(dataset, tags=tags, input_format=input_format)
    result = exports.export(data, format_name, out.expanduser(), name or exports.default_name(Path(dataset)), force)
    say(f"Wrote {sum(data.split_sizes.values()):,} graphs to {out}", result.advice)
    for warning in result.warnings:
        warn(warning)

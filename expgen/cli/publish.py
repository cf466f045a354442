"""The commands `publish` and `score`."""

from pathlib import Path
from typing import Any

import click

from expgen.cli.command import Command, file_options, file_path, json_option, opened
from expgen.cli.console import say, say_json, say_read, say_table
from expgen.text.terminal import progress_bars


@click.command(cls=Command)
@click.argument("dataset")
@click.option(
    "--out", required=True, metavar="DIR", type=click.Path(path_type=Path, file_okay=False), help="The folder to write."
)
@click.option("--license", "--licence", metavar="ID", help="The data's licence, such as cc-by-4.0.")
@click.option("--license-name", metavar="NAME", help="The licence's name, for --license other.  [default: custom]")
@click.option(
    "--license-url",
    metavar="URL",
    help="The address of the licence's text.  [default: its page at SPDX]",
)
@click.option("--url", help="The address at which the dataset will be, for Croissant.")
@click.option("--creator", multiple=True, metavar="NAME", help="An author, for Croissant. Repeatable.")
@click.option("--name", help="The dataset's name on its card.  [default: its own name]")
@click.option("--citation", type=file_path, metavar="FILE.bib", help="How the dataset is to be cited, in BibTeX.")
@click.option(
    "--results",
    multiple=True,
    type=file_path,
    metavar="FILE.json",
    help="Baselines for the card, from baseline or evaluate. Repeatable.",
)
@click.option("--notes", type=file_path, metavar="FILE.md", help="Your own text for the card, such as on maintenance.")
@click.option(
    "--include",
    multiple=True,
    type=file_path,
    metavar="FILE",
    help="Put this file in the upload, such as your label's. Repeatable.",
)
@click.option("--drop", multiple=True, metavar="WHAT", help="Agree to lose this part of your own files. Repeatable.")
@click.option("--blind", multiple=True, metavar="SPLIT", help="Hide this split's labels. Repeatable.")
@click.option("--key", type=file_path, help="Where the hidden labels go, outside --out.")
@click.option("--force", is_flag=True, help="Replace what was published in --out.")
@file_options
def publish(dataset: str, out: Path, key: Path | None, **options: Any) -> None:
    """Write a folder to upload: Parquet files, a dataset card and Croissant metadata. Nothing is uploaded."""
    from expgen.publishing import folder

    (data,) = opened(options, dataset, with_blind=True, drop=options["drop"])
    with progress_bars() as progress:
        result = folder.publish(data, out, key=key, progress=progress, **options)
    say_read(data)
    say(f"Wrote {result.name} to {out}, with README.md and croissant.json", "")
    rows = [
        [table.split, f"{table.graphs:,}", table.file, "hidden" if table.blind else "shown"] for table in result.files
    ]
    say_table(["split", "graphs", "file", "labels"], rows)
    if key:
        say("", f"Keep {key} private: it holds the labels and any seed. Nothing else can score this upload.")


@click.command(cls=Command)
@click.argument("key", type=file_path)
@click.argument("predictions", type=file_path)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME",
    help="A column to score, by its header or its number from 1. Repeat it for each class or pattern.",
)
@json_option
def score(key: Path, predictions: Path, columns: tuple[str, ...], as_json: bool) -> None:
    """Score a CSV file of ids and predictions against the key of a blind split."""
    from expgen.data.metrics import NAMES, score_text
    from expgen.publishing import scoring

    result = scoring.score(key.expanduser(), predictions.expanduser(), columns)
    if as_json:
        return say_json(result)
    rows = [
        [
            split,
            NAMES[name],
            score_text(name, found["mean"]),
            " to ".join(score_text(name, end) for end in found["interval"]),
        ]
        for split, scores in result["splits"].items()
        for name, found in scores.items()
        if name in NAMES
    ]
    say(f"{predictions} on {result['dataset']} (digest {result['digest'][:12]})")
    reading = f", read as {result['read_as'].replace('_', ' ')}s" if result["read_as"] else ""
    say(f"Scored column{'s' * (len(result['columns']) > 1)}: {', '.join(result['columns'])}{reading}", "")
    say_table(["split", "metric", "score", "95% interval"], rows)

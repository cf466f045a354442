"""Scoring an entry against the key of a blind split."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from expgen.data import metrics
from expgen.formats.source import read_bytes
from expgen.publishing.blinding import Answer, Key, decoded_key
from expgen.publishing.predictions import Entry, Place, place_text, read_entry
from expgen.store.manifest import Json
from expgen.store.summary import shortened
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.target import Target


def score(key_path: Path, predictions: Path, columns: Sequence[str] = ()) -> Json:
    """Each split's metrics, with 95% intervals whose unit is the pair, or else the graph."""
    try:
        key = decoded_key(read_bytes(key_path))
    except msgspec.DecodeError:
        raise ExpgenError(
            f"{key_path} is not a key that publish --blind wrote; the key comes first, then the entry"
        ) from None
    entry, scored = read_entry(predictions, key.target, columns)
    _require_complete(entry, key, predictions)
    splits = {}
    for split, answers in key.splits.items():
        shares = _shares(key.target, answers, entry, predictions)
        splits[split] = {
            name: {"mean": mean, "interval": metrics.interval(name, mean, [[shares[name]]])}
            for name, mean in metrics.means(shares).items()
        }
    return {"dataset": key.name, "digest": key.digest, "columns": scored, "splits": splits}


def _require_complete(entry: Entry, key: Key, path: Path) -> None:
    wanted = {
        (name, owner)
        for answers in key.splits.values()
        for name, answer in answers.items()
        for owner in answer.owners(key.target.per)
    }

    def listed(places: list[Place]) -> str:
        return shortened(list(map(place_text, places)), 5)

    faults = []
    if unknown := [place for place in entry if place not in wanted]:
        faults.append(f"{len(unknown):,} unknown, from line {entry[unknown[0]][0]} on ({listed(unknown)})")
    if missing := sorted(wanted - entry.keys()):
        faults.append(f"{len(missing):,} missing ({listed(missing)})")
    if faults:
        raise ExpgenError(f"{path} does not have the key's ids: {'; '.join(faults)}")


def _shares(target: Target, answers: dict[str, Answer], entry: Entry, path: Path) -> metrics.Shares:
    truth = []
    lines = []
    guess = []
    units = []
    subsets = []
    for name, answer in answers.items():
        owners = answer.owners(target.per)
        for row in range(len(owners)) if answer.certified is None else answer.certified:
            line, values = entry[name, owners[row]]
            truth.append(answer.labels[row])
            lines.append(line)
            guess.append(values)
            units.append(answer.unit)
            subsets.append(int(answer.subset))
    if target.values:
        return metrics.shares_of(target, np.array(truth), np.array(guess), np.array(units))
    scores = np.array(guess)
    if scores.shape[1] == 1:
        scores = scores[:, 0]
        _require_one_column_will_do(target, scores, np.array(lines), path)
    return metrics.shares_of(target, np.array(truth)[:, 0], scores, np.array(units), np.array(subsets))


def _require_one_column_will_do(target: Target, guess: Array, lines: Array, path: Path) -> None:
    last = target.classes - 1
    if target.metric == "rocauc" and target.classes > 2:
        raise ExpgenError(f"{path} needs a score for each class: use the columns score_0 to score_{last}")
    no_class = ~np.isin(guess, range(target.classes))
    if target.metric == "accuracy" and no_class.any():
        first = lines[no_class].argmin()
        raise ExpgenError(
            f"{path}: line {lines[no_class][first]}: {guess[no_class][first]:g} is not a class from 0 to {last}: "
            "give the class, or a score for each class under score_0, score_1 and so on"
        )

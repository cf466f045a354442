"""Scoring an entry against the key of a blind split."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from expgen.data import metrics
from expgen.formats.source import read_bytes
from expgen.publishing.blinding import Answer, Key, decoded_key
from expgen.publishing.columns import CLASS_NUMBER, LABEL_VALUE, label_values, plain_name
from expgen.publishing.predictions import Entry, Place, place_text, read_entry
from expgen.store.manifest import Json
from expgen.store.summary import shortened
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.target import Target


def score(key_path: Path, predictions: Path, columns: Sequence[str] = ()) -> Json:
    """Each split's metrics, with 95% intervals whose unit is the start, or else the pair, or else the graph."""
    try:
        key = decoded_key(read_bytes(key_path))
    except msgspec.DecodeError:
        raise ExpgenError(
            f"{key_path} is not a key that publish --blind wrote; the key comes first, then the entry"
        ) from None
    entry, scored = read_entry(predictions, key.target, columns)
    _require_complete(entry, key, predictions)
    entry, reading = _as_class_numbers(entry, scored, key.target, predictions)
    splits = {}
    for split, answers in key.splits.items():
        shares = metrics.by_start(
            _shares(key.target, answers, entry, predictions), dict(enumerate(key.starts.get(split, ())))
        )
        splits[split] = {
            name: {"mean": mean, "interval": metrics.interval(name, mean, [[shares[name]]])}
            for name, mean in metrics.means(shares).items()
        }
    return {"dataset": key.name, "digest": key.digest, "columns": scored, "read_as": reading, "splits": splits}


def _as_class_numbers(entry: Entry, columns: list[str], target: Target, path: Path) -> tuple[Entry, str | None]:
    """Read one column of predictions as class numbers or as the labels themselves, and say which, if that matters."""
    labels = label_values(target)
    if not labels or len(columns) > 1:
        return entry, None
    given = {values[0] for _, values in entry.values()}
    readings: dict[str, Sequence[float]] = {CLASS_NUMBER: range(target.classes), LABEL_VALUE: labels}
    named = [name for name in readings if plain_name(name) == plain_name(columns[0])]
    fitting = [name for name in named or readings if given <= set(readings[name])]
    listed = shortened(list(map(str, target.class_names)))
    if len(fitting) == 2 and any(labels.index(value) != value for value in given):
        raise ExpgenError(
            f"{path}: its predictions may be the numbers of the classes, 0 to {target.classes - 1}, or their labels, "
            f"{listed}: say which with the header {CLASS_NUMBER} or {LABEL_VALUE}"
        )
    if not fitting:
        allowed = [set(readings[name]) for name in named or readings]
        closest = max(allowed, key=lambda values: len(values & given))
        line, (value,) = min(row for row in entry.values() if row[1][0] not in closest)
        raise ExpgenError(
            f"{path}: line {line}: {value:g} does not fit: give the numbers of the classes, 0 to {target.classes - 1}, "
            f"under the header {CLASS_NUMBER}, or their labels, {listed}, under {LABEL_VALUE}"
        )
    numbers = {value: float(number) for number, value in enumerate(readings[fitting[0]])}
    return {place: (line, [numbers[values[0]]]) for place, (line, values) in entry.items()}, fitting[0]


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

"""Scoring an entry against the key of a blind split."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from expgen.data import metrics
from expgen.formats.source import read_bytes
from expgen.publishing.blinding import Answer, Key
from expgen.publishing.predictions import Entry, read_entry
from expgen.store.manifest import Json
from expgen.support.errors import ExpgenError
from expgen.tasks.summary import shortened


def score(key_path: Path, predictions: Path, columns: Sequence[str] = ()) -> Json:
    """Each split's metrics, with 95% intervals whose unit is the pair, or else the graph."""
    try:
        key = msgspec.json.decode(read_bytes(key_path), type=Key)
    except msgspec.DecodeError:
        raise ExpgenError(
            f"{key_path} is not a key that publish --blind wrote; the key comes first, then the entry"
        ) from None
    entry, scored = read_entry(predictions, key.target, columns)
    _require_complete(entry, key, predictions)
    splits = {}
    for split, answers in key.splits.items():
        shares = _shares(key, answers, entry, predictions)
        splits[split] = {
            name: {"mean": mean, "interval": metrics.interval(name, mean, [[shares[name]]])}
            for name, mean in metrics.means(shares).items()
        }
    return {"dataset": key.name, "digest": key.digest, "columns": scored, "splits": splits}


def _require_complete(entry: Entry, key: Key, path: Path) -> None:
    wanted = {
        (name, node)
        for answers in key.splits.values()
        for name, answer in answers.items()
        for node in range(len(answer.labels))
    }

    def listed(places: list[tuple[str, int]]) -> str:
        return shortened([f"{name[:30]} node {node}" if key.per_node else name[:30] for name, node in places], 5)

    faults = []
    if unknown := [place for place in entry if place not in wanted]:
        faults.append(f"{len(unknown):,} unknown, from line {entry[unknown[0]][0]} on ({listed(unknown)})")
    if missing := sorted(wanted - entry.keys()):
        faults.append(f"{len(missing):,} missing ({listed(missing)})")
    if faults:
        raise ExpgenError(f"{path} does not have the key's ids: {'; '.join(faults)}")


def _shares(key: Key, answers: dict[str, Answer], entry: Entry, path: Path) -> metrics.Shares:
    rows = [
        (answer, labels, *entry[name, node])
        for name, answer in answers.items()
        for node, labels in enumerate(answer.labels)
    ]
    truth, guess = np.array([row[1] for row in rows]), np.array([row[3] for row in rows])
    units, corrupted = np.array([(row[0].unit, row[0].corrupted) for row in rows]).T
    if not key.deviations:
        truth, guess = truth[:, 0], guess[:, 0] if guess.shape[1] == 1 else guess
    if guess.ndim == 1 and key.per_node and key.classes > 2:
        raise ExpgenError(f"{path} needs a score for each class: use the columns score_0 to score_{key.classes - 1}")
    if (
        guess.ndim == 1
        and not key.per_node
        and (wrong := [row[2:] for row in rows if row[3][0] not in range(key.classes)])
    ):
        line, (value,) = min(wrong)
        raise ExpgenError(
            f"{path}: line {line}: {value:g} is not a class from 0 to {key.classes - 1}: "
            "give the class, or a score for each class under score_0, score_1 and so on"
        )
    return metrics.shares_of(key.target, truth, guess, units, corrupted)

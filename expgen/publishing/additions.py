"""What an author adds to a card: a citation, baselines, and the text that only they can write."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from expgen.data.metrics import NAMES, score_text
from expgen.formats.source import decoded, read_bytes
from expgen.store.manifest import Json
from expgen.support.errors import ExpgenError
from expgen.support.files import PathLike


class _Score(msgspec.Struct):
    mean: float
    std: float | None


class Baseline(msgspec.Struct):
    """The part of one model's scores that a card shows."""

    model: str
    digest: str | None
    metric: str
    folds: int | None
    seeds: list[int]
    settings: Json
    test: dict[str, dict[str, _Score]]
    warnings: list[str]

    def rows(self) -> list[list[str]]:
        runs = f"{len(self.seeds)} seeds" if len(self.seeds) > 1 else f"seed {self.seeds[0]}"
        runs += f", {self.folds} folds" if self.folds else ", one split"
        changed = ", ".join(f"{name} {self.settings[name]}" for name in self.settings["changed"]) or "the defaults"
        rows = []
        for split, scores in self.test.items():
            if score := scores.get(self.metric):
                text = " ± ".join(score_text(self.metric, part) for part in (score.mean, score.std) if part is not None)
                rows.append([self.model, split, NAMES[self.metric], text, runs, changed])
        return rows


@dataclass(frozen=True)
class Additions:
    citation: str  # in BibTeX
    baselines: list[Baseline]
    notes: str  # in Markdown

    @classmethod
    def read(
        cls, citation: PathLike | None, results: list[PathLike], notes: PathLike | None, digest: str
    ) -> "Additions":
        bibtex = _text(citation)
        if citation and not re.search(r"@\s*\w+\s*[{(]", bibtex):
            raise ExpgenError(f"{citation} holds no BibTeX entry, such as @article{{...}}")
        return cls(bibtex, [one for path in results for one in _baselines(path, digest)], _text(notes))


def _text(path: PathLike | None) -> str:
    return decoded(read_bytes(Path(path).expanduser())).strip() if path else ""


def _baselines(path: PathLike, digest: str) -> list[Baseline]:
    """Read the scores on this dataset from the JSON of `baseline`, `cross_validate` or `evaluate`."""
    try:
        found = msgspec.json.decode(_text(path), type=dict[str, Any])
        details = [cell.get("details") for cell in found.get("cells", ())]
        entries = found.get("results") or [one for one in (*details, found) if isinstance(one, dict) and "runs" in one]
        baselines = msgspec.convert(entries, list[Baseline])
        shown = [row for baseline in baselines for row in baseline.rows()]
    except (msgspec.DecodeError, AttributeError, LookupError, TypeError):
        shown = []
    if not shown:
        raise ExpgenError(f"{path} does not hold trained scores, as the JSON of baseline or evaluate does")
    if found.get("comparable") is False:
        raise ExpgenError(f"{path} is from a quick run, whose scores are not those of the dataset")
    own = [baseline for baseline in baselines if baseline.digest == digest]
    if not own:
        others = ", ".join(dict.fromkeys(str(baseline.digest)[:12] for baseline in baselines))
        raise ExpgenError(f"{path} has scores for the digest {others}, and this dataset has {digest[:12]}")
    return own

"""What an author adds to a card: a citation, baselines, and the text that only they can write."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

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
    seeds: Annotated[list[int], msgspec.Meta(min_length=1)]
    settings: Json
    test: dict[str, dict[str, _Score]]
    warnings: list[str]

    def rows(self) -> list[list[str]]:
        runs = f"{len(self.seeds)} seeds" if len(self.seeds) > 1 else f"seed {self.seeds[0]}"
        runs += f", {self.folds} folds" if self.folds else ", one split"
        further = ("mae", "floor_mae", "order_accuracy") if "mae" in self.metric else ()
        rows = []
        for split, scores in self.test.items():
            for metric in dict.fromkeys([self.metric, *further]):
                if score := scores.get(metric):
                    text = " ± ".join(score_text(metric, part) for part in (score.mean, score.std) if part is not None)
                    rows.append([self.model, split, NAMES[metric], text, runs])
        return rows


@dataclass(frozen=True)
class Additions:
    citation: str  # in BibTeX
    baselines: list[Baseline]
    notes: str  # in Markdown
    files: dict[str, bytes]  # by their path in the upload

    @classmethod
    def read(
        cls,
        citation: PathLike | None,
        results: list[PathLike],
        notes: PathLike | None,
        include: list[PathLike],
        digest: str,
    ) -> "Additions":
        bibtex = _text(citation)
        if citation and not re.search(r"@\s*\w+\s*[{(]", bibtex):
            raise ExpgenError(f"{citation} holds no BibTeX entry, such as @article{{...}}")
        return cls(
            bibtex, [one for path in results for one in _baselines(path, digest)], _text(notes), _included(include)
        )


def _text(path: PathLike | None) -> str:
    return decoded(read_bytes(Path(path).expanduser())).strip() if path else ""


def _included(paths: list[PathLike]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for path in (Path(path).expanduser() for path in paths):
        if not path.is_file():
            raise ExpgenError(f"--include takes a file, and {path} is none")
        if files.setdefault(f"code/{path.name}", content := path.read_bytes()) != content:
            raise ExpgenError(f"--include has two different files that are called {path.name}")
    return files


class _Results(msgspec.Struct):
    results: list[Any] = []
    cells: list[dict[str, Any]] = []


class _Settings(msgspec.Struct):
    """The settings that a card cannot do without."""

    optimiser: Literal["adam", "soap"]
    epochs: int
    batch_size: int
    learning_rate: float
    parameters: int


def _baselines(path: PathLike, digest: str) -> list[Baseline]:
    """Read the scores on this dataset from the JSON of `baseline`, `cross_validate` or `evaluate`."""

    def refuse(constant: str) -> None:
        raise ExpgenError(f"{path} has {constant} for a number, which a run that diverged leaves behind")

    try:
        found = json.loads(_text(path), parse_constant=refuse)
        msgspec.convert(found, _Results)
        details = [cell.get("details") for cell in found.get("cells", ())]
        entries = found.get("results") or [one for one in (*details, found) if isinstance(one, dict) and "runs" in one]
        baselines = msgspec.convert(entries, list[Baseline])
        for baseline in baselines:
            msgspec.convert(baseline.settings, _Settings)
    except json.JSONDecodeError as error:
        raise ExpgenError(f"{path} is not valid JSON: line {error.lineno}: {error.msg}") from None
    except msgspec.ValidationError as error:
        raise ExpgenError(f"{path} is not as baseline or evaluate writes it: {error}") from None
    if not any(baseline.rows() for baseline in baselines):
        raise ExpgenError(f"{path} does not hold trained scores, as the JSON of baseline or evaluate does")
    if found.get("comparable") is False:
        raise ExpgenError(f"{path} is from a quick run, whose scores are not those of the dataset")
    own = [baseline for baseline in baselines if baseline.digest == digest]
    if not own:
        others = ", ".join(dict.fromkeys(str(baseline.digest)[:12] for baseline in baselines))
        raise ExpgenError(f"{path} has scores for the digest {others}, and this dataset has {digest[:12]}")
    return own

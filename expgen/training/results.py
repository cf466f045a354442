"""What one job of training returns. A job is kept as JSON, so these records hold only plain data."""

import msgspec

from expgen.store.manifest import Json


class Point(msgspec.Struct):
    """One validation on the learning curve."""

    epoch: int | float
    train_loss: float
    valid: float


class Probe(msgspec.Struct, omit_defaults=True):
    """How many pairs the untrained model told apart, or else why that is not known."""

    told_apart: int | None
    pairs: int
    error: str = ""


class Run(msgspec.Struct, omit_defaults=True, kw_only=True):
    """One fold with one seed, as `Scores.runs` shows it."""

    seed: int
    fold: int
    best_epoch: int | float
    valid: float
    learning_rate: float
    epochs: int | float
    seconds: float
    curve: list[Point]
    test: dict[str, dict[str, float]]  # by split and metric
    constant: dict[str, float]  # by split: the score of the best constant prediction
    probe: Probe | None = None


class JobResult(msgspec.Struct, kw_only=True):
    run: Run
    shares: dict[str, list[dict[str, dict[int, float]]]]  # by split, draw, metric and unit
    metric: str  # the one that chose the epoch
    start: int  # a hash of the first weights
    settings: Json
    warnings: list[str]
    notes: list[str]

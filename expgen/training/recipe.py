"""The options of training, and their defaults for each kind of task."""

import math
from dataclasses import dataclass
from typing import Any

from expgen.errors import OptionError, whole_number
from expgen.target import Target


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float
    ranking_loss: bool = False  # on pairs, also push each positive graph's score above its partner's
    node_labels: bool = True  # learn from them, where the dataset has node labels and the model gives node scores
    time_budget: float | None = None  # seconds for each seed
    device: str = "cpu"

    def __post_init__(self) -> None:
        if not 0 < self.learning_rate < math.inf or not (self.time_budget is None or self.time_budget > 0):
            raise OptionError("the learning rate and the time budget must be numbers above 0")
        whole_number("epochs", self.epochs, 1)
        whole_number("batch_size", self.batch_size, 1)


def task_defaults(target: Target) -> dict[str, Any]:
    if target.node_labels:
        return {"epochs": 10, "batch_size": 16, "learning_rate": 2e-3}
    if target.paired:
        return {"epochs": 100, "batch_size": 20, "learning_rate": 1e-3}
    if target.metric == "rocauc":
        return {"epochs": 375, "batch_size": 32, "learning_rate": 1e-2}
    return {"epochs": 100, "batch_size": 32, "learning_rate": 5e-3}

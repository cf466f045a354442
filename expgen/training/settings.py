"""The settings of one training."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from expgen.support.errors import OptionError, one_of, whole_number
from expgen.support.options import spelled

OPTIMISERS = ("adam", "soap")


@dataclass(frozen=True)
class TrainingSettings:
    epochs: int
    batch_size: int
    learning_rate: float
    optimiser: str = "adam"
    ranking_loss: bool = False  # on pairs, also push each positive graph's score above its partner's
    node_labels: bool = True  # learn from them, where the dataset has node labels and the model has outputs for them
    stop_early: bool = False  # once a deterministic model has solved validation
    time_budget: float | None = None  # seconds for each seed
    # The rest belongs to a task or to a published protocol, and has no option.
    schedule: Literal["cosine", "warm-up", "constant"] = "cosine"  # a warm-up is followed by the cosine too
    scored: Literal["best", "last", "lowest loss"] = "best"  # which epoch is tested, by validation
    later_attempts: tuple[tuple[float, int], ...] = ()  # further (rate, epochs), tried while validation is unsolved
    finishing_passes: int = 0  # over the certified pairs alone, once validation shows that learning has begun
    validations: int = 1  # in each epoch

    def __post_init__(self) -> None:
        if not 0 < self.learning_rate < math.inf or not (self.time_budget is None or self.time_budget > 0):
            raise OptionError("the learning rate and the time budget must be numbers above 0")
        whole_number("epochs", self.epochs, 1)
        whole_number("batch_size", self.batch_size, 1)
        one_of(spelled("optimiser"), self.optimiser, OPTIMISERS)

    @classmethod
    def of(cls, defaults: dict[str, Any], chosen: dict[str, Any]) -> "TrainingSettings":
        """Combine the defaults with the user's options. Choosing the rate or the epochs gives a single attempt."""
        one_attempt: dict[str, Any] = {"later_attempts": ()} if chosen.keys() & {"epochs", "learning_rate"} else {}
        return cls(**defaults | one_attempt | chosen)

    @property
    def attempts(self) -> list[tuple[float, int]]:
        return [(self.learning_rate, self.epochs), *self.later_attempts]

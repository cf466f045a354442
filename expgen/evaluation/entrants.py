"""The models of a table, and the options of a run."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from expgen.baselines.settings import Settings, Shape
from expgen.pyg.datasets.dataset import Transform
from expgen.pyg.models.calling import Convention
from expgen.pyg.training.task import Task

_PER_MODEL = ("pre_transform", "transform", "follow_batch", "collate", "call")


@dataclass(frozen=True)
class RunOptions:
    """Those that results depend on. 0 stands for a default."""

    seeds: tuple[int, ...] = (0,)
    epochs: int = 0
    batch_size: int = 0
    learning_rate: float = 0.0
    device: str = "cpu"
    quick: bool = False


@dataclass(frozen=True)
class Entrant:
    name: str  # one of our models, or FILE.py:FUNCTION
    make_model: Callable[..., Any] | None = None
    pre_transform: Transform = None
    transform: Transform = None
    convention: Convention = field(default_factory=Convention)

    @classmethod
    def own(cls, name: str, make_model: Callable[..., Any], shared: dict[str, Any]) -> "Entrant":
        """A builder's attributes take the place of the options that all models share."""
        attributes = vars(make_model) if inspect.isfunction(make_model) else {}
        pre_transform, transform, *calling = (attributes.get(key, shared[key]) for key in _PER_MODEL)
        return cls(name, make_model, pre_transform, transform, Convention(*calling))

    @property
    def label(self) -> str:
        return Settings(self.name).label

    def settings(self, task: Task | Shape, options: RunOptions, epochs: int = 0) -> Settings:
        chosen = Settings(self.name, batch_size=options.batch_size, learning_rate=options.learning_rate)
        return replace(chosen, epochs=options.epochs or epochs).completed(task)

    def builder(self, task: Task | Shape) -> Callable[..., Any]:
        return self.make_model or partial(Settings(self.name).completed(task).build, task)

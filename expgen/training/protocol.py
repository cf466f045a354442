"""A protocol says how every model is trained on a task, and what its score means."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.training.results import Probe, Run

if TYPE_CHECKING:  # only the process that runs a model imports torch
    from expgen.models.record import Model
    from expgen.training.examples import Examples
    from expgen.training.reading import Reading


class Verdict(NamedTuple):
    name: str
    meaning: str
    method: str  # how the model was trained
    notes: list[str]  # what each run used of its budget, and what may help


@dataclass(frozen=True)
class Protocol:
    """The plain protocol trains on the task's labels alone, and lets the score speak for itself."""

    defaults: Json  # of the `TrainingSettings`

    reported: ClassVar[Json] = {}  # beside the settings
    reads_node_rows: ClassVar[bool] = False  # also where the label is a graph's
    refresh_batches: ClassVar[int] = 4  # that give batch norm its statistics before each validation

    def network_size(self, network: str) -> Json:
        """Return where a built-in network differs from its usual size."""
        return {}

    def reading(self, model: "Model", examples: "Examples") -> "Reading":
        """Build the model, with any heads and further losses."""
        from expgen.training.reading import reading_of

        return reading_of(model, examples)

    def defaults_for(self, reading: "Reading") -> Json:
        return self.defaults

    def seems_blind(self, model: "Model", examples: "Examples", seed: int, valid: Array) -> bool:
        """Whether the untrained model is known to separate no validation pair, so that training may end early."""
        return False

    def probe(self, model: "Model", examples: "Examples", run: Run, tests: dict[str, Array]) -> Probe | None:
        """Return what the verdict needs to know of the untrained model, once a run has its scores."""
        return None

    def verdict(self, score: float, runs: Sequence[Run], settings: Json) -> Verdict | None:
        return None

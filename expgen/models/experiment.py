"""One model on one dataset, as jobs whose results depend on nothing but their arguments."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from expgen.models.fingerprint import Fingerprint
from expgen.models.request import Request
from expgen.text.terminal import Report


class Worker(Protocol):
    """A model that has been built and called once, and is ready for the jobs of one experiment."""

    def fingerprint(self) -> Fingerprint: ...

    def run(self, report: Report, seed: int, part: Any, /) -> Any:
        """Run one job, such as a fold or some of BREC's pairs, and return its result as JSON data."""


@dataclass(frozen=True, eq=False)
class Experiment:
    """`start` imports torch only when it is called, so that only the process that runs the model has to."""

    name: str
    request: Request
    start: Callable[[], Worker]
    jobs: dict[str, tuple[int, Any]]  # the seed and the part of each job, by the end of the job's name
    result: Callable[[list[Any]], Any]  # from what the jobs returned
    facts: dict[str, Any] = field(default_factory=dict)  # what the results depend on, beside the request
    start_on_few: Callable[[], Worker] | None = None  # which spares time where the model is only tried


class Job(NamedTuple):
    name: str
    experiment: Experiment
    arguments: tuple[int, Any] | None  # None only tries the model

    @property
    def key(self) -> str:
        return json.dumps(self.arguments)

"""Where the pairs of a task come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from expgen.engine.run import SearchRunner
from expgen.engine.schedule import Schedule
from expgen.tasks.kinds.any_label.judge import Judge
from expgen.tasks.kinds.any_label.selection import BalancingSelector, TaskSelector
from expgen.tasks.kinds.any_label.specification import Part, Specification
from expgen.tasks.mechanism.task import Proposer


@dataclass(frozen=True)
class Origin:
    specification: Specification
    judge: Judge

    def proposers(self, runner: SearchRunner) -> list[Proposer]:
        """Return a proposer for each search. This may be slow, and only making the dataset needs it."""
        raise NotImplementedError

    def _alternatives(self, most: int) -> int:
        return most if self.specification["balance"] else 1

    def _balancing(self) -> BalancingSelector | None:
        return BalancingSelector(not self.judge.label.target.values) if self.specification["balance"] else None

    def _proposer(
        self, part: Part, propose: Callable[..., Any], advice: str, patience: int, given: Sequence[Any] | None = None
    ) -> Proposer:
        judge = self.judge
        return Proposer(
            propose,
            part.name,
            part.pairs,
            checks=[partial(self.specification.shape_faults, part.sizes), *(one.faults for one in judge.conditions)],
            selector=partial(TaskSelector, judge.label, self._balancing()),
            schedule=Schedule(
                0.02 if given is None else 0.002, chunk=32 if given is None else 64, shard=128, patience=patience
            ),
            advice=advice,
            given=given,
        )

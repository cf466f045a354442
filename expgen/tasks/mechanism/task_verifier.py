"""The verifier of every task."""

from collections.abc import Mapping, Sequence

from expgen.store.manifest import Json
from expgen.store.reader import Store
from expgen.tasks.mechanism.pair_claims import profile_of, stored_pair_faults
from expgen.tasks.mechanism.plan import TaskPlan
from expgen.tasks.mechanism.task import Check, Task
from expgen.tasks.mechanism.verifier import Faults, Item, Verifier, stored_value_faults
from expgen.wl.refinement import class_keys
from expgen.wl.separation import Separation


class TaskVerifier(Verifier):
    def __init__(
        self,
        manifest: Json,
        plan: TaskPlan,
        checks: Mapping[str, Sequence[Check]],
        separations: Mapping[str, Separation | None],
    ) -> None:
        """`checks` and `separations` hold what is claimed of the items of each split."""
        super().__init__(manifest, plan)
        self._task = plan.task
        self._checks = checks
        self._separations = separations

    @classmethod
    def of(cls, manifest: Json, task: Task) -> "TaskVerifier":
        proposers = {split: proposer for proposer in task.proposers for split in proposer.split_names}
        checks = {split: proposer.checks for split, proposer in proposers.items()}
        return cls(manifest, TaskPlan(task), checks, {split: one.separation for split, one in proposers.items()})

    def item_faults(self, item: Item) -> Faults:
        task, stored, separation = self._task, item.stored, self._separations.get(item.split)
        if faults := [fault for check in self._checks[item.split] for fault in check(stored)]:
            yield from faults  # the other checks may rely on these
            return
        if task.label:
            yield from task.label.faults(stored, task.target)
        if task.target.paired:
            one, other = class_keys(stored)
            yield from stored_pair_faults(stored, task.target, separation, one == other)
        if separation:
            yield from stored_value_faults(stored, profile_of(stored, task.target, separation))
        if task.repeats:
            keys = (task.repeats.second_keys or task.repeats.keys)(stored)
            yield from self.repeats(item, keys.ravel().tolist(), task.repeats.relation)

    def dataset_faults(self, store: Store) -> Faults:
        yield from super().dataset_faults(store)
        if self._task.dataset_faults:
            yield from self._task.dataset_faults(store)

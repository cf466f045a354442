"""The verifier of every task."""

from expgen.store.manifest import Json
from expgen.store.reader import Store
from expgen.tasks.pair_claims import profile_of, stored_pair_faults
from expgen.tasks.plan import TaskPlan
from expgen.tasks.task import Task
from expgen.tasks.verifier import Faults, Item, Verifier, stored_value_faults
from expgen.wl.refinement import class_keys


class TaskVerifier(Verifier):
    def __init__(self, manifest: Json, task: Task) -> None:
        super().__init__(manifest, TaskPlan(task))
        self._task = task
        self._proposers = {split: proposer for proposer in task.proposers for split in proposer.split_names}

    def item_faults(self, item: Item) -> Faults:
        task, stored, proposer = self._task, item.stored, self._proposers[item.split]
        if faults := [fault for check in proposer.checks for fault in check(stored)]:
            yield from faults  # the other checks may rely on these
            return
        if task.label:
            yield from task.label.faults(stored, task.target)
        if task.target.paired:
            one, other = class_keys(stored)
            yield from stored_pair_faults(stored, task.target, proposer.separation, one == other)
        if proposer.separation:
            yield from stored_value_faults(stored, profile_of(stored, task.target, proposer.separation))
        if task.repeats:
            keys = (task.repeats.second_keys or task.repeats.keys)(stored)
            yield from self.repeats(item, keys.ravel().tolist(), task.repeats.relation)

    def dataset_faults(self, store: Store) -> Faults:
        yield from super().dataset_faults(store)
        if self._task.dataset_faults:
            yield from self._task.dataset_faults(store)

"""Every way to make a dataset. The names below declare a task of your own, as docs/architecture.md shows."""

from expgen.target import Claims, Target
from expgen.tasks.kinds.declared import make
from expgen.tasks.labels.function import Label
from expgen.tasks.mechanism.task import Proposer, Task

__all__ = ["Claims", "Label", "Proposer", "Target", "Task", "make"]

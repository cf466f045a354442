"""A task is a record: who proposes its graphs, their label, and what is claimed of them.

One plan (plan.py), one loop (loop.py) and one verifier (task_verifier.py) serve every such record.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from expgen.engine.run import SearchRunner
from expgen.engine.schedule import Schedule
from expgen.engine.search import Notes, Selector
from expgen.graphs.convert import USUAL, Keep
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.store.reader import Store
from expgen.support.options import listed
from expgen.support.randomness import Stream
from expgen.target import Target
from expgen.tasks.labels.base import Labeller
from expgen.tasks.mechanism.repeats import ISOMORPHIC, Repeats
from expgen.tasks.mechanism.verifier import Faults
from expgen.wl.invariant import Invariant
from expgen.wl.separation import Separation

Check = Callable[[GraphSet], Faults]
"""A function that yields each claim that does not hold of one graph or pair, with what is true instead."""


@dataclass(frozen=True)
class Proposer:
    """One stream of candidates, which fills some splits in turn.

    `propose` gets a random generator and the candidate's number. It returns a networkx or expgen graph, or two graphs
    in a task of pairs, or None to skip the candidate. It may also return a `GraphSet` of several alternatives, or the
    reason for a skip as text.
    """

    propose: Callable[[Stream, Any], Any]
    splits: str | tuple[str, ...]  # one name, or several
    items: int  # the number of graphs, or of pairs, in each of those splits
    name: str = ""  # of the stream, which by default is that of its first split
    random_key: str = ""  # which seeds the stream's generators, and by default is its name
    checks: Sequence[Check] = ()
    separation: Separation | None = None  # if it is given, each pair is stored with its profile
    selector: Callable[[], Selector] = Selector  # which chooses among the candidates that repeat no earlier item
    schedule: Schedule = field(default_factory=Schedule)
    advice: str = "ask for fewer items, or propose more different ones"  # for when the stream runs dry
    # If there is such a list, `propose` gets its entries in place of numbers, and the stream ends with the last one.
    given: Sequence[Any] | None = None

    @property
    def split_names(self) -> tuple[str, ...]:
        return tuple(listed(self.splits))

    @property
    def stream(self) -> str:
        return self.name or self.split_names[0]


@dataclass(frozen=True)
class Task:
    name: str
    description: str = ""  # of what a model is to do, for the dataset's card
    proposers: Sequence[Proposer] = ()
    label: Labeller | None = None
    target: Target = field(default_factory=Target)  # a `Label` adds its classes, and the graphs add their node types
    seed: int = 0

    repeats: Repeats | None = ISOMORPHIC  # None lets graphs recur
    shuffles: bool = True  # whether each graph's nodes are put in a random order
    invariant: Invariant | None = None  # a user's function, under which every certified pair must be equivalent
    notes: Callable[[GraphSet], Notes] | None = None  # what the selectors need to know of each item
    prepared: Callable[["Task", SearchRunner], "Task"] | None = None  # slow work, which only making the dataset needs
    dataset_faults: Callable[[Store], Faults] | None = None  # for `verify`, of claims about more than one item
    has_user_proposer: bool = True
    has_user_checks: bool = False
    keep: Keep = USUAL  # which attributes of the proposed graphs are types, and which may be lost

    folder: str = ""  # the default folder
    header: Json = field(default_factory=dict)  # fields of the manifest, such as the kind, the options and the command

"""What the loop and the verifier need of a label."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.store.reader import Store
from expgen.store.writer import Writer
from expgen.support.arrays import Array
from expgen.target import Target
from expgen.tasks.mechanism.verifier import Faults


class Labeller:
    @property
    def is_users(self) -> bool:
        """Whether the label is a user's function."""
        return False

    def labelled(self, graphs: GraphSet, target: Target) -> GraphSet:
        raise NotImplementedError

    def faults(self, item: GraphSet, target: Target) -> Faults:
        """Compute the labels of one stored graph or pair again, by a second method if there is one."""
        raise NotImplementedError

    def staleness(self, shard: GraphSet, manifest: Json | None) -> str | None:
        """Return how the user's function now differs from the stored labels, as `Plan.staleness` does."""
        return None

    def finished(self, store: Store, writer: Writer) -> Json:
        """Return the manifest, with whatever is known of the labels only once all the shards are written."""
        return store.manifest


@dataclass(frozen=True)
class ArrayLabel(Labeller):
    """A built-in label. Each of its functions returns the given graphs with the label's arrays set."""

    compute: Callable[[GraphSet], GraphSet] | None  # None if the proposer knows the labels
    second: Callable[[GraphSet], GraphSet]

    def labelled(self, graphs: GraphSet, target: Target) -> GraphSet:
        return self.compute(graphs) if self.compute else graphs

    def faults(self, item: GraphSet, target: Target) -> Faults:
        expected = self.second(item)
        for per in ("graph", "node"):
            for name, values in expected.data_per(per).items():
                yield from differences(per, name, item.data_per(per)[name], values)


def differences(per: str, name: str, stored: Array, expected: Array) -> Faults:
    for place in np.flatnonzero(stored != expected)[:1]:
        yield "label", f"{per} {place} has {name} = {int(stored[place])}, and should have {int(expected[place])}"

"""Graph pairs as a kind of dataset."""

from collections.abc import Callable, Iterable, Iterator

from expgen.errors import ExpgenError
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.kinds.base import Faults, Kind
from expgen.kinds.claims import checked, plan_faults
from expgen.kinds.graph_pairs.certify import PairSource
from expgen.kinds.graph_pairs.plan import GRAPH_ARRAYS, plan_ladder
from expgen.kinds.profiles import profile_counts, rounds_range, stored_value_faults
from expgen.kinds.summary import pair_counts
from expgen.sat.solver import second_opinion
from expgen.store.manifest import Json


class GraphPairVerifier:
    def __init__(self, manifest: Json) -> None:
        self._manifest, self._plan = manifest, plan_ladder(manifest["options"])
        self._sources = {source.split: source for source in self._plan.sources}
        self._owner_of_form: dict[bytes, str] = {}

    def shard_checks(self, split: str, shard: GraphSet, first: int) -> Callable[[int, str], Faults]:
        if split not in self._sources:
            raise ExpgenError(f"the options call for no split {split}")
        return lambda item, where: self._check(self._sources[split], shard.take([2 * item, 2 * item + 1]), where)

    def _check(self, source: PairSource, pair: GraphSet, where: str) -> Faults:
        one, other = map(checked, pair)
        yield from source.faults(pair, second_opinion)
        stored = {name: values.tolist() for name, values in pair.graph_data.items()}
        if stored["y"] != [1, 0]:
            yield "label", f"the labels are {stored['y']}, not [1, 0]"
        yield from stored_value_faults(stored, source.separation.profile(one, other))
        for graph in (one, other):
            if (owner := self._owner_of_form.setdefault(canonical_key(graph), where)) != where:
                yield "no repeats", f"a graph is isomorphic to one of {owner}"

    def manifest_faults(self) -> Faults:
        return plan_faults(self._manifest, self._plan)


def _counts(shards: Iterable[GraphSet]) -> Json:
    counts, columns = pair_counts(shards)
    return counts | profile_counts(columns)


def _describe(manifest: Json) -> Iterator[str]:
    pairs = manifest["summary"]["pairs"]
    yield "Certified:"
    yield f"    {pairs:,}/{pairs:,} pairs separated by their split's test, and otherwise only by tests that refine it"
    yield f"    {pairs:,}/{pairs:,} connected, with no graph repeated"
    yield "Labels: 1 is the plain CFI graph and 0 the twisted one, as a solver confirms."
    yield "A model that imitates a test needs a layer for each round."


GRAPH_PAIRS = Kind(
    name="graph-pairs",
    graphs_per_item=2,
    arrays=frozenset(GRAPH_ARRAYS),
    plan=plan_ladder,
    verifier=GraphPairVerifier,
    claims=("labels (second solver)", "steps, profiles and rounds", "connectedness", "no isomorphic repeats"),
    describe=_describe,
    loader="load({path})",
    column=("rounds", rounds_range),
    counts=_counts,
    totals=lambda store: {"pairs": sum(map(len, store.splits.values())) // 2},
)

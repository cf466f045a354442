"""Graph pairs as a kind of dataset."""

from collections.abc import Callable, Iterable, Iterator

from expgen.errors import ExpgenError
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.kinds.base import Faults, Kind
from expgen.kinds.claims import checked, plan_faults
from expgen.kinds.graph_pairs.certify import PairSource
from expgen.kinds.graph_pairs.families import FAMILIES
from expgen.kinds.graph_pairs.plan import GRAPH_ARRAYS, plan_graph_pairs
from expgen.kinds.profiles import LADDER_CREDIT, profile_counts, profile_text, rounds_range, stored_value_faults
from expgen.kinds.summary import pair_counts
from expgen.sat.solver import second_opinion
from expgen.store.manifest import Json
from expgen.wl.separation import Separation


class GraphPairVerifier:
    def __init__(self, manifest: Json) -> None:
        self._manifest, self._plan = manifest, plan_graph_pairs(manifest["options"])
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
        yield from stored_value_faults(stored, source.family.separation.profile(one, other))
        for graph in (one, other):
            if (owner := self._owner_of_form.setdefault(canonical_key(graph), where)) != where:
                yield "no repeats", f"a graph is isomorphic to one of {owner}"

    def manifest_faults(self) -> Faults:
        return plan_faults(self._manifest, self._plan)


def _counts(shards: Iterable[GraphSet]) -> Json:
    counts, columns = pair_counts(shards)
    return counts | profile_counts(columns)


def _describe(manifest: Json) -> Iterator[str]:
    options, pairs = manifest["options"], manifest["summary"]["pairs"]
    family = FAMILIES[options.get("family", "cfi")]
    separation = "separated by their split's test, and otherwise only by tests that refine it"
    if "step" not in options:
        separation = str(Separation.between(options["equivalent_under"], options["separated_by"]))
    yield "Certified:"
    yield from (
        f"    {pairs:,}/{pairs:,} {claim}"
        for claim in (f"pairs {separation}", "connected, with no graph repeated", family.claim)
    )
    if "step" not in options:
        yield f"Weakest tests that separate the pairs: {profile_text(manifest['splits'][0]['summary'])}."
    if not family.labelled:
        yield "The pairs have no labels: they are for telling apart, with expgen.pyg.probe, and not for training."
    yield "A model that imitates a test needs a layer for each round."


GRAPH_PAIRS = Kind(
    name="graph-pairs",
    graphs_per_item=2,
    arrays=frozenset(GRAPH_ARRAYS),
    plan=plan_graph_pairs,
    verifier=GraphPairVerifier,
    claims=(
        "any labels (second solver)",
        "separation, profiles and rounds",
        "shape and connectedness",
        "no isomorphic repeats",
    ),
    describe=_describe,
    task="Tell apart the two graphs of each pair, which a weak test cannot. Where there are labels, y = 1 is the plain "
    "CFI graph and y = 0 the twisted one, and the metric is accuracy.",
    credit=lambda manifest: [FAMILIES[manifest["options"].get("family", "cfi")].credit, LADDER_CREDIT],
    loader="load({path})",
    column=("rounds", rounds_range),
    counts=_counts,
    totals=lambda store: {"pairs": sum(map(len, store.splits.values())) // 2},
)

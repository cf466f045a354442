"""Graph pairs as a kind of dataset."""

from collections.abc import Iterable, Iterator

from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import Division
from expgen.sat.solver import second_opinion
from expgen.store.manifest import Json
from expgen.target import Target
from expgen.tasks.base import Kind, pair_totals
from expgen.tasks.graph_pairs.families import FAMILIES
from expgen.tasks.graph_pairs.plan import GRAPH_ARRAYS, GraphPairPlan, plan_graph_pairs
from expgen.tasks.profiles import LADDER_CREDIT, profile_counts, profile_text, rounds_range
from expgen.tasks.summary import pair_summary
from expgen.tasks.verifier import Faults, Item, Verifier, stored_value_faults
from expgen.wl.separation import Separation


def _target(manifest: Json) -> Target:
    options = manifest["options"]
    return Target(
        ("y",) if FAMILIES[options.get("family", "cfi")].labelled else (),
        meaning="the plain or the twisted CFI graph",
        paired=True,
        division=Division(2, period=2 * options["pairs"] if "step" in options else None),
        annotations={"level": int, "rounds": int},
    )


class GraphPairVerifier(Verifier[GraphPairPlan]):
    planned = staticmethod(plan_graph_pairs)

    def item_faults(self, item: Item) -> Faults:
        source = next(source for source in self.plan.sources if source.split == item.split)
        yield from source.faults(item.stored, second_opinion)
        yield from stored_value_faults(item.stored, source.family.separation.profile(*item.graphs))
        yield from self.repeats(item)


def _counts(shards: Iterable[GraphSet], target: Target) -> Json:
    counts, columns = pair_summary(shards, target)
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
    arrays=frozenset(GRAPH_ARRAYS),
    plan=plan_graph_pairs,
    target=_target,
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
    column=("rounds", rounds_range),
    counts=_counts,
    totals=pair_totals,
)

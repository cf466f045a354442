"""Pairs that a search for counterexamples found, as a kind of dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from expgen.engine.build import Plan
from expgen.engine.run import SearchRunner
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import isomorphic
from expgen.graphs.splits import MAIN, Division
from expgen.store.manifest import Json
from expgen.store.shard import content_digest
from expgen.store.writer import Writer
from expgen.target import Target
from expgen.tasks.base import Kind, pair_totals
from expgen.tasks.verifier import Faults, Item, Verifier
from expgen.wl import equivalent
from expgen.wl.base import WLTest
from expgen.wl.invariant import Invariant
from expgen.wl.registry import named_test


def pair_faults(one: Graph, other: Graph, equivalent_under: Sequence[WLTest], separated_by: WLTest | None) -> Faults:
    if one.num_nodes != other.num_nodes or isomorphic(one, other):
        yield "pair", "the graphs differ in size, or are isomorphic"
    for test, wanted in [
        *((test, True) for test in equivalent_under),
        *([(separated_by, False)] if separated_by else []),
    ]:
        found = test.equivalent(one, other) if isinstance(test, Invariant) else equivalent(one, other, test=test.name)
        if found is not wanted:
            yield "step", f"it is not {'equivalent under' if wanted else 'separated by'} {test.name}"


@dataclass(frozen=True)
class FoundPlan(Plan):
    options: Json
    graphs: GraphSet

    def header(self) -> Json:
        return {
            "format_version": 2,
            "kind": "counterexamples",
            "name": f"expgen-counterexamples-{self.options['pairs']}",
            "recipe": {"name": "counterexample", "version": 1},
            "options": self.options,
            "command": None,
            "arrays": {"node": [], "graph": []},
        }

    def split_table(self) -> list[tuple[str, int, str]]:
        return [(MAIN, 2 * self.options["pairs"], MAIN)]

    def fill(self, runner: SearchRunner, writer: Writer, journal: Json) -> list[Json]:
        search = {"stream": MAIN, "candidates": self.options["pairs"], "rejected": {}}
        return [
            {
                "name": MAIN,
                "graphs": len(self.graphs),
                "summary": {"search": search},
                "shards": [writer.add_shard(self.graphs)],
            }
        ]


def _plan(given: Json) -> FoundPlan:
    """Plan to store these pairs.

    The options hold their digest, so a folder is up to date only with these very pairs.
    """
    graphs, above = GraphSet.of([graph for pair in given["found"] for graph in pair]), given["separated_by"]
    options = {
        "pairs": len(given["found"]),
        "equivalent_under": [test.name for test in given["equivalent_under"] if not isinstance(test, Invariant)],
        "separated_by": None if above is None or isinstance(above, Invariant) else above.name,
        "invariants": [test.record for test in given["equivalent_under"] if isinstance(test, Invariant)]
        + ([above.record | {"separates": True}] if isinstance(above, Invariant) else []),
        "node_types": sorted(set(graphs.colours.tolist())),
        "files": content_digest("graphs", [(MAIN, [graphs])]),
    }
    return FoundPlan(options, graphs)


class FoundVerifier(Verifier[FoundPlan]):
    @staticmethod
    def planned(options: Json) -> FoundPlan:
        return FoundPlan(options, GraphSet.of([]))

    def item_faults(self, item: Item) -> Faults:
        options = self.plan.options
        above = options["separated_by"] and named_test(options["separated_by"])
        yield from pair_faults(
            item.graphs[0], item.graphs[1], list(map(named_test, options["equivalent_under"])), above
        )
        yield from self.repeats(item)


def _describe(manifest: Json) -> Iterator[str]:
    options = manifest["options"]
    claims = ["pairs of graphs of one size that are not isomorphic, with no graph repeated"]
    claims += [f"equivalent under {name}" for name in options["equivalent_under"]]
    claims += [f"separated by {name}" for name in filter(None, [options["separated_by"]])]
    yield from ("Certified:", *(f"    {options['pairs']:,}/{options['pairs']:,} {claim}" for claim in claims))
    yield "The pairs have no labels: they are for telling apart, with expgen.pyg.probe, and not for training."


COUNTEREXAMPLES = Kind(
    name="counterexamples",
    plan=_plan,
    target=lambda manifest: Target(
        paired=True, division=Division(2), node_types=tuple(manifest["options"]["node_types"])
    ),
    verifier=FoundVerifier,
    claims=("the built-in tests that are named", "no isomorphic repeats"),
    describe=_describe,
    task="Tell apart the two graphs of each pair, which the named tests cannot.",
    credit=lambda manifest: ["McKay and Piperno, for nauty, which listed the small graphs"],
    totals=pair_totals,
)

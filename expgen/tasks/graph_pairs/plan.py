"""Turning the options of `make_ladder` and `make_pairs` into a manifest header, and a search for each split."""

from collections.abc import Iterator
from dataclasses import dataclass

from expgen.engine.build import Plan
from expgen.engine.run import SearchRunner
from expgen.engine.schedule import Schedule
from expgen.engine.search import Search
from expgen.graphs.splits import MAIN
from expgen.store.manifest import Json
from expgen.support.errors import OptionError, one_of
from expgen.support.imports import igraph
from expgen.support.options import command_line
from expgen.tasks import profiles
from expgen.tasks.claims import DistinctForms
from expgen.tasks.graph_pairs.certify import PairSource
from expgen.tasks.graph_pairs.families import FAMILIES, Cfi, PairFamily, Regular
from expgen.tasks.sizes import Sizes, chosen_sizes
from expgen.wl.registry import named_test
from expgen.wl.separation import PROFILE_ARRAYS, Separation

STEPS = (*PROFILE_ARRAYS, "3-fwl")
GRAPH_ARRAYS = ("level", *profiles.ARRAYS)

_LADDER_SIZES = Sizes(16, 64)
_SIZE_LIMITS = Sizes(4, 400)


@dataclass(frozen=True)
class GraphPairPlan(Plan):
    recipe: str
    command: str
    options: Json  # but for the sizes
    unprinted: Json
    default_sizes: Sizes
    sources: list[PairSource]

    @property
    def default_folder(self) -> str:
        return f"data/{self.recipe.upper()}"

    def header(self) -> Json:
        sizes, labelled = self.sources[0].sizes, self.sources[0].family.labelled
        bounds = {"min_nodes": sizes.least, "max_nodes": sizes.most}
        unprinted = self.unprinted | (bounds if sizes == self.default_sizes else {})
        return {
            "format_version": 2,
            "kind": "graph-pairs",
            "name": f"expgen-{self.recipe}-{self.options['pairs']}-s{self.options['seed']}",
            "recipe": {"name": self.recipe, "version": profiles.RECIPE_VERSION},
            "options": self.options | bounds,
            "command": command_line(self.command, self.options | bounds, unprinted),
            "arrays": {"node": ["base_vertex"], "graph": ["y", *GRAPH_ARRAYS]}
            if labelled
            else {"node": [], "graph": list(GRAPH_ARRAYS)},
        }

    def split_table(self) -> list[tuple[str, int, str]]:
        return [(source.split, 2 * self.options["pairs"], source.split) for source in self.sources]

    def searches(self, runner: SearchRunner) -> Iterator[Search]:
        for source in self.sources:
            source.family.require_possible(source.sizes)
            source.family.separation.separated_by.require_memory(source.sizes.most, "lower --max-nodes")
        igraph()  # slow, so it is done once, before each split's workers are forked
        selector, advice = DistinctForms(), "widen --min-nodes to --max-nodes, or lower --pairs"
        for source in self.sources:
            separation = source.family.separation
            memory, slow = separation.separated_by.bytes_needed(source.sizes.most), separation.highest_level > 3
            schedule = Schedule(3 if slow else 0.1, 1, shard=4 if slow else 128, patience=200, memory=memory)
            yield Search(source.split, (source.split,), self.options["pairs"], 2, source, selector, schedule, advice)


def plan_graph_pairs(options: Json) -> GraphPairPlan:
    return _plan_ladder(options) if "step" in options else _plan_family(options)


def _plan_ladder(options: Json) -> GraphPairPlan:
    wanted = {one_of("--step", str(name).lower(), STEPS) for name in options["step"]} or set(STEPS)
    steps = [step for step in STEPS if step in wanted]
    sizes = chosen_sizes(
        options["min_nodes"], options["max_nodes"], _LADDER_SIZES, Sizes(16, _SIZE_LIMITS.most), "the ladder"
    )
    sources = [PairSource(options["seed"], step, sizes, Cfi(Separation.on_step(named_test(step)))) for step in steps]
    stored = {"pairs": options["pairs"], "seed": options["seed"], "step": steps}
    return GraphPairPlan("ladder", "make-ladder", stored, {"step": list(STEPS)}, _LADDER_SIZES, sources)


def _plan_family(options: Json) -> GraphPairPlan:
    kind = FAMILIES[one_of("--family", options["family"], FAMILIES)]
    separation = Separation.between(options["equivalent_under"] or kind.default_test, options["separated_by"])
    if separation.highest_level > 4:
        raise OptionError("make-pairs goes up to 4-fwl")
    stored = {name: options[name] for name in ("family", "pairs", "seed")}
    stored |= {"equivalent_under": separation.equivalent_under[0].name, "separated_by": separation.separated_by.name}
    family: PairFamily = kind(separation)
    if kind is Regular:
        family = Regular(separation, options["degree"] or Regular.degree)
        stored["degree"] = family.degree
    elif options.get("degree") is not None:
        raise OptionError(f"--degree does not apply to the {kind.name} family")
    sizes = chosen_sizes(options["min_nodes"], options["max_nodes"], family.default_sizes, _SIZE_LIMITS, "make-pairs")
    source = PairSource(options["seed"], MAIN, sizes, family)
    return GraphPairPlan(kind.name, "make-pairs", stored, {}, family.default_sizes, [source])

"""From `make_ladder`'s options to a manifest header and a search for each step."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module

from expgen.engine.build import Plan
from expgen.engine.run import Runner
from expgen.engine.schedule import Schedule
from expgen.engine.search import Search
from expgen.errors import OptionError, one_of
from expgen.kinds import profiles
from expgen.kinds.bases import known_bases
from expgen.kinds.graph_pairs.certify import DistinctPairs, PairSource
from expgen.kinds.graph_pairs.cfi import CFI
from expgen.kinds.sizes import Sizes, chosen_sizes
from expgen.options import command_line
from expgen.store.manifest import Json
from expgen.wl.registry import named_test
from expgen.wl.separation import PROFILE_ARRAYS, Separation

STEPS = (*PROFILE_ARRAYS, "3-fwl")
GRAPH_ARRAYS = ("y", "level", *profiles.ARRAYS)

_DEFAULT_SIZES = Sizes(16, 64)
_SIZE_LIMITS = Sizes(16, 400)


@dataclass(frozen=True)
class LadderPlan(Plan):
    sources: list[PairSource]
    pairs: int  # on each step

    def header(self) -> Json:
        seed, sizes = self.sources[0].seed, self.sources[0].sizes
        steps = [source.split for source in self.sources]
        options = {"pairs": self.pairs, "seed": seed, "step": steps, "min_nodes": sizes.least, "max_nodes": sizes.most}
        unprinted: Json = {"step": list(STEPS)}
        if sizes == _DEFAULT_SIZES:
            unprinted |= {"min_nodes": sizes.least, "max_nodes": sizes.most}
        return {
            "format_version": 2,
            "kind": "graph-pairs",
            "name": f"expgen-ladder-{self.pairs}-s{seed}",
            "recipe": {"name": "ladder", "version": 1},
            "options": options,
            "command": command_line("make-ladder", options, unprinted),
            "arrays": {"node": ["base_vertex"], "graph": list(GRAPH_ARRAYS)},
        }

    def split_table(self) -> list[tuple[str, int, str]]:
        return [(source.split, 2 * self.pairs, source.split) for source in self.sources]

    def searches(self, runner: Runner) -> Iterator[Search]:
        advice = "raise --max-nodes, or lower --pairs"
        for source in self.sources:
            source.separation.separated_by.require_memory(source.sizes.most, "lower --max-nodes")
            smallest = min(map(CFI.size, known_bases(CFI, source.separation)))
            if smallest > source.sizes.most:
                raise OptionError(f"the step {source.split} needs --max-nodes {smallest} or more")
        import_module("igraph")  # slow, so it is done once, before each step's workers are forked
        selector = DistinctPairs()
        for source in self.sources:
            memory = source.separation.separated_by.bytes_needed(source.sizes.most)
            schedule = Schedule(seconds=0.1, chunk=1, shard=128, patience=200, memory=memory)
            yield Search(source.split, (source.split,), self.pairs, 2, source, selector, schedule, advice)


def plan_ladder(options: Json) -> LadderPlan:
    wanted = {one_of("--step", str(name).lower(), STEPS) for name in options["step"]} or set(STEPS)
    sizes = chosen_sizes(options["min_nodes"], options["max_nodes"], _DEFAULT_SIZES, _SIZE_LIMITS, "the ladder")
    steps = (step for step in STEPS if step in wanted)
    return LadderPlan(
        [PairSource(options["seed"], step, sizes, Separation.on_step(named_test(step))) for step in steps],
        options["pairs"],
    )

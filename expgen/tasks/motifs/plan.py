"""Turning the options of `make_motif` into a manifest header, and a search for each split."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from expgen.engine.build import Plan
from expgen.engine.run import SearchRunner
from expgen.engine.schedule import Schedule
from expgen.engine.search import Search
from expgen.store.manifest import Json
from expgen.support.errors import OptionError, one_of, whole_number
from expgen.support.options import command_line
from expgen.tasks.claims import DistinctForms
from expgen.tasks.invariants import lowest_step, name_and_function
from expgen.tasks.motifs.certify import GRAPH_ARRAYS, MotifSource
from expgen.tasks.motifs.patterns import PATTERNS, motif_of
from expgen.tasks.profiles import RECIPE_VERSION
from expgen.tasks.sizes import size_and_count
from expgen.wl.invariant import Invariant

# Training pairs for each pair of another split.
_RATIOS = {"train": 1, "valid": 24, "test": 12, "test-random": 12}
_EXTRAPOLATION_RATIO = 48
_MAX_NODES = 400


@dataclass(frozen=True)
class MotifPlan(Plan):
    splits: list[tuple[MotifSource, int]]  # with their numbers of pairs

    @property
    def default_folder(self) -> str:
        motif = self.splits[0][0].motif
        return f"data/MOTIF-{motif.step.name.upper() if str(motif) in PATTERNS.values() else 'OWN'}"

    @property
    def invariant(self) -> Invariant | None:
        return self.splits[0][0].invariant

    def header(self) -> Json:
        source, pairs = self.splits[0]
        motif, larger = source.motif, [f"{part.factor}x{count}" for part, count in self.splits if part.factor]
        options = {"step": motif.step.name, "pattern": str(motif), "pairs": pairs, "seed": source.seed}
        options |= {"unique_cores": True} if source.unique_cores else {}
        own = self.invariant
        implied = "pattern" if PATTERNS.get(motif.step.name) == str(motif) else "step"
        return {
            "format_version": 2,
            "kind": "motif",
            "name": f"expgen-motif-{motif.step.name}{'-unique' * source.unique_cores}-{pairs}-s{source.seed}",
            "recipe": {"name": "motif", "version": RECIPE_VERSION},
            "options": options | {"extrapolate": larger} | ({"invariants": [own.record]} if own else {}),
            "command": command_line(
                "make-motif",
                options | {"extrapolate": larger or "none", "equivalent_under": own and own.name},
                {implied: options[implied]},
            ),
            "arrays": {"node": ["node_y"], "graph": list(GRAPH_ARRAYS)},
        }

    def split_table(self) -> list[tuple[str, int, str]]:
        return [(source.split, 2 * pairs, source.split) for source, pairs in self.splits]

    def searches(self, runner: SearchRunner) -> Iterator[Search]:
        motif = self.splits[0][0].motif
        largest = motif.cfi_nodes * max(source.factor or motif.factor for source, _ in self.splits)
        motif.step.require_memory(largest, "lower --extrapolate")
        selector = DistinctForms("1-WL-equivalent to an earlier graph")
        advice = f"choose a step that {self.invariant.name} does not separate" if self.invariant else "lower --pairs"
        for source, pairs in self.splits:
            # A certified pair costs most, since its whole profile is stored, and few draws fall to a held-out split.
            seconds, chunk = (0.002, 64) if source.split == "train" else (0.02, 8)
            schedule = Schedule(seconds, min(pairs, chunk), 600, 500, motif.step.bytes_needed(largest))
            search = Search(source.split, (source.split,), pairs, 2, source, selector, schedule, advice)
            yield replace(search, has_user_code=self.invariant is not None)


def plan_motif(options: Json) -> MotifPlan:
    step, pattern, pairs = options["step"], options["pattern"], options["pairs"]
    name, invariant = name_and_function(options.get("equivalent_under"))
    if name:
        raise OptionError("--equivalent-under takes FILE.py:FUNCTION here: for a built-in test, give a --step above it")
    if invariant and step is None and pattern is None:
        sources = (
            (name, MotifSource(options["seed"], "test", motif_of(text), False)) for name, text in PATTERNS.items()
        )
        step = lowest_step(invariant, sources)
    invariant = invariant or Invariant.recorded(options)
    if pattern is None:
        if step is None:
            raise OptionError(f"give --step, which is one of {', '.join(PATTERNS)}, or a --pattern of your own")
        pattern = PATTERNS[one_of("--step", str(step).lower(), PATTERNS)]
    motif = motif_of(pattern if isinstance(pattern, str) else " ".join("-".join(map(str, edge)) for edge in pattern))
    if step is not None and str(step).lower() != motif.step.name:
        raise OptionError(f"that --pattern is on the step {motif.step.name}, not {step}: leave out --step")
    source = partial(
        MotifSource, options["seed"], motif=motif, unique_cores=options.get("unique_cores", False), invariant=invariant
    )
    splits = [(source(name), math.ceil(pairs / ratio)) for name, ratio in _RATIOS.items()]
    for entry in [motif.factor + 1] if options["extrapolate"] is None else options["extrapolate"]:
        if entry == "none":
            continue
        factor, count = size_and_count(entry, math.ceil(pairs / _EXTRAPOLATION_RATIO), "FACTOR", "PAIRS", "3x50")
        whole_number("--extrapolate's FACTOR", factor, motif.factor + 1, _MAX_NODES // motif.cfi_nodes)
        if any(earlier.factor == factor for earlier, _ in splits):
            raise OptionError(f"--extrapolate {factor} is given twice")
        name = f"extrapolation-{(factor - 1) * motif.cfi_nodes + 1}-{factor * motif.cfi_nodes}"
        splits.append((source(name, factor=factor), count))
    return MotifPlan(splits)

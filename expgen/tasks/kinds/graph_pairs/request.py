"""Checking the options of `make_ladder` and `make_pairs`."""

from dataclasses import dataclass

from expgen.graphs.splits import MAIN
from expgen.store.manifest import Json
from expgen.support.errors import OptionError, one_of
from expgen.support.options import command_line
from expgen.tasks.kinds.graph_pairs.families import PAIR_FAMILIES, Cfi, PairFamily, Regular
from expgen.tasks.mechanism.sizes import Sizes, chosen_sizes
from expgen.wl.registry import named_test
from expgen.wl.separation import PROFILE_ARRAYS, Separation

LADDER_STEPS = (*PROFILE_ARRAYS, "3-fwl")
_LADDER_SIZES = Sizes(16, 64)
_SIZE_LIMITS = Sizes(4, 400)


@dataclass(frozen=True)
class PairRequest:
    recipe: str
    options: Json
    command: str
    families: dict[str, PairFamily]  # for each split
    sizes: Sizes


def pair_request(options: Json) -> PairRequest:
    return _ladder(options) if "step" in options else _one_family(options)


def _ladder(options: Json) -> PairRequest:
    wanted = {one_of("--step", str(name).lower(), LADDER_STEPS) for name in options["step"]} or set(LADDER_STEPS)
    steps = [step for step in LADDER_STEPS if step in wanted]
    sizes = chosen_sizes(
        options["min_nodes"], options["max_nodes"], _LADDER_SIZES, Sizes(16, _SIZE_LIMITS.most), "the ladder"
    )
    families: dict[str, PairFamily] = {step: Cfi(Separation.on_step(named_test(step))) for step in steps}
    stored = {"pairs": options["pairs"], "seed": options["seed"], "step": steps} | _bounds(sizes)
    unprinted = {"step": list(LADDER_STEPS)} | (_bounds(sizes) if sizes == _LADDER_SIZES else {})
    return PairRequest("ladder", stored, command_line("make-ladder", stored, unprinted), families, sizes)


def _one_family(options: Json) -> PairRequest:
    kind = PAIR_FAMILIES[one_of("--family", options["family"], PAIR_FAMILIES)]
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
    stored |= _bounds(sizes)
    unprinted = _bounds(sizes) if sizes == family.default_sizes else {}
    return PairRequest(kind.name, stored, command_line("make-pairs", stored, unprinted), {MAIN: family}, sizes)


def _bounds(sizes: Sizes) -> Json:
    return {"min_nodes": sizes.least, "max_nodes": sizes.most}

"""Turning the options of `make_exp` into a manifest header, and into the searches that fill the dataset."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from expgen.dataset import Dataset
from expgen.engine.build import Plan
from expgen.engine.run import SearchRunner
from expgen.engine.search import Candidates, Search
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import MAIN
from expgen.sat.encoding import decode_all
from expgen.store.manifest import Json
from expgen.support.errors import OptionError, one_of
from expgen.support.options import command_line, flag, listed
from expgen.tasks.kinds.formula_pairs.certify import certified_pairs
from expgen.tasks.kinds.formula_pairs.excluded import excluded_classes
from expgen.tasks.kinds.formula_pairs.families import BETWEEN_TESTS, FORMULA_FAMILIES
from expgen.tasks.kinds.formula_pairs.families.base import Cores, Family
from expgen.tasks.kinds.formula_pairs.families.custom import Custom
from expgen.tasks.kinds.formula_pairs.select import PairSelector, Seen
from expgen.tasks.kinds.formula_pairs.shortlist import best_certified, uncertified_pairs
from expgen.tasks.mechanism import profiles
from expgen.tasks.mechanism.balance import Balancer
from expgen.tasks.mechanism.invariants import invariant_staleness, lowest_step, name_and_function
from expgen.tasks.mechanism.sizes import Sizes, chosen_sizes, sizes_and_pairs
from expgen.wl.invariant import Invariant
from expgen.wl.registry import LADDER
from expgen.wl.separation import Separation

GRAPH_ARRAYS = ("y", "level", "corrupted", "planar", "connected", "core_id")

_SHARED_OPTIONS = ("family", "pairs", "seed", "min_nodes", "max_nodes", "extrapolate", "exclude")
_DEFAULT_EXTRAPOLATION_PAIRS = 100
_PILOT_CANDIDATES = 128


@dataclass(frozen=True)
class PairPlan(Plan):
    splits: list[tuple[Family, int]]  # the family as set for each split, and its number of pairs
    excluded: list[Dataset]

    @property
    def family(self) -> Family:
        return self.splits[0][0]

    @property
    def invariant(self) -> Invariant | None:
        return self.family.invariant

    @property
    def has_user_proposer(self) -> bool:
        return isinstance(self.family, Custom)

    @property
    def _label(self) -> str:
        return "cexp" if self.family.is_corrupted(0) else self.family.name

    @property
    def default_folder(self) -> str:
        return "data/" + {"classic": "EXP"}.get(self._label, self._label.upper())

    def header(self) -> Json:
        family, pairs = self.splits[0]
        options = {
            "family": family.name,
            "pairs": pairs,
            "seed": family.seed,
            "min_nodes": family.sizes.least,
            "max_nodes": family.sizes.most,
            **family.options(),
            "extrapolate": [f"{part.sizes.least}:{part.sizes.most}x{count}" for part, count in self.splits[1:]],
            "exclude": sorted({str(other.digest) for other in self.excluded}),
        }
        defaults = type(family)().options() | {"family": "classic"}
        defaults["min_nodes"], defaults["max_nodes"] = _sizes(family, None, None)
        if family.sizes != family.default_sizes:  # either bound alone would move the other's default
            del defaults["min_nodes"], defaults["max_nodes"]
        paths = {"exclude": [str(other.store.path) if other.store else other.name for other in self.excluded]}
        if self.invariant:
            paths["equivalent_under"] = [*listed(options.get("equivalent_under")), self.invariant.name]
        command = command_line("make-exp", options | paths, defaults)
        options |= {"invariants": [self.invariant.record]} if self.invariant else {}
        version = profiles.RECIPE_VERSION if family.traits.stores_profile else 1
        return {
            "format_version": 2 if family.traits.stores_profile else 1,
            "kind": "pairs",
            "name": f"expgen-{self._label}-{pairs}-s{family.seed}",
            "recipe": {"name": family.recipe or family.name, "version": version},
            "options": options,
            "command": None if isinstance(family, Custom) else command,
            "arrays": {
                "node": ["core_mask"],
                "graph": [*GRAPH_ARRAYS, *(profiles.ARRAYS if family.traits.stores_profile else ())],
            },
        }

    def staleness(self, shards: Iterable[GraphSet], manifest: Json | None) -> str | None:
        return invariant_staleness(self.invariant, shards)

    def split_table(self) -> list[tuple[str, int, str]]:
        return [(family.split, 2 * pairs, family.split) for family, pairs in self.splits]

    def searches(self, runner: SearchRunner) -> Iterator[Search]:
        excluded = excluded_classes(self.excluded, self.family.traits.excludes_cores)
        seen, seen_cores = Seen(excluded), Seen(excluded)

        def find_cores(family: Family, count: int) -> Cores:
            search = _search(family, count, seen_cores)
            formulas = decode_all(
                runner.collect(replace(search, advice="raise --max-nodes, or lower --distinct-cores"))
            )
            return list(zip(formulas[::2], formulas[1::2], strict=True))

        for family, _ in self.splits:
            if family.schedule.memory and not runner.workers.executor:
                family.separation.separated_by.require_memory(
                    family.sizes.most, "lower --max-nodes, --extrapolate or --level"
                )
        for family, pairs in self.splits:
            yield _search(family.prepared(pairs, find_cores), pairs, seen)


def plan_pairs(options: Json) -> PairPlan:
    """Plan a dataset.

    If only a function must fail, the pairs come from the lowest step on which the function does fail.
    """
    name, invariant = name_and_function(options["equivalent_under"])
    options = options | {"equivalent_under": name}
    if invariant and options["corrupt"]:
        raise OptionError("--corrupt makes pairs that 1-WL separates, so it does not go with --equivalent-under")
    if not invariant or name or options["family"] != "classic":
        return _plan(options, invariant)

    def steps() -> Iterator[tuple[Json, Callable[[int, int], Candidates]]]:
        yield options, partial(certified_pairs, _plan(options, None).family)
        for test in LADDER:
            with suppress(OptionError):  # Tseitin formulas do not lie on every step, or not at every size
                step = options | {"family": "tseitin", "equivalent_under": test.name}
                yield step, partial(certified_pairs, _plan(step, None).family)

    return _plan(lowest_step(invariant, steps()), invariant)


def _plan(options: Json, invariant: Invariant | None) -> PairPlan:
    """Plan a dataset of the family that the options name. A family's own options are None if they were not given."""
    family, pairs = options["family"], options["pairs"]
    kind = Custom if callable(family) else FORMULA_FAMILIES[one_of("--family", family, FORMULA_FAMILIES)]
    given = {name: value for name, value in options.items() if name not in _SHARED_OPTIONS and value is not None}
    if given.keys() & {"equivalent_under", "separated_by"}:
        if kind.name not in BETWEEN_TESTS:
            raise OptionError("--equivalent-under and --separated-by go with --family tseitin, or a family of your own")
        if "level" in given:
            raise OptionError("give --level, or --equivalent-under and --separated-by, not both")
        separation = Separation.between(given.get("equivalent_under"), given.get("separated_by"))
        given |= {"equivalent_under": separation.equivalent_under[0].name, "separated_by": separation.separated_by.name}
        kind = BETWEEN_TESTS[kind.name]
    for name in given:
        if name not in kind.option_names():
            raise OptionError(f"{flag(name, negated=name == 'balance')} does not apply to the {kind.name} family")
    main = kind(options["seed"], MAIN, **given, **({"function": family} if callable(family) else {}))
    if given.get("distinct_cores", 0) > pairs:
        raise OptionError(f"--distinct-cores cannot exceed --pairs ({pairs:,})")
    main = replace(main, invariant=invariant, sizes=_sizes(main, options["min_nodes"], options["max_nodes"]))

    splits = [(main, pairs)]
    for entry in options["extrapolate"]:
        sizes, count = _extrapolation(entry, main, min(pairs, _DEFAULT_EXTRAPOLATION_PAIRS))
        if any(sizes == earlier.sizes for earlier, _ in splits):
            raise OptionError(f"--extrapolate {sizes.least}:{sizes.most} is given twice")
        splits.append((replace(main, split=f"extrapolation-{sizes.least}-{sizes.most}", sizes=sizes), count))

    return PairPlan(splits, options["exclude"])


def stored_plan(options: Json) -> PairPlan:
    """Return the plan behind a manifest.

    It lacks a user's function and the excluded graphs, which no manifest holds.
    """
    family = (lambda rng: None) if options["family"] == Custom.name else options["family"]
    absent: Json = {"exclude": [], "sample_digest": None, "invariants": None}
    return _plan(options | {"family": family} | absent, Invariant.recorded(options))


def _sizes(family: Family, least: int | None, most: int | None) -> Sizes:
    return chosen_sizes(least, most, family.default_sizes, family.size_limits, f"this {family.name} family")


def _extrapolation(entry: Any, main: Family, default_pairs: int) -> tuple[Sizes, int]:
    sizes, pairs = sizes_and_pairs(entry, default_pairs, main.size_limits.most)
    bounded = main.sizes.most < main.size_limits.most
    if sizes.least <= main.sizes.least or (bounded and sizes.most <= main.sizes.most):
        raise OptionError(
            f"--extrapolate {sizes.least}:{sizes.most} must ask for larger graphs than the main split's "
            f"{main.sizes.least} to {main.sizes.most} nodes"
        )
    return sizes, pairs


def _search(family: Family, pairs: int, seen: Seen) -> Search:
    if isinstance(family, Custom):
        advice = "let the family propose more different pairs that pass, set padding=True, or ask for fewer pairs"
    elif family.split == MAIN:
        advice = "widen --min-nodes to --max-nodes, or lower --pairs"
    else:
        advice = "widen that --extrapolate range, or ask it for fewer pairs"
    advice += f", or choose pairs that {family.invariant.name} does not separate" if family.invariant else ""
    balancer = _balancer(family) if family.traits.balanced else None
    selector = PairSelector(family, seen, balancer)
    source = partial(certified_pairs, family)
    search = Search(family.split, (family.split,), pairs, 2, source, selector, family.schedule, advice)
    search = replace(search, has_user_code=isinstance(family, Custom) or family.invariant is not None)
    if balancer is None or family.invariant:  # a user's function may refuse most alternatives, so the workers run it
        return search
    finish = partial(best_certified, family, balancer, selector)
    return replace(search, source=partial(uncertified_pairs, family), finish=finish)


def _balancer(family: Family) -> Balancer | None:
    unbalanced: Json = {"balance": False, "split": f"{family.split}-pilot"}  # a cheap sample of typical pairs
    pilot = certified_pairs(replace(family, **unbalanced), 0, _PILOT_CANDIDATES)
    return Balancer(np.concatenate(pilot.notes["statistics"])) if len(pilot.graphs) else None

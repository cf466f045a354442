"""Searched cores: each pair is its own connected core, found by a walk among the lifts of a random base."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from expgen.engine.schedule import Exhaustion, Schedule
from expgen.sat.encoding import encode_all
from expgen.sat.formula import Formula
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.randomness import Stream
from expgen.tasks.kinds.formula_pairs.families.base import Family, FindCores, Proposal, Traits, option
from expgen.tasks.kinds.formula_pairs.families.lift_bases import unsatisfiable_base
from expgen.tasks.kinds.formula_pairs.families.shared_cores import PADDING_SIZES, sharing_cores
from expgen.tasks.mechanism.sizes import Sizes
from expgen.wl.refinement import class_hashes

_CORE_SIZES = Sizes(36, 56)
_SMALLEST_CORE = 20
_ALTERNATIVES = 32
_FLIPS_PER_BASE = 2
_STEPS_PER_BASE = 24
_BASES_PER_ALTERNATIVE = 12


@dataclass(frozen=True)
class Searched(Family):
    name = "searched"

    width: int = option(2)
    planar: bool = option(False)
    balance: bool = option(True)
    distinct_cores: int | None = option(None)

    @property
    def default_sizes(self) -> Sizes:
        if self.distinct_cores is None:
            return _CORE_SIZES
        return Sizes(_CORE_SIZES.least + PADDING_SIZES.least, _CORE_SIZES.most + PADDING_SIZES.least)

    @property
    def size_limits(self) -> Sizes:
        return Sizes(_SMALLEST_CORE + (0 if self.distinct_cores is None else PADDING_SIZES.least), 1000)

    @property
    def schedule(self) -> Schedule:
        effort = max(1, self.sizes.most // 56) ** 2 * (3 if self.planar else 1)
        if self.balance:
            return Schedule(seconds=0.003 * effort * _ALTERNATIVES, chunk=max(1, 8 // effort), shard=64, patience=40)
        return Schedule(seconds=0.003 * effort, chunk=32 if self.sizes.most < 200 else 1, patience=600)

    @property
    def traits(self) -> Traits:
        always = Traits(connected=True, one_core_per_class=True, reports_bias=True, excludes_cores=True)
        return always._replace(planar=self.planar, balanced=self.balance)

    def shape_fault(self, formula: Formula) -> str | None:
        if self.distinct_cores is None and max(map(len, formula.clauses), default=0) != self.width:
            return "of another width"
        return super().shape_fault(formula)

    def prepared(self, pairs: int, find_cores: FindCores) -> Family:
        if self.distinct_cores is None:
            self._require_enough_bases(pairs)
            return self
        return sharing_cores(self, min(self.distinct_cores, pairs), find_cores)

    def propose(self, rng: Stream, index: int) -> Sequence[Proposal]:
        from expgen.tasks.kinds.formula_pairs.families.lift_walk import flips  # the default command does not load Numba

        # All alternatives have one size, or balancing would favour large graphs, whose statistics differ less.
        fold, base_nodes = self._shape(rng)
        wanted = _ALTERNATIVES if self.balance else 1
        proposals: list[Proposal] = []
        for _ in range(wanted * _BASES_PER_ALTERNATIVE):
            if base := unsatisfiable_base(rng, self.width, base_nodes):
                walk = flips(rng, base, fold, _STEPS_PER_BASE, self.planar)
                proposals += [Proposal(*pair) for pair in islice(walk, min(_FLIPS_PER_BASE, wanted - len(proposals)))]
            if len(proposals) == wanted:
                break
        return proposals

    def _shape(self, rng: Stream) -> tuple[int, int]:
        """Draw the number of copies in the lift, and the number of nodes in its base."""
        least = max(self.sizes.least, _SMALLEST_CORE)
        most = self.sizes.most
        # A 3-fold lift needs a base of 16 nodes or more, below which there are few.
        options = [(2, -(-least // 2), most // 2), (3, max(16, -(-least // 3)), most // 3)][: self.width - 1]
        options = [(fold, low, high) for fold, low, high in options if low <= high]
        if not options:
            raise OptionError(f"no lift has {least} to {most} nodes: widen --min-nodes or --max-nodes")
        fold, low, high = options[-1] if rng.below(4) == 0 else options[0]
        return fold, rng.between(low, high)

    def _require_enough_bases(self, pairs: int) -> None:
        """Refuse a request for more pairs than there are bases. Drawing bases alone is far quicker than searching."""
        rng = Stream.at(self.seed, self.split, "census")
        seen: set[tuple[int, int]] = set()
        wanted = min(pairs, 20_000)
        exhaustion = Exhaustion(pairs, patience=2000)
        while len(seen) < wanted:
            shapes = [self._shape(rng) for _ in range(min(256, 2 * wanted))]
            bases = [unsatisfiable_base(rng, self.width, nodes) or Formula([]) for _, nodes in shapes]
            for (fold, _), key in zip(shapes, class_hashes(encode_all(bases)).tolist(), strict=True):
                if exhaustion.reached((fold, key) not in seen):
                    raise ExpgenError(
                        f"{self.sizes.least} to {self.sizes.most} nodes hold too few cores for {pairs:,} pairs "
                        f"(the supply dwindles near {len(seen):,}): raise --max-nodes, or lower --pairs"
                    )
                seen.add((fold, key))

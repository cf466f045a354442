"""The EXP construction of Abboud, Ceylan, Grohe and Lukasiewicz (2021), and its corrupted form CEXP."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from expgen.engine.schedule import Schedule
from expgen.graphs.planarity import Rotation
from expgen.sat.encoding import edge_list
from expgen.sat.formula import Formula, beside, graph_size
from expgen.support.randomness import Stream
from expgen.tasks.kinds.formula_pairs.families.base import Family, Proposal, Traits, option
from expgen.tasks.kinds.formula_pairs.families.corrupt import corrupted_at, made_satisfiable
from expgen.tasks.kinds.formula_pairs.families.padding import SMALLEST, published_padding, sized_padding
from expgen.tasks.mechanism.sizes import Sizes

PUBLISHED_SIZES = Sizes(32, 64)

_NODES_PER_STEP = 8  # the core for n has 8n nodes


@lru_cache(maxsize=256)
def classic_core(n: int) -> tuple[Formula, Formula]:
    """Return the satisfiable and the unsatisfiable core on 2n variables.

    They have two implication cycles of length n and one cycle of length 2n. In both, a bridge of clauses makes the
    variables i and 2n + 1 - i opposite.
    """
    bridge = [(sign * i, sign * (2 * n + 1 - i)) for i in range(1, n + 1) for sign in (1, -1)]

    def cycle(variables: range) -> list[tuple[int, int]]:
        return [(-variables[place - 1], variable) for place, variable in enumerate(variables)]

    return (
        Formula(bridge + cycle(range(1, n + 1)) + cycle(range(2 * n, n, -1))),
        Formula(bridge + cycle(range(1, 2 * n + 1))),
    )


@dataclass(frozen=True)
class Classic(Family):
    name = "classic"
    traits = Traits(planar=True, one_core_per_class=True)
    default_sizes = PUBLISHED_SIZES
    size_limits = Sizes(2 * _NODES_PER_STEP + SMALLEST, 5000)

    corrupt: float = option(0.0)

    @property
    def schedule(self) -> Schedule:
        scale = max(1, self.sizes.most // 64) * (4 if self.corrupt else 1)
        return Schedule(
            seconds=0.0005 * scale,
            chunk=max(1, 128 // scale) if self.sizes.most < 1000 else 1,
            shard=max(64, 4096 // scale),
        )

    def is_corrupted(self, position: int) -> bool:
        return self.corrupt > 0 and corrupted_at(position, self.corrupt)

    def rotation_of(self, core: Formula) -> Rotation:
        """Embed the core with its cycles as rings.

        Two rings face each other across the bridge. A single ring has the bridge on its two sides in turn.
        """
        size, edges = core.num_variables, edge_list(core)
        rotation: list[list[int]] = [[] for _ in range(graph_size(core))]
        for node, other in edges:  # so a literal has its complement, its bridge clause, and its clause in the cycle
            rotation[node].append(other)
            rotation[other].append(node)
        two_rings = core == classic_core(size // 2)[0]
        for node in range(2 * size):
            if two_rings and node % 2 != (node >= size):
                rotation[node].reverse()
        return rotation

    def propose(self, rng: Stream, index: int) -> Sequence[Proposal]:
        least, most = self.sizes
        if self.sizes == PUBLISHED_SIZES:
            # Each run of three candidates has all three cores, so that contiguous folds are alike.
            n = 2 + (index + Stream.at(self.seed, self.split, "turn", index // 3).below(3)) % 3
            padding = published_padding(rng, most - _NODES_PER_STEP * n)
        else:
            total = rng.between(least, most)
            smallest_n = max(2, -(-total // (2 * _NODES_PER_STEP)))  # the core is a half to two thirds of it
            n = rng.between(smallest_n, max(smallest_n, 2 * total // (3 * _NODES_PER_STEP)))
            core = _NODES_PER_STEP * n
            padding = sized_padding(rng, Sizes(max(least, total - 2) - core, min(most, total + 2) - core))
        if padding is None:
            return []
        plain = Proposal(*classic_core(n), padding)
        if not self.corrupt:
            return [plain]
        # Whether a pair is corrupted depends on its final position, so the selector is offered both forms.
        corrupted = made_satisfiable(rng, beside(plain.unsat, padding.formula))
        return [plain, plain._replace(corrupted=corrupted)] if corrupted else []

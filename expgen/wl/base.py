"""What an indistinguishability test provides."""

from dataclasses import dataclass, field

from expgen.arrays import Array
from expgen.errors import TooLargeError
from expgen.graphs.graph import Graph
from expgen.memory import bytes_available

_ALWAYS_FITS = 2**27
_ADVICE = "use a weaker test or smaller graphs"


@dataclass(frozen=True)
class WLTest:
    """`refines` names the strongest tests all of whose separations this one is proved to make too."""

    name: str
    label: str
    bounds: str  # the models that can separate no more than it does
    refines: tuple[str, ...]
    refined_by: tuple[str, ...] = field(default=(), kw_only=True)  # the converse, for a test beside the ladder

    @property
    def level(self) -> int | None:
        """k, if it is k-FWL."""
        return None

    @property
    def by_components(self) -> bool:
        """Whether it is proved that components which both graphs have do not affect the verdict."""
        return self.level is not None

    def separating_round(self, one: Graph, other: Graph, confirm: bool = True) -> int | None:
        """For graphs of one size, the first round that separates them; round 0 is the initial colours.

        Without `confirm`, None may rest on a hash collision, which is good enough to guide a search.
        """
        raise NotImplementedError

    def node_hashes(self, graph: Graph) -> Array:
        """Stable node colours that compare across graphs, and include the graph's class."""
        raise NotImplementedError

    def class_hash(self, graph: Graph) -> int:
        """Unequal hashes prove that the test separates two graphs."""
        return int(self.node_hashes(graph).sum())

    def bytes_needed(self, num_nodes: int) -> int:
        """An upper estimate for comparing two graphs."""
        raise NotImplementedError

    def require_memory(self, num_nodes: int, advice: str = _ADVICE) -> None:
        self.require_bytes(self.bytes_needed(num_nodes), f"{num_nodes:,} nodes", advice)

    def require_bytes(self, needed: int, size: str, advice: str = _ADVICE) -> None:
        if needed > _ALWAYS_FITS and needed > (available := bytes_available()):
            amount = f"about {needed / 1e9:,.0f} GB" if needed < 10**15 else "over a million GB"
            raise TooLargeError(
                f"{self.label} on {size} needs {amount} of memory, and {available / 1e9:.0f} GB is free: {advice}"
            )

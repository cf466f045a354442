"""What an indistinguishability test provides."""

from dataclasses import dataclass, field

from expgen.graphs.graph import Graph
from expgen.support.arrays import Array
from expgen.support.errors import OptionError, TooLargeError
from expgen.support.memory import bytes_available

_ALWAYS_FITS = 2**27
_ADVICE = "use a weaker test or smaller graphs"


class UndefinedTestError(OptionError):
    """A test has no agreed meaning on these graphs."""


@dataclass(frozen=True)
class WLTest:
    """A test. `refines` names the strongest tests whose separations this test is proved to make too."""

    name: str
    label: str
    bounds: str  # the models that can separate no more than it does
    refines: tuple[str, ...]
    refined_by: tuple[str, ...] = field(default=(), kw_only=True)  # the converse, for a test beside the ladder
    # Tests in `refines` whose proof needs each two nodes to be joined by one edge at most.
    refines_without_parallel_edges: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def level(self) -> int | None:
        """The k of k-FWL, or None for any other test."""
        return None

    @property
    def by_components(self) -> bool:
        """Whether it is proved that components which both graphs have do not affect the verdict."""
        return self.level is not None

    @property
    def takes_directed(self) -> bool:
        """Whether the test is defined on directed graphs."""
        return True

    def require_defined(self, is_directed: bool) -> None:
        if is_directed and not self.takes_directed:
            raise UndefinedTestError(
                f"{self.name} is not defined on directed graphs, for which each paper has its own encoding: ignore "
                "the directions, or choose another test"
            )

    def separating_round(self, one: Graph, other: Graph, confirm: bool = True) -> int | None:
        """Return the first round that separates two graphs of one size, or None. Round 0 is the initial colours.

        Without `confirm`, None may rest on a hash collision, which is good enough to guide a search.
        """
        raise NotImplementedError

    def node_hashes(self, graph: Graph) -> Array:
        """Stable node colours that compare across graphs, and include the graph's class."""
        raise NotImplementedError

    def class_hash(self, graph: Graph) -> int:
        """Hash the graph's class. Unequal hashes prove that the test separates two graphs."""
        return int(self.node_hashes(graph).sum())

    def bytes_needed(self, num_nodes: int) -> int:
        """Return an upper estimate of the memory for comparing two graphs of this size."""
        raise NotImplementedError

    def require_memory(self, num_nodes: int, advice: str = _ADVICE) -> None:
        self.require_bytes(self.bytes_needed(num_nodes), f"{num_nodes:,} nodes", advice)

    def require_bytes(self, needed: int, size: str, advice: str = _ADVICE) -> None:
        if needed <= _ALWAYS_FITS:
            return
        available = bytes_available()
        if needed > available:
            amount = f"about {needed / 1e9:,.0f} GB" if needed < 10**15 else "over a million GB"
            raise TooLargeError(
                f"{self.label} on {size} needs {amount} of memory, and {available / 1e9:.0f} GB is free: {advice}"
            )

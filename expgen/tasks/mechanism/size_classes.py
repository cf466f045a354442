"""What node tasks and counts share: random graphs of one size for train, valid and test, and of others for testing."""

from typing import NamedTuple

from expgen.graphs.graph import degrees
from expgen.graphs.graphset import GraphSet
from expgen.graphs.regular import known_count, require_feasible
from expgen.graphs.splits import STANDARD
from expgen.store.manifest import Json
from expgen.support.errors import OptionError
from expgen.support.options import command_line
from expgen.tasks.mechanism.sizes import size_and_count
from expgen.tasks.mechanism.verifier import Faults

_DEFAULT_EXTRAPOLATION = 100


class SizeClass(NamedTuple):
    """The splits whose graphs have one size, and so come from one search."""

    nodes: int
    splits: tuple[str, ...]
    graphs: int  # in each split

    @property
    def stream(self) -> str:
        return f"nodes-{self.nodes}"

    @property
    def option(self) -> str:
        return "--nodes" if self.splits == STANDARD else "--extrapolate"


def sized_request(sizes: list[SizeClass], command: str, own: Json, unprinted: Json) -> Json:
    """Return a manifest's options and command, given the options that are the kind's own."""
    others = [f"{part.nodes}x{part.graphs}" for part in sizes[1:]]
    options = {"graphs": sizes[0].graphs, "nodes": sizes[0].nodes, **own, "extrapolate": others}
    return {
        "options": options,
        "command": command_line(command, options | {"extrapolate": others or "none"}, unprinted),
    }


def shape_faults(nodes: int, degree: int, regular: bool, graphs: GraphSet) -> Faults:
    """Check one graph's size, and its degrees or their mean."""
    (graph,) = graphs
    sized = (graph.num_nodes, graph.num_edges) == (nodes, nodes * degree // 2)
    if not sized or graph.colours.any() or (regular and (degrees(graph) != degree).any()):
        yield "shape", "its size, degrees or colours are not what the options call for"


def size_classes(options: Json) -> list[SizeClass]:
    """Return the size classes that the options `graphs`, `nodes` and `extrapolate` ask for."""
    graphs, nodes, extrapolate = options["graphs"], options["nodes"], options["extrapolate"]
    if extrapolate is None:
        extrapolate = [] if nodes == _DEFAULT_EXTRAPOLATION else [_DEFAULT_EXTRAPOLATION]
    sizes = [SizeClass(nodes, STANDARD, graphs)]
    for size, count in (
        size_and_count(entry, graphs, "NODES", "GRAPHS", "500x100") for entry in extrapolate if entry != "none"
    ):
        if any(part.nodes == size for part in sizes):
            raise OptionError(f"--extrapolate {size} repeats a size that the dataset has already")
        sizes.append(SizeClass(size, (f"extrapolation-{size}",), count))
    return sizes


def require_enough_regular(part: SizeClass, degree: int) -> None:
    require_feasible(part.nodes, degree, part.option)
    existing = known_count(part.nodes, degree)
    wanted = part.graphs * len(part.splits)
    if existing is not None and wanted > existing:
        raise OptionError(
            f"only {existing:,} different {degree}-regular graphs on {part.nodes} nodes exist, and "
            f"{', '.join(part.splits)} would need {wanted:,}: lower --graphs, or raise {part.option}"
        )


def regular_patience(nodes: int, degree: int) -> int:
    """Return how many candidates in a row may fail.

    The last graphs of a small supply are symmetric, and rarely drawn.
    """
    return 200_000 if (known_count(nodes, degree) or 100) < 100 else 5000

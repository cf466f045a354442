"""What node tasks and counts share: random graphs of one size for train, valid and test, and of others for testing."""

from dataclasses import dataclass
from typing import NamedTuple

from expgen.engine.build import Plan
from expgen.graphs.regular import known_count, require_feasible
from expgen.graphs.splits import STANDARD
from expgen.store.manifest import Json
from expgen.support.errors import OptionError
from expgen.support.options import command_line
from expgen.tasks.sizes import size_and_count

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


@dataclass(frozen=True)
class SizedPlan(Plan):
    sizes: list[SizeClass]

    def split_table(self) -> list[tuple[str, int, str]]:
        return [(split, part.graphs, part.stream) for part in self.sizes for split in part.splits]

    def nodes_in(self, split: str) -> int:
        return next(part.nodes for part in self.sizes if split in part.splits)

    def request(self, command: str, own: Json, unprinted: Json) -> Json:
        """A manifest's options and command, given the options that are the kind's own."""
        main, others = self.sizes[0], [f"{part.nodes}x{part.graphs}" for part in self.sizes[1:]]
        options = {"graphs": main.graphs, "nodes": main.nodes, **own, "extrapolate": others}
        return {
            "options": options,
            "command": command_line(command, options | {"extrapolate": others or "none"}, unprinted),
        }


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
    existing, wanted = known_count(part.nodes, degree), part.graphs * len(part.splits)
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

"""Making datasets. These signatures declare the options, for the command line too, so they import nothing slow."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Annotated, Any

from expgen.errors import share
from expgen.files import PathLike
from expgen.options import MAX_ITEMS, Option, checked, switch, whole

if TYPE_CHECKING:
    from expgen.engine.build import MadeDataset
    from expgen.engine.run import Progress

Seed = Annotated[int, whole("Up to 128 bits.", 0, 2**128 - 1)]
Out = Annotated[PathLike, Option("The dataset's folder.", metavar="DIR")]
Force = Annotated[bool, switch("Replace the dataset in --out, once the new one is whole.")]
Jobs = Annotated[int, whole("Worker processes; the content is the same for any number.", 1)]


def make_exp(
    pairs: Annotated[int, whole("Pairs in the main split.", 1, MAX_ITEMS)] = 600,
    seed: Seed = 0,
    out: Annotated[
        PathLike | None, Option("[default: data/EXP, data/CEXP, data/SEARCHED or data/TSEITIN]", metavar="DIR")
    ] = None,
    *,
    family: Annotated[str | Callable[[Any], Any], Option("", metavar="classic|searched|tseitin")] = "classic",
    min_nodes: Annotated[int | None, whole("Smallest graph.  [default: by family]", 1)] = None,
    max_nodes: Annotated[int | None, whole("Largest graph.  [default: by family]", 1)] = None,
    extrapolate: Annotated[
        str | Sequence[str | tuple[int, ...]],
        Option("Add a test split of larger graphs.", metavar="MIN:MAX[xPAIRS]", repeatable=True),
    ] = (),
    exclude: Annotated[
        PathLike | Sequence[PathLike],
        Option("Repeat none of that dataset's pairs.", metavar="DATASET", repeatable=True),
    ] = (),
    corrupt: Annotated[
        float | None, Option("classic: the share of pairs that 1-WL separates; 0.5 gives CEXP.", float, share)
    ] = None,
    level: Annotated[
        int | None, whole("tseitin: the level that first separates a pair.  [default: 3]", 1, metavar="2|3|4")
    ] = None,
    equivalent_under: Annotated[
        str | None,
        Option("tseitin: a test that must fail on every pair, such as pswl.  [default: 1-wl]", metavar="TEST"),
    ] = None,
    separated_by: Annotated[
        str | None, Option("tseitin: a test that must separate every pair.  [default: the next level]", metavar="TEST")
    ] = None,
    width: Annotated[int | None, whole("searched: the widest clause.  [default: 2]", 2, 3, "2|3")] = None,
    distinct_cores: Annotated[
        int | None, whole("searched, or between tests: share N cores among the pairs, with padding.", 1)
    ] = None,
    planar: Annotated[bool | None, switch("searched: planar graphs only.")] = None,
    balance: Annotated[bool | None, switch("searched: do not balance the cheap statistics.", negated=True)] = None,
    padding: bool | None = None,
    force: Force = False,
    jobs: Jobs = 1,
    executor: Executor | None = None,
    progress: "Progress | None" = None,
) -> "MadeDataset":
    """Make certified pairs of a satisfiable and an unsatisfiable formula graph.

    Nothing is done if the dataset is in `out` already, and an interrupted run resumes. `family` is "classic",
    "searched", "tseitin", or a function that takes a `random.Random` and returns two formulas. The content
    depends on the options alone, never on `jobs` or `executor`. A request that cannot be met raises
    `ExpgenError`; fewer pairs are never delivered.
    """
    return _make("pairs", checked(make_exp, locals()))


def make_triangle(
    graphs: Annotated[int, whole("Graphs in each split.", 1, MAX_ITEMS)] = 1000,
    seed: Seed = 0,
    out: Out = "data/TRIANGLE",
    *,
    nodes: Annotated[int, whole("Nodes in train, valid and test graphs.", 1)] = 20,
    extrapolate: Annotated[
        int | str | Sequence[int | str | tuple[int, int]] | None,
        Option("A test split of another size, or 'none'.  [default: 100]", metavar="NODES[xGRAPHS]", repeatable=True),
    ] = None,
    task: Annotated[str, Option("", metavar="triangle|lcc|mds")] = "triangle",
    degree: Annotated[int, whole("Neighbours of every node.", 2)] = 3,
    positive_rate: Annotated[
        float | None, Option("triangle: hold every split's share of positive nodes at R.", float, share, "R")
    ] = None,
    force: Force = False,
    jobs: Jobs = 1,
    executor: Executor | None = None,
    progress: "Progress | None" = None,
) -> "MadeDataset":
    """Make a node-classification dataset on random regular graphs.

    This is the benchmark of Sato et al. (2021), with no two graphs isomorphic. Train, valid and test hold
    `graphs` graphs each. `extrapolate` defaults to 100 nodes; `[]` means none.
    """
    return _make("node-task", checked(make_triangle, locals()))


def make_ladder(
    pairs: Annotated[int, whole("Pairs on each step.", 1, MAX_ITEMS)] = 20,
    seed: Seed = 0,
    out: Out = "data/LADDER",
    *,
    step: Annotated[
        str | Sequence[str],
        Option("A step to make.  [default: all, from rwse to 3-fwl]", metavar="TEST", repeatable=True),
    ] = (),
    min_nodes: Annotated[int | None, whole("Smallest graph.  [default: 16]", 1)] = None,
    max_nodes: Annotated[int | None, whole("Largest graph.  [default: 64]", 1)] = None,
    force: Force = False,
    jobs: Jobs = 1,
    executor: Executor | None = None,
    progress: "Progress | None" = None,
) -> "MadeDataset":
    """Make certified graph pairs for every step from 1-WL to 3-FWL.

    Each step is a split, named as its test. Its pairs are separated by that test and those that refine it, and
    by no other.
    """
    return _make("graph-pairs", checked(make_ladder, locals()))


MAKERS: tuple[Callable[..., "MadeDataset"], ...] = (make_exp, make_ladder, make_triangle)


def _make(kind: str, options: dict[str, Any]) -> "MadeDataset":
    from expgen.engine.run import Runner
    from expgen.engine.workers import Workers
    from expgen.kinds import KINDS

    runner = Runner(Workers(options.pop("jobs"), options.pop("executor")), options.pop("progress"))
    out, force = options.pop("out"), options.pop("force")
    return KINDS[kind].make(options, out, runner, force)

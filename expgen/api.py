"""The functions that make datasets.

Their signatures declare the options of the command line too, so this module imports nothing that is slow to load.
"""

import math
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from expgen.support.errors import ExpgenError, OptionError, share
from expgen.support.files import PathLike
from expgen.support.options import MAX_ITEMS, MOST_TYPES, Option, checked, naming_keywords, seed_option, switch, whole

if TYPE_CHECKING:
    from expgen.dataset import Dataset
    from expgen.engine.build import MadeDataset
    from expgen.engine.run import SearchRunner
    from expgen.text.terminal import Progress

Seed = Annotated[int | str, seed_option()]
Out = Annotated[PathLike | None, Option("The dataset's folder.", metavar="DIR")]
Force = Annotated[bool, switch("Replace the dataset in --out, once the new one is whole.")]
Graphs = Annotated[int, whole("The number of graphs in each split.", 1, MAX_ITEMS)]
Nodes = Annotated[int, whole("The number of nodes in the graphs of train, valid and test.", 1)]
OtherSizes = Annotated[
    int | str | Sequence[int | str | tuple[int, int]] | None,
    Option(
        "Add a test split of another size, or give 'none'.  [default: 100]", metavar="NODES[xGRAPHS]", repeatable=True
    ),
]
MinNodes = Annotated[int | None, whole("The fewest nodes in a graph.  [default: by family]", 1)]
MaxNodes = Annotated[int | None, whole("The most nodes in a graph.  [default: by family]", 1)]
Jobs = Annotated[int, whole("The number of worker processes, which never changes the dataset.", 1)]
Names = str | Sequence[str] | None


def _names(help: str) -> Option:
    return Option(help, str, lambda flag, names: list(map(str, names)), "NAME", repeatable=True)


def _gap(flag: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise OptionError(f"{flag} must be a number that is not negative, not {value!r}")
    return float(value)


@naming_keywords
def make_exp(
    pairs: Annotated[int, whole("The number of pairs in the main split.", 1, MAX_ITEMS)] = 600,
    seed: Seed = 0,
    out: Annotated[
        PathLike | None,
        Option("The dataset's folder.  [default: data/EXP, data/CEXP, data/SEARCHED or data/TSEITIN]", metavar="DIR"),
    ] = None,
    *,
    family: Annotated[
        str | Callable[[Any], Any], Option("How the pairs are constructed.", metavar="classic|searched|tseitin")
    ] = "classic",
    min_nodes: MinNodes = None,
    max_nodes: MaxNodes = None,
    extrapolate: Annotated[
        str | Sequence[str | tuple[int, ...]],
        Option("Add a test split of larger graphs.", metavar="MIN:MAX[xPAIRS]", repeatable=True),
    ] = (),
    exclude: Annotated[
        PathLike | Sequence[PathLike],
        Option("Repeat none of that dataset's pairs.", metavar="DATASET", repeatable=True),
    ] = (),
    corrupt: Annotated[
        float | None, Option("For classic pairs, the share that 1-WL separates. 0.5 gives CEXP.", float, share)
    ] = None,
    level: Annotated[
        int | None, whole("For tseitin pairs, the level that first separates them.  [default: 3]", 1, metavar="2|3|4")
    ] = None,
    equivalent_under: Annotated[
        Any,
        Option(
            "A test that must fail on every pair: your own function, or for tseitin a name such as pswl.",
            metavar="NAME|FILE.py:FUNCTION",
            repeatable=True,
        ),
    ] = None,
    separated_by: Annotated[
        str | None,
        Option("For tseitin pairs, a test that must separate them.  [default: the next level]", metavar="TEST"),
    ] = None,
    width: Annotated[
        int | None, whole("For searched pairs, the most literals in a clause.  [default: 2]", 2, 3, "2|3")
    ] = None,
    distinct_cores: Annotated[
        int | None, whole("Share N cores among the pairs, with padding. This needs searched pairs, or named tests.", 1)
    ] = None,
    planar: Annotated[bool | None, switch("For searched pairs, keep only planar graphs.")] = None,
    balance: Annotated[
        bool | None, switch("For searched pairs, do not balance the cheap statistics.", negated=True)
    ] = None,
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
    options = checked(
        make_exp,
        pairs=pairs,
        seed=seed,
        family=family,
        min_nodes=min_nodes,
        max_nodes=max_nodes,
        extrapolate=extrapolate,
        exclude=exclude,
        corrupt=corrupt,
        level=level,
        equivalent_under=equivalent_under,
        separated_by=separated_by,
        width=width,
        distinct_cores=distinct_cores,
        planar=planar,
        balance=balance,
        padding=padding,
        out=out,
        force=force,
        jobs=jobs,
    )
    return _make("pairs", options | {"exclude": list(map(_excluded, options["exclude"]))}, executor, progress)


def _excluded(path: PathLike) -> "Dataset":
    from expgen import data
    from expgen.tasks.kinds.formula_pairs.kind import PAIR_TARGET

    dataset = data.open(path)
    if (dataset.target.meaning, dataset.target.groups) != (PAIR_TARGET.meaning, PAIR_TARGET.groups):
        raise ExpgenError(f"--exclude takes a pair dataset, and {path} is not one")
    return dataset


@naming_keywords
def make_task(
    label: Annotated[
        Any,
        Option(
            "A function of a networkx graph, or a built-in label such as biconnected, planar, cut-vertex or bridge.",
            metavar="NAME|FILE.py:FUNCTION",
        ),
    ],
    pairs: Annotated[
        int | None,
        whole(
            "The number of pairs in train, valid and test.  [default: 2400, or all that given graphs yield]",
            1,
            MAX_ITEMS,
        ),
    ] = None,
    seed: Seed = 0,
    out: Annotated[PathLike | None, Option("The dataset's folder.  [default: data/TASK-LABEL]", metavar="DIR")] = None,
    *,
    per: Annotated[
        str | None, Option("What your function labels.  [default: graph]", metavar="graph|node|link")
    ] = None,
    equivalent_under: Annotated[
        Any,
        Option(
            "A built-in test, or a function of your own, that must fail on every pair.  [default: 1-wl]",
            metavar="TEST|FILE.py:FUNCTION",
            repeatable=True,
        ),
    ] = None,
    min_nodes: Annotated[int | None, whole("The fewest nodes in a graph.  [default: 16]", 1)] = None,
    max_nodes: Annotated[int | None, whole("The most nodes in a graph.  [default: 32]", 1)] = None,
    extrapolate: Annotated[
        str | Sequence[str | tuple[int, ...]] | None,
        Option(
            "Add a test split of larger graphs, or give 'none'.  [default: 40:56]",
            metavar="MIN:MAX[xPAIRS]",
            repeatable=True,
        ),
    ] = None,
    family: Annotated[
        str | Callable[[Any], Any] | None,
        Option("A function from a random.Random to a networkx graph, or to two.", metavar="FILE.py:FUNCTION"),
    ] = None,
    among: Annotated[Any, Option("Pair up the graphs of this file or folder.", metavar="FILE")] = None,
    like: Annotated[
        Any,
        Option(
            "Make each pair from two lifts of one of these graphs, or of one that this function draws.",
            metavar="FILE|FILE.py:FUNCTION",
        ),
    ] = None,
    directed: Annotated[bool, switch("Make directed graphs.")] = False,
    node_types: Annotated[
        int | None, whole("The number of node types, in the attribute colour.", 1, MOST_TYPES)
    ] = None,
    edge_types: Annotated[int | None, whole("The number of edge types, in the attribute type.", 1, MOST_TYPES)] = None,
    where: Annotated[
        Any,
        Option(
            "Keep every graph in this class.", metavar="planar|bipartite|max-degree-N|FILE.py:FUNCTION", repeatable=True
        ),
    ] = None,
    node_attr: Annotated[Names, _names("An attribute of your graphs that holds node types.")] = None,
    edge_attr: Annotated[Names, _names("An attribute of your graphs that holds edge types.")] = None,
    drop: Annotated[Names, _names("An attribute of your graphs that may be lost.")] = None,
    input_format: Annotated[
        str | None, Option("The format of the file of --like or --among.", metavar="FORMAT")
    ] = None,
    regression: Annotated[bool, switch("Take whole numbers for numbers to predict, and not for classes.")] = False,
    min_gap: Annotated[
        float | None, Option("The least difference between the two numbers of a pair.", float, _gap, "X")
    ] = None,
    balance: Annotated[bool, switch("Do not balance the cheap statistics.", negated=True)] = True,
    force: Force = False,
    jobs: Jobs = 1,
    executor: Executor | None = None,
    progress: "Progress | None" = None,
) -> "MadeDataset":
    """Make certified pairs that a test cannot tell apart, for any label of graphs, nodes or links.

    `label` is a built-in name, or a function from a networkx graph to its label. A Boolean, a whole number or a string
    is a class. A float, or a tuple of numbers, is to be predicted. With `per="node"` the function returns a dict over
    the nodes, and with `per="link"` a dict over any pairs of nodes.
    If no pair is found, the error says how far that is a proof, and nothing is stored. docs/tasks.md is the guide.
    """
    options = checked(
        make_task,
        label=label,
        pairs=pairs,
        seed=seed,
        per=per,
        equivalent_under=equivalent_under,
        min_nodes=min_nodes,
        max_nodes=max_nodes,
        extrapolate=extrapolate,
        family=family,
        among=among,
        like=like,
        directed=directed,
        node_types=node_types,
        edge_types=edge_types,
        where=where,
        node_attr=node_attr,
        edge_attr=edge_attr,
        drop=drop,
        input_format=input_format,
        regression=regression,
        min_gap=min_gap,
        balance=balance,
        out=out,
        force=force,
        jobs=jobs,
    )
    from expgen import data
    from expgen.tasks.kinds.any_label import making

    is_function = callable(like) or (isinstance(like, str) and re.search(r"\.py(:|$)", like))
    given = among if among is not None or is_function else like
    listed = None
    if given is not None:
        reading = {name: options[name] for name in ("input_format", "node_attr", "edge_attr", "drop")}
        listed = making.Listed(
            data.open(given, **reading), Path(given).name if isinstance(given, str | os.PathLike) else ""
        )
    return making.make(
        options, listed, options["out"], _runner(options.pop("jobs"), executor, progress), options["force"]
    )


@naming_keywords
def make_triangle(
    graphs: Graphs = 1000,
    seed: Seed = 0,
    out: Out = "data/TRIANGLE",
    *,
    nodes: Nodes = 20,
    extrapolate: OtherSizes = None,
    task: Annotated[str, Option("What the label of a node says.", metavar="triangle|lcc|mds")] = "triangle",
    degree: Annotated[int, whole("The number of neighbours of every node.", 2)] = 3,
    positive_rate: Annotated[
        float | None,
        Option("For the triangle task, hold every split's share of positive nodes at R.", float, share, "R"),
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
    options = checked(
        make_triangle,
        graphs=graphs,
        seed=seed,
        nodes=nodes,
        extrapolate=extrapolate,
        task=task,
        degree=degree,
        positive_rate=positive_rate,
        out=out,
        force=force,
        jobs=jobs,
    )
    return _make("node-task", options, executor, progress)


@naming_keywords
def make_ladder(
    pairs: Annotated[int, whole("The number of pairs on each step.", 1, MAX_ITEMS)] = 20,
    seed: Seed = 0,
    out: Out = "data/LADDER",
    *,
    step: Annotated[
        str | Sequence[str],
        Option("A step to make.  [default: all, from rwse to 3-fwl]", metavar="TEST", repeatable=True),
    ] = (),
    min_nodes: Annotated[int | None, whole("The fewest nodes in a graph.  [default: 16]", 1)] = None,
    max_nodes: Annotated[int | None, whole("The most nodes in a graph.  [default: 64]", 1)] = None,
    force: Force = False,
    jobs: Jobs = 1,
    executor: Executor | None = None,
    progress: "Progress | None" = None,
) -> "MadeDataset":
    """Make certified graph pairs for every step from 1-WL to 3-FWL.

    Each step is a split that has the name of the step's test. That test separates the split's pairs, and so do the
    tests that refine it, but no other test of the ladder does.
    """
    options = checked(
        make_ladder,
        pairs=pairs,
        seed=seed,
        step=step,
        min_nodes=min_nodes,
        max_nodes=max_nodes,
        out=out,
        force=force,
        jobs=jobs,
    )
    return _make("graph-pairs", options, executor, progress)


@naming_keywords
def make_pairs(
    pairs: Annotated[int, whole("The number of pairs.", 1, MAX_ITEMS)] = 100,
    seed: Seed = 0,
    out: Annotated[
        PathLike | None,
        Option("The dataset's folder.  [default: data/CFI, data/REGULAR or data/STRONGLY-REGULAR]", metavar="DIR"),
    ] = None,
    *,
    family: Annotated[str, Option("The kind of graphs.", metavar="cfi|regular|strongly-regular")] = "cfi",
    equivalent_under: Annotated[
        str | None,
        Option("A test that must fail on every pair.  [default: 1-wl; strongly-regular: 2-fwl]", metavar="TEST"),
    ] = None,
    separated_by: Annotated[
        str | None, Option("A test that must separate every pair.  [default: the next level]", metavar="TEST")
    ] = None,
    min_nodes: MinNodes = None,
    max_nodes: MaxNodes = None,
    degree: Annotated[
        int | None, whole("For regular graphs, the number of neighbours of every node.  [default: 3]", 3)
    ] = None,
    force: Force = False,
    jobs: Jobs = 1,
    executor: Executor | None = None,
    progress: "Progress | None" = None,
) -> "MadeDataset":
    """Make certified pairs of CFI, regular or strongly regular graphs.

    Each pair carries its profile, and no graph is repeated. Only CFI pairs have labels.
    """
    options = checked(
        make_pairs,
        pairs=pairs,
        seed=seed,
        family=family,
        equivalent_under=equivalent_under,
        separated_by=separated_by,
        min_nodes=min_nodes,
        max_nodes=max_nodes,
        degree=degree,
        out=out,
        force=force,
        jobs=jobs,
    )
    return _make("graph-pairs", options, executor, progress)


@naming_keywords
def make_csl(
    copies: Annotated[int, whole("The number of relabelled copies of each class.", 1, 1_000_000)] = 15,
    seed: Seed = 0,
    out: Out = "data/CSL",
    *,
    nodes: Annotated[int, whole("The number of nodes in each graph.", 7, 300)] = 41,
    skip: Annotated[
        int | Sequence[int], Option("A class's skip length.  [default: the published ten]", int, repeatable=True)
    ] = (),
    force: Force = False,
    jobs: Jobs = 1,
    executor: Executor | None = None,
    progress: "Progress | None" = None,
) -> "MadeDataset":
    """Make the circular-skip-link classification task, which by default has the published graphs.

    Every test graph is a relabelled copy of a training graph. Skip lengths that give isomorphic graphs are refused.
    """
    options = checked(make_csl, copies=copies, seed=seed, nodes=nodes, skip=skip, out=out, force=force, jobs=jobs)
    return _make("csl", options, executor, progress)


@naming_keywords
def make_count(
    graphs: Graphs = 1000,
    seed: Seed = 0,
    out: Out = "data/COUNT",
    *,
    pattern: Annotated[
        str | Sequence[Any],
        Option(
            "A pattern to count: cycle-K, path-K, star-K, tailed-triangle, chordal-cycle, clique-4, or edges "
            'such as "0-1 0-2 1-2 2-3".  '
            "[default: cycle-3 to cycle-6]",
            metavar="NAME|EDGES",
            repeatable=True,
        ),
    ] = (),
    per: Annotated[str, Option("Count at each node, or in each graph.", metavar="node|graph")] = "node",
    induced: Annotated[bool, switch("Count only copies with no further edge among their nodes.")] = False,
    source: Annotated[str, Option("The kind of graphs.", metavar="regular|random")] = "regular",
    nodes: Nodes = 20,
    degree: Annotated[int, whole("The degree of every node, or the mean degree of random graphs.", 2)] = 3,
    extrapolate: OtherSizes = None,
    force: Force = False,
    jobs: Jobs = 1,
    executor: Executor | None = None,
    progress: "Progress | None" = None,
) -> "MadeDataset":
    """Make a substructure-counting dataset, with no two graphs isomorphic.

    The splits are those of `make_triangle`. A node counts the copies of a pattern in which it has one fixed place, such
    as the centre of a star.
    """
    options = checked(
        make_count,
        graphs=graphs,
        seed=seed,
        pattern=pattern,
        per=per,
        induced=induced,
        source=source,
        nodes=nodes,
        degree=degree,
        extrapolate=extrapolate,
        out=out,
        force=force,
        jobs=jobs,
    )
    return _make("counts", options, executor, progress)


@naming_keywords
def make_motif(
    pairs: Annotated[
        int, whole("The number of training pairs. The other splits are in proportion.", 1, MAX_ITEMS)
    ] = 2400,
    seed: Seed = 0,
    out: Annotated[
        PathLike | None, Option("The dataset's folder.  [default: data/MOTIF-STEP or data/MOTIF-OWN]", metavar="DIR")
    ] = None,
    *,
    step: Annotated[
        str | None, Option("The step: rwse, swl, pswl, gswl, sswl, lfwl, slfwl, 2-fwl or 3-fwl.", metavar="TEST")
    ] = None,
    pattern: Annotated[
        str | Sequence[tuple[int, int]] | None,
        Option('The edges of your own pattern, such as "0-1 0-2 1-2".', metavar="EDGES"),
    ] = None,
    extrapolate: Annotated[
        int | str | Sequence[int | str | tuple[int, int]] | None,
        Option(
            "Add a test split with up to FACTOR times the CFI graph's nodes, or give 'none'.  "
            "[default: 3, or 4 for a small pattern]",
            metavar="FACTOR[xPAIRS]",
            repeatable=True,
        ),
    ] = None,
    equivalent_under: Annotated[
        Any, Option("A function of your own that must fail on every certified pair.", metavar="FILE.py:FUNCTION")
    ] = None,
    unique_cores: Annotated[bool, switch("Let no two pairs share a core, as in the suite of evaluate.")] = False,
    force: Force = False,
    jobs: Jobs = 1,
    executor: Executor | None = None,
    progress: "Progress | None" = None,
) -> "MadeDataset":
    """Make a task that one step's network can learn, and no weaker network can.

    The label says whether a coloured graph has a colourful copy of a pattern. Give a `step`, or your own `pattern`.
    The pairs of valid, test and the extrapolation splits are separated by the step's test, and by none below it.
    """
    options = checked(
        make_motif,
        pairs=pairs,
        seed=seed,
        step=step,
        pattern=pattern,
        extrapolate=extrapolate,
        equivalent_under=equivalent_under,
        unique_cores=unique_cores,
        out=out,
        force=force,
        jobs=jobs,
    )
    return _make("motif", options, executor, progress)


MAKERS: tuple[Callable[..., "MadeDataset"], ...] = (
    make_exp,
    make_task,
    make_motif,
    make_ladder,
    make_pairs,
    make_csl,
    make_triangle,
    make_count,
)


def _make(kind: str, options: dict[str, Any], executor: Executor | None, progress: "Progress | None") -> "MadeDataset":
    from expgen.tasks.kinds.registry import KINDS

    runner = _runner(options.pop("jobs"), executor, progress)
    out, force = options.pop("out"), options.pop("force")
    return KINDS[kind].make(KINDS[kind].plan(options), out, runner, force, options)


def _runner(jobs: int, executor: Executor | None, progress: "Progress | None") -> "SearchRunner":
    from expgen.engine.run import SearchRunner
    from expgen.engine.workers import Workers

    return SearchRunner(Workers(jobs, executor), progress)

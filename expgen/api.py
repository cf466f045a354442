"""Making datasets from Python. The keywords are the command line's options."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any

from expgen.engine.build import MadeDataset, build, from_searches
from expgen.engine.run import Progress, Runner
from expgen.engine.workers import Workers
from expgen.errors import whole_number
from expgen.kinds.formula_pairs.plan import plan_pairs
from expgen.kinds.node_tasks.plan import plan_triangle
from expgen.store.reader import PathLike


def make_exp(
    pairs: int = 600,
    seed: int = 0,
    out: PathLike | None = None,
    *,
    family: str | Callable[[Any], Any] = "classic",
    min_nodes: int | None = None,
    max_nodes: int | None = None,
    extrapolate: str | Sequence[str | tuple[int, ...]] = (),
    exclude: PathLike | Sequence[PathLike] = (),
    corrupt: float | None = None,
    level: int | None = None,
    width: int | None = None,
    distinct_cores: int | None = None,
    planar: bool | None = None,
    balance: bool | None = None,
    padding: bool | None = None,
    force: bool = False,
    jobs: int = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> MadeDataset:
    """Make a dataset of certified pairs in `out`, unless it is there already. An interrupted run resumes.

    `family` is "classic", "searched", "tseitin", or a function that takes a `random.Random` and returns two
    formulas. The content depends on the options alone, never on `jobs` or `executor`. A request that cannot
    be met raises `ExpgenError`; fewer pairs are never delivered.
    """
    own_options = {
        "corrupt": corrupt,
        "level": level,
        "width": width,
        "distinct_cores": distinct_cores,
        "planar": planar,
        "balance": balance,
        "padding": padding,
    }
    plan = plan_pairs(family, pairs, seed, min_nodes, max_nodes, extrapolate, exclude, own_options)
    runner = _runner(jobs, executor, progress)
    return build(
        plan.default_folder if out is None else out,
        plan.header(),
        from_searches(runner, plan.searches(runner)),
        force,
    )


def make_triangle(
    graphs: int = 1000,
    seed: int = 0,
    out: PathLike = "data/TRIANGLE",
    *,
    nodes: int = 20,
    extrapolate: int | str | Sequence[int | str | tuple[int, int]] | None = None,
    task: str = "triangle",
    degree: int = 3,
    positive_rate: float | None = None,
    force: bool = False,
    jobs: int = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> MadeDataset:
    """Make the node-classification benchmark of Sato et al. (2021) in `out`, with no two graphs isomorphic.

    Train, valid and test hold `graphs` graphs each. `extrapolate` defaults to 100 nodes; `[]` means none.
    """
    header, searches = plan_triangle(graphs, nodes, extrapolate, task, degree, positive_rate, seed)
    return build(out, header, from_searches(_runner(jobs, executor, progress), searches), force)


def _runner(jobs: int, executor: Executor | None, progress: Progress | None) -> Runner:
    return Runner(Workers(whole_number("--jobs", jobs, 1), executor), progress)

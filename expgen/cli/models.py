"""The options of the commands that run a model."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from expgen.cli.command import F, file_path, together
from expgen.cli.console import error, say
from expgen.support.errors import OptionError, share
from expgen.text.table import Tabular, table_format

if TYPE_CHECKING:
    from expgen.evaluation.protocols.base import Benchmark
    from expgen.evaluation.table import ResultsTable
    from expgen.models.jobs import JobRunner
    from expgen.models.request import Request

Finish = Callable[["ResultsTable", Path | None], Tabular]
"""A command's own part: it prints a table, draws any plot, and returns what the table's files are to hold."""

MODEL = "NAME|FILE.py:FUNCTION"
PRELOAD = "expgen.cli.preload"

_CODE = "FILE.py:NAME"
_BY_TASK = "  [default: by task]"

calling_options = together(
    click.option("--pre-transform", metavar=_CODE, help="A PyG transform that runs once for each graph."),
    click.option("--transform", metavar=_CODE, help="A PyG transform that runs whenever a graph is used."),
    click.option("--collate", metavar=_CODE, help="Your model's own function from a list of graphs to a batch."),
    click.option("--call", metavar=_CODE, help="A function of your model and a batch, which calls the model."),
    click.option(
        "--follow-batch",
        multiple=True,
        metavar="KEY",
        help="Add a vector KEY_batch, as PyG's DataLoader does. Repeatable.",
    ),
    click.option("--max-nodes", type=click.IntRange(1), help="Leave out the graphs that have more nodes."),
    click.option(
        "--device",
        help="The torch device, such as cpu, cuda:1 or mps. auto takes CUDA where it works.  [default: auto]",
    ),
)


def training_options(keep: str, **models: Any) -> Callable[[F], F]:
    names = (
        "A function that builds your model, or gcn, gin, 3gnn, ppgn or a test from rwse to 2-fwl. "
        "Ours=model.py:build gives it a name. Repeatable."
    )
    return together(
        click.option("--model", "models", multiple=True, metavar=MODEL, help=names, **models),
        calling_options,
        click.option(
            "--epochs", type=click.IntRange(1), help="The number of passes over the training graphs." + _BY_TASK
        ),
        click.option(
            "--batch-size", type=click.IntRange(2), help="The number of graphs in each training step." + _BY_TASK
        ),
        click.option(
            "--learning-rate", type=click.FloatRange(0, min_open=True), help="The highest learning rate." + _BY_TASK
        ),
        click.option("--optimiser", type=click.Choice(["adam", "soap"]), help="The optimiser." + _BY_TASK),
        click.option(
            "--ranking-loss/--no-ranking-loss",
            default=None,
            help="On pairs, add a loss that ranks each pair's two graphs.",
        ),
        click.option(
            "--node-labels/--no-node-labels", default=None, help="On motif tasks, also learn from node labels."
        ),
        click.option("--stop-early/--no-stop-early", default=None, help="Stop once validation is solved."),
        click.option(
            "--rni",
            multiple=True,
            type=float,
            metavar="SHARE",
            help="For gcn and gin, the share of input dimensions that are random. Repeatable.",
        ),
        click.option("--ids", is_flag=True, help="For gcn and gin, add a run with unique node ids."),
        click.option(
            "--distribution",
            type=click.Choice(["normal", "uniform", "discrete"]),
            help="The random features' distribution.",
        ),
        click.option(
            "--width",
            type=click.IntRange(1),
            help="The hidden width of the built-in models.  [default: by model and task]",
        ),
        click.option(
            "--layers", type=click.IntRange(1), help="The depth of the built-in models.  [default: by model and task]"
        ),
        click.option("--folds", type=click.IntRange(2), help="Cross-validate, instead of using your dataset's split."),
        click.option(
            "--time-budget",
            type=click.FloatRange(0, min_open=True),
            metavar="SECONDS",
            help="Limit each model's training time. Results then depend on the machine.",
        ),
        click.option("--seed", default=0, type=click.IntRange(0), help="The seed of the weights and the training."),
        click.option(
            "--seeds", default=1, type=click.IntRange(1), help="Train with this many seeds, counted from --seed."
        ),
        click.option(
            "--jobs",
            default=1,
            type=click.IntRange(1),
            help="The number of jobs to run at once. They are spread over the visible GPUs.",
        ),
        click.option("--dask", metavar="ADDRESS", help="Use the workers of this Dask scheduler."),
        click.option(
            "--resume", is_flag=True, help="Reuse each kept job whose model, data and settings are unchanged."
        ),
        click.option(
            "--force", is_flag=True, help="Start again, although an earlier run of this command is unfinished."
        ),
        click.option(
            "--keep",
            default=keep,
            metavar="DIR",
            type=click.Path(path_type=Path, file_okay=False),
            help="The folder in which finished jobs are kept.",
        ),
        click.option(
            "--table",
            type=file_path,
            multiple=True,
            callback=lambda context, option, paths: [path for path in paths if table_format(path)],
            help="Write the scores to a .md, .tex, .csv or .json file. Repeatable.",
        ),
    )


def tabulate(
    models: tuple[str, ...],
    benchmarks: list["Benchmark"],
    options: dict[str, Any],
    finish: Finish,
    as_json: bool,
    with_ceilings: bool,
) -> int:
    """Run the models on the benchmarks, show and write what was finished, and return the exit status."""
    from expgen.evaluation.run import add_ceilings, filled
    from expgen.models.jobs import Interrupted

    paths, plot, first = options.pop("table"), options.pop("plot"), options.pop("seed")
    seeds = list(range(first, first + options.pop("seeds")))
    interruption = None
    try:
        with _running(options) as runner:
            table = filled(_entrants(models, options), benchmarks, seeds, runner, options)
        if with_ceilings:
            add_ceilings(table)
    except Interrupted as stop:
        interruption, table = stop, stop.finished
        paths, plot = list(map(_beside_earlier, paths)), plot and _beside_earlier(plot)

    for failure in table.failures.values():
        error(failure)
    if table.cells or not (interruption or benchmarks[0].is_alone):
        shown = finish(table, plot)
        written = [*(file for path in paths for file in shown.save(path)), *filter(None, [plot])]
        if not as_json:
            if devices := dict.fromkeys(cell.device for cell in table.cells.values()):
                say(f"Device: {', '.join(devices)}")
            if written:
                say("", f"Wrote {', '.join(map(str, dict.fromkeys(written)))}")
    if interruption:
        raise interruption
    return 1 if table.failures else 0


def _entrants(models: tuple[str, ...], options: dict[str, Any]) -> list["Request"]:
    """Return a request for each model, and for each way of giving GCN or GIN node identities."""
    from expgen.models.networks.settings import MESSAGE_PASSING
    from expgen.models.request import Request, requests, variant_name

    rni, ids = options.pop("rni"), options.pop("ids")
    variants: list[dict[str, Any]] = [{"rni": share("--rni", value)} for value in dict.fromkeys(rni)]
    if ids:
        variants.append({"ids": True})
    plain = requests(models, options)
    if variants and not any(request.source in MESSAGE_PASSING for request in plain):
        raise OptionError("--rni and --ids apply to --model gcn and gin only")
    entrants = []
    for request in plain:
        if variants and request.source in MESSAGE_PASSING:
            for variant in variants:
                entrants.append(
                    Request.of(request.source, request.options | variant, request.name + variant_name(variant))
                )
        else:
            entrants.append(request)
    return entrants


@contextmanager
def _running(options: dict[str, Any]) -> Iterator["JobRunner"]:
    """Remove the options that say how jobs run from `options`, and yield the runner that they ask for."""
    from expgen.engine.cluster import dask_executor
    from expgen.models.jobs import JobRunner
    from expgen.models.kept_jobs import Keep

    keep = Keep(options.pop("keep").expanduser(), options.pop("resume"), options.pop("force"))
    if keep.resume and keep.force:
        raise OptionError("--resume goes on with a run and --force starts it again, so give only one of them")
    with ExitStack() as stack:
        jobs, address = options.pop("jobs"), options.pop("dask")
        executor, threads = stack.enter_context(dask_executor(address)) if address else (None, 1)
        yield JobRunner(max(jobs, threads), executor, keep, preload=PRELOAD)


def _beside_earlier(path: Path) -> Path:
    """Return where the results of an interrupted run go, so that they replace no file of an earlier run."""
    return path.with_suffix(f".partial{path.suffix}") if path.exists() else path

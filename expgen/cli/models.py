"""The options of the commands that run a model."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from expgen.cli.command import F, file_path, together
from expgen.cli.console import say
from expgen.support.errors import OptionError
from expgen.text.table import Tabular, table_format

if TYPE_CHECKING:
    from expgen.models.jobs import JobRunner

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


@contextmanager
def running(options: dict[str, Any]) -> Iterator["JobRunner"]:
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


def seeds_of(options: dict[str, Any]) -> list[int]:
    first = options.pop("seed")
    return list(range(first, first + options.pop("seeds")))


def beside_earlier(path: Path) -> Path:
    """Return where the results of an interrupted run go, so that they replace no file of an earlier run."""
    return path.with_suffix(f".partial{path.suffix}") if path.exists() else path


def write_tables(result: Tabular, paths: list[Path], plot: Path | None, quiet: bool) -> None:
    written = [file for path in paths for file in result.save(path)]
    if plot:
        written.append(plot)
    if written and not quiet:
        say("", f"Wrote {', '.join(map(str, dict.fromkeys(written)))}")


def say_devices(devices: Iterable[str]) -> None:
    if named := ", ".join(dict.fromkeys(devices)):
        say(f"Device: {named}")

"""The command line. Commands import what they need when they run, so that --help is quick."""

import gc
import logging
import os
import sys
from collections.abc import Sequence

import click

from expgen.api import MAKERS
from expgen.cli import baseline, counterexample, datasets, evaluate, files, make, probing, publish
from expgen.cli.console import LogHandler
from expgen.cli.console import error as say_error
from expgen.support import options
from expgen.support.errors import ExpgenError, OptionError
from expgen.text.terminal import show_signs_of_work
from expgen.version import VERSION

SECTIONS: dict[str, list[click.Command]] = {
    "Make a dataset": list(map(make.make_command, MAKERS)),
    "Test a model or an invariant": [
        probing.place,
        probing.probe,
        baseline.baseline,
        evaluate.evaluate,
        counterexample.counterexample,
    ],
    "Check a dataset or graphs": [datasets.info, datasets.verify, files.audit, files.compare, files.draw],
    "Convert and publish": [files.encode, datasets.export, publish.publish, publish.score],
}


class _ByTask(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for task, commands in SECTIONS.items():
            with formatter.section(task):
                formatter.write_dl([(f"{command.name:14}", command.get_short_help_str(200)) for command in commands])


@click.group(
    cls=_ByTask,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(VERSION, prog_name="expgen")
def expgen() -> None:
    """Certified datasets for testing how expressive a graph neural network is.

    Start with: expgen make-exp --pairs 600
    """


def run(arguments: Sequence[str] | None) -> int:
    """Run a command, and return its exit status, which docs/cli.md explains.

    If `arguments` is None, click reads the command line itself. Only then does click expand *.cnf on Windows.
    """
    log, handler = logging.getLogger("expgen"), LogHandler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    options.on_command_line = True
    try:
        return int(expgen.main(arguments, "expgen", standalone_mode=False) or 0)
    except click.ClickException as error:
        message = " ".join(error.format_message().split())
        status = error.exit_code
    except ExpgenError as error:
        message = str(error)
        status = 2 if isinstance(error, OptionError) else 1
    except (click.Abort, KeyboardInterrupt) as error:
        message, status = "interrupted; a make- command resumes when it is run again, and training with --resume", 130
        if isinstance(error.__cause__, EOFError):  # click takes this for Ctrl-D
            message, status = f"a file ended too soon ({error.__cause__})", 1
    except ModuleNotFoundError as error:
        message, status = f"{error.name} is not installed: run make install, or pip install ., in expgen's folder", 1
    except MemoryError:
        message, status = "out of memory: ask for smaller graphs, a lower level or fewer --jobs", 1
    except OSError as error:
        message, status = f"{error.filename or 'input or output failed'}: {error.strerror or error}", 1
    finally:
        log.removeHandler(handler)
        options.on_command_line = False
    say_error(message)
    return status


def main() -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file name that the terminal cannot show
    # Our matrices are small, and idle BLAS threads would only compete with the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # imports and searches make many objects and few cycles
    show_signs_of_work()
    status = run(None if sys.argv[1:] else ["--help"])
    gc.freeze()  # spares the collections at exit
    sys.exit(status)

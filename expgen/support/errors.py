"""The errors that expgen raises on purpose. Each message is one line that names the cause."""

import os
import traceback
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any


class ExpgenError(ValueError):
    """Input was refused, or a request could not be met."""


class OptionError(ExpgenError):
    """An option is out of range, or does not go with the others."""


class TooLargeError(ExpgenError):
    """The computation would not fit in memory."""


def whole_number(name: str, value: Any, least: int, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise OptionError(f"{name} must be a whole number, not {value!r}")
    if int(value) < least:
        raise OptionError(f"{name} must be at least {least:,}, not {value}")
    if most is not None and int(value) > most:
        raise OptionError(f"{name} must be at most {most:,}, not {value}")
    return int(value)


def share(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise OptionError(f"{name} must be a number from 0 to 1, not {value!r}")
    return float(value)


def one_of(name: str, value: Any, choices: Any) -> Any:
    if value not in list(choices):
        raise OptionError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
    return value


def called(what: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's function.

    An error in it becomes one line that says where it arose, with the traceback as its cause.
    """
    try:
        return function(*arguments)
    except (ExpgenError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        package = os.path.dirname(os.path.dirname(__file__)) + os.sep
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if "site-packages" not in frame.filename and package not in frame.filename]
        where = "".join(f" at {frame.filename}, line {frame.lineno}" for frame in own[-1:])
        first_line = str(error).strip().partition("\n")[0]
        raise ExpgenError(f"{what} raised {type(error).__name__}{where}: {first_line}") from error

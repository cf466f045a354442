"""The errors that expgen raises on purpose. Each message is one line that names the cause."""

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

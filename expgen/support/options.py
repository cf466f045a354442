"""Declaring options.

Each option is declared once, on a keyword of a `make_` function, which gives its flag and check.
"""

import inspect
import os
import re
import secrets
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import wraps
from itertools import pairwise
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from expgen.support.errors import ExpgenError, whole_number

P = ParamSpec("P")
T = TypeVar("T")

_FLAG = r"(?<![^\s(])--(?P<no>no-)?(?P<name>[a-z]+(-[a-z]+)*)(?![\w/])"

MAX_ITEMS = 100_000_000
MOST_TYPES = 1000  # of nodes, and of edges
FILE_OPTIONS = ("label", "equivalent_under", "family", "among", "like", "where")

on_command_line = False
"""Whether a message should spell an option as a flag, and not as a keyword."""

Check = Callable[[str, Any], Any]
"""A function that takes a flag and a value, and returns the value in normal form or raises `OptionError`."""


@dataclass(frozen=True)
class Option:
    help: str
    type: type = str  # on the command line; bool makes a switch
    check: Check = lambda flag, value: value
    metavar: str | None = None
    repeatable: bool = False
    negated: bool = False  # a switch that turns something off


def whole(help: str, least: int, most: int | None = None, metavar: str = "N") -> Option:
    return Option(help, int, lambda flag, value: whole_number(flag, value, least, most), metavar)


def seed_option() -> Option:
    def check(flag: str, value: Any) -> int:
        if value == "random":
            return 2**127 + secrets.randbits(127)
        is_digits = isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,100}", value)
        return whole_number(flag, int(value) if is_digits else value, 0, 2**128 - 1)

    return Option(
        "A seed of up to 128 bits. A blind split needs 'random', which nobody can guess.", str, check, "N|random"
    )


def switch(help: str, *, negated: bool = False) -> Option:
    return Option(help, bool, lambda flag, value: bool(value), negated=negated)


def flag(name: str, negated: bool = False) -> str:
    return ("--no-" if negated else "--") + name.replace("_", "-")


def spelled(name: str, value: object = None) -> str:
    """An option, and perhaps its value, as the user would write it."""
    if on_command_line:
        return flag(name, value is False) if value is None or isinstance(value, bool) else f"{flag(name)} {value}"
    return f"{name}={'' if value is None else repr(value)}"


def spelled_each(name: str, values: list[str]) -> str:
    """A repeatable option with these values, as the user would write it."""
    if on_command_line:
        return shlex.join(word for value in values for word in (flag(name), value))
    return spelled(name, values)


def naming_keywords(function: Callable[P, T]) -> Callable[P, T]:
    """Let a public function's errors name its keywords. The messages are written with the command's flags."""
    parameters = inspect.signature(function).parameters

    def keyword(found: re.Match[str]) -> str:
        name = found["name"].replace("-", "_")
        if name not in parameters:
            return found[0]
        if found["no"]:
            return f"{name}=False"
        return f"{name}=True" if parameters[name].default is False else name

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except ExpgenError as error:
            if not on_command_line:
                error.args = (re.sub(_FLAG, keyword, str(error)),)
            raise

    return call


def declared(function: Callable[..., Any]) -> dict[str, tuple[Option, Any]]:
    """Return the options of a function, with their defaults. A keyword without an `Option` annotation has no flag."""
    return {
        name: (parameter.annotation.__metadata__[0], parameter.default)
        for name, parameter in inspect.signature(function).parameters.items()
        if hasattr(parameter.annotation, "__metadata__")
    }


def checked(function: Callable[..., Any], /, **arguments: Any) -> dict[str, Any]:
    """Return the options of a `make_` function in normal form. Where None is the default, it means "not given"."""
    result = dict(arguments)
    for name, (option, default) in declared(function).items():
        if name == "out" and result[name] is None:
            result[name] = default
        elif result[name] is not None or default is not None:
            value = listed(result[name]) if option.repeatable else result[name]
            result[name] = option.check(flag(name), value)
    return result


def listed(value: Any) -> list[Any]:
    """Return a repeatable option's values as a list, whether one value or several were given."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def command_line(command: str, options: Mapping[str, Any], unprinted: Mapping[str, Any]) -> str:
    """Return the command that sets these options. An option is left out if `unprinted` has the same value for it."""
    words = ["expgen", command]
    for name, value in options.items():
        if name in unprinted and value == unprinted[name]:
            continue
        if isinstance(value, bool):
            words.append(flag(name, negated=not value))
        else:
            words += [word for entry in listed(value) for word in (flag(name), str(entry))]
    return shlex.join(words)


def with_folders(command: str, options: Mapping[str, Any]) -> str:
    """Give each file of a command the path that the user typed. A dataset's options know a file by its name alone."""
    typed = {
        (flag(name), Path(value).name): os.fspath(value)
        for name in FILE_OPTIONS
        for value in (options.get(name) if isinstance(options.get(name), list) else [options.get(name)]) or ()
        if isinstance(value, str | os.PathLike)
    }
    return shlex.join(typed.get((before, word), word) for before, word in pairwise(["", *shlex.split(command)]))


def without_folders(command: str) -> str:
    """Undo `with_folders`, so that the command says nothing about its author's machine."""
    flags = list(map(flag, FILE_OPTIONS))
    words = pairwise(["", *shlex.split(command)])
    return shlex.join(Path(word).name if before in flags else word for before, word in words)

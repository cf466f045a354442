"""Option handling that every kind of dataset shares."""

from collections.abc import Iterable, Iterator
from typing import Any

from expgen.errors import whole_number
from expgen.store.manifest import Json

MAX_ITEMS = 100_000_000


def checked_seed(seed: Any) -> int:
    return whole_number("--seed", seed, 0, 2**128 - 1)


def listed(value: Any) -> list[Any]:
    """A repeatable option may be given as one value or as several."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def flags(options: Json, defaults: Json) -> Iterator[str]:
    """The command-line words that set these options."""
    for name, value in options.items():
        flag = name.replace("_", "-")
        if name in defaults and value == defaults[name]:
            continue
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        else:
            for entry in listed(value):
                yield from (f"--{flag}", str(entry))

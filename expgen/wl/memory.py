"""Refuse a refinement that cannot fit, before it starts."""

from pathlib import Path

from expgen.errors import TooLargeError
from expgen.wl.names import level_name

_ALWAYS_FITS = 2**27
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def bytes_needed(num_nodes: int, level: int) -> int:
    """An upper estimate for comparing two graphs, confirmation included."""
    return (56 + 4 * level) * int(num_nodes**level)


def bytes_available() -> int:
    import psutil

    limits = [int(psutil.virtual_memory().available)]
    for path in _CONTAINER_LIMITS:
        try:
            limits.append(int(Path(path).read_text()))
        except (OSError, ValueError):
            continue
    return min(limits)


def require_memory(num_nodes: int, level: int, advice: str = "use a lower level or smaller graphs") -> None:
    needed = bytes_needed(num_nodes, min(level, 64))
    if needed > _ALWAYS_FITS and needed > (available := bytes_available()):
        amount = f"about {needed / 1e9:,.0f} GB" if needed < 10**15 else "over a million GB"
        raise TooLargeError(
            f"{level_name(level)} on {num_nodes:,} nodes needs {amount} of memory, "
            f"and {available / 1e9:.0f} GB is free: {advice}"
        )

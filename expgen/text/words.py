"""Small helpers for sentences."""


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, as in "1 graph" or "1,200 graphs"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"

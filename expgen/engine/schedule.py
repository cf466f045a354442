"""How a stream of candidates is worked through, and when to conclude that it has run dry."""

from dataclasses import dataclass

_FIRST_CHECK = 512
_CANDIDATES_PER_ITEM = 50


@dataclass(frozen=True)
class Schedule:
    """How a search is divided into tasks and shards. The schedule never affects which items are chosen."""

    seconds: float = 0.002  # a rough cost per item, to judge whether workers pay
    chunk: int = 32  # candidates per task
    shard: int = 1024  # items per shard, and so between checkpoints
    patience: int = 2000  # candidates in a row that may fail
    memory: int = 0  # bytes that one worker needs


class Exhaustion:
    """Watches a search, and says when it is no longer worth continuing."""

    def __init__(self, wanted: int, patience: int) -> None:
        self._wanted, self._patience = wanted, patience
        self._tried = self._found = self._failures = 0
        self._totals: list[int] = []  # found so far, each time the number tried has doubled

    def reached(self, success: bool) -> bool:
        self._tried += 1
        self._found += success
        self._failures = 0 if success else self._failures + 1
        if self._tried == _FIRST_CHECK << len(self._totals):
            self._totals.append(self._found)
            if len(self._totals) >= 3 and self._dwindles():
                return True
        return self._failures >= self._patience

    def _dwindles(self) -> bool:
        """Return whether the search finds new items too slowly to finish.

        The gain from each doubling of the candidates is projected forward. Real gains fall faster, so the projection is
        generous.
        """
        oldest, middle, total = self._totals[-3:]
        if middle - oldest < 50:
            return False
        growth = (total - middle) / (middle - oldest)  # 2 while the supply is ample
        gain = float(total - middle)
        projected = float(total)
        tried = self._tried
        while tried < _CANDIDATES_PER_ITEM * self._wanted + self._patience:
            gain *= growth
            projected += gain
            tried *= 2
        return growth < 1.5 and projected < self._wanted

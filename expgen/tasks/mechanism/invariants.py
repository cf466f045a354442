"""Datasets that are made against an author's own function: choosing their step, and checking that claim."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from expgen.engine.search import Candidates
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.options import listed
from expgen.tasks.mechanism.verifier import Faults
from expgen.wl.invariant import DisconnectedError, Invariant, is_function
from expgen.wl.separation import is_certified

P = TypeVar("P")

_PILOT_CANDIDATES = 4


def name_and_function(tests: Any) -> tuple[str | None, Invariant | None]:
    """Return the built-in test's name and the user's function among the values of --equivalent-under."""
    names, functions = ([test for test in listed(tests) if is_function(test) == wanted] for wanted in (False, True))
    if len(names) > 1 or len(functions) > 1:
        raise OptionError("--equivalent-under takes at most one built-in test and one function")
    return names[0] if names else None, Invariant.of(functions[0]) if functions else None


def lowest_step(invariant: Invariant, steps: Iterable[tuple[P, Callable[[int, int], Candidates]]]) -> P:
    """Return the first step on which the function fails for most of a few pairs, or else for any pair."""
    fallbacks = []
    undefined = None
    has_values = False
    for step, source in steps:
        graphs = source(0, _PILOT_CANDIDATES).graphs
        try:
            verdicts = [invariant.equivalent(graphs[row], graphs[row + 1]) for row in range(0, len(graphs), 2)]
        except DisconnectedError as error:  # a higher step may have connected graphs
            undefined = error
            continue
        has_values = True
        if 2 * verdicts.count(True) > len(verdicts):
            return step
        if True in verdicts:
            fallbacks.append(step)
    if undefined and not has_values:
        raise undefined
    if not fallbacks:
        raise ExpgenError(f"{invariant.name} separates the pairs that were tried on every step, so nothing was made")
    return fallbacks[0]


def invariant_staleness(invariant: Invariant | None, shards: Iterable[GraphSet]) -> str | None:
    """Return what no longer holds of some stored pairs under the user's function."""
    if invariant is None:
        return None
    for shard in shards:
        for row in range(0, len(shard), 2):
            fault = invariant.fault(shard[row], shard[row + 1]) if is_certified(shard, row) else None
            if fault:
                return f"one of its pairs is now {fault}"
    return None


def invariant_claims(manifest: Json) -> Iterator[tuple[Json, str]]:
    """Each function that the manifest records, and what is claimed of it."""
    for record in manifest["options"].get("invariants", ()):
        relation = "separated by" if record.get("separates") else "equivalent under"
        yield record, f"every certified pair is {relation} {record['name']} (file SHA-256 {record['sha256'][:12]})"


def matched(records: Sequence[Json], given: Sequence[Invariant]) -> list[tuple[Json, Invariant]]:
    """Match each function with the record of its name, or else with the dataset's only record."""
    found = []
    for invariant in given:
        named = [record for record in records if record["name"].rpartition(":")[2] == invariant.name.rpartition(":")[2]]
        if len(named or records) != 1:
            known = ", ".join(record["name"] for record in records) or "none"
            raise OptionError(
                f"it is not clear which claim {invariant.name} is to check: the dataset's functions are {known}"
            )
        found.append(((named or records)[0], invariant))
    return found


def invariant_faults(pair: GraphSet, record: Json, invariant: Invariant) -> Faults:
    """Check a pair against the function. Nothing is claimed of a motif dataset's easier pairs, which have no level."""
    if is_certified(pair, 0):
        found = invariant.equivalent(pair[0], pair[1])
        if found is not (not record.get("separates")):
            relation = {True: "equal", False: "different", None: "too close to call"}[found]
            yield "invariant", f"the values of {invariant.name} are {relation}"

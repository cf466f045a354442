"""Placing an author's own function among the tests, as a model is placed. This needs no torch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from expgen.placing.verdict import Placement
from expgen.tasks.kinds.graph_pairs.built_in import PAIRS_A_STEP, BuiltInPair, built_in_pair, chosen_steps
from expgen.text.terminal import progress_bars
from expgen.wl.invariant import DisconnectedError, Invariant


def place_invariant(function: Any, steps: Sequence[str] | None = None) -> Placement:
    """Place a function among the tests. A pair costs only a few calls, so all the pairs of each step are tried."""
    pairs = [built_in_pair(step, number) for step in chosen_steps(steps) for number in range(PAIRS_A_STEP)]
    invariant = Invariant.of(function)
    verdicts: dict[BuiltInPair, bool | None] = {}
    errors = []
    with progress_bars() as report:
        for number, pair in enumerate(pairs, 1):
            try:
                verdicts[pair] = invariant.equivalent(*pair.graphs)
            except DisconnectedError as error:
                errors.append(error)
            report("pairs", number, len(pairs))
    if not verdicts:
        raise errors[0]
    notes = []
    if errors:
        steps = list(dict.fromkeys(pair.step for pair in pairs if pair not in verdicts))
        notes.append(
            f"{len(errors)} of the pairs on {', '.join(steps)} were left out, because the function has no value on "
            "their disconnected graphs."
        )
    if close := dict.fromkeys(pair.step for pair, verdict in verdicts.items() if verdict is None):
        notes.append(f"on {', '.join(close)} some values were too close to call, and those pairs count as misses.")
    told = {pair: verdict is False for pair, verdict in verdicts.items()}
    return replace(Placement.of(told, 0, 0), notes=tuple(notes), subject="function")

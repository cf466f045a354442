"""Placing an author's own function among the tests, as a model is placed. This needs no torch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from expgen.kinds.graph_pairs.built_in import PAIRS_A_STEP, built_in_pair, chosen_steps
from expgen.placing.verdict import Placement
from expgen.terminal import progress_bars
from expgen.wl.invariant import Invariant


def place_invariant(function: Any, steps: Sequence[str] | None = None) -> Placement:
    """Place a function among the tests. A pair costs just two calls, so all the pairs of each step are tried."""
    pairs = [built_in_pair(step, number) for step in chosen_steps(steps) for number in range(PAIRS_A_STEP)]
    invariant, verdicts = Invariant.of(function), {}
    with progress_bars() as report:
        for number, pair in enumerate(pairs, 1):
            verdicts[pair] = invariant.equivalent(*pair.graphs)
            report("pairs", number, len(pairs))
    close = dict.fromkeys(pair.step for pair, verdict in verdicts.items() if verdict is None)
    notes = (f"on {', '.join(close)} some values were too close to call, and those pairs count as misses.",) * bool(
        close
    )
    return replace(
        Placement.of({pair: verdict is False for pair, verdict in verdicts.items()}, 0, 0),
        notes=notes,
        subject="function",
    )

"""Checking the options of `make_motif`."""

import math
from collections.abc import Sequence

from expgen.support.errors import OptionError, one_of, whole_number
from expgen.tasks.kinds.motifs.drawing import MotifSplit
from expgen.tasks.kinds.motifs.patterns import MOTIF_PATTERNS, Motif, motif_of
from expgen.tasks.mechanism.sizes import size_and_count

# Training pairs for each pair of another split.
_RATIOS = {"train": 1, "valid": 24, "test": 12, "test-random": 12}
_EXTRAPOLATION_RATIO = 48
_MAX_NODES = 400


def chosen_motif(step: str | None, pattern: str | Sequence[tuple[int, int]] | None) -> Motif:
    if pattern is None:
        if step is None:
            raise OptionError(f"give --step, which is one of {', '.join(MOTIF_PATTERNS)}, or a --pattern of your own")
        pattern = MOTIF_PATTERNS[one_of("--step", str(step).lower(), MOTIF_PATTERNS)]
    motif = motif_of(pattern if isinstance(pattern, str) else " ".join("-".join(map(str, edge)) for edge in pattern))
    if step is not None and str(step).lower() != motif.step.name:
        raise OptionError(f"that --pattern is on the step {motif.step.name}, not {step}: leave out --step")
    return motif


def chosen_splits(motif: Motif, pairs: int, extrapolate: list[str] | None) -> dict[MotifSplit, int]:
    """Return the splits, with their numbers of pairs."""
    splits = {MotifSplit(name, motif): math.ceil(pairs / ratio) for name, ratio in _RATIOS.items()}
    for entry in [str(motif.factor + 1)] if extrapolate is None else extrapolate:
        if entry == "none":
            continue
        factor, count = size_and_count(entry, math.ceil(pairs / _EXTRAPOLATION_RATIO), "FACTOR", "PAIRS", "3x50")
        whole_number("--extrapolate's FACTOR", factor, motif.factor + 1, _MAX_NODES // motif.cfi_nodes)
        if any(earlier.factor == factor for earlier in splits):
            raise OptionError(f"--extrapolate {factor} is given twice")
        name = f"extrapolation-{(factor - 1) * motif.cfi_nodes + 1}-{factor * motif.cfi_nodes}"
        splits[MotifSplit(name, motif, factor)] = count
    return splits

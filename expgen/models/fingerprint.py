"""What tells whether a model is the one that ran some kept jobs. This module does not import torch."""

from typing import Any

import msgspec
import numpy as np

_ROUNDING = 1e-5
_NOISE_MARGIN = 3


class Fingerprint(msgspec.Struct):
    facts: dict[str, Any]  # such as the shapes of the weights, under names for messages
    first_step: list[list[float]]  # its losses and its gradient's norm. Several rows, if they differ between repeats

    def differences(self, other: "Fingerprint") -> list[str]:
        found = differing(self.facts, other.facts)
        ours = np.array(self.first_step)
        theirs = np.array(other.first_step)
        allowance = _ROUNDING * np.abs(ours).max(0) + _NOISE_MARGIN * np.minimum(np.ptp(ours, 0), np.ptp(theirs, 0))
        if (np.abs(ours.mean(0) - theirs.mean(0)) > allowance).any():
            found.append("the model's outputs or gradient in its first step")
        return found


def differing(one: dict[str, Any], other: dict[str, Any]) -> list[str]:
    return [name for name in one | other if one.get(name) != other.get(name)]

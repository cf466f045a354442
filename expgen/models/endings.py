"""Models that end in a probability. Training takes the logits behind it, so that such an ending changes no score."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any, Literal

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

Ending = Literal["sigmoid", "softmax", "log_sigmoid", "non-negative", None]

_TINY = 1e-7
_INVERSES: dict[Ending, Callable[[Tensor], Tensor]] = {
    "sigmoid": lambda values: values.logit(_TINY),
    "softmax": lambda values: values.clamp(min=_TINY**4).log(),
    "log_sigmoid": lambda values: values - (-values.clamp(max=-_TINY).expm1()).log(),
}


def ending_of(outputs: Tensor) -> Ending:
    """Return the ending that a model's outputs show by their range, under many large, random weights."""
    rows = outputs.reshape(len(outputs), -1)
    rows = rows[rows.isfinite().all(1)].double()
    if not rows.any() or (rows.min() < 0 and (rows.max() > 0 or rows.size(1) > 1)):
        return None
    if rows.min() < 0:
        return "log_sigmoid"
    if rows.max() > 1 + 1e-5:
        return "non-negative"
    return "softmax" if rows.size(1) > 1 and (rows.sum(1) - 1).abs().max() < 1e-2 else "sigmoid"


class _Recorder(TorchFunctionMode):
    def __init__(self) -> None:
        self.calls: list[tuple[str, Tensor, Tensor]] = []

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if getattr(func, "__name__", None) in _INVERSES and args:
            self.calls.append((func.__name__, args[0], result))
        return result


def as_logits(run: Callable[[], list[Tensor]], endings: Sequence[Ending]) -> list[Tensor]:
    """Run a model, and undo the ending of each of its outputs."""
    if _INVERSES.keys().isdisjoint(endings):
        return run()
    with (recorder := _Recorder()):
        outputs = run()

    def undone(output: Tensor, ending: Ending) -> Tensor:
        # A saturated probability has lost its logit and its gradient, so the input of the last call is better.
        for name, given, result in reversed(recorder.calls):
            if name == ending and torch.equal(result.flatten(), output.flatten()):
                return given.reshape(output.shape)
        return _INVERSES[ending](output) if ending in _INVERSES else output

    return [undone(output, ending) for output, ending in zip_longest(outputs, endings[: len(outputs)])]

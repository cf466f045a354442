"""Models that end in a probability. Training takes the logits behind it, so that such an ending changes no score."""

from collections.abc import Callable
from typing import Any

from torch import Tensor
from torch.overrides import TorchFunctionMode

_SIGMOIDS = ("sigmoid", "sigmoid_", "special_expit", "log_sigmoid")
_KEEPING_VALUES = (
    *("view", "view_as", "reshape", "reshape_as", "flatten", "squeeze", "unsqueeze"),
    *("contiguous", "clone", "to", "type_as", "float", "double", "cpu"),
)


class _Recorder(TorchFunctionMode):
    """Follows the result of each sigmoid or softmax, for as long as only its shape or its type is changed."""

    def __init__(self) -> None:
        self._probabilities: dict[int, tuple[Tensor, Tensor]] = {}  # by id: the tensor, and the logits behind it

    def logits_behind(self, output: Any) -> Tensor | None:
        return self._probabilities[id(output)][1] if id(output) in self._probabilities else None

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        kwargs = kwargs or {}
        first = args[0] if args else kwargs.get("input")

        logits = None
        if name in _SIGMOIDS or (name == "softmax" and _is_over_classes(first, args, kwargs)):
            logits = first.clone()  # the sigmoid may work in place
        elif name in _KEEPING_VALUES and id(first) in self._probabilities:
            logits = func(self.logits_behind(first), *args[1:], **kwargs)

        result = func(*args, **kwargs)
        if logits is None:
            self._probabilities.pop(id(first if name == "__setitem__" else result), None)  # it was changed in place
        else:
            self._probabilities[id(result)] = result, logits
        return result


def _is_over_classes(scores: Tensor, args: Any, kwargs: dict[str, Any]) -> bool:
    axis = args[1] if len(args) > 1 else kwargs.get("dim")
    return scores.dim() == 2 and scores.size(1) > 1 and axis in (None, 1, -1)


def logits_behind(run: Callable[[], list[Tensor]]) -> tuple[list[Tensor], bool]:
    """Run a model, and undo each sigmoid or softmax that is an output's last operation.

    Return the outputs, and whether any ending was undone.
    """
    with _Recorder() as recorder:
        outputs = run()
    behind = [recorder.logits_behind(output) for output in outputs]
    undone = [output if logits is None else logits for output, logits in zip(outputs, behind, strict=True)]
    return undone, any(logits is not None for logits in behind)

"""Scoring predictions, in the manner of the Open Graph Benchmark."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from expgen.data import metrics
from expgen.data import open as open_data
from expgen.pyg.dataset import GraphDataset
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.target import Target
from expgen.tasks.kinds.formula_pairs.kind import PAIR_TARGET

# Without a dataset, the number of classes is not known.
_TARGETS = {
    "pairs": PAIR_TARGET,
    "graphs": Target(classes=0),
    "node-task": Target(per="node", classes=0),
}
_INPUTS = {
    "pairs": "y_true: a class per graph; y_pred: a class, or a row of class scores, per graph. Optional: pair_id "
    "(by default rows 2i and 2i + 1 are a pair) and corrupted.",
    "graphs": "y_true: a class per graph; y_pred: a class, or a row of class scores, per graph.",
    "node-task": "y_true: a class per node; y_pred: the score of class 1, or a row of class scores, per node.",
    "certified": "y_true: a class per node or link; y_pred: a class, or a row of class scores, for each of those; "
    "certified_mask: which of them are scored.",
    "counts": "y_true and y_pred: counts, not normalised, with a row per node or graph and a column per pattern.",
}
_OUTPUTS = {
    "pairs": "accuracy; pair_accuracy (both graphs right); for CEXP also accuracy_exp and accuracy_corrupted.",
    "graphs": "accuracy.",
    "node-task": "rocauc: with several classes, the macro one-vs-rest mean over those present.",
    "certified": "accuracy, over the certified nodes or links alone.",
    "counts": "mae and normalised_mae; the same after constant_, for the best constant; each also as NAME/PATTERN.",
}


class Evaluator:
    """Scores predictions for a dataset, a subset, a dataset's folder, or a kind: "pairs", "graphs" or "node-task".

    Counts need a dataset or a folder, because their errors are divided by the training split's deviation. Given a
    dataset, the evaluator takes from it whatever the input leaves out (`y_true`, `pair_id` or `corrupted`), as the
    transforms leave it. The predictions must then be in the dataset's order.
    """

    def __init__(self, source: Any = "pairs") -> None:
        self._dataset = source if isinstance(source, GraphDataset) else None
        if self._dataset is not None:
            target = self._dataset.target
        elif isinstance(source, str) and source in _TARGETS:
            target = _TARGETS[source]
        elif isinstance(source, str | os.PathLike):
            target = open_data(source, with_blind=True).target
        else:
            raise ExpgenError(f"Evaluator takes an expgen dataset, its folder, or one of {', '.join(_TARGETS)}")
        self._target, self.metric = target, target.metric
        self.kind = _kind_of(target)
        self._subset_key = target.subsets.array if target.subsets else ""

    @property
    def expected_input_format(self) -> str:
        return f"A dict of tensors or arrays. {_INPUTS[self.kind]}"

    @property
    def expected_output_format(self) -> str:
        return f"A dict of numbers: {_OUTPUTS[self.kind]}"

    def eval(self, input_dict: Mapping[str, Any]) -> dict[str, float]:
        return self._scores(*self._arrays(input_dict))

    def eval_splits(self, inputs: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, float]]:
        """Return the result of `eval` for each named split."""
        return {name: self.eval(entry) for name, entry in inputs.items()}

    def eval_repeated(self, input_dict: Mapping[str, Any]) -> dict[str, Any]:
        """Score a randomised model, where `y_pred` holds one prediction for each draw.

        The result has `mean` and `std`, each of which is a dict as from `eval`. It also has `share_right`, which is the
        share of draws that classed each graph rightly, or each node in a node task.
        """
        draws: Sequence[Any] = input_dict.get("y_pred", ())
        if len(draws) < 2:
            raise ExpgenError("eval_repeated needs y_pred to hold at least two draws")
        checked = [self._arrays({**input_dict, "y_pred": draw}) for draw in draws]
        scores = [self._scores(*arrays) for arrays in checked]
        result: dict[str, Any] = {
            "mean": {name: float(np.mean([score[name] for score in scores])) for name in scores[0]},
            "std": {name: float(np.std([score[name] for score in scores], ddof=1)) for name in scores[0]},
        }
        # A lone score names no class.
        if not self._target.values and (self.metric == "accuracy" or checked[0][1].ndim == 2):
            result["share_right"] = np.mean([_classes(guess) == known["y_true"] for known, guess in checked], axis=0)
        return result

    def _arrays(self, input_dict: Mapping[str, Any]) -> tuple[dict[str, Array], Array]:
        unknown = set(input_dict) - {"y_true", "y_pred", "pair_id", self._subset_key, self._target.certified}
        if unknown or "y_pred" not in input_dict or ("y_true" not in input_dict and self._dataset is None):
            raise ExpgenError(f"the input has the keys {sorted(input_dict)}. Expected: {self.expected_input_format}")
        known = {name: _array(name, value) for name, value in input_dict.items()}
        known = self._without_added_nodes(known)
        guess = known.pop("y_pred")
        stored = self._stored
        if "y_true" not in known | stored:
            wanted = " and ".join(filter(None, ["y_true", self._target.certified]))
            raise ExpgenError(
                f"the dataset's transform gives the labels anew at each access: pass the {wanted} of the batches "
                "that the model got"
            )
        if "y_true" not in known or np.array_equal(known["y_true"], stored.get("y_true", ())):
            known = stored | known
        if self._target.values:
            shape = len(known["y_true"]), len(self._target.values)
            if not shape[0] or any(a.reshape(len(a), -1).shape != shape for a in (guess, known["y_true"])):
                raise ExpgenError(f"y_true and y_pred must both have the shape {shape}, not {guess.shape}")
            return {"y_true": known["y_true"].reshape(shape)}, guess.reshape(shape)
        for name, values in known.items():
            if values.shape != (len(guess),) or not len(guess):
                raise ExpgenError(f"{name} has the shape {values.shape}, but y_pred has {len(guess)} rows")
        truth = known["y_true"]
        if (truth != truth.round()).any() or truth.min() < 0 or (guess.ndim == 2 and truth.max() >= guess.shape[1]):
            raise ExpgenError("y_true must hold class numbers from 0, and y_pred a column for each class")
        self._require_known_classes(truth, guess)
        return known, guess

    def _without_added_nodes(self, arrays: dict[str, Array]) -> dict[str, Array]:
        """Leave out the rows of nodes that the dataset's transforms added, such as a virtual node."""
        own = self._own_nodes
        if own.all() or all(len(values) != len(own) for values in arrays.values()):
            return arrays
        kept = {name: values[own] if len(values) == len(own) else values for name, values in arrays.items()}
        stored = self._stored.get("y_true")
        if "y_true" in kept and (stored is None or not np.array_equal(kept["y_true"].ravel(), stored.ravel())):
            raise ExpgenError("the rows include nodes that a transform added, so they must be in the dataset's order")
        return kept

    @cached_property
    def _own_nodes(self) -> Array:
        dataset = self._dataset
        if dataset is None or not self._target.per_node or not (dataset.transform or dataset.pre_transform):
            return np.ones(0, bool)
        return dataset._own_nodes()

    def _require_known_classes(self, truth: Array, guess: Array) -> None:
        if guess.ndim == 2 and _has_id_column(guess):
            raise ExpgenError("a column of y_pred looks like ids: pass only the predictions, in the dataset's order")
        named = guess if guess.ndim == 1 and self.metric == "accuracy" else np.zeros(1)
        if self._dataset is not None:
            classes = max(self._target.classes, int(self._stored.get("y_true", truth).max()) + 1)
        elif self._target.classes and self.metric == "accuracy":
            classes = self._target.classes
        elif truth.min() == 0 and len(set(truth)) > 1 and set(named) == set(truth + 1):
            classes = int(truth.max()) + 1
        else:
            return
        if max(truth.max(), np.floor(named.max())) >= classes or (guess.ndim == 2 and guess.shape[1] > classes):
            raise ExpgenError(f"the classes are 0 to {classes - 1}, and y_true or y_pred has others")

    @cached_property
    def _stored(self) -> dict[str, Array]:
        dataset = self._dataset
        if dataset is None:
            return {}
        final = dataset._final_labels()
        if final is None:
            return {}
        stored = {"y_true": final.values}
        if self._target.values:
            raw = dataset._stored_labels()
            is_raw = final.values.size == raw.size and np.allclose(np.sort(final.values), np.sort(raw, None), 1e-7, 0)
            if not is_raw:
                raise ExpgenError(
                    "a transform changes the counts: give Evaluator the folder, and raw y_true and y_pred"
                )
            stored["y_true"] = final.values.reshape(raw.shape) if self._target.per != "graph" else raw
        if self._target.certified:
            stored[self._target.certified] = final.scored
        elif self._target.paired:
            stored["pair_id"] = dataset._view_positions() // 2
        subsets = dataset._column(self._subset_key)
        return stored if subsets is None else stored | {self._subset_key: subsets}

    def _scores(self, known: dict[str, Array], guess: Array) -> dict[str, float]:
        truth, target = known["y_true"], self._target
        units = np.zeros(len(truth), int)
        if self.kind == "node-task" and guess.ndim == 1 and truth.max() > 1:
            raise ExpgenError("with more than two classes, y_pred needs a column for each")
        if target.certified:
            if target.certified not in known:
                raise ExpgenError(f"only the certified {target.per}s are scored: pass {target.certified}")
            scored = known[target.certified] != 0
            truth, guess, units = truth[scored], guess[scored], units[scored]
        elif target.paired:
            units = known.get("pair_id", np.arange(len(truth)) // 2)
            order = np.argsort(units, kind="stable")
            ones, others = order[::2], order[1::2]
            if len(order) % 2 or (units[ones] != units[others]).any() or (truth[ones] == truth[others]).any():
                raise ExpgenError("the rows do not form whole pairs: keep the dataset's order, or pass pair_id")
            units = np.argsort(order) // 2
        guess = _classes(guess) if target.metric == "accuracy" else guess
        return metrics.means(metrics.shares_of(target, truth, guess, units, known.get(self._subset_key)))


def _kind_of(target: Target) -> str:
    if target.values:
        return "counts"
    if target.certified:
        return "certified"
    return f"{target.item}s" if target.per == "graph" else "node-task"


def _has_id_column(scores: Array) -> bool:
    """Return whether a column looks like ids: whole numbers that count up or never repeat, beside classes or scores."""
    whole = [bool((np.abs(column) < 2**23).all() and not (column % 1).any()) for column in scores.T]  # in float32
    for number in (
        np.flatnonzero(whole) if np.isfinite(scores).all() and np.ptp(scores.sum(axis=1)) else ()
    ):  # not votes
        column = scores[:, number]
        rest = np.delete(scores, number, axis=1)
        distinct, steps = len(np.unique(column)), np.diff(column)
        counts_up = (steps >= 0).all() and 2 * distinct >= len(column)
        # A few rows can be all different by chance.
        like_ids = counts_up or distinct == len(column) if len(column) >= 8 else np.isin(steps, (0, 1)).all()
        if like_ids and distinct > 2 and (not all(whole) or np.isin(rest, (0, 1)).all()):
            return True
    return False


def _array(name: str, value: Any) -> Array:
    try:
        array = np.asarray(value.detach().cpu().double() if isinstance(value, torch.Tensor) else value, np.float64)
    except (TypeError, ValueError):
        raise ExpgenError(f"{name} must be a tensor or an array of numbers") from None
    if array.ndim not in (1, 2) or np.isnan(array).any():
        raise ExpgenError(f"{name} must have one or two dimensions, and no NaN")
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def _classes(guess: Array) -> Array:
    if guess.ndim == 2:
        return np.asarray(guess.argmax(axis=1))
    if (guess != guess.round()).any() or guess.min() < 0:
        raise ExpgenError("one y_pred value per graph must be a class: threshold it, or pass a score for each class")
    return guess

"""Scoring predictions, in the manner of the Open Graph Benchmark."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from expgen import metrics
from expgen.arrays import Array
from expgen.errors import ExpgenError
from expgen.kinds import GRAPHS, KINDS, NODE_TASK, PAIRS
from expgen.kinds.counts.kind import COUNTS
from expgen.kinds.loading import open_dataset
from expgen.pyg.counts import CountDataset
from expgen.pyg.graph_level import GraphLevelDataset
from expgen.pyg.pairs import ExpDataset
from expgen.pyg.triangle import TriangleDataset
from expgen.store.manifest import Json

_INPUTS = {
    PAIRS: "y_true: a class per graph; y_pred: a class, or a row of class scores, per graph. Optional: pair_id "
    "(by default rows 2i and 2i + 1 are a pair) and corrupted.",
    GRAPHS: "y_true: a class per graph; y_pred: a class, or a row of class scores, per graph.",
    NODE_TASK: "y_true: a class per node; y_pred: the score of class 1, or a row of class scores, per node.",
    COUNTS.name: "y_true and y_pred: counts, not normalised, with a row per node or graph and a column per pattern.",
}
_OUTPUTS = {
    PAIRS: "accuracy; pair_accuracy (both graphs right); for CEXP also accuracy_exp and accuracy_corrupted.",
    GRAPHS: "accuracy.",
    NODE_TASK: "rocauc: with several classes, the macro one-vs-rest mean over those present.",
    COUNTS.name: "mae and normalised_mae; the same after constant_, for the best constant; each also as NAME/PATTERN.",
}


class Evaluator:
    """`source` is a dataset or subset, a dataset's folder, or a kind: "pairs", "graphs" or "node-task".

    Counts need a dataset or a folder, for the training split's deviation.

    Given a dataset, whatever the input leaves out (`y_true`, `pair_id`, `corrupted`) is taken from it,
    as its transforms leave it, so predictions must then be in its order.
    """

    def __init__(self, source: Any = PAIRS) -> None:
        self._dataset = source if isinstance(source, GraphLevelDataset | TriangleDataset | CountDataset) else None
        self._manifest: Json = {}
        if self._dataset is not None:
            self._manifest = self._dataset._manifest
        elif isinstance(source, str) and source in (PAIRS, GRAPHS, NODE_TASK):
            self._manifest = {"kind": source}
        elif isinstance(source, str | Path) or hasattr(source, "__fspath__"):
            self._manifest = open_dataset(source).manifest
        else:
            raise ExpgenError(
                f"Evaluator takes an expgen dataset, its folder, or one of {PAIRS}, {GRAPHS}, {NODE_TASK}"
            )
        self.kind: str = self._manifest["kind"]
        if self.kind not in _INPUTS:
            self.kind = PAIRS if KINDS[self.kind].graphs_per_item == 2 else GRAPHS
        self.metric = {NODE_TASK: "rocauc", COUNTS.name: "normalised_mae"}.get(self.kind, "accuracy")

    @property
    def expected_input_format(self) -> str:
        return f"A dict of tensors or arrays. {_INPUTS[self.kind]}"

    @property
    def expected_output_format(self) -> str:
        return f"A dict of numbers: {_OUTPUTS[self.kind]}"

    def eval(self, input_dict: Mapping[str, Any]) -> dict[str, float]:
        return self._scores(*self._arrays(input_dict))

    def eval_splits(self, inputs: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, float]]:
        """`eval` for each named split."""
        return {name: self.eval(entry) for name, entry in inputs.items()}

    def eval_repeated(self, input_dict: Mapping[str, Any]) -> dict[str, Any]:
        """For a randomised model: `y_pred` holds one prediction per draw.

        Returns `mean` and `std` (each a dict as from `eval`), and `share_right`: for each graph, or each
        node of a node task, the share of draws that classed it rightly.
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
        if self.kind in (PAIRS, GRAPHS) or (self.kind == NODE_TASK and checked[0][1].ndim == 2):
            result["share_right"] = np.mean([_classes(guess) == known["y_true"] for known, guess in checked], axis=0)
        return result

    def _arrays(self, input_dict: Mapping[str, Any]) -> tuple[dict[str, Array], Array]:
        unknown = set(input_dict) - {"y_true", "y_pred", "pair_id", "corrupted"}
        if unknown or "y_pred" not in input_dict or ("y_true" not in input_dict and self._dataset is None):
            raise ExpgenError(f"the input has the keys {sorted(input_dict)}. Expected: {self.expected_input_format}")
        known = {name: _array(name, value) for name, value in input_dict.items()}
        guess = known.pop("y_pred")
        stored = self._stored
        if "y_true" not in known or np.array_equal(known["y_true"], stored.get("y_true", ())):
            known = stored | known
        if self.kind == COUNTS.name:
            shape = len(known["y_true"]), len(self._manifest["options"]["pattern"])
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

    def _require_known_classes(self, truth: Array, guess: Array) -> None:
        if guess.ndim == 2 and _has_id_column(guess):
            raise ExpgenError("a column of y_pred looks like ids: pass only the predictions, in the dataset's order")
        named = guess if guess.ndim == 1 and self.kind != NODE_TASK else np.zeros(1)
        if self._dataset is not None:
            classes = max(self._dataset.num_classes, int(self._stored["y_true"].max()) + 1)
        elif self.kind == PAIRS or (self.kind == GRAPHS and "classes" in self._manifest):
            classes = self._manifest.get("classes", 2)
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
        if dataset.transform is None and dataset.pre_transform is None:
            labels = [dataset.y.numpy().ravel()]
        else:
            with torch.random.fork_rng(devices=[]):  # a random transform must not disturb the user's run
                labels = [labels_of(item, per_node=self.kind == NODE_TASK) for item in dataset]
        stored = {"y_true": np.concatenate([np.zeros(0), *labels])}
        if isinstance(dataset, CountDataset):
            if not np.array_equal(stored["y_true"], dataset._stored_counts().ravel()):
                raise ExpgenError(
                    "a transform changes the counts: give Evaluator the folder, and raw y_true and y_pred"
                )
            stored["y_true"] = stored["y_true"].reshape(-1, len(dataset.patterns))
        if self.kind == PAIRS:
            stored["pair_id"] = dataset._view_positions() // 2
        if self.kind == PAIRS and isinstance(dataset, ExpDataset):
            stored["corrupted"] = dataset._column("corrupted")
        return stored

    def _scores(self, known: dict[str, Array], guess: Array) -> dict[str, float]:
        truth = known["y_true"]
        rows = np.arange(len(truth))
        if self.kind == COUNTS.name:
            train = self._manifest["splits"][0]["summary"]["counts"]
            deviations = np.array([entry["std"] for entry in train.values()])
            return metrics.means(metrics.error_shares(truth, guess, np.zeros_like(rows), list(train), deviations))
        if self.kind == NODE_TASK:
            if len(np.unique(truth)) < 2:
                raise ExpgenError("ROC-AUC is undefined: y_true holds only one class")
            if guess.ndim == 1 and truth.max() > 1:
                raise ExpgenError("with more than two classes, y_pred needs a column for each")
            return metrics.means(metrics.roc_auc_shares(truth, guess, np.zeros_like(rows)))
        right, units = _classes(guess) == truth, known.get("pair_id", rows // 2) if self.kind == PAIRS else rows
        if self.kind == PAIRS:
            order = np.argsort(units, kind="stable")
            if (
                len(order) % 2
                or (units[order][::2] != units[order][1::2]).any()
                or (truth[order][::2] == truth[order][1::2]).any()
            ):
                raise ExpgenError("the rows do not form whole pairs: keep the dataset's order, or pass pair_id")
            units = np.argsort(order) // 2
        return metrics.means(metrics.accuracy_shares(right, units, self.kind == PAIRS, known.get("corrupted")))


def labels_of(item: Any, per_node: bool) -> Array:
    if getattr(item, "y", None) is None:
        raise ExpgenError("the dataset's transform removes y: use Evaluator with the dataset's folder, and pass y_true")
    labels = torch.as_tensor(item.y).detach().cpu().double()
    if per_node and "adj" in item and "mask" in item:  # ToDense pads
        labels = labels[item.mask]
    return labels.numpy().ravel()


def _has_id_column(scores: Array) -> bool:
    """Whole numbers that never repeat, or that count up as pair ids do. Votes add up to one total instead."""
    for column in scores.T if np.isfinite(scores).all() and np.ptp(scores.sum(axis=1)) else ():
        distinct = len(np.unique(column))
        counts_up = (np.diff(column) >= 0).all() and 2 * distinct >= len(column)
        whole = (column == column.round()).all() and np.abs(column).max() < 2**23  # any larger float32 is whole
        if whole and distinct > 2 and (distinct == len(column) or counts_up):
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

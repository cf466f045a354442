"""Scoring a model by training it on a dataset of the user's, under that dataset's own protocol."""

from dataclasses import dataclass
from typing import Any, Literal

from expgen.data.metrics import NAMES, score_text
from expgen.data.view import View
from expgen.evaluation.protocols.base import Cell
from expgen.evaluation.protocols.training import Training
from expgen.evaluation.words import PAIRS_IN_ORDER
from expgen.support.errors import whole_number
from expgen.training.scores import Scores, score_cell
from expgen.wl.base import WLTest
from expgen.wl.registry import named_test

Folds = int | Literal["auto"] | None

_ORDER = "order_accuracy"
_ORDER_NOTE = " A pair is in order if the graph with the higher label gets the higher prediction. A tie counts a half."


@dataclass(frozen=True)
class OwnDataset(Training):
    @classmethod
    def of(cls, view: View, heading: str, source: str, folds: Folds, **further: Any) -> "OwnDataset":
        data, target = view.dataset, view.dataset.target
        folds = target.division.usual_folds if folds == "auto" else folds
        if folds is not None and whole_number("folds", folds, 1) == 1:
            folds = None
        metric = NAMES[target.metric]
        method = f"{metric[0].upper()}{metric[1:]} on {data.name}, with the digest {str(data.digest)[:12]}"
        method += f", over {folds} folds." if folds else "."
        method += f" {data.about.task}" if data.about and data.about.task else ""
        method += _ORDER_NOTE if target.values and target.paired and target.per == "graph" else ""
        return cls(heading, method, source, given=view, folds=folds, **further)

    @classmethod
    def alone(cls, view: View, folds: Folds, test_on: View | None) -> "OwnDataset":
        """Return the only benchmark of a table, whose columns then need not name it."""
        heading = "held out" if "test" in view.dataset.blind else "test"
        return cls.of(view, heading, "", folds, test_on=test_on, is_alone=True)

    @property
    def claimed_tests(self) -> list[WLTest]:
        return list(map(named_test, self.data.target.claims.equivalent_under))

    def cell(self, result: Scores, name: str) -> Cell:
        cell, constants = super().cell(result, name), {}
        for split, scores in result.test.items():
            column = str(self._column(split))
            constants[column] = score_text(result.metric, result.constant[split])
            if _ORDER in scores:
                cell.texts[column + PAIRS_IN_ORDER] = score_cell(_ORDER, scores[_ORDER])
                constants[column + PAIRS_IN_ORDER] = score_text(_ORDER, 0.5)
        if not self.is_alone:
            return cell
        # Here the settings are the user's to choose, unless a verdict rests on them.
        return cell._replace(constants=constants, changed=cell.changed if result.verdict else {})

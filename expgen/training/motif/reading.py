"""Building a model for a motif task, with heads that also learn where the parts of the pattern lie."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from expgen.models.calling import SUM_NOTE, Instance
from expgen.models.first_call import takes
from expgen.models.record import Model
from expgen.support.errors import ExpgenError
from expgen.target import Per
from expgen.training.examples import Examples
from expgen.training.heads import HIDDEN, ROW_WIDTH
from expgen.training.motif.losses import NodeLoss, ShareLoss
from expgen.training.motif.pattern_parts import parts_of
from expgen.training.reading import Reading, as_scores, built, outputs_of


class MotifHeads(nn.Module):
    """Gives two class scores for each graph, and for each of the model's rows a score for each part of the pattern."""

    def __init__(self, width: int, parts: int, per: Per) -> None:
        super().__init__()
        self.per = per
        self.parts = nn.Linear(width, parts)
        self.classes = nn.Sequential(nn.Linear(width, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 2))

    def forward(self, rows: Tensor, items: list[Any], sizes: Sequence[int]) -> list[Tensor]:
        graphs = rows if self.per == "graph" else torch.stack([own.amax(0) for own in rows.split(list(sizes))])
        return [self.classes(graphs), self.parts(rows)]


def reading_with_parts(model: Model, examples: Examples) -> Reading:
    """Ask the model for a row for each node, or else for each graph, and put heads on those rows.

    A model keeps its own class scores if it gives node scores beside them, or if it cannot give wider rows.
    """
    if takes(model, "per"):
        return _under_heads(built(model, examples, "node", ROW_WIDTH), examples)
    scoring = built(model, examples, "graph", examples.outputs)
    if SUM_NOTE in scoring.notes:
        return _under_heads(built(model, examples, "node", ROW_WIDTH), examples)
    nodes = sum(examples.sample.sizes)
    if scoring.further and scoring.further[0].shape in ((nodes,), (nodes, 1), (nodes, 2)):
        return Reading(
            as_scores(scoring, examples), False, "node", partial(NodeLoss, examples, [examples.target.motif])
        )
    if takes(model, "out_channels"):
        with suppress(ExpgenError):  # a builder may know only the task's number of classes
            wide = built(model, examples, "graph", ROW_WIDTH)
            if outputs_of(wide, examples).size(1) == ROW_WIDTH:
                return _under_heads(wide, examples)
    return Reading(as_scores(scoring, examples))


def _under_heads(instance: Instance, examples: Examples) -> Reading:
    width = outputs_of(instance, examples).size(1)
    patterns = parts_of(examples.target.motif, min(ROW_WIDTH, width))
    instance = instance.with_head(partial(MotifHeads, width, len(patterns), instance.per))
    if instance.per == "graph":
        return Reading(instance, True, "share", partial(ShareLoss, examples, patterns))
    return Reading(instance, True, "node", partial(NodeLoss, examples, patterns))

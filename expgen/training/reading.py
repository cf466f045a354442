"""Building a model for a task, and finding out by experiment how its outputs are to be read."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from torch import Tensor

from expgen.graphs.colourful import Edges
from expgen.models.calling import SUM_NOTE, Instance
from expgen.models.checks import ends_in_probability, only_sign, scores_links
from expgen.models.first_call import ready, takes
from expgen.models.record import Model
from expgen.support.errors import ExpgenError
from expgen.target import Per
from expgen.training.examples import Examples
from expgen.training.heads import ROW_WIDTH, LinkHead, MotifHeads, ScaleHead
from expgen.training.pattern_parts import parts_of
from expgen.training.predicting import as_class_scores

SCALE_NOTE = "the model's one score never changes its sign, so a learned scale and offset make it a logit"


class Reading(NamedTuple):
    instance: Instance
    patterns: tuple[Edges, ...] = ()  # the parts of a motif whose copies the model learns to find

    @property
    def has_share_loss(self) -> bool:
        return isinstance(self.instance.head, MotifHeads) and self.instance.per == "graph"

    @property
    def has_node_loss(self) -> bool:
        return bool(self.patterns) and not self.has_share_loss


def reading_of(model: Model, examples: Examples) -> Reading:
    target = examples.target
    if target.per == "link":
        return Reading(_for_links(model, examples))
    if target.motif and model.training.get("node_labels", True):
        return _for_motif(model, examples)
    return Reading(_as_scores(_built(model, examples, target.per, examples.outputs), examples))


def _built(model: Model, examples: Examples, per: Per, width: int) -> Instance:
    return ready(model, examples.sample._replace(per=per), width, trains=True)


def _outputs(instance: Instance, examples: Examples) -> Tensor:
    with instance.evaluating():
        return instance(examples.sample.graphs(), examples.sample.sizes)


def _for_links(model: Model, examples: Examples) -> Instance:
    """A model that scores the links itself is asked for class scores, and any other for node rows."""
    wide = _built(model, examples, "link", ROW_WIDTH)
    if scores_links(wide, examples.sample):
        # In a model that ends in a dot product, out_channels is the width of the rows that are multiplied.
        asks_for_classes = _outputs(wide, examples).size(1) == ROW_WIDTH
        return _as_scores(_built(model, examples, "link", examples.outputs) if asks_for_classes else wide, examples)
    instance = _built(model, examples, "node", ROW_WIDTH)
    width = _outputs(instance, examples).size(1)
    return instance.with_head(partial(LinkHead, width, examples.outputs, examples.target.legend.directed))


def _for_motif(model: Model, examples: Examples) -> Reading:
    """Ask the model for a row for each node, or else for each graph, and put heads on those rows.

    A model keeps its own class scores if it gives node scores beside them, or if it cannot give wider rows.
    """
    if takes(model, "per"):
        return _under_motif_heads(_built(model, examples, "node", ROW_WIDTH), examples)
    scoring = _built(model, examples, "graph", examples.outputs)
    if SUM_NOTE in scoring.notes:
        return _under_motif_heads(_built(model, examples, "node", ROW_WIDTH), examples)
    nodes = sum(examples.sample.sizes)
    if scoring.further and scoring.further[0].shape in ((nodes,), (nodes, 1), (nodes, 2)):
        return Reading(_as_scores(scoring, examples), (examples.target.motif,))
    if takes(model, "out_channels"):
        with suppress(ExpgenError):  # a builder may know only the task's number of classes
            wide = _built(model, examples, "graph", ROW_WIDTH)
            if _outputs(wide, examples).size(1) == ROW_WIDTH:
                return _under_motif_heads(wide, examples)
    return Reading(_as_scores(scoring, examples))


def _under_motif_heads(instance: Instance, examples: Examples) -> Reading:
    width = _outputs(instance, examples).size(1)
    patterns = tuple(parts_of(examples.target.motif, min(ROW_WIDTH, width)))
    return Reading(instance.with_head(partial(MotifHeads, width, len(patterns), instance.per)), patterns)


def _as_scores(instance: Instance, examples: Examples) -> Instance:
    """Check that the outputs can be read as the task's predictions, and undo any last sigmoid or softmax."""
    outputs = _outputs(instance, examples)
    items = examples.sample.graphs()
    as_class_scores(outputs, examples)
    instance.undoes_ending = ends_in_probability(instance, items)
    if examples.target.values:
        instance.is_never_negative = only_sign(instance, items, examples.sample.sizes) == 1
    elif outputs.size(1) == 1 and only_sign(instance, items, examples.sample.sizes):
        instance.notes[SCALE_NOTE] = None
        return instance.with_head(ScaleHead)
    return instance

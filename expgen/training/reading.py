"""Building a model for a task, and finding out by experiment how its outputs are to be read."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from torch import Tensor

from expgen.models.calling import Instance
from expgen.models.checks import ends_in_probability, only_sign, scores_links
from expgen.models.first_call import ready
from expgen.models.record import Model
from expgen.support.arrays import Array
from expgen.target import Per
from expgen.training.examples import Examples
from expgen.training.heads import ROW_WIDTH, LinkHead, ScaleHead
from expgen.training.losses import FurtherLoss
from expgen.training.predicting import as_class_scores

SCALE_NOTE = "the model's one score never changes its sign, so a learned scale and offset make it a logit"


class Reading(NamedTuple):
    instance: Instance
    has_heads: bool = False  # whether expgen adds layers that turn the model's rows into scores
    further_loss: Literal["", "node", "share"] = ""  # of the scores that the model or its heads give beside the classes
    further_loss_on: Callable[[Array], FurtherLoss] | None = None  # some training rows


def reading_of(model: Model, examples: Examples) -> Reading:
    target = examples.target
    if target.per == "link":
        return _for_links(model, examples)
    return Reading(as_scores(built(model, examples, target.per, examples.outputs), examples))


def built(model: Model, examples: Examples, per: Per, width: int) -> Instance:
    return ready(model, examples.sample._replace(per=per), width, trains=True)


def outputs_of(instance: Instance, examples: Examples) -> Tensor:
    with instance.evaluating():
        return instance(examples.sample.graphs(), examples.sample.sizes)


def _for_links(model: Model, examples: Examples) -> Reading:
    """A model that scores the links itself is asked for class scores, and any other for node rows."""
    wide = built(model, examples, "link", ROW_WIDTH)
    if scores_links(wide, examples.sample):
        # In a model that ends in a dot product, out_channels is the width of the rows that are multiplied.
        asks_for_classes = outputs_of(wide, examples).size(1) == ROW_WIDTH
        scoring = built(model, examples, "link", examples.outputs) if asks_for_classes else wide
        return Reading(as_scores(scoring, examples))
    instance = built(model, examples, "node", ROW_WIDTH)
    width = outputs_of(instance, examples).size(1)
    head = partial(LinkHead, width, examples.outputs, examples.target.legend.directed)
    return Reading(instance.with_head(head), has_heads=True)


def as_scores(instance: Instance, examples: Examples) -> Instance:
    """Check that the outputs can be read as the task's predictions, and undo any last sigmoid or softmax."""
    outputs = outputs_of(instance, examples)
    items = examples.sample.graphs()
    as_class_scores(outputs, examples)
    instance.undoes_ending = ends_in_probability(instance, items)
    if examples.target.values:
        instance.is_never_negative = only_sign(instance, items, examples.sample.sizes) == 1
    elif outputs.size(1) == 1 and only_sign(instance, items, examples.sample.sizes):
        instance.notes[SCALE_NOTE] = None
        return instance.with_head(ScaleHead)
    return instance

"""Building a model for a task, and finding out by experiment how its outputs are to be read."""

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
from expgen.training.heads import NODE_WIDTH, LinkHead, MotifHeads
from expgen.training.pattern_parts import parts_of
from expgen.training.predicting import as_class_scores


class Reading(NamedTuple):
    instance: Instance
    patterns: tuple[Edges, ...] = ()  # the parts of a motif whose copies give the node labels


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
    if scores_links(_built(model, examples, "link", NODE_WIDTH), examples.sample.graphs()):
        return _as_scores(_built(model, examples, "link", examples.outputs), examples)
    instance = _built(model, examples, "node", NODE_WIDTH)
    return instance.with_head(partial(LinkHead, _outputs(instance, examples).size(1), examples.outputs))


def _for_motif(model: Model, examples: Examples) -> Reading:
    """A model that gives node rows gets heads. One that gives node scores beside its graph scores learns from those."""
    motif = examples.target.motif
    if not takes(model, "per"):
        instance = _built(model, examples, "graph", examples.outputs)
        if SUM_NOTE not in instance.notes:
            instance = _as_scores(instance, examples)
            nodes = sum(examples.sample.sizes)
            has_node_scores = instance.further and instance.further[0].shape in ((nodes,), (nodes, 1), (nodes, 2))
            return Reading(instance, (motif,) if has_node_scores else ())
    instance = _built(model, examples, "node", NODE_WIDTH)
    width = _outputs(instance, examples).size(1)
    patterns = parts_of(motif, min(NODE_WIDTH, width))
    return Reading(instance.with_head(partial(MotifHeads, width, len(patterns))), tuple(patterns))


def _as_scores(instance: Instance, examples: Examples) -> Instance:
    """Check that the outputs can be read as the task's predictions, and undo any last sigmoid or softmax."""
    outputs = _outputs(instance, examples)
    items = examples.sample.graphs()
    as_class_scores(outputs, examples)
    instance.undoes_ending = ends_in_probability(instance, items)
    is_one_logit = outputs.size(1) == 1 and examples.target.metric == "accuracy"
    if not is_one_logit and not examples.target.values:
        return instance
    sign = only_sign(instance, items, examples.sample.sizes)
    if is_one_logit and sign:
        raise ExpgenError(
            f"the model's one output is never {'negative' if sign == 1 else 'positive'}, so it is no logit: "
            "remove its last activation, or let torch.sigmoid be its last operation"
        )
    instance.is_never_negative = sign == 1
    return instance

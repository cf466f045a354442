"""Testing a model on a second dataset, whose node types and classes may differ from those it was trained on."""

from dataclasses import replace

import numpy as np

from expgen.data.view import View
from expgen.dataset import Dataset
from expgen.graphs.assembly import in_one_legend
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError


def made_alike(view: View, test_on: View, warnings: list[str]) -> list[View]:
    """Check that a model of the first dataset can be tested on the second, and give both the same node types."""
    first, second = view.dataset, test_on.dataset
    ours, theirs = first.target, second.target
    is_same_task = (ours.per, ours.values, ours.metric) == (theirs.per, theirs.values, theirs.metric)
    if not is_same_task or (ours.paired and not theirs.paired):
        raise ExpgenError(f"{second.name}, which is to be tested on, has {theirs}, but {first.name} has {ours}")
    if bool(ours.ranks) != bool(theirs.ranks):
        raise ExpgenError(f"only one of {first.name} and {second.name} has node ranks for its input")
    if ours.meaning and theirs.meaning and ours.meaning != theirs.meaning:
        warnings.append(f"the labels of {second.name} are for {theirs.meaning}, and not for {ours.meaning}")

    if theirs.legend.directed and not ours.legend.directed:
        raise ExpgenError(f"{second.name}, which is to be tested on, is directed, and {first.name} is not")

    sets, legend = in_one_legend([(data.graphs, data.target.legend) for data in (first, second)])
    datasets = [data.with_types(graphs, legend) for data, graphs in zip((first, second), sets, strict=True)]
    types = tuple(sorted({number for data in datasets for number in data.target.node_types}))
    views = []
    for one, data in zip((view, test_on), datasets, strict=True):
        before, target = one.dataset.target, replace(data.target, node_types=types)
        if one.pre_transform and (before.names_of_node_types, before.legend.edges) != (
            target.names_of_node_types,
            legend.edges,
        ):
            raise ExpgenError(f"{first.name} and {second.name} have different types: use transform, not pre_transform")
        views.append(replace(one, dataset=replace(data, target=target)))
    return views


def labels_as_in(first: Dataset, data: Dataset) -> Array:
    """Return a dataset's labels, with each class under the number that its name has in the first dataset."""
    labels = data.target.labels(data.graphs)
    if not first.target.class_names and not data.target.class_names:
        return labels
    known, names = first.target.names_of_classes, data.target.names_of_classes
    if unknown := [names[number] for number in np.unique(labels) if names[number] not in known]:
        raise ExpgenError(f"{data.name} has the label {unknown[0]}, but the labels of {first.name} are {known}")
    return np.array([known.index(name) if name in known else -1 for name in names])[labels]

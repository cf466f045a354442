"""Whether a `Target` poses the task that its arrays and its claims are about."""

from collections.abc import Iterator

from expgen.graphs.graphset import ARCS, ORDERED_LINKS
from expgen.store.manifest import Json
from expgen.target import MASK, Target


def target_faults(target: Target, schema: Json) -> Iterator[str]:
    """Yield each way in which the target would give a model the label, or score what is not certified.

    `schema` lists the stored arrays of the nodes, the graphs and the links.
    """
    roles = {"ranks": target.ranks, "easier": target.easier, "groups": target.groups, "node_labels": target.node_labels}
    roles["subsets"] = target.subsets.array if target.subsets else None
    answers = {*target.arrays, MASK}
    for role, array in roles.items():
        if array in answers or (role == "ranks" and array and array in (target.node_labels, *target.annotations)):
            use = "the model's input" if role == "ranks" else f"its {role}"
            yield f"the target takes {array} for {use}, and that array gives the labels away"
    if target.certified != (MASK if MASK in schema.get(target.per, ()) else None):
        yield f"the target does not score just the {target.per}s that {MASK} marks"
    if target.certified and MASK not in target.annotations:
        yield f"the target leaves {MASK} out of the items"
    if target.paired and target.division.together % 2:
        yield "the target lets a split or a fold part the graphs of a pair"
    if target.values and len(target.values) != len(target.arrays):
        yield "the target does not name one value for each array of labels"
    legend, structure = target.legend, schema.get("structure", ())
    if legend.has_arcs != (ARCS in structure) or (target.per == "link" and legend.directed) != (
        ORDERED_LINKS in structure
    ):
        yield "the target's legend does not fit the stored arcs and links"
    if legend.nodes.names and not set(target.node_types) <= set(range(len(legend.nodes.names))):
        yield "the target's legend does not name each type of node"
    if target.class_names and len(target.class_names) != target.classes:
        yield "the target does not name each of its classes"
    if (target.claims.equivalent_under or target.claims.separated_by) and not target.paired:
        yield "the target makes claims about pairs, and has no pairs"

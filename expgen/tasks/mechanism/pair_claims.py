"""What is claimed of each pair of a task. Making a dataset and verifying it both use these checks."""

from expgen.graphs.graphset import GraphSet
from expgen.target import Target
from expgen.tasks.labels.certificate import certificate_faults, label_list
from expgen.tasks.labels.values import differ
from expgen.tasks.mechanism.profiles import STORED
from expgen.tasks.mechanism.verifier import Faults
from expgen.wl import equivalent
from expgen.wl.checker import first_round
from expgen.wl.separation import NOT_COMPUTED, Separation


def label_faults(pair: GraphSet, target: Target) -> Faults:
    labels = target.graph_classes(pair)
    if target.values and target.per == "graph":
        one, other = label_list(pair, target)
        if not differ(one, other, target.claims.min_gap):
            yield "label", "of values that do not differ by enough"
    elif labels is not None and labels[0] == labels[1]:
        yield "label", "not of opposite labels"
    elif labels is not None and labels.tolist() == [0, 1] and not target.class_names:
        yield "label", "labelled [0, 1], not [1, 0]"


def separation_faults(pair: GraphSet, target: Target, separation: Separation | None, alike: bool) -> Faults:
    """Check which tests separate the pair. `alike` says whether its graphs are 1-WL-equivalent."""
    one, other = pair
    if separation and target.is_easier(pair)[0]:
        if alike and first_round(separation.separated_by, one, other) is None:
            yield "step", f"not separated by {separation.separated_by.name}"
    elif separation:
        if fault := separation.fault(one, other, alike):
            yield "step", fault
    else:
        for name in target.claims.equivalent_under:
            if not (alike if name == "1-wl" else equivalent(one, other, test=name)):
                yield "step", f"separated by {name}"
        name = target.claims.separated_by or ""
        if name and equivalent(one, other, test=name):
            yield "step", f"not separated by {name}"


def stored_pair_faults(pair: GraphSet, target: Target, separation: Separation | None, alike: bool) -> Faults:
    yield from label_faults(pair, target)
    yield from separation_faults(pair, target, separation, alike)
    if target.certified:
        yield from certificate_faults(pair, target)


def profile_of(pair: GraphSet, target: Target, separation: Separation) -> dict[str, int]:
    """Return the values that are stored with a pair: its level, and the rounds that each test needs."""
    if target.is_easier(pair)[0]:
        return dict.fromkeys(STORED, NOT_COMPUTED)
    return separation.profile(pair[0], pair[1])

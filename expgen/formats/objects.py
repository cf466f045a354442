"""Reading graphs that a library has made objects of, with their labels and with all that they hold beside."""

from collections.abc import Sequence

from expgen.formats.base import Parsed, Reading
from expgen.formats.labels import UnusableLabelsError, labels_of
from expgen.graphs.convert import converted
from expgen.graphs.foreign import Source
from expgen.graphs.legend import Types
from expgen.target import ANNOTATIONS, MOST_CLASSES

NODE_FEATURES, EDGE_FEATURES = "node features", "edge features"
"""Real-valued features. A test takes each row of them for a type, but a stored dataset cannot keep them."""


def parse_sources(sources: Sequence[Source], reading: Reading, has_usual_labels: bool = True) -> Parsed:
    graphs, legend, left_out, _ = converted(sources, reading.keep)
    labels, fault = None, ""
    try:
        if has_usual_labels or reading.targets:
            labels = labels_of(sources, graphs, reading.targets, legend.directed)
    except UnusableLabelsError as error:
        if reading.targets:
            raise
        fault = str(error)

    used = {*ANNOTATIONS, *(labels.attributes if labels else ()), *(["edge_label_index"] if labels else ())}
    phrases = [str(entry) for entry in left_out if entry.name not in used]
    features = {NODE_FEATURES: legend.nodes, EDGE_FEATURES: legend.edges}
    phrases += [name for name, types in features.items() if _are_measurements(types)]
    return Parsed(graphs, phrases, legend, labels, fault)


def _are_measurements(types: Types) -> bool:
    entries = (entry for name in types.names for entry in (name if isinstance(name, tuple) else [name]))
    return len(types.names) > MOST_CLASSES and any(isinstance(entry, float) and entry % 1 > 0 for entry in entries)

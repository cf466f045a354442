"""The counts that the kinds of pairs report."""

from collections.abc import Iterable

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.store.summary import histogram, split_summary
from expgen.support.arrays import Array
from expgen.target import Target


def graph_arrays(shards: Iterable[GraphSet]) -> GraphSet:
    """Return copies of the graph arrays alone, which fit in memory even for very many graphs."""
    nothing, parts = np.zeros((0, 2)), []
    for shard in shards:
        copies = {name: values.copy() for name, values in shard.graph_data.items()}
        parts.append(GraphSet(shard.num_nodes, shard.num_edges, nothing, nothing, {}, copies))
    return GraphSet.joined(parts)


def pair_summary(shards: Iterable[GraphSet], target: Target) -> tuple[Json, dict[str, Array]]:
    """Return the summary of some pairs, and their graph arrays with a row for each pair."""
    whole = graph_arrays(shards)
    columns = {name: values[::2] for name, values in whole.graph_data.items()}
    counts = {"pairs": len(whole) // 2, "pairs_by_level": histogram(columns["level"])}
    return split_summary([whole], target) | counts, columns

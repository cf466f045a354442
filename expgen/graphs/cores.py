"""Finding the cores of pairs from their graphs alone."""

import numpy as np

from expgen.arrays import Array
from expgen.graphs.graph import Graph, subgraph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key, core_masks


def pair_cores(graphs: GraphSet) -> tuple[list[int], Array, list[tuple[Graph, Graph]]]:
    """Each pair's core number, a mask over all nodes, and the distinct cores, up to isomorphism."""
    numbers: dict[tuple[bytes, ...], int] = {}
    ids = []
    cores: list[tuple[Graph, Graph]] = []
    masks: list[Array] = []
    for index in range(0, len(graphs), 2):
        one, other = graphs[index], graphs[index + 1]
        masks += core_masks(one, other)
        core = subgraph(one, masks[-2]), subgraph(other, masks[-1])
        ids.append(numbers.setdefault(tuple(sorted(map(canonical_key, core))), len(numbers)))
        if len(numbers) > len(cores):
            cores.append(core)
    return ids, np.concatenate(masks), cores

"""The labels of links, and the marks of certified nodes, which no graph format holds. They go into a CSV file."""

import numpy as np

from expgen.dataset import Dataset
from expgen.formats.base import Export, Pieces
from expgen.support.arrays import owners


def item_tables(data: Dataset, export: Export) -> Pieces:
    target = data.target
    if not target.certified and target.per != "link":
        return
    file = f"{export.name}.{target.per}s.csv"
    export.warn(f"the format cannot hold which {target.per}s are certified, so they are in {file} with their labels")
    labels = ",".join(target.arrays) if len(target.arrays) > 1 else "label"
    yield file, f"graph,split,{'node' if target.per_node else 'source,target'},{labels},certified\n".encode()
    for chunk in data.chunks():
        graphs = chunk.graphs
        rows = owners(graphs.counts_per(target.per))
        splits = np.empty(len(graphs), object)
        for name, own in chunk.splits.items():
            splits[own] = name
        items = np.arange(len(rows)) - graphs.node_bounds[rows] if target.per_node else graphs.labelled_links.ends
        table = np.column_stack(
            [rows + chunk.start, splits[rows], items, target.labels(graphs).astype(object), target.scored(graphs) * 1]
        )
        yield file, "".join(",".join(map(str, row)) + "\n" for row in table.tolist()).encode()

"""Other people's file formats. A new format is a file in this folder, and an entry below."""

from expgen.formats import (
    adjacency_text,
    dimacs,
    dimacs_graph,
    edge_list,
    graph6,
    graphsat,
    hub,
    libraries,
    matrices,
    smiles,
    tu,
)
from expgen.formats.base import Format

# The first that recognises a file or folder reads it.
FORMATS: dict[str, Format] = {
    entry.name: entry
    for entry in (
        tu.FORMAT,
        graphsat.FORMAT,
        graph6.NPY_FORMAT,
        *hub.FORMATS,
        *libraries.FORMATS,
        smiles.FORMAT,
        dimacs_graph.FORMAT,
        matrices.FORMAT,
        adjacency_text.FORMAT,
        dimacs.FORMAT,
        graph6.FORMAT,
        edge_list.FORMAT,
        edge_list.DIRECTED,
    )
}

import hashlib
import shutil
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np

from expgen import Graph
from expgen.graphs.graph import relabelled
from expgen.store import manifest as manifest_format
from expgen.store import shard as shard_format
from expgen.store.reader import Store


def stored(dataset, split="main"):
    return Store(dataset).splits[split].whole()


def pairs_of(graphs):
    return [(graphs[index], graphs[index + 1]) for index in range(0, len(graphs), 2)]


def copy_of(dataset, tmp_path):
    return Path(shutil.copytree(dataset, tmp_path / "copy"))


def snapshot(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def reseal(root, change):
    manifest = manifest_format.read_manifest(root)
    change(manifest)
    (root / "manifest.json").write_bytes(manifest_format.to_bytes(manifest))


def forge(root, change):
    """Alter the first shard's arrays, and recompute every checksum and the digest."""

    def rewrite(manifest):
        entry = manifest["splits"][0]["shards"][0]
        with np.load(root / entry["file"]) as file:
            arrays = {name: values.astype(np.int32) for name, values in file.items()}
        change(arrays)
        data = shard_format.npz_bytes(arrays)
        (root / entry["file"]).write_bytes(data)
        entry.update(bytes=len(data), sha256=hashlib.sha256(data).hexdigest())
        manifest["digest"] = Store(root, manifest).computed_digest()

    reseal(root, rewrite)


def pigeonhole(holes):
    """DIMACS text that no solver here refutes in reasonable time."""
    clauses = [[holes * pigeon + hole + 1 for hole in range(holes)] for pigeon in range(holes + 1)]
    clauses += [[-p[hole], -q[hole]] for p, q in combinations(clauses, 2) for hole in range(holes)]
    lines = "".join(" ".join(map(str, clause)) + " 0\n" for clause in clauses)
    return f"p cnf {holes * (holes + 1)} {len(clauses)}\n{lines}"


def random_pair(rng, largest):
    """Degree-preserving edits and regular graphs, so that many pairs are hard."""
    size = rng.randint(4, largest)
    if rng.random() < 0.5:
        degree = rng.choice([2, 3]) if size % 2 == 0 else 2
        pair = [nx.random_regular_graph(degree, size, rng.randrange(10**6)) for _ in range(2)]
    else:
        one = nx.gnm_random_graph(size, rng.randint(2, size + 2), rng.randrange(10**6))
        other = one.copy()
        (a, b), (c, d) = rng.sample(list(one.edges), 2)
        if len({a, b, c, d}) == 4 and not one.has_edge(a, c) and not one.has_edge(b, d):
            other.remove_edges_from([(a, b), (c, d)])
            other.add_edges_from([(a, c), (b, d)])
        pair = [one, other]
    colour_values = rng.choice([1, 1, 2, 3])
    colours = {node: rng.randrange(colour_values) for node in range(size)}
    for graph in pair:
        nx.set_node_attributes(graph, colours, "colour")
    return [shuffled(Graph.from_networkx(graph), rng) for graph in pair]


def shuffled(graph, rng):
    return relabelled(graph, np.array(rng.sample(range(graph.num_nodes), graph.num_nodes)))


def witnesses():
    """For each step: the number of nodes, the profile and the base."""
    lines = (Path(__file__).parent / "inputs" / "ladder-witnesses.tsv").read_text().splitlines()[1:]
    rows = (line.split("\t") for line in lines)
    return {
        step: (int(nodes), profile.split(), nx.Graph(tuple(map(int, edge.split("-"))) for edge in edges.split()))
        for step, nodes, profile, edges in rows
    }


def assign(name, rows, value):
    return lambda arrays: arrays[name].__setitem__(rows, value(arrays[name][rows]))


def repeat_first_item(arrays, per_item=2):
    """Overwrite the shard with copies of its first item."""
    copies = len(arrays["num_nodes"]) // per_item
    lengths = {len(arrays["node_type"]): arrays["num_nodes"][:per_item].sum(), len(arrays["num_nodes"]): per_item}
    edges = arrays["edges"][: arrays["num_edges"][:per_item].sum()]
    for name, values in arrays.items():
        arrays[name] = np.concatenate([edges if name == "edges" else values[: lengths[len(values)]]] * copies)


SECRET = 161803398874989484820458683436563811772
"""A seed that is too large to guess, as a blind split needs."""

"""Make expgen/tasks/known_graphs/small_graphs.npz with nauty's geng: python tools/small_graphs.py [PATH TO geng]"""

import subprocess
import sys

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.tasks.known_graphs.pools import ALL_NODES, LISTS_FILE, SHARED_NODES, list_name
from expgen.wl.refinement import class_hashes, class_keys

BLOCK = 50_000


def bits_of(geng, nodes, edges):
    """[graph, pair of nodes], with the pairs in the order of their lower end. graph6 orders them by the higher end."""
    text = subprocess.run([geng, "-q", str(nodes), f"{edges}:{edges}"], capture_output=True, check=True).stdout
    digits = np.frombuffer(text, np.uint8).reshape(text.count(b"\n"), -1)[:, 1:-1] - 63
    low, high = np.triu_indices(nodes, 1)
    return np.unpackbits(digits[..., None], axis=2)[..., 2:].reshape(len(digits), -1)[:, high * (high - 1) // 2 + low]


def graphs_of(bits, nodes):
    edges = np.column_stack(np.triu_indices(nodes, 1))[bits.nonzero()[1]]
    return GraphSet(
        np.full(len(bits), nodes), bits.sum(1, dtype=np.int64), edges, np.zeros(nodes * len(bits), np.int64)
    )


def repeated(keys):
    _, picks, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[picks] > 1


def shared(bits, nodes):
    """Hashes pick the candidates, a block at a time, and the exact classes decide."""
    hashes = [class_hashes(graphs_of(bits[start : start + BLOCK], nodes)) for start in range(0, len(bits), BLOCK)]
    bits = bits[repeated(np.concatenate(hashes))]
    return bits[repeated(class_keys(graphs_of(bits, nodes)))] if len(bits) else bits


def packed(bits):
    """Gaps between sorted numbers are small, and their bytes compress best when like bytes lie together."""
    codes = np.sort(bits.astype(np.uint64) @ (np.uint64(1) << np.arange(bits.shape[1], dtype=np.uint64)))
    return np.diff(codes, prepend=np.uint64(0)).astype("<u8").view(np.uint8).reshape(-1, 8).T.copy()


def main(geng="geng"):
    lists = {}
    for nodes in range(2, SHARED_NODES + 1):
        # 1-WL sees the number of edges, and treats a graph and its complement alike.
        most = nodes * (nodes - 1) // 2
        sparse = [bits_of(geng, nodes, edges) for edges in range(most // 2 + 1)]
        kinds = {True: [shared(bits, nodes) for bits in sparse]} | ({False: sparse} if nodes <= ALL_NODES else {})
        for is_shared, parts in kinds.items():
            bits = np.concatenate([*parts, *(1 - part for part in parts[: (most + 1) // 2])])
            lists[list_name(nodes, is_shared)] = packed(bits)
            print(list_name(nodes, is_shared), len(bits), flush=True)
    np.savez_compressed(LISTS_FILE, **lists)


if __name__ == "__main__":
    main(*sys.argv[1:])

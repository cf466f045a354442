"""A new kind of dataset: random trees, in which each node is labelled by whether it is a centre."""

import networkx as nx

from expgen.tasks import Label, Proposer, Task, make


def random_tree(rng, index):
    return nx.Graph((node, rng.below(node)) for node in range(1, 16))


def is_centre(graph):
    centres = nx.center(graph)
    return {node: node in centres for node in graph}


CENTRES = Task(
    name="tree-centres",
    description="Find the centres of a tree.",
    proposers=[Proposer(random_tree, splits=("train", "valid", "test"), items=50)],
    label=Label(is_centre, per="node"),
)

if __name__ == "__main__":
    print(make(CENTRES, "data/tree-centres").digest)

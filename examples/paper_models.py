"""Two models for a table: expgen evaluate --model examples/paper_models.py:gin_with_walks --model ... --quick"""

from torch_geometric.nn import GIN
from torch_geometric.transforms import AddRandomWalkPE


def gin(in_channels, out_channels):
    """It gives a row for each node. Where a graph needs one row, expgen sums them."""
    return GIN(in_channels, hidden_channels=32, num_layers=4, out_channels=out_channels, norm="batch_norm")


def gin_with_walks(in_channels, out_channels):
    return gin(in_channels, out_channels)


gin_with_walks.pre_transform = AddRandomWalkPE(12, attr_name=None)  # appended to x

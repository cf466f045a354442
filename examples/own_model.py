"""A model to place: expgen place examples/own_model.py:build --transform examples/own_model.py:transform"""

import torch
from torch_geometric.nn import GIN, global_add_pool
from torch_geometric.transforms import AddRandomWalkPE

from expgen.pyg import place

transform = AddRandomWalkPE(12, "pe")


class GinWithWalks(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gin = GIN(in_channels=-1, hidden_channels=32, num_layers=4, out_channels=2)

    def forward(self, batch):
        x = torch.cat([batch.x, batch.pe], dim=1)
        return global_add_pool(self.gin(x, batch.edge_index), batch.batch)  # one row for each graph


def build():
    return GinWithWalks()


if __name__ == "__main__":
    print(place(build, transform))

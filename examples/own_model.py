"""Place your own model on the WL ladder, without training it."""

import torch
from torch_geometric.nn import GIN, global_add_pool

from expgen.pyg import ExpDataset, probe


class MyModel(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gin = GIN(in_channels=2, hidden_channels=32, num_layers=4)

    def forward(self, batch):
        return global_add_pool(self.gin(batch.x, batch.edge_index), batch.batch)  # one row per graph


if __name__ == "__main__":
    torch.manual_seed(0)
    dataset = ExpDataset("data/small-cexp", pairs=20, corrupt=0.5)
    print(probe(MyModel(), dataset))

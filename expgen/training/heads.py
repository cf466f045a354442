"""The heads that training adds to a model that gives a row for each graph, node or link.

The heads see nothing but those rows, so they cannot lift a model above its test.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn

ROW_WIDTH = 32
"""The `out_channels` of a model under a head."""

HIDDEN = 64
_SCALE_GAIN = 10  # at the usual learning rates, two plain weights would take too many steps to give sure logits


class LinkHead(nn.Module):
    """Gives class scores for each link, from the rows of its two ends. Their order counts only if it is `ordered`."""

    def __init__(self, width: int, classes: int, ordered: bool) -> None:
        super().__init__()
        self.ordered = ordered
        self.scores = nn.Sequential(nn.Linear((2 + ordered) * width, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, classes))

    def forward(self, rows: Tensor, items: list[Any], sizes: Sequence[int]) -> list[Tensor]:
        firsts = accumulate(sizes, initial=0)
        links = torch.cat([item.edge_label_index + first for item, first in zip(items, firsts, strict=False)], dim=1)
        one, other = rows[links.to(rows.device)]
        ends = [one, other] if self.ordered else [one + other]
        return [self.scores(torch.cat([*ends, one * other], dim=1))]


class ScaleHead(nn.Module):
    """Makes a logit of a single score that never changes its sign, such as a dot product or a distance."""

    def __init__(self) -> None:
        super().__init__()
        # The scale starts at 0, so that its first step already has the right sign.
        self.scale = nn.Parameter(torch.zeros(()))
        self.offset = nn.Parameter(torch.zeros(()))

    def forward(self, rows: Tensor, items: list[Any], sizes: Sequence[int]) -> list[Tensor]:
        return [_SCALE_GAIN * (self.scale * rows + self.offset)]

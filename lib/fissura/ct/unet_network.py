"""The 3D U-Net of three levels, with dropout at the bottleneck."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from fissura.ct.grey import MATERIAL, SPREAD

STRIDE = 4
DROPOUT = 0.5
GREY_UNIT = 4 * SPREAD  # brings the grey values to about -2 to 1


def _convolutions(given: int, out: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for channels in (given, out):
        layers += [nn.Conv3d(channels, out, 3, padding=1), nn.BatchNorm3d(out), nn.ReLU(True)]
    return nn.Sequential(*layers)


class Network(nn.Module):
    """Grey values (N, 1, D, H, W) to the logits of crack; D, H and W divide by STRIDE."""

    def __init__(self, filters: int) -> None:
        super().__init__()
        widths = [filters, 2 * filters, 4 * filters]
        self.encoder = nn.ModuleList(_convolutions(*pair) for pair in pairwise([1, *widths]))
        self.dropout = nn.Dropout(DROPOUT)
        self.up = nn.ModuleList(nn.ConvTranspose3d(2 * n, n, 2, 2) for n in widths[1::-1])
        self.decoder = nn.ModuleList(_convolutions(2 * n, n) for n in widths[1::-1])
        self.head = nn.Conv3d(filters, 1, 1)

    def forward(self, grey: Tensor) -> Tensor:
        skips = [self.encoder[0]((grey - MATERIAL) / GREY_UNIT)]
        for level in self.encoder[1:]:
            skips.append(level(functional.max_pool3d(skips[-1], 2)))
        x = self.dropout(skips.pop())
        for up, level in zip(self.up, self.decoder, strict=True):
            x = level(torch.cat([up(x), skips.pop()], 1))
        return self.head(x)

    def fused(self) -> "Network":
        """Fold each normalisation into its convolution, in place, for inference."""
        for level in self.eval().modules():
            if isinstance(level, nn.Sequential):
                layers: list[Any] = list(level)
                for i in (0, 3):
                    level[i], level[i + 1] = fuse_conv_bn_eval(*layers[i : i + 2]), nn.Identity()
        return self

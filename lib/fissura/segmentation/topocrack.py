"""TopoCrack: TernausNet, a U-Net on VGG11, regresses each pixel's distance to the nearest crack."""

from itertools import pairwise

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from fissura.classes import CLASSES, CRACK
from fissura.segmentation.dataset import Sample, plain_labels
from fissura.segmentation.interface import tiled
from fissura.segmentation.topo_loss import topo_loss
from fissura.segmentation.trainable import Trainable

FILTERS = {"published": 32, "narrow": 4}
VGG11 = ((2,), (4,), (8, 8), (16, 16), (16, 16))  # each level's channels, in filters
DECODER = ((16, 16, 8), (24, 16, 8), (24, 16, 4), (12, 8, 2), (6, 4, 1))  # in, middle, out
TRUNCATION_PX = 20
CRACK_PX = 3  # at this predicted distance, a crack is as likely as not
TOPO_WEIGHT = 0.5
STRIDE, TILE_PX, MARGIN_PX = 32, 1024, 64


def _convolutions(*channels: int) -> list[nn.Module]:
    pairs = pairwise(channels)
    return [part for pair in pairs for part in (nn.Conv2d(*pair, 3, padding=1), nn.ReLU(True))]


def truncated_distances(crack: NDArray) -> NDArray:
    distances = cv2.distanceTransform((~crack).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.minimum(distances, TRUNCATION_PX)


class TopoCrack(Trainable):
    """Normalised RGB (N, 3, H, W) to distances (N, H, W) in pixels; H and W divide by STRIDE."""

    finds = (CLASSES[CRACK],)
    first_crops = ((8, 192),)

    def __init__(self, size: str) -> None:
        super().__init__()
        f = FILTERS[size]
        givens = [3, *(f * level[-1] for level in VGG11[:-1])]
        self.encoder = nn.ModuleList(
            nn.Sequential(*_convolutions(given, *(f * n for n in level)))
            for given, level in zip(givens, VGG11, strict=True)
        )
        self.decoder = nn.ModuleList(
            nn.Sequential(
                *_convolutions(f * given, f * middle),
                nn.ConvTranspose2d(f * middle, f * out, 3, 2, 1, 1),
                nn.ReLU(True),
            )
            for given, middle, out in DECODER
        )
        self.last, self.head = nn.Sequential(*_convolutions(3 * f, f)), nn.Conv2d(f, 1, 1)
        for layer in self.modules():  # without normalisation, a default start would fade out
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d) and layer is not self.head:
                nn.init.kaiming_normal_(layer.weight)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for level in self.encoder:
            skips.append(level(x))
            x = functional.max_pool2d(skips[-1], 2)
        for level in self.decoder:
            x = torch.cat([level(x), skips.pop()], 1)
        return TRUNCATION_PX * (1 + self.head(self.last(x))[:, 0].float())

    def loss(self, batches: list[Sample]) -> Tensor:
        (batch,) = batches
        predicted = self.outputs(batch.pixels)
        crack = plain_labels(batch.allowed) == CRACK
        true = predicted.new_tensor(np.stack(list(map(truncated_distances, crack))))
        unknown = torch.from_numpy((batch.allowed & 1 << CRACK > 0) & ~crack).to(true.device)
        predicted = torch.where(unknown, true, predicted)
        both = functional.mse_loss(predicted, true) + TOPO_WEIGHT * topo_loss(predicted, true)
        return both / TRUNCATION_PX

    @torch.inference_mode()
    def predict(self, pixels: NDArray) -> NDArray:
        def chances(tile: NDArray) -> NDArray:
            distances = self(self.normalised(tile[None]))[0].cpu().numpy()
            sound = np.clip(distances / (2 * CRACK_PX), 0, 1)
            return np.stack([sound, 1 - sound, 0 * sound, 0 * sound])

        return tiled(chances, pixels, (TILE_PX, TILE_PX), MARGIN_PX, (STRIDE, STRIDE))

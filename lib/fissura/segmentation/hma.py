"""DetectionHMA: HRNet with object-contextual representations, under attention across scales."""

import math

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from fissura.classes import BACKGROUND, CLASSES
from fissura.segmentation.dataset import Sample, plain_labels
from fissura.segmentation.hrnet import HRNet, Widths, resized
from fissura.segmentation.interface import tiled
from fissura.segmentation.rmi_loss import entropy, one_hot, rmi_loss
from fissura.segmentation.trainable import Conv, Trainable

# The backbone, and the channels of the pixels' representations. The published one is HRNet-W48.
SIZES = {
    "published": (Widths(64, 48, 4, (1, 4, 3)), 512),
    "narrow": (Widths(16, 8, 1, (1, 1, 1)), 32),
}
TRAINING_SCALES, SCALES = (1, 0.5), (1, 0.5, 0.25)
REGIONS_WEIGHT = 0.4
FIRST_LOGIT = 3.0  # damage is rare, and a short training should not be spent on learning that
STRIDE, TILE_PX, MARGIN_PX = 128, 1280, 128


class ObjectContext(nn.Module):
    """Adds to each pixel the representations of the classes' regions that it is like."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        keys = channels // 2
        self.query, self.key = (
            nn.Sequential(Conv(channels, keys, 1), Conv(keys, keys, 1)) for _ in range(2)
        )
        self.value, self.widen = Conv(channels, keys, 1), Conv(keys, channels, 1)
        self.out = nn.Sequential(Conv(2 * channels, channels, 1), nn.Dropout2d(0.05))

    def forward(self, pixels: Tensor, regions: Tensor) -> Tensor:
        objects = (pixels.flatten(2) @ regions.flatten(2).softmax(2).mT)[..., None]
        query, key, value = self.query(pixels), self.key(objects), self.value(objects)
        likeness = (query.flatten(2).mT @ key[..., 0] / math.sqrt(key.shape[1])).softmax(2)
        context = (likeness @ value[..., 0].mT).mT.view(query.shape)
        return self.out(torch.cat([self.widen(context), pixels], 1))


def hierarchy(maps: list[Tensor], attentions: list[Tensor]) -> Tensor:
    """From the finest scale on, each coarser one takes the share that its attention claims."""
    joint = maps[0]
    for coarse, attention in zip(maps[1:], attentions[1:], strict=True):
        joint = resized(attention * coarse, joint) + (1 - resized(attention, joint)) * joint
    return joint


class Hma(Trainable):
    """Normalised RGB (N, 3, H, W) to logits (N, 2 x classes, H, W): final, then of the regions."""

    def __init__(self, size: str) -> None:
        super().__init__()
        widths, middle = SIZES[size]
        self.backbone = HRNet(widths)
        given = self.backbone.channels
        heads = [nn.Conv2d(channels, len(CLASSES), 1) for channels in (given, middle)]
        self.regions, self.head = nn.Sequential(Conv(given, given, 1), heads[0]), heads[1]
        self.pixels, self.context = Conv(given, middle, 3), ObjectContext(middle)
        self.attention = nn.Sequential(
            Conv(middle, middle // 2, 3),
            Conv(middle // 2, middle // 2, 3),
            nn.Conv2d(middle // 2, 1, 1, bias=False),
            nn.Sigmoid(),
        )
        for head in heads:
            signs = torch.where(torch.arange(len(CLASSES)) == BACKGROUND, 1, -1)
            head.bias = nn.Parameter(FIRST_LOGIT * signs)

    def forward(self, x: Tensor) -> Tensor:
        maps, attentions = [], []
        for scale in TRAINING_SCALES if self.training else SCALES:
            features = self.backbone(functional.avg_pool2d(x, round(1 / scale)))
            regions = self.regions(features)
            features = self.context(self.pixels(features), regions)
            maps.append(torch.cat([self.head(features), regions], 1).float())
            attentions.append(self.attention(features).float())
        return resized(hierarchy(maps, attentions).contiguous(), x)

    def loss(self, batches: list[Sample]) -> Tensor:
        (batch,) = batches
        logits, regions = self.outputs(batch.pixels).chunk(2, 1)
        truth = one_hot(torch.from_numpy(plain_labels(batch.allowed)).to(logits.device))
        return rmi_loss(logits, *truth) + REGIONS_WEIGHT * entropy(regions, *truth)

    @torch.inference_mode()
    def predict(self, pixels: NDArray) -> NDArray:
        def chances(tile: NDArray) -> NDArray:
            each = self(self.normalised(tile[None]))[0, : len(CLASSES)].sigmoid() + 1e-6
            return (each / each.sum(0)).cpu().numpy()

        return tiled(chances, pixels, (TILE_PX, TILE_PX), MARGIN_PX, (STRIDE, STRIDE))

"""What a network must offer to be trained and stored, and the layers that all of them share."""

from abc import ABC, abstractmethod
from typing import Self

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from fissura.classes import DAMAGE
from fissura.device import best_device
from fissura.segmentation.dataset import Sample
from fissura.segmentation.interface import IMAGENET_DEVIATION, IMAGENET_MEAN


class Conv(nn.Module):
    """Convolution, batch normalisation and an optional ReLU."""

    def __init__(
        self, given: int, out: int, size: int, stride: int = 1, groups: int = 1, relu: bool = True
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(given, out, size, stride, size // 2, groups=groups, bias=False)
        self.bn: nn.Module = nn.BatchNorm2d(out)
        self.relu = relu

    def forward(self, x: Tensor) -> Tensor:
        if x.requires_grad and self.conv.kernel_size[0] > 3:
            # In bfloat16, a CPU would spend a third of a step on these few gradients.
            with torch.autocast("cpu", enabled=False):
                x = self.bn(self.conv(x.float()).to(x.dtype))
        else:
            x = self.bn(self.conv(x))
        return x.relu_() if self.relu else x


class Trainable(nn.Module, ABC):
    finds: tuple[str, ...] = DAMAGE
    # A step's crops, as (count, size): while the normalisation is learnt, and once it is fixed.
    first_crops: tuple[tuple[int, int], ...] = ((8, 256),)
    later_crops: tuple[tuple[int, int], ...] = ()

    @abstractmethod
    def loss(self, batches: list[Sample]) -> Tensor:
        """For crops that are stacked along a first axis."""

    @abstractmethod
    def predict(self, pixels: NDArray) -> NDArray:
        """8-bit (classes, H, W) for a photo of any size, from a network that is `ready`."""

    def ready(self) -> Self:
        """Prepare for inference, in place, with each normalisation folded into its convolution."""
        for layer in self.eval().modules():
            if isinstance(layer, Conv) and isinstance(layer.bn, nn.BatchNorm2d):
                layer.conv, layer.bn = fuse_conv_bn_eval(layer.conv, layer.bn), nn.Identity()
        return self.to(*best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    def normalised(self, pixels: NDArray) -> Tensor:
        """8-bit RGB (N, H, W, 3) as the network's input, with channels last in memory."""
        weight = next(self.parameters())
        mean, deviation = (
            torch.tensor(values, device=weight.device).repeat(pixels.shape[2])
            for values in (IMAGENET_MEAN, IMAGENET_DEVIATION)
        )
        rows = torch.from_numpy(pixels).to(weight.device).flatten(2)
        rows = (rows - mean).div_(deviation)  # whole rows vectorise; triples do not
        return rows.to(weight.dtype).view(pixels.shape).permute(0, 3, 1, 2)

    def outputs(self, pixels: NDArray) -> Tensor:
        """For training, at the device's best precision."""
        device, dtype = best_device()
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            return self(self.normalised(pixels))

"""The default network: a MobileNetV4 encoder under a light feature-pyramid decoder.

The encoder's layers are named after the published ImageNet weights that training starts from.
"""

from collections import OrderedDict

from torch import Tensor, nn
from torch.nn import functional

from fissura.classes import CLASSES
from fissura.segmentation.trainable import Conv, Trainable

STRIDE, CONTEXT_STRIDE = 32, 8
REACH_PX = 16  # of everything but the context

# Per block: channels out, channels inside, first and middle depthwise kernels (0: none).
STAGE_16 = [(96, 192, 5, 5), *[(96, 192, 0, 3)] * 4, (96, 384, 3, 0)]
STAGE_32 = [(128, 576, 3, 3), (128, 512, 5, 5), (128, 512, 0, 5), (128, 384, 0, 5)]


class Bottleneck(nn.Sequential):
    """MobileNetV4's universal inverted bottleneck."""

    def __init__(self, given: int, out: int, inside: int, first: int, middle: int, stride: int):
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        if first:
            layers["dw_start"] = Conv(given, given, first, groups=given, relu=False)
        layers["pw_exp"] = Conv(given, inside, 1)
        if middle:
            layers["dw_mid"] = Conv(inside, inside, middle, stride, groups=inside)
        layers["pw_proj"] = Conv(inside, out, 1, relu=False)
        super().__init__(layers)
        self.residual = stride == 1

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = super().forward(x)
        return x + y if self.residual else y


def _stage(given: int, blocks: list[tuple[int, int, int, int]]) -> nn.Sequential:
    first, *rest = blocks
    return nn.Sequential(Bottleneck(given, *first, 2), *(Bottleneck(b[0], *b, 1) for b in rest))


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)


class Network(Trainable):
    """Normalised RGB (N, 3, H, W) to class logits (N, 4, H, W); H and W divide by STRIDE."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = Conv(3, 32, 3, 2)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(Conv(32, 32, 3, 2), Conv(32, 32, 1)),
                nn.Sequential(Conv(32, 96, 3, 2), Conv(96, 64, 1)),
                _stage(64, STAGE_16),
                _stage(96, STAGE_32),
            ]
        )
        self.up_32 = Conv(128, 96, 3)
        self.up_16 = Conv(96, 64, 3)
        self.up_8 = Conv(64, 32, 3)
        self.up_4 = Conv(32, 32, 3)
        # Each half-resolution cell predicts its four pixels, so no layer runs at full resolution.
        self.head = nn.Conv2d(32, 4 * len(CLASSES), 3, padding=1)

    def encode(self, x: Tensor) -> Tensor:
        """Features at an eighth of the resolution; each sees at most REACH_PX round it."""
        return self.blocks[1](self.details(x)[1])

    def details(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Features at a half and a quarter of the resolution."""
        half = self.stem(x)
        return half, self.blocks[0](half)

    def context(self, eighth: Tensor) -> Tensor:
        """The only part that sees far, and cheap enough to run on a whole photo."""
        sixteenth = self.blocks[2](eighth)
        x = _doubled(self.up_32(self.blocks[3](sixteenth))).add_(sixteenth)
        return self.up_8(_doubled(self.up_16(x)).add_(eighth))

    def decode(self, half: Tensor, quarter: Tensor, context: Tensor) -> Tensor:
        x = _doubled(self.up_4(_doubled(context).add_(quarter))).add_(half)
        return functional.pixel_shuffle(self.head(x), 2)

    def forward(self, x: Tensor) -> Tensor:
        half, quarter = self.details(x)
        return self.decode(half, quarter, self.context(self.blocks[1](quarter)))

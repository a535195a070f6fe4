"""HRNet: four branches, at 1/4 to 1/32 of the resolution, that exchange features."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from fissura.segmentation.trainable import Conv


@dataclass(frozen=True)
class Widths:
    stem: int
    finest: int  # each further branch has twice the channels
    blocks: int
    exchanges: tuple[int, int, int]  # in the stages of two, three and four branches


def resized(x: Tensor, like: Tensor) -> Tensor:
    if x.shape[2:] == like.shape[2:]:
        return x
    return functional.interpolate(x, like.shape[2:], mode="bilinear")


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.layers, self.shortcut = nn.Sequential(*layers), shortcut or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.layers(x) + self.shortcut(x)).relu_()


def _bottleneck(given: int, inside: int) -> Residual:
    out = 4 * inside
    layers = Conv(given, inside, 1), Conv(inside, inside, 3), Conv(inside, out, 1, relu=False)
    return Residual(*layers, shortcut=None if given == out else Conv(given, out, 1, relu=False))


class Exchange(nn.Module):
    """Residual blocks on each branch; then each becomes the sum of all, at its own resolution."""

    def __init__(self, channels: list[int], blocks: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(
                *(Residual(Conv(n, n, 3), Conv(n, n, 3, relu=False)) for _ in range(blocks))
            )
            for n in channels
        )

        def path(source: int, target: int) -> nn.Module:
            given, out = channels[source], channels[target]
            if source >= target:
                return Conv(given, out, 1, relu=False) if source > target else nn.Identity()
            steps = (Conv(given, given, 3, 2) for _ in range(target - source - 1))
            return nn.Sequential(*steps, Conv(given, out, 3, 2, relu=False))

        count = range(len(channels))
        self.paths = nn.ModuleList(path(source, target) for target in count for source in count)

    def forward(self, xs: list[Tensor]) -> list[Tensor]:
        xs = [branch(x) for branch, x in zip(self.branches, xs, strict=True)]
        paths = iter(self.paths)
        sums = (sum(resized(next(paths)(x), target) for x in xs) for target in xs)
        return [torch.as_tensor(each).relu() for each in sums]


class HRNet(nn.Module):
    """Normalised RGB to all branches' features, at a quarter of the resolution."""

    def __init__(self, widths: Widths) -> None:
        super().__init__()
        stem, channels = widths.stem, [widths.finest * 2**n for n in range(4)]
        self.channels = sum(channels)
        first = (_bottleneck(4 * stem if n else stem, stem) for n in range(widths.blocks))
        self.stem = nn.Sequential(Conv(3, stem, 3, 2), Conv(stem, stem, 3, 2), *first)
        self.finest = Conv(4 * stem, channels[0], 3)
        givens = 4 * stem, *channels[1:3]
        self.new = nn.ModuleList(
            Conv(a, b, 3, 2) for a, b in zip(givens, channels[1:], strict=True)
        )
        self.stages = nn.ModuleList(
            nn.Sequential(*(Exchange(channels[:count], widths.blocks) for _ in range(exchanges)))
            for count, exchanges in enumerate(widths.exchanges, 2)
        )

    def forward(self, x: Tensor) -> Tensor:
        xs = [self.finest(x := self.stem(x))]
        for new, stage in zip(self.new, self.stages, strict=True):
            *_, x = xs = stage([*xs, new(x)])
        return torch.cat([resized(x, xs[0]) for x in xs], 1)

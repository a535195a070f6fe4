"""The default image model beside one pass of a network of nnU-Net's 2D shape."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import cv2
import torch
from torch import Tensor, nn

from figures import run_project
from fissura.formats.images import write_jpeg
from fissura.synthetic.pier import pier
from timing import SEED, Row, timed

FEATURES = (32, 64, 128, 256, 512, 512, 512, 512)
PEER_PATCHES, PATCH_PX = 8, 512
IN_A_PROCESS = """
import sys, time
from pathlib import Path
from fissura.formats.images import read_photo
from fissura.segmentation import DEFAULT_WEIGHTS
from fissura.segmentation.segmenters import opened
pixels = read_photo(Path(sys.argv[1]))
with opened(DEFAULT_WEIGHTS, photos=1) as segmenter:
    start = time.perf_counter()
    segmenter(pixels)
print(time.perf_counter() - start)
print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def _stage(given: int, out: int, stride: int = 1) -> nn.Module:
    layers: list[nn.Module] = []
    for channels, step in ((given, stride), (out, 1)):
        layers += [nn.Conv2d(channels, out, 3, step, 1), nn.InstanceNorm2d(out, affine=True)]
        layers.append(nn.LeakyReLU(inplace=True))
    return nn.Sequential(*layers)


class Peer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        pairs = list(pairwise(FEATURES))
        self.down = nn.ModuleList([_stage(3, FEATURES[0]), *(_stage(*pair, 2) for pair in pairs)])
        self.up = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, 2) for a, b in pairs[::-1])
        self.decoder = nn.ModuleList(_stage(2 * a, a) for a, _ in pairs[::-1])
        self.head = nn.Conv2d(FEATURES[0], 4, 1)

    def forward(self, x: Tensor) -> Tensor:
        *skips, x = [x := stage(x) for stage in self.down]
        for up, stage in zip(self.up, self.decoder, strict=True):
            x = stage(torch.cat([up(x), skips.pop()], 1))
        return self.head(x)


def image_model(scratch: Path) -> Iterator[Row]:
    torch.set_num_threads(os.cpu_count() or 1)
    with torch.inference_mode():
        patch = torch.randn(1, 3, PATCH_PX, PATCH_PX)
        per_pixel = timed(Peer().eval(), patch, repeats=PEER_PATCHES)[0] / PATCH_PX**2
    peer, texture = (
        "nnU-Net's 2D shape, one pass, scaled from its patches",
        pier(SEED).texture,
    )
    without_bfloat16 = "import torch; torch.cpu._is_avx512_bf16_supported = lambda: False"
    for size, first in (((1632, 1224), ""), ((6000, 4000), ""), ((6000, 4000), without_bfloat16)):
        write_jpeg(photo := scratch / "a.jpg", cv2.resize(texture, size), 92)
        reply = subprocess.check_output([sys.executable, "-c", first + IN_A_PROCESS, photo])
        seconds, kilobytes = map(float, reply.split())
        work = f"Default model, {size[0] * size[1] / 1e6:.0f} MP{', in float32' if first else ''}"
        yield work, peer, per_pixel * size[0] * size[1], seconds, f"{kilobytes / 1e6:.1f} GB"
    for number in range(8):
        write_jpeg(scratch / f"photos/{number}.jpg", cv2.resize(texture[number:], (6000, 4000)), 92)
    config = {"surveys": {"a": {"photos": str(scratch / "photos")}}}
    seconds, run = timed(partial(run_project, scratch / "run", config, "labels"))
    run.check_returncode()
    yield "`snakemake labels`, 8 photos of 24 MP", peer, per_pixel * 8 * 24e6, seconds, ""

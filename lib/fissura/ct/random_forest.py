"""The random forest's vote. The response is the share of the trees that say crack."""

import math
from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np
from numpy.typing import NDArray

from fissura.ct.blocks import trimmed
from fissura.ct.detector import Detector
from fissura.ct.features import COUNT, HALO, features
from fissura.ct.weights import read_weights, unfit
from fissura.scan_config import RandomForest

TILE = (32, 64, 128)
# With `skip`, a voxel is dropped once the first trees all say no, and would do so this rarely for a
# voxel on the threshold.
MISS_CHANCE = 0.05


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees. A node's left child follows it; a leaf's `right` is 0."""

    roots: NDArray  # int32
    right: NDArray  # int32
    feature: NDArray  # uint8
    split: NDArray  # float32: the greatest value that goes left, or a leaf's vote


def load_forest(path: Path) -> Forest:
    """The walk checks no bounds, so every index is checked here."""
    held = read_weights(path, "random_forest")
    kinds = {"roots": "int32", "right": "int32", "feature": "uint8", "split": "float32"}
    if {name: (a.dtype.name, a.ndim) for name, a in held.items()} != {
        name: (kind, 1) for name, kind in kinds.items()
    }:
        raise unfit(path, "random_forest")
    forest, nodes = Forest(**held), len(held["right"])
    forward = (forest.right == 0) | ((forest.right > np.arange(nodes)) & (forest.right < nodes))
    if not (
        len(forest.feature) == len(forest.split) == nodes
        and len(forest.roots)
        and forward.all()
        and (forest.feature < COUNT).all()
        and ((forest.roots >= 0) & (forest.roots < nodes)).all()
    ):
        raise unfit(path, "random_forest")
    return forest


@numba.njit(cache=True, nogil=True)
def _add_votes(
    bank: NDArray,
    voxels: NDArray,
    roots: NDArray,
    right: NDArray,
    feature: NDArray,
    split: NDArray,
    votes: NDArray,
) -> None:
    for start in range(0, len(voxels), 256):  # few enough for their features to stay in the cache
        for root in roots:
            for i in range(start, min(start + 256, len(voxels))):
                node, voxel = np.uint32(root), np.uint64(voxels[i])
                while right[node]:
                    left = bank[feature[node], voxel] <= split[node]
                    node = np.uint32(node + 1 if left else right[node])
                votes[voxel] += split[node]


def vote(forest: Forest, bank: NDArray, count: int, first: int) -> NDArray:
    """For the bank's first `count` voxels; zero where the `first` trees all say no."""
    votes = np.zeros(count, np.float32)
    nodes = forest.right, forest.feature, forest.split
    _add_votes(bank, np.arange(count), forest.roots[:first], *nodes, votes)
    _add_votes(bank, np.flatnonzero(votes), forest.roots[first:], *nodes, votes)
    return votes.astype(float) / len(forest.roots)


def detector(p: RandomForest, weights: Path) -> Detector:
    forest = load_forest(weights)
    first = len(forest.roots)
    if p.skip:
        first = math.ceil(math.log(MISS_CHANCE) / math.log(1 - min(p.threshold, 0.6)))

    def respond(grey: NDArray) -> NDArray:
        own = trimmed(grey, HALO)
        return vote(forest, features(grey), own.size, first).reshape(own.shape)

    return Detector(respond, p.threshold, HALO, TILE)

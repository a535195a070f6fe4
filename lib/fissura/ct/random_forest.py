"""The random forest's vote. The response is the share of the trees that say crack."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from fissura.ct.blocks import trimmed
from fissura.ct.detector import Detector
from fissura.ct.features import COUNT, HALO, features
from fissura.ct.weights import read_weights, unfit
from fissura.scan_config import RandomForest

TILE = (32, 64, 128)
# With `skip`, trees vote in rounds. A voxel drops out once one on the threshold would have as few
# votes this rarely.
ROUNDS, MISS_CHANCE = (5, 10, 20, 40), 0.04
BATCH = 1024  # voxels whose features stay in the cache beside a tree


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
    """A batch descends a tree level by level, so that no walk waits on a branch or on memory."""
    held = np.empty((BATCH, len(bank)), np.float32)
    walking, at = np.empty(BATCH, np.uint32), np.empty(BATCH, np.uint32)
    for start in range(0, len(voxels), BATCH):
        batch = voxels[start : start + BATCH]
        for row in range(len(bank)):
            for i in range(len(batch)):
                held[i, row] = bank[row, np.uint64(batch[i])]
        for root in roots:
            for i in range(len(batch)):
                walking[i], at[i] = i, root
            count = len(batch) if right[root] else 0
            while count:
                left = np.uint64(0)
                for k in range(count):
                    i = walking[k]
                    node = at[i]
                    goes_right = np.uint32(held[i, feature[node]] > split[node])
                    at[i] = node = np.uint32(node + 1 + goes_right * (right[node] - node - 1))
                    walking[left] = i
                    left += np.uint64(right[node] != 0)
                count = int(np.int64(left))
            for i in range(len(batch)):
                votes[np.uint64(batch[i])] += split[at[i]]


def vote(forest: Forest, bank: NDArray, count: int, threshold: float = 0) -> NDArray:
    """For the bank's first `count` voxels. It is exact where it nears the `threshold`."""
    votes, voxels, trees = np.zeros(count, np.float32), np.arange(count), len(forest.roots)
    nodes = forest.right, forest.feature, forest.split
    for first, last in pairwise([0, *(n for n in ROUNDS if n < trees), trees]):
        _add_votes(bank, voxels, forest.roots[first:last], *nodes, votes)
        chances = bdtr(np.arange(last + 1), last, threshold)
        voxels = voxels[votes[voxels] >= np.searchsorted(chances, MISS_CHANCE)]
    return votes.astype(float) / trees


def detector(p: RandomForest, weights: Path) -> Detector:
    forest = load_forest(weights)

    def respond(grey: NDArray) -> NDArray:
        own = trimmed(grey, HALO)
        return vote(forest, features(grey), own.size, p.skip * p.threshold).reshape(own.shape)

    return Detector(respond, p.threshold, HALO, TILE)

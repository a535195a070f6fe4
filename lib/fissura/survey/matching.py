"""Which photos overlap, and which of their features correspond."""

from itertools import combinations

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

RATIO = 0.8  # Lowe's test
MIN_SIMILARITY = 0.76  # COLMAP's limit of 0.7 radians between descriptors
ROWS_PER_BLOCK = 256  # keeps the similarities in the cache
VOTERS_PER_PHOTO = 500
VOTES_PER_FEATURE = 6


def choose_pairs(coarsest: list[NDArray], neighbours: int) -> list[tuple[int, int]]:
    """About `neighbours` pairs per photo, in O(n log n), from each photo's largest features.

    Concrete looks the same everywhere, so whole-image descriptors cannot tell overlap. Instead,
    each feature looks itself up in one index of all photos and votes for its clear matches.
    """
    count = len(coarsest)
    owner = np.repeat(np.arange(count), [len(features) for features in coarsest])
    if count <= neighbours + 2 or len(owner) <= VOTES_PER_FEATURE:
        return list(combinations(range(count), 2))
    features = np.concatenate(coarsest, dtype=np.float32)
    cv2.setRNGSeed(0)
    index = cv2.flann.Index(features, {"algorithm": 1, "trees": 4})
    found, squared = index.knnSearch(features, VOTES_PER_FEATURE + 1, params={"checks": 48})
    voter, chosen = np.broadcast_arrays(owner[:, None], owner[found])
    clear = (squared < RATIO**4 * squared[:, -1:]) & (voter != chosen)
    votes = coo_array((np.ones(clear.sum()), (voter[clear], chosen[clear])), (count, count))
    votes = (votes + votes.T).tocsr()

    pairs = [(photo, photo + 1) for photo in range(count - 1)]  # names usually follow the walk
    for photo in range(count):
        row = slice(*votes.indptr[photo : photo + 2])
        best = np.argsort(-votes.data[row], kind="stable")[:neighbours]
        pairs += [(photo, other) for other in votes.indices[row][best]]
    # A burst of similar photos would choose only each other; the tree ties it to the rest.
    pairs += zip(*minimum_spanning_tree(-votes).nonzero(), strict=True)
    return sorted({(int(min(pair)), int(max(pair))) for pair in pairs})


def match(first: NDArray, second: NDArray) -> NDArray:
    """Mutual nearest neighbours (n, 2) among SIFT descriptors that pass the ratio test."""
    if min(len(first), len(second)) < 2:
        return np.empty((0, 2), np.uint32)
    a, b = (
        d / np.linalg.norm(d.astype(np.float32), axis=1, keepdims=True) for d in (first, second)
    )
    nearest, best, second_best = np.empty(len(a), int), *np.empty((2, len(a)), np.float32)
    best_of_column = np.zeros(len(b), np.float32)
    for start in range(0, len(a), ROWS_PER_BLOCK):
        block = slice(start, start + ROWS_PER_BLOCK)
        similarity = a[block] @ b.T
        np.maximum(best_of_column, similarity.max(0), out=best_of_column)
        nearest[block] = similarity.argmax(1)
        winners = np.arange(len(similarity)), nearest[block]
        best[block], similarity[winners] = similarity[winners], 0
        second_best[block] = similarity.max(1)
    mutual = (best > MIN_SIMILARITY) & (best >= best_of_column[nearest])
    rows = np.flatnonzero(mutual & (1 - best < RATIO**2 * (1 - second_best)))
    return np.c_[rows, nearest[rows]].astype(np.uint32)

"""A first, rough fit of one survey to another, from features that their photos share."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.change.epoch import Epoch
from fissura.formats.images import read_photo
from fissura.frame import Similarity
from fissura.parallel import mapped
from fissura.voxels import split_by

SIZE_PX, FEATURES, LATER_PHOTOS = 1000, 200_000, 60
CONTRAST, RATIO = 0.01, 0.8
TRIALS, AGREEMENT_PX, MIN_MATCHES = 3000, 20, 10
MIN_POINTS = 30


def _features(epoch: Epoch, most_photos: int | None = None) -> tuple[NDArray, NDArray]:
    """Places and descriptors. Each photo gives those of the part that it shows best, so that a
    feature has no twin to fail the ratio test on."""
    groups = [g for g in split_by(epoch.photo) if epoch.photo[g[0]] >= 0 and len(g) > MIN_POINTS]
    groups = groups[:: len(groups) // (most_photos or len(epoch.views) + 1) + 1]

    def of_photo(group: NDArray) -> tuple[NDArray, NDArray]:
        view = epoch.views[epoch.photo[group[0]]]
        zoom = min(SIZE_PX / max(view.lens.size), 1)
        size = round(zoom * view.lens.width), round(zoom * view.lens.height)
        pixels = np.nan_to_num(view.project(epoch.points[group])) * zoom
        index, mask = KDTree(pixels), np.zeros(size[::-1], np.uint8)
        reach = int(np.clip(np.median(index.query(pixels[::10], [5])[0]), 2, 30))
        mask[tuple(np.clip(pixels, 0, np.subtract(size, 1)).astype(int).T[::-1])] = 1
        mask = cv2.dilate(mask, np.ones((2 * reach + 1,) * 2, np.uint8))
        grey = read_photo(epoch.album.folder / view.name, grey=True, size=size)
        keypoints, descriptors = cv2.SIFT_create(0, 3, CONTRAST).detectAndCompute(grey, mask)
        if not keypoints:
            return np.empty((0, 3)), np.empty((0, 128), np.float32)
        largest = np.argsort([-point.size for point in keypoints])[: FEATURES // len(groups)]
        at = np.array([point.pt for point in keypoints])[largest] + 0.5
        distance = np.linalg.norm(epoch.points[group[index.query(at)[1]]] - view.centre, axis=1)
        rooted = np.sqrt(descriptors / descriptors.sum(1, keepdims=True))
        return view.centre + view.rays(at / zoom) * distance[:, None], rooted[largest]

    found = [(np.empty((0, 3)), np.empty((0, 128), np.float32))]
    places, descriptors = zip(*found, *mapped(of_photo, groups, "Finding features"), strict=True)
    return np.concatenate(places), np.concatenate(descriptors)


def rough_fit(earlier: Epoch, later: Epoch) -> Similarity | None:
    (old, old_looks), (new, new_looks) = _features(earlier), _features(later, LATER_PHOTOS)
    if min(len(old), len(new)) < MIN_MATCHES:
        return None
    cv2.setRNGSeed(0)
    index = cv2.flann.Index(old_looks, {"algorithm": 1, "trees": 4})
    found, squared = index.knnSearch(new_looks, 2, params={"checks": 96})
    ratios = squared[:, 0] / np.maximum(squared[:, 1], 1e-12)
    clear = np.argsort(ratios)[: min((ratios < RATIO**2).sum(), TRIALS)]
    if len(clear) < MIN_MATCHES:
        return None
    old, new, rng = old[found[clear, 0]], new[clear], np.random.default_rng(0)

    def agreeing(fit: Similarity) -> NDArray:
        return np.linalg.norm(fit(old) - new, axis=1) < AGREEMENT_PX * later.pixel

    # The clearest matches are tried most, as they are the likeliest to be right.
    threes = (len(clear) * rng.random((TRIALS, 3)) ** 2).astype(int)
    apart = np.linalg.norm(old[threes] - np.roll(old[threes], 1, 1), axis=2).min(1)
    fits = (Similarity.fit(old[t], new[t]) for t in threes[apart > AGREEMENT_PX * earlier.pixel])
    likely = (f for f in fits if 0.05 < f.scale * earlier.pixel / later.pixel < 20)
    fit = max(likely, key=lambda each: agreeing(each).sum(), default=None)
    for _ in range(3):
        if not fit or (own := agreeing(fit)).sum() < MIN_MATCHES:
            return None
        fit = Similarity.fit(old[own], new[own])
    return fit

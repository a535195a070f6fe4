"""Growing the random forest on voxels drawn from labelled cubes."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier

from fissura.ct.features import HALO, features
from fissura.ct.grey import MATERIAL, SPREAD
from fissura.ct.hessian import eigenvalues, smoothed
from fissura.ct.random_forest import Forest
from fissura.parallel import mapped, threads
from fissura.scan_config import ForestTraining
from fissura.synthetic.fractures import Labelled

# Of the voxels drawn: crack, its rim, dark voxels, dark lines and sheets, and any.
SHARES = (0.22, 0.2, 0.13, 0.25, 0.2)


def _draw(cube: Labelled, count: float, rng: Generator) -> tuple[NDArray, NDArray]:
    """Plain paste teaches little, so most voxels come from where a tree could go wrong."""
    grey = np.pad(cube.volume, HALO, "symmetric")
    curvature, sound = eigenvalues(smoothed(grey, 1, HALO), 1)[2], ~cube.truth
    kinds = (
        cube.truth,
        sound & ndimage.binary_dilation(cube.truth),
        sound & (cube.volume < MATERIAL - 3 * SPREAD),
        sound & (curvature > np.quantile(curvature, 0.98)),
        sound,
    )
    voxels = np.concatenate(
        [
            rng.choice(np.flatnonzero(kind), min(round(share * count), kind.sum()), replace=False)
            for kind, share in zip(kinds, SHARES, strict=True)
        ]
    )
    return features(grey)[:, voxels].T, cube.truth.ravel()[voxels]


def exported(fitted: RandomForestClassifier) -> Forest:
    trees = [estimator.tree_ for estimator in fitted.estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    right, feature, split = [], [], []
    for root, tree in zip(roots, trees, strict=True):
        leaf = tree.children_right < 0
        # Rounded down, so that every float32 goes the way that it goes in scikit-learn.
        nearest = tree.threshold.astype(np.float32)
        below = np.where(nearest > tree.threshold, np.nextafter(nearest, -np.inf), nearest)
        right.append(np.where(leaf, 0, tree.children_right + root))
        feature.append(np.where(leaf, 0, tree.feature))
        split.append(np.where(leaf, tree.value[:, 0].argmax(1), below))
    return Forest(
        roots.astype(np.int32),
        np.concatenate(right).astype(np.int32),
        np.concatenate(feature).astype(np.uint8),
        np.concatenate(split).astype(np.float32),
    )


def fitted_forest(
    cubes: list[Labelled], settings: ForestTraining, seed: int
) -> RandomForestClassifier:
    def draw(index: int) -> tuple[NDArray, NDArray]:
        rng = np.random.default_rng([seed, index])
        return _draw(cubes[index], max(settings.voxels / len(cubes), 20), rng)

    rows, labels = zip(*mapped(draw, range(len(cubes)), "Features"), strict=True)
    forest = RandomForestClassifier(
        settings.trees, max_depth=settings.depth, n_jobs=threads(), random_state=seed
    )
    return forest.fit(np.concatenate(rows), np.concatenate(labels))

import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from sklearn.cluster import DBSCAN

from fissura.classes import CORROSION, SPALLING
from fissura.config import Clustering
from fissura.survey.cluster import cluster
from fissura.survey.dbscan import NOISE, dbscan
from fissura.synthetic.points import filling, labelled


@given(st.integers(0, 999), st.integers(1, 900), st.floats(0.02, 0.4), st.integers(1, 12))
def test_dbscan_agrees_with_scikit_learn(seed, count, radius, min_points):
    points = np.random.default_rng(seed).normal(size=(count, 3)) * [1, 0.5, 0.1]
    reference = DBSCAN(radius, min_samples=min_points).fit(points)
    labels, core = dbscan(points + 5e6, radius, min_points), reference.core_sample_indices_
    np.testing.assert_array_equal(labels == NOISE, reference.labels_ == -1)
    pairs = set(zip(labels[core], reference.labels_[core], strict=True))
    assert len(pairs) == labels.max() + 1 == reference.labels_.max() + 1
    # A border point may go to any cluster that reaches it.
    for i in np.flatnonzero(labels != NOISE)[::20]:
        assert labels[i] in labels[core[KDTree(points[core]).query_ball_point(points[i], radius)]]


def test_classes_stay_apart_specks_go_and_the_radius_follows_the_resolution():
    rng = np.random.default_rng(0)

    def square(left, size, spacing):
        return filling(rng, shapely.box(left, 0, left + size, size), spacing)

    fine = [
        (SPALLING, square(0, 60, 2)),
        (SPALLING, square(80, 60, 2)),
        (CORROSION, square(140, 60, 2)),
    ]
    cloud = labelled(
        np.zeros((1, 3)),
        [*fine, (SPALLING, square(400, 10, 2)), (SPALLING, square(2000, 600, 20))],
        1,
    )
    cloud.pixel[cloud.points[:, 0] > 1000] = 10
    found = sorted((c.kind, c.pixel, len(c.members)) for c in cluster(cloud, Clustering()))
    assert found == [
        ("corrosion", 1, 900),
        ("spalling", 1, 900),
        ("spalling", 1, 900),
        ("spalling", 10, 900),
    ]

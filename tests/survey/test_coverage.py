import numpy as np
import pytest
import shapely

from fissura.survey.coverage import coverage
from fissura.synthetic.points import filling, labelled


def test_shares_are_of_the_area_and_not_of_the_points():
    rng = np.random.default_rng(0)
    dense, sparse = (
        filling(rng, shapely.box(0, 0, 300, 300), 2),
        filling(rng, shapely.box(300, 0, 1200, 300), 6),
    )
    cloud = labelled(np.r_[dense, sparse], [], 0.25)
    cloud.views[len(dense) :] = 0
    found = coverage(cloud, 0.001)
    assert found.seen == pytest.approx(0.25, abs=0.02)
    assert (found.seen_twice, found.thinner_than[0.2], found.thinner_than[0.3]) == (
        0,
        0,
        found.seen,
    )
    assert coverage(cloud, None).thinner_than == {}

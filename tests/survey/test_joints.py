import numpy as np
import pytest

from fissura.classes import CRACK
from fissura.config import Clustering, Doubt
from fissura.survey.cluster import cluster
from fissura.survey.cracks import trace_cracks
from fissura.survey.joints import without_joints
from fissura.synthetic.damage import crack_path
from fissura.synthetic.points import band, labelled


@pytest.mark.parametrize(("jag", "confidence", "kept"), [(0, 0.7, 0), (0, 0.95, 1), (0.2, 0.55, 1)])
def test_only_a_doubtful_straight_line_is_a_joint(jag, confidence, kept):
    rng = np.random.default_rng(0)
    path = crack_path(rng, np.zeros(2), np.array([500, 80]), 10, jag)
    cloud = labelled(np.zeros((1, 3)), [(CRACK, band(rng, [path], 5, 1))], 1)
    cloud.confidence[:] = confidence
    lines = trace_cracks(cloud, cluster(cloud, Clustering()))
    assert (len(lines), len(without_joints(cloud, lines, Doubt()))) == (1, kept)

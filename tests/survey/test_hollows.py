import numpy as np
import pytest
import shapely

from fissura.classes import CORROSION, SPALLING
from fissura.config import Clustering, Doubt, Outline
from fissura.survey.areas import outline_areas
from fissura.survey.cluster import cluster
from fissura.survey.hollows import without_flat_spalls
from fissura.synthetic.points import filling, labelled


@pytest.mark.parametrize(
    ("depth", "confidence", "spalls"), [(0, 0.7, 1), (0, 0.95, 2), (4, 0.55, 2)]
)
def test_only_a_doubtful_flat_spall_without_a_bar_is_dropped(depth, confidence, spalls):
    rng, bar = np.random.default_rng(0), shapely.box(220, -8, 380, 8)
    lone = filling(rng, shapely.Point(0, 0).buffer(60), 2)
    lone[:, 2] = depth * ((lone**2).sum(1) / 60**2 - 1) + rng.normal(0, 0.3, len(lone))
    round_bar = filling(rng, shapely.Point(300, 0).buffer(100) - bar, 2)
    damage = [(SPALLING, lone), (SPALLING, round_bar), (CORROSION, filling(rng, bar, 2))]
    cloud = labelled(np.empty((0, 3)), damage, 1)
    cloud.confidence[:] = confidence
    areas = without_flat_spalls(
        cloud, outline_areas(cloud, cluster(cloud, Clustering()), Outline()), Doubt()
    )
    assert [area.kind for area in areas].count("spalling") == spalls
    (rebar,) = (area for area in areas if area.parts)
    assert sum(len(areas[part].members) for part in rebar.parts) > len(rebar.members)
    assert [areas[part].kind for part in rebar.parts] == ["spalling", "corrosion"]

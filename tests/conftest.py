import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from fissura.config import Example
from fissura.formats.colmap import read_views
from fissura.synthetic.example import write_example

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("FISSURA_DATA"):
        pytest.skip("FISSURA_DATA does not name the folder of real data")
    return Path(os.environ["FISSURA_DATA"]).resolve()


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The example at half size, as files. Tests only read it."""
    folder = tmp_path_factory.mktemp("small")
    photos, truth = folder / "photos", folder / "truth"
    scene = write_example(Example(seed=3, photo_width_px=800), photos, truth)
    return SimpleNamespace(
        photos=photos, truth=truth, scene=scene, views=read_views(truth / "cameras")
    )

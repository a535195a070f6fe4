"""The built-in survey, written out as a user would bring it."""

from pathlib import Path

import numpy as np

from fissura.config import Example
from fissura.formats.colmap import model_of, write_model
from fissura.formats.folders import label_name
from fissura.formats.images import write_jpeg, write_labels
from fissura.formats.surfaces import write_mesh
from fissura.parallel import for_each
from fissura.raycast import Caster
from fissura.synthetic.photography import STATIONS, photograph, walk_round_pier
from fissura.synthetic.pier import pier
from fissura.synthetic.scene import Scene, write_truth


def write_example(example: Example, photos: Path, truth: Path, stations: int = STATIONS) -> Scene:
    """JPEGs in `photos`; the true polylines, `cameras/`, `labels/` and `surface.ply` in `truth`."""
    scene = pier(example.seed, example.damaged)
    views = walk_round_pier(
        np.random.default_rng([example.seed, 1]), example.photo_width_px, stations
    )
    caster = Caster(scene.mesh)

    def shoot(number: int) -> None:
        view = views[number]
        rng = np.random.default_rng([example.seed, 2, number])
        pixels, labels = photograph(scene, caster, view, rng)
        write_jpeg(photos / view.name, pixels, quality=92)
        write_labels(truth / "labels" / label_name(view.name), labels)

    for_each(shoot, range(len(views)), "Rendering photos")
    write_model(truth / "cameras", model_of(views))
    write_mesh(truth / "surface.ply", scene.mesh)
    write_truth(truth, scene)
    return scene

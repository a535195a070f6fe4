"""A generated structure as a careless survey would bring it: faulty cameras, labels and points."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from fissura.camera import Lens, View, unit
from fissura.classes import BACKGROUND, CORROSION, CRACK, SPALLING
from fissura.formats.colmap import model_of, write_model
from fissura.formats.folders import label_name
from fissura.formats.images import write_jpeg, write_labels
from fissura.formats.surfaces import write_mesh
from fissura.parallel import for_each
from fissura.polylines import resampled
from fissura.raycast import Caster
from fissura.surface import Mesh
from fissura.synthetic import damage
from fissura.synthetic.photography import exposed, looking, texels_seen
from fissura.synthetic.scene import write_truth
from fissura.synthetic.structures import HEIGHT_PX, MESH_STEP, TEXELS_PER_PX, Structure

LENS = Lens("RADIAL", 1280, 960, (1500, 640, 480, -0.08, 0.02))
STATIONS = 8
CAMERA_ERROR_PX = 1.0
BLUR_PX, EXPOSURE = (0.5, 1.3), (0.65, 1.3)
POINT_SPACING, POINT_NOISE = 0.005, 0.0003  # metres
MISSING_SHARE, FALSE_STROKES = 0.25, 4


def walk(made: Structure, rng: Generator, lens: Lens = LENS) -> list[View]:
    """Two rows, each photo turned by up to 20 degrees from the way that the surface faces there."""
    views: list[View] = []
    shape = made.shape
    for down in np.array([0.3, 0.7]) * HEIGHT_PX * made.pixel:
        for along in np.linspace(0.08, 0.92, STATIONS) * shape.width:
            target = shape.at(np.array([[along, down]]))[0]
            outward = shape.outward(np.array([along]), 0.1 * shape.width)[0]
            back = unit(outward + rng.uniform(-0.25, 0.25, 3))
            centre = target + back * lens.focal_px * made.pixel * rng.uniform(0.9, 1.15)
            name = f"photo_{len(views) + 1:02}.jpg"
            upright = looking(
                name, lens, centre @ shape.pose, target @ shape.pose, rng.normal(0, 0.03)
            )
            level = looking(name, lens, centre, target, rng.normal(0, 0.03))
            steep = abs(back[2]) > 0.7  # under a soffit, the frame follows the beam
            views.append(
                replace(level, rotation=upright.rotation @ shape.pose.T) if steep else level
            )
    return views


def _misaligned(view: View, rng: Generator) -> View:
    turn = np.r_[unit(rng.normal(size=2)), 0] * CAMERA_ERROR_PX / view.lens.focal_px
    return replace(view, rotation=Rotation.from_rotvec(turn).as_matrix() @ view.rotation)


def _spoil(labels: NDArray, texels: NDArray, made: Structure, rng: Generator) -> None:
    """Drops a quarter of each crack, in up to three stretches, and adds strokes and a blot."""
    lines = [resampled(paths, 2) for paths in made.crack_paths]
    missing = []
    for line in lines:
        phase = (np.linspace(0, 1, len(line)) * rng.integers(1, 4) + rng.random()) % 1
        missing.append(phase < MISSING_SHARE)
    cracked = labels == CRACK
    nearest = KDTree(np.concatenate(lines)).query(texels[cracked])[1]
    labels[cracked] = np.where(np.concatenate(missing)[nearest], BACKGROUND, CRACK)

    false = np.zeros_like(labels)
    blot = damage.blob(rng, rng.uniform(0, LENS.size), rng.uniform(20, 50, 2))
    cv2.fillPoly(false, [blot.astype(np.int32)], int(rng.choice([SPALLING, CORROSION])))
    for start in rng.uniform(0, LENS.size, (FALSE_STROKES, 2)):
        end = start + unit(rng.normal(size=2)) * rng.uniform(60, 300)
        stroke = damage.crack_path(rng, start, end, 15, 0.2).astype(np.int32)
        cv2.polylines(false, [stroke], False, CRACK, int(rng.integers(1, 4)))
    labels[labels == BACKGROUND] = false[labels == BACKGROUND]


def _scanned(made: Structure, rng: Generator) -> NDArray:
    """A jittered grid on the mesh, with noise."""
    mesh, texels = made.scene.mesh, made.scene.texels
    size = (texels.max(0) / MESH_STEP).round().astype(int) + 1
    step = POINT_SPACING / (made.pixel / TEXELS_PER_PX * MESH_STEP)
    cells = np.mgrid[: size[1] - 1 : step, : size[0] - 1 : step].reshape(2, -1)
    cells += rng.uniform(-0.3, 0.3, cells.shape) * step
    grid = mesh.vertices.T.reshape(3, size[1], size[0])
    points = np.column_stack(
        [map_coordinates(axis, cells, order=1, mode="nearest") for axis in grid]
    )
    return points + rng.normal(0, POINT_NOISE, points.shape)


def write_field_work(made: Structure, seed: int, folder: Path) -> None:
    """photos/, labels/, cameras/, surface.ply and truth/."""
    rng, caster = np.random.default_rng([seed, 5]), Caster(made.scene.mesh)
    views = walk(made, rng)

    def shoot(number: int) -> None:
        view, rng = views[number], np.random.default_rng([seed, 6, number])
        texels, sky = texels_seen(made.scene, caster, view)
        blur, exposure = rng.uniform(*BLUR_PX), rng.uniform(*EXPOSURE)
        pixels = exposed(made.scene.texture, texels, sky, view.lens, blur, exposure, rng)
        labels = np.where(sky, 0, cv2.remap(made.scene.labels, texels, None, cv2.INTER_NEAREST))
        _spoil(labels, texels, made, rng)
        write_jpeg(folder / "photos" / view.name, pixels, quality=92)
        write_labels(folder / "labels" / label_name(view.name), labels)

    for_each(shoot, range(len(views)), "Rendering photos")
    write_model(folder / "cameras", model_of([_misaligned(view, rng) for view in views]))
    write_mesh(folder / "surface.ply", Mesh(_scanned(made, rng), np.empty((0, 3), int)))
    write_truth(folder / "truth", made.scene)

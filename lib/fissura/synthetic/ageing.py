"""One structure at several visits, with known changes between them."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from fissura.camera import Lens, View
from fissura.formats.colmap import model_of, write_model
from fissura.formats.folders import label_name
from fissura.formats.images import write_jpeg, write_labels
from fissura.formats.surfaces import write_mesh
from fissura.formats.tables import POSITION_COLUMNS, write_table
from fissura.frame import Similarity
from fissura.parallel import for_each
from fissura.polylines import distances_along, points_at
from fissura.raycast import Caster
from fissura.surface import Mesh
from fissura.synthetic import damage
from fissura.synthetic.field_work import BLUR_PX, EXPOSURE, walk
from fissura.synthetic.photography import exposed, texels_seen
from fissura.synthetic.scene import TrueDefect
from fissura.synthetic.structures import (
    CRACK_DARKNESS,
    HEIGHT_PX,
    TEXELS_PER_PX,
    WIDTH_PX,
    Builder,
    Structure,
    finished,
)

COLUMNS, ROWS, BORDER_PX = 6, 4, 60
# What becomes of the defect in each of the 24 cells.
CRACK_FATES = [*["new", "longer", "wider"] * 5, "joined", "gone"]
AREA_FATES = [*["larger"] * 5, "new", "gone"]
LONGER_MM, WIDER_PX, LARGER = 30, 0.5, 1.15
WIDTHS_PX = (1.0, 5.0)
POSITION_NOISE = 0.0005  # metres
LENSES = (
    Lens("RADIAL", 1280, 960, (1500, 640, 480, -0.08, 0.02)),
    Lens("RADIAL", 1400, 936, (1250, 700, 468, -0.12, 0.03)),
    Lens("RADIAL", 1200, 1000, (1900, 600, 500, 0.03, 0.0)),
)


@dataclass(frozen=True, eq=False)
class Site:
    """A defect's place, and what becomes of it once the structure has aged."""

    fate: str
    defect: TrueDefect  # at its largest


def _crack(build: Builder, rng: Generator, middle: NDArray, fate: str, aged: bool) -> TrueDefect:
    way = np.exp(1j * rng.uniform(0, 2 * np.pi)) * rng.uniform(125, 145) * TEXELS_PER_PX
    path = damage.crack_path(
        rng, middle - [way.real, way.imag], middle + np.array([way.real, way.imag]), 36, 0.2
    )
    usual, dark = (
        np.exp(rng.uniform(*np.log(WIDTHS_PX))) * TEXELS_PER_PX,
        rng.uniform(*CRACK_DARKNESS),
    )
    coarse, knots = damage.crack_widths(rng, len(path), usual), distances_along(path)
    along = np.union1d(knots, np.arange(0, knots[-1], 4))
    widths = np.interp(along, knots, coarse) + WIDER_PX * TEXELS_PER_PX * (aged and fate == "wider")
    path, added = points_at(path, along), LONGER_MM * build.canvas.mm
    stretches = [along >= 0]
    if fate == ("gone" if aged else "new"):
        stretches = []
    elif fate == "longer" and not aged:
        stretches = [along <= along[-1] - added]
    elif fate == "joined" and not aged:
        stretches = [along < (along[-1] - added) / 2, along > (along[-1] + added) / 2]
    for own in stretches:
        damage.paint_crack(build.canvas, rng, path[own], widths[own], dark)
    return TrueDefect("crack", [build.world(path)], widths_mm=[widths / build.canvas.mm])


def _area(build: Builder, rng: Generator, middle: NDArray, fate: str, aged: bool) -> TrueDefect:
    ring = damage.blob(rng, np.zeros(2), rng.uniform(70, 120, 2) * TEXELS_PER_PX, 0.07)
    ring, is_spall = (
        middle + ring * np.sqrt(LARGER if aged and fate == "larger" else 1),
        rng.random() < 0.5,
    )
    if fate != ("gone" if aged else "new"):
        paint = damage.paint_spall if is_spall else damage.paint_stain
        paint(build.canvas, rng, ring, 0.6 * build.depth if is_spall else 0.75)
    return build.area("spalling" if is_spall else "corrosion", [ring])


def visited(
    seed: int, name: str, pixel_mm: float, visit: int, aged: bool
) -> tuple[Structure, list[Site]]:
    """The same concrete at each `visit`, in another light."""
    build, sites = Builder(name, pixel_mm, np.random.default_rng([seed, 7])), []
    fates = [(_crack, fate) for fate in CRACK_FATES] + [(_area, fate) for fate in AREA_FATES]
    cell = (np.array([WIDTH_PX, HEIGHT_PX]) - 2 * BORDER_PX) / [COLUMNS, ROWS]
    for number, place in zip(
        build.rng.permutation(len(fates)), product(range(COLUMNS), range(ROWS)), strict=True
    ):
        (paint, fate), middle = (
            fates[number],
            (BORDER_PX + np.add(place, 0.5) * cell) * TEXELS_PER_PX,
        )
        sites.append(
            Site(fate, paint(build, np.random.default_rng([seed, 8, number]), middle, fate, aged))
        )
    build.rng = np.random.default_rng([seed, 9, visit])
    return finished(build, [site.defect for site in sites], []), sites


def write_visit(
    made: Structure, seed: int, visit: int, folder: Path, views: list[View] | None = None
) -> Similarity:
    """photos/ and positions.csv; and the true labels/, cameras/ and surface.ply. Each visit has a
    lens and a frame of its own, which is returned."""
    rng, caster = np.random.default_rng([seed, 10, visit]), Caster(made.scene.mesh)
    frame = Similarity(1, Rotation.random(rng=rng).as_matrix(), rng.uniform(-50, 50, 3))
    views = views or walk(made, rng, LENSES[visit % len(LENSES)])

    def shoot(pair: tuple[int, View]) -> None:
        view, rng = pair[1], np.random.default_rng([seed, 11, visit, pair[0]])
        texels, sky = texels_seen(made.scene, caster, view)
        pixels = exposed(
            made.scene.texture,
            texels,
            sky,
            view.lens,
            rng.uniform(*BLUR_PX),
            rng.uniform(*EXPOSURE),
            rng,
        )
        labels = np.where(sky, 0, cv2.remap(made.scene.labels, texels, None, cv2.INTER_NEAREST))
        write_jpeg(folder / "photos" / view.name, pixels, quality=92)
        write_labels(folder / "labels" / label_name(view.name), labels)

    for_each(shoot, list(enumerate(views)), "Rendering photos")
    rows = ([view.name, *frame(view.centre) + rng.normal(0, POSITION_NOISE, 3)] for view in views)
    write_table(folder / "positions.csv", POSITION_COLUMNS, rows)
    write_model(folder / "cameras", model_of(list(map(frame.view, views))))
    write_mesh(
        folder / "surface.ply", Mesh(frame(made.scene.mesh.vertices), made.scene.mesh.triangles)
    )
    return frame

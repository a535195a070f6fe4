"""Scale, checked by its residuals. A source that cannot give 2% gives none."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist
from scipy.special import stdtrit

from fissura.camera import View
from fissura.config import Markers, Scale
from fissura.errors import InputError
from fissura.formats.photos import Album
from fissura.formats.tables import read_positions
from fissura.frame import Frame, Residual, Similarity
from fissura.survey.markers import locate_markers
from fissura.survey.names import pair_names
from fissura.survey.vertical import vertical

MAX_ERROR = 0.02
OUTLIER_RATIO = 6  # to the median residual
MIN_POSITIONS_TO_REJECT = 6
MAX_ROLL_ERROR_DEG = 5  # about the line of the cameras
UNIT_SQUARE = pdist([[0, 0], [1, 0], [1, 1], [0, 1]])


def _inliers(source: NDArray, target: NDArray) -> NDArray:
    """By the least median of residuals over triples, which a mistyped position cannot pull."""
    if len(source) < MIN_POSITIONS_TO_REJECT:
        return np.ones(len(source), bool)
    spread = np.random.default_rng(0).permutation(len(source))[:10]
    fits = (Similarity.fit(source[t], target[t]) for t in map(list, combinations(spread, 3)))
    errors = min((np.linalg.norm(fit(source) - target, axis=1) for fit in fits), key=np.median)
    closest = np.argsort(errors)[: len(source) * 2 // 3]
    errors = np.linalg.norm(
        Similarity.fit(source[closest], target[closest])(source) - target, axis=1
    )
    return errors <= max(
        OUTLIER_RATIO * np.median(errors), 1e-3 * np.ptp(target[closest], axis=0).max()
    )


def from_positions(views: list[View], path: Path) -> Frame:
    positions = read_positions(path)
    centres = {view.name: view.centre for view in views}
    names = pair_names(positions, centres)
    if len(names) < 3:
        raise InputError(
            f"{path} names {len(names)} of the oriented photos, and three are needed. "
            f"Name them as the files are named, such as {views[0].name}."
        )
    source = np.array([centres[photo] for photo in names.values()])
    target = np.array([positions[name] for name in names])
    used = _inliers(source, target)
    fit = Similarity.fit(source[used], target[used])
    errors = np.linalg.norm(fit(source) - target, axis=1)
    residuals = list(map(Residual, names.values(), (1000 * errors).tolist(), used.tolist()))

    freedom = 3 * used.sum() - 7
    margin = stdtrit(freedom, 0.975) * np.sqrt((errors[used] ** 2).sum() / freedom)
    extent = fit.scale * np.linalg.svd(source[used] - source[used].mean(0), compute_uv=False)
    if not margin < MAX_ERROR * np.linalg.norm(extent):
        problem = (
            f"The positions in {path} miss the cameras by {np.sqrt(np.mean(errors**2)):.3g} m, too "
            f"much to fix the scale within {MAX_ERROR:.0%}. Check them, or spread them wider."
        )
        return Frame(source="positions", residuals=residuals, problem=problem)
    if not max(margin, 1e-4 * extent[0]) < np.radians(MAX_ROLL_ERROR_DEG) * extent[1]:
        problem = (
            f"The positions in {path} lie on one line, so they give the scale but not the frame: "
            "coordinates are local. Add a position off that line."
        )
        return Frame(Similarity(fit.scale), "m", "positions", residuals, problem)
    return Frame(fit, "m", "positions", residuals, up=fit.rotation[2])


def from_markers(views: list[View], folder: Path, markers: Markers) -> Frame:
    placed = locate_markers(folder, views, markers.dictionary)
    if not placed:
        problem = (
            f"No marker of {markers.dictionary} shows clearly in two photos of {folder}. "
            "Check 'dictionary', and that no marker is used twice or was moved."
        )
        return Frame(source="markers", problem=problem)
    # Each marker gives its side six times over: four edges and two diagonals.
    sides = np.array([pdist(corners) / UNIT_SQUARE for corners in placed.values()])
    used = np.abs(sides / np.median(sides) - 1).max(1) < MAX_ERROR
    side = sides[used].mean() if used.any() else np.median(sides)
    errors_mm = markers.size_mm * np.sqrt(((sides / side - 1) ** 2).mean(1))
    residuals = list(
        map(Residual, (f"marker {n}" for n in placed), errors_mm.tolist(), used.tolist())
    )
    if used.mean() <= 0.5:
        problem = (
            f"The markers in {folder} are not all squares of one size, to within {MAX_ERROR:.0%}. "
            "Mount them flat, print them alike, and photograph them from nearer."
        )
        return Frame(source="markers", residuals=residuals, problem=problem)
    return Frame(Similarity(float(markers.size_mm / 1000 / side)), "m", "markers", residuals)


def _scaled(scale: Scale | None, views: list[View], folder: Path) -> Frame:
    if scale is None:
        return Frame()
    if scale.positions:
        return from_positions(views, scale.positions)
    if scale.markers:
        return from_markers(views, folder, scale.markers)
    return Frame(unit=scale.unit, source="unit")


def fit_frame(scale: Scale | None, views: list[View], album: Album) -> Frame:
    frame = _scaled(scale, views, album.folder)
    if frame.up is not None:
        return frame
    orientations = {photo.name: photo.orientation for photo in album.photos}
    return replace(frame, up=vertical(views, orientations, z_may_be_up=frame.source == "unit"))

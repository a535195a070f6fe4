"""The register: defects numbered, measured in metres and placed in the results' frame."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from fissura.camera import View
from fissura.classes import DEFECT_CLASSES
from fissura.cloud import Cloud, Defect, Widths
from fissura.frame import Frame
from fissura.polylines import distances_along, points_at, resampled
from fissura.register import Entry, WidthSample
from fissura.voxels import own_frame

STRETCH_PX, LEAST_ALIGNMENT = 100, 0.2
BLOT_PX, BLOT_SLENDERNESS = 30, 6
MIDDLE_PX, EVENED_POINTS = 3, 20_000
MESH_BRANCHES, STRAY_SHARE = 8, 0.02
MIN_MEASURED_SHARE = 0.25  # of a crack's samples; fewer do not speak for the whole crack


def _best_photo(cloud: Cloud, defect: Defect, views: list[View]) -> tuple[str, list[NDArray]]:
    """Of the views that are best for some part of the defect, one that shows the most of it.

    Also the normals at its vertices.
    """
    vertices = np.concatenate(defect.polylines)
    near = defect.members[KDTree(cloud.points[defect.members]).query(vertices)[1]]
    candidates, votes = np.unique(cloud.best_view[defect.members], return_counts=True)

    def facing(view: View) -> NDArray:
        return (cloud.normals[near] * (view.centre - vertices)).sum(1) > 0

    def merit(pair: tuple[int, int]) -> tuple[float, int]:
        view = views[pair[0]]
        pixels = view.project(vertices)
        shown = ((pixels >= 0) & (pixels < view.lens.size)).all(1) & facing(view)
        return round(shown.mean(), 1), pair[1]

    often = votes >= votes.max() / 10
    best = views[max(zip(candidates[often], votes[often], strict=True), key=merit)[0]]
    return best.name, np.split(
        cloud.normals[near], np.cumsum([len(p) for p in defect.polylines])[:-1]
    )


def _middle(points: NDArray, pixel: float) -> NDArray:
    """A bent defect's centroid may lie in the air, so take its own points nearest to that."""
    local = (points - points[0]) / pixel
    even = np.ones(len(local))
    if len(local) < EVENED_POINTS:  # where one point more or less would move the mean
        index = KDTree(local)
        pairs = index.sparse_distance_matrix(index, 3 * MIDDLE_PX, output_type="ndarray")
        even /= np.bincount(pairs["i"], np.exp(-((pairs["v"] / MIDDLE_PX) ** 2) / 2))
    # Within its own plane, since all of a hollow lies about as far from its centroid.
    flat = (local - np.average(local, axis=0, weights=even)) @ own_frame(local)[1][:2].T
    squares = (flat**2).sum(1)
    near = np.linalg.norm(local - local[squares.argmin()], axis=1) < 5 * MIDDLE_PX
    weights = np.exp((squares.min() - squares[near]) / (2 * MIDDLE_PX**2))
    return points[0] + pixel * np.average(local[near], axis=0, weights=weights * even[near])


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _confidence(cloud: Cloud, defect: Defect) -> float:
    """The share of the vote, less a doubt that is halved by each view marking it, or a hollow."""
    witnesses = cloud.support[defect.members] + (defect.depth is not None)
    return float(np.mean(cloud.confidence[defect.members] * (1 - 0.5**witnesses)))


def direction_deg(cloud: Cloud, crack: Defect, up: NDArray | None) -> float | None:
    """The mean angle of its stretches from the vertical, or None if they have no main one.

    Angles are averaged as axes, on the unrolled surface, so that a zigzag or a bend round a column
    counts by its course. 0 is vertical, and 90 is horizontal, as all are on a deck or a soffit.
    """
    if up is None:
        return None
    stretches = []
    for line in crack.polylines:
        length = distances_along(line)[-1]
        count = max(round(length / (STRETCH_PX * crack.pixel)), 1)
        knots = points_at(line, np.linspace(0, length, count + 1))
        stretches.append((np.diff(knots, axis=0), (knots[1:] + knots[:-1]) / 2))
    chords, middles = map(np.concatenate, zip(*stretches, strict=True))
    normals = cloud.normals[crack.members[KDTree(cloud.points[crack.members]).query(middles)[1]]]
    rise, leftward = chords @ up, (chords * np.cross(up, normals)).sum(1)
    run = np.copysign(np.linalg.norm(np.cross(chords, up), axis=1), leftward)
    axes = (rise + 1j * run) ** 2 / np.maximum(np.hypot(rise, run), 1e-300)
    if abs(axes.sum()) <= LEAST_ALIGNMENT * np.abs(axes).sum():
        return None
    return float(abs(np.degrees(np.angle(axes.sum()))) / 2)


def _is_blot(cloud: Cloud, crack: Defect) -> bool:
    """Cracks too close to tell apart merge into a patch, or a mesh that its lines leave much of."""
    length_px = crack.length / crack.pixel
    if len(crack.polylines) >= MESH_BRANCHES:
        firm = cloud.points[crack.members[~cloud.doubtful[crack.members]]]
        away_px = KDTree(resampled(crack.polylines, crack.pixel)).query(firm)[0] / crack.pixel
        if len(firm) and np.mean(away_px > 2 * np.median(away_px) + 2) > STRAY_SHARE:
            return True
    return len(crack.members) > length_px * max(BLOT_PX, length_px / BLOT_SLENDERNESS)


def widest(widths: Widths) -> float:
    """The largest median of three successive samples, as one alone may be a pore; else NaN."""
    threes = np.c_[widths.width[:-2], widths.width[1:-1], widths.width[2:]]
    medians = np.median(threes[widths.polyline[:-2] == widths.polyline[2:]], axis=1)
    return float(np.fmax.reduce(medians, initial=np.nan))


def _with_widths(entry: Entry, widths: Widths, views: list[View], frame: Frame) -> Entry:
    millimetres, sigmas = np.array([widths.width, widths.sigma]) * 1000 * (frame.metres or np.nan)
    sigmas = np.hypot(sigmas, millimetres * (frame.sigma or 0))
    samples = [
        WidthSample(position, _known(width), _known(sigma), views[view].name, int(branch))
        for position, view, width, sigma, branch in zip(
            frame.transform(widths.points),
            widths.view,
            millimetres,
            sigmas,
            widths.polyline,
            strict=True,
        )
    ]
    known = millimetres[np.isfinite(millimetres)]
    if len(known) < MIN_MEASURED_SHARE * len(millimetres):
        return replace(entry, widths=samples)
    mean, most = float(known.mean()), widest(widths) * 1000 * (frame.metres or np.nan)
    entry = replace(entry, widths=samples, mean_width_mm=mean)
    if np.isnan(most):
        return entry
    sigma = float(sigmas[np.nanargmin(np.abs(millimetres - most))])
    return replace(entry, max_width_mm=max(most, mean), max_width_sigma_mm=sigma)


def _diameter(rings: list[NDArray]) -> float:
    vertices = np.concatenate(rings)
    vertices = vertices[:: len(vertices) // 1000 + 1]
    return float(pdist(vertices).max())


def build_register(
    cloud: Cloud,
    cracks: list[Defect],
    widths: list[Widths],
    areas: list[Defect],
    views: list[View],
    frame: Frame,
) -> list[Entry]:
    """Numbered from 1 by class, and the largest first."""
    defects, metres = [*areas, *cracks], frame.metres

    def rank(index: int) -> tuple[int, float]:
        return DEFECT_CLASSES.index(defects[index].kind), -(
            defects[index].area or defects[index].length
        )

    ids = {index: n for n, index in enumerate(sorted(range(len(defects)), key=rank), 1)}
    entries = []
    for index, number in ids.items():
        defect = defects[index]
        photo, normals = _best_photo(cloud, defect, views)
        entry = Entry(
            number,
            defect.kind,
            _confidence(cloud, defect),
            frame.transform(_middle(cloud.points[defect.members], defect.pixel)),
            [frame.transform(line) for line in defect.polylines],
            int(np.median(cloud.views[defect.members])),
            photo,
            [own @ frame.transform.rotation.T.astype(np.float32) for own in normals],
            defect.pixel * frame.transform.scale,
            defect.members,
            parts=tuple(ids[part] for part in defect.parts),
        )
        length_m = defect.length * metres if metres else None
        if index < len(areas):
            area_m2 = defect.area * metres**2 if metres and defect.area else None
            diameter_m = metres and _diameter(defect.polylines) * metres
            entry = replace(entry, area_m2=area_m2, perimeter_m=length_m, diameter_m=diameter_m)
            if metres and defect.depth and defect.volume:
                depth_mm, volume_m3 = 1000 * defect.depth * metres, defect.volume * metres**3
                entry = replace(entry, max_depth_mm=depth_mm, volume_m3=volume_m3)
            entries.append(entry)
        elif _is_blot(cloud, defect):
            entries.append(entry)
        else:
            entry = replace(
                entry,
                length_m=length_m,
                branches=len(defect.polylines),
                direction_deg=direction_deg(cloud, defect, frame.up),
            )
            entries.append(_with_widths(entry, widths[index - len(areas)], views, frame))
    return entries
